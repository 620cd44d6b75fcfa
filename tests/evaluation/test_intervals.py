from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest

from fewrows.evaluation.scoring import Scores, instability
from fewrows.outcomes.classes import most_probable
from fewrows.outcomes.intervals import Sampling, rate_interval
from fewrows.outcomes.metric import mean_score
from tests.evaluation.plans import plan_of


def scored(y, positive_proba, groups=None):
    """Score a model that gives the same probabilities in every fold."""
    proba = np.tile(np.column_stack([1 - positive_proba, positive_proba]), (3, 1, 1))
    return Scores.of(most_probable(proba), plan_of(y, groups))


def population(rng, n_rows):
    proba = expit(rng.normal(-0.8, 1.8, n_rows))
    return (rng.random(n_rows) < proba).astype(int), proba


def widths(summary):
    return summary["high"] - summary["low"]


@pytest.mark.parametrize("hits", [0, 70, 390, 400])
def test_one_rate_has_nearly_wilsons_interval(hits):
    ours = rate_interval(mean_score(1.0 * (np.arange(400) < hits)[None]), Sampling(np.arange(400)))
    assert ours == pytest.approx(
        tuple(binomtest(hits, 400).proportion_ci(method="wilson")), abs=2e-3
    )


@given(st.integers(0, 1000), st.integers(12, 60), st.floats(0, 1))
def test_an_interval_holds_its_estimate_and_widens_with_instability(seed, n_rows, unstable):
    y, risk = np.arange(n_rows) % 2, np.random.default_rng(seed).uniform(0.05, 0.95, n_rows)
    held_out, plan = most_probable(np.column_stack([1 - risk, risk]))[None], plan_of(y, n_repeats=1)
    fixed, learned = (
        Scores.of(held_out, replace(plan, instability=s)).summary() for s in (0, unstable)
    )
    assert fixed.estimate.between(fixed.low - 1e-12, fixed.high + 1e-12).all()
    assert (widths(learned) >= widths(fixed) - 1e-12).all()


def test_instability_is_the_share_of_variance_that_new_training_rows_would_change(rng):
    """Least squares on 10 columns has a prediction variance of about 10 / rows, times σ²."""
    found, probes = [], rng.normal(size=(100, 10))
    for seed in range(40):
        X = rng.normal(size=(400, 10))
        y, plan = 0.3 * X[:, 0] + rng.normal(size=400), plan_of(np.arange(400) % 2, seed=seed)
        estimates = [probes @ np.linalg.lstsq(X[a], y[a, None])[0] for a, _ in plan.splits()]
        found.append(instability(estimates, plan))
    assert np.mean(found) == pytest.approx(0.025 / (0.09 + 0.025), rel=0.2)


def test_intervals_hold_a_known_models_true_scores(rng):
    truth = scored(*population(rng, 30_000)).summary()["estimate"]
    summaries = (scored(*population(rng, 80)).summary() for _ in range(150))
    coverage = np.mean([truth.between(s["low"], s["high"]) for s in summaries], axis=0)
    assert coverage.min() > 0.91


def test_intervals_hold_the_true_scores_of_a_model_that_learns(rng):
    """Nearest class mean in 15 columns, so the luck of the training rows matters too."""

    def draw(n_rows):
        y = np.arange(n_rows) % 2
        return rng.normal(size=(n_rows, 15)) + 0.4 * y[:, None], y

    def learn(X, y):
        low, high = X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)
        return lambda new: expit((new - (low + high) / 2) @ (high - low))

    (X_fresh, y_fresh), held = draw(3000), []
    for seed in range(120):
        X, y = draw(50)
        plan, truth = plan_of(y, n_repeats=1, seed=seed), learn(X, y)(X_fresh)
        by_fold = [learn(X[train], y[train])(X)[:, None] for train, _ in plan.splits()]
        plan = replace(plan, instability=instability(by_fold, plan))
        risks = plan.gather([p[b] for p, (_, b) in zip(by_fold, plan.splits(), strict=True)])
        found = Scores.of(
            most_probable(np.concatenate([1 - risks, risks], axis=-1)), plan
        ).summary()
        true = [np.mean((truth > 0.5) == y_fresh), 2 * np.mean((truth - y_fresh) ** 2)]
        low, high = found.loc[["accuracy", "brier"], ["low", "high"]].to_numpy().T
        held.append((low < true) & (true < high))
    assert 0.91 < np.mean(held) < 0.995


def test_a_perfect_score_still_leaves_doubt():
    y = np.arange(30) % 2
    summary = scored(y, y.astype(float)).summary()
    assert summary["estimate"].round(9).tolist() == [1, 1, 1, 0, 0]
    assert widths(summary).min() > 0.02


def test_copies_within_groups_add_no_certainty(rng):
    y, proba = population(rng, 60)
    groups = np.repeat(np.arange(60), 8)
    alone = widths(scored(y, proba).summary())
    grouped = widths(scored(y[groups], proba[groups], groups).summary())
    assert (grouped / alone).between(0.8, 1.25).all()


def test_pairing_resolves_a_difference_that_separate_intervals_cannot(rng):
    y, proba = population(rng, 300)
    ours, timid = scored(y, proba), scored(y, (proba + 0.5) / 2)
    assert ours.summary()["high"]["log_loss"] > timid.summary()["low"]["log_loss"]
    difference = ours.minus(timid)
    assert difference["high"]["log_loss"] < 0
    assert difference["low"]["accuracy"] < 0 == difference["estimate"]["accuracy"]

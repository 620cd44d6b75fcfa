import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest, norm

from fewrows.evaluation.scoring import Scores
from fewrows.outcomes.classes import most_probable
from fewrows.outcomes.intervals import auc_interval, loss_interval, wilson
from fewrows.outcomes.metric import Sampling, Score
from tests.evaluation.plans import plan_of


def scored(y, positive_proba, groups=None):
    """Score a model that gives the same probabilities in every fold."""
    proba = np.tile(np.column_stack([1 - positive_proba, positive_proba]), (3, 1, 1))
    return Scores.of(most_probable(proba), plan_of(y, groups))


def score_of(estimate, sizes, spread=0.0):
    """Return the score of independent rows, and their sampling."""
    influence = spread * (-1.0) ** np.arange(sum(sizes))
    score = Score(np.array([estimate]), np.array(sizes), np.empty(0), influence)
    return score, Sampling(np.arange(sum(sizes)), n_folds=1)


def population(rng, n_rows):
    proba = expit(rng.normal(-0.8, 1.8, n_rows))
    return (rng.random(n_rows) < proba).astype(int), proba


def widths(summary):
    return summary["high"] - summary["low"]


@pytest.mark.parametrize("hits", [0, 7, 39, 40])
def test_one_rate_has_wilsons_interval(hits):
    ours = wilson(hits / 40, 40, norm.ppf(0.975) ** 2)
    assert ours == pytest.approx(binomtest(hits, 40).proportion_ci(method="wilson"), abs=1e-12)


def test_the_auc_interval_ends_where_hanley_and_mcneils_variance_says():
    score, sampling = score_of(0.96, [300, 100])
    for theta in auc_interval(score, sampling):
        q1, q2 = theta / (2 - theta), 2 * theta**2 / (1 + theta)
        variance = (theta * (1 - theta) + 199 * (q1 + q2 - 2 * theta**2)) / (300 * 100)
        assert abs(theta - 0.96) == pytest.approx(sampling.quantile * np.sqrt(variance), abs=2e-4)


@given(st.floats(1e-3, 3), st.floats(2e-3, 1))
def test_the_upper_end_of_a_loss_solves_its_equation(estimate, spread):
    low, high = loss_interval(*score_of(estimate, [1000], spread))
    assert (high - estimate) ** 2 == pytest.approx((estimate - low) ** 2 * high / estimate)


def test_intervals_hold_a_known_models_true_scores(rng):
    truth = scored(*population(rng, 30_000)).summary()["estimate"]
    summaries = (scored(*population(rng, 80)).summary() for _ in range(150))
    coverage = np.mean([truth.between(s["low"], s["high"]) for s in summaries], axis=0)
    assert coverage.min() > 0.93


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
        risks = plan.gather([learn(X[a], y[a])(X[b])[:, None] for a, b in plan.splits()])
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

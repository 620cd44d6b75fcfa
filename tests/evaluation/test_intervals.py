import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest, norm

from fewrows.evaluation.design import make_design
from fewrows.evaluation.fitting import Answers
from fewrows.evaluation.intervals import (
    auc_interval,
    compare,
    loss_interval,
    rates_interval,
    summarise,
)
from fewrows.evaluation.metrics import score_answers


def scored(y, positive_proba, groups=None):
    """Score a model that gives the same probabilities in every fold."""
    design = make_design(y, groups, len(y), n_splits=5, n_repeats=3, seed=0)
    proba = np.tile(np.column_stack([1 - positive_proba, positive_proba]), (3, 1, 1))
    return score_answers(Answers.most_probable(proba), design), design


def population(rng, n_rows):
    proba = expit(rng.normal(-0.8, 1.8, n_rows))
    return (rng.random(n_rows) < proba).astype(int), proba


def widths(summary):
    return summary["high"] - summary["low"]


@pytest.mark.parametrize("hits", [0, 7, 39, 40])
def test_one_rate_has_wilsons_interval(hits):
    ours = rates_interval(np.array([hits / 40]), np.array([40]), norm.ppf(0.975) ** 2)
    assert ours == pytest.approx(binomtest(hits, 40).proportion_ci(method="wilson"), abs=1e-12)


def test_the_auc_interval_ends_where_hanley_and_mcneils_variance_says():
    for theta in auc_interval(0.96, np.array([300, 100]), 4.0):
        q1, q2 = theta / (2 - theta), 2 * theta**2 / (1 + theta)
        variance = (theta * (1 - theta) + 199 * (q1 + q2 - 2 * theta**2)) / (300 * 100)
        assert abs(theta - 0.96) == pytest.approx(2 * np.sqrt(variance), abs=2e-4)


@given(st.floats(1e-3, 3), st.floats(1e-3, 1))
def test_the_upper_end_of_a_loss_solves_its_equation(estimate, half):
    _, high = loss_interval(estimate, half, 0.0)
    assert (high - estimate) ** 2 == pytest.approx(half**2 * high / estimate)


def test_intervals_hold_a_known_models_true_scores(rng):
    truth = summarise(*scored(*population(rng, 30_000)))["estimate"]
    summaries = (summarise(*scored(*population(rng, 80))) for _ in range(150))
    coverage = np.mean([truth.between(s["low"], s["high"]) for s in summaries], axis=0)
    assert coverage.min() > 0.93


def test_a_perfect_score_still_leaves_doubt():
    y = np.arange(30) % 2
    summary = summarise(*scored(y, y.astype(float)))
    assert summary["estimate"].round(9).tolist() == [1, 1, 1, 0, 0]
    assert widths(summary).min() > 0.02


def test_copies_within_groups_add_no_certainty(rng):
    y, proba = population(rng, 60)
    groups = np.repeat(np.arange(60), 8)
    alone = widths(summarise(*scored(y, proba)))
    grouped = widths(summarise(*scored(y[groups], proba[groups], groups)))
    assert (grouped / alone).between(0.8, 1.25).all()


def test_pairing_resolves_a_difference_that_separate_intervals_cannot(rng):
    y, proba = population(rng, 300)
    (ours, design), (timid, _) = scored(y, proba), scored(y, (proba + 0.5) / 2)
    assert summarise(ours, design)["high"]["log_loss"] > summarise(timid, design)["low"]["log_loss"]
    difference = compare(ours, timid, design)
    assert difference["high"]["log_loss"] < 0
    assert difference["low"]["accuracy"] < 0 == difference["estimate"]["accuracy"]

from typing import Annotated

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax

from fewrows.core.arrays import Floats
from fewrows.core.folds import assign_folds
from fewrows.core.records import Record
from fewrows.numerics.calibration import fit_calibration
from fewrows.numerics.kernels import squared_distances
from fewrows.numerics.scaling import fit_scaling
from fewrows.numerics.softmax_newton import fit_score_weights


class Linear(Record):
    n_classes: int
    slopes: Annotated[Floats, "features classes"]
    center: Annotated[Floats, "features"]


def test_record_checks_its_axes_and_is_frozen():
    record = Linear(2, np.zeros((3, 2)), np.zeros(3))
    with pytest.raises(ValueError, match="read-only"):
        record.center[0] = 1
    with pytest.raises(ValueError, match="center has 4 features, not 3"):
        Linear(2, np.zeros((3, 2)), np.zeros(4))
    with pytest.raises(ValueError, match="slopes has 2 classes, not 5"):
        Linear(5, np.zeros((3, 2)), np.zeros(3))


def test_scaling_keeps_indicators_and_silences_constants(rng):
    X = np.column_stack([rng.normal(5, 3, 20), np.arange(20) % 2, np.full(20, 0.1)])
    scaling = fit_scaling(X)
    assert scaling(X)[:, 0].std() == pytest.approx(1)
    np.testing.assert_array_equal(scaling(X)[:, 1], X[:, 1])
    assert scaling(X + 7)[0, 2] == 0


def test_squared_distances_match_scipy(rng):
    A, B = rng.normal(size=(5, 3)), rng.normal(size=(4, 3))
    np.testing.assert_allclose(squared_distances(A, B), cdist(A, B, "sqeuclidean"))


def test_newton_matches_a_convex_solver(rng):
    terms, targets = 3 * rng.normal(size=(2, 15, 3)), rng.uniform(size=(15, 3))
    prior, precision = np.array([4.0, -3.0]), np.array([[2.0, 0.5], [0.5, 1.0]])
    w = cp.Variable(2)
    logits = w[0] * terms[0] + w[1] * terms[1]
    loss = targets.sum(1) @ cp.log_sum_exp(logits, axis=1) - cp.sum(cp.multiply(targets, logits))
    cp.Problem(cp.Minimize(loss + cp.quad_form(w - prior, precision) / 2)).solve()
    np.testing.assert_allclose(
        fit_score_weights(terms, targets, prior, precision), w.value, atol=1e-4
    )


def test_calibration_recovers_known_probabilities(rng):
    scores = rng.normal(size=(5000, 3))
    y = (1.5 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    truth = softmax(1.5 * scores, axis=1)
    assert np.abs(np.exp(fit_calibration(scores, y).log_proba(scores)) - truth).mean() < 0.01


def test_calibration_unmasks_a_middle_class(rng):
    y = np.arange(300) % 3
    design = np.column_stack([np.ones(300), y + rng.normal(0, 0.15, 300)])
    scores = design @ np.linalg.lstsq(design, np.eye(3)[y])[0]
    assert (scores.argmax(axis=1) == y).mean() < 0.8
    assert (fit_calibration(scores, y).log_proba(scores).argmax(axis=1) == y).mean() > 0.98


def test_calibration_never_reverses_the_ranking(rng):
    scores = rng.normal(size=(200, 2))
    assert fit_calibration(scores, scores.argmin(axis=1)).slope == 0.1


@given(st.lists(st.integers(0, 3), min_size=2, max_size=40), st.integers(2, 6))
def test_folds_share_out_each_class_evenly(labels, n_folds):
    y = np.array(labels)
    folds = assign_folds(y, n_folds, None, seed=0)
    assert set(folds) == set(range(min(n_folds, len(y))))
    for label in set(labels):
        assert np.ptp(np.bincount(folds[y == label], minlength=n_folds)) <= 1


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9)), min_size=2, max_size=40))
def test_folds_keep_groups_whole(rows):
    y, groups = np.array(rows).T
    folds = assign_folds(y, 4, groups, seed=0)
    assert set(folds) == set(range(min(4, len(set(groups)))))
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))

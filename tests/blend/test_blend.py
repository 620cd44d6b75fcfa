import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from fewrows.blend import class_blend as blend
from fewrows.blend.class_blend import fit_blend
from fewrows.blend.number_blend import _PRIOR_ROWS
from fewrows.core.training import TrainingRows
from fewrows.numerics.stacking import stack_errors

NAMES = ("deepboost", "vmatrix", "mixture")
SHARES = np.array([0.3, 0.47, 0.23])


def members(rng, n_rows, skills, n_classes=3):
    """Return labels, and probabilities that lean towards them by each member's skill."""
    y = np.arange(n_rows) % n_classes
    scores = np.multiply.outer(skills, np.eye(n_classes)[y])
    return dict(zip(NAMES, softmax(scores + rng.normal(size=scores.shape), axis=2), strict=True)), y


@pytest.mark.parametrize("skills", [(1, 1, 1), (2, 0.5, 0), (-1, 1, 1), (-1, 2, -2)])
def test_the_weights_are_the_optimum_of_the_constrained_problem(rng, skills):
    held_out, y = members(rng, 90, skills)
    w = cp.Variable(3, nonneg=True)
    scores = sum(w[m] * np.log(held_out[name]) for m, name in enumerate(NAMES))
    targets = np.eye(3)[y]
    loss = cp.sum(cp.log_sum_exp(scores, axis=1)) - cp.sum(cp.multiply(targets, scores))
    gap = w - blend._PRIOR_TOTAL * SHARES
    prior = cp.sum_squares(gap - cp.sum(gap) / 3) / blend._SHARE_SPREAD**2
    prior += cp.square(cp.sum(gap) / blend._TOTAL_SPREAD)
    cp.Problem(cp.Minimize(loss + prior / 2)).solve(solver="CLARABEL")
    weights = fit_blend(held_out, SHARES, y, np.ones(len(y))).weights
    np.testing.assert_allclose(list(weights.values()), w.value, atol=1e-4)


def test_many_rows_let_it_lean_on_the_one_good_member(rng):
    held_out, y = members(rng, 2000, (0, 0, 1))
    weights = fit_blend(held_out, SHARES, y, np.ones(len(y))).weights
    assert weights["mixture"] > 0.9 * sum(weights.values())


def test_a_group_of_copies_counts_as_one_row(rng):
    held_out, y = members(rng, 30, (2, 0, 1))
    groups = np.repeat(np.arange(30), 5)
    rows = TrainingRows(np.zeros((150, 1)), y[groups], np.ones(150), groups, 3)
    copied = fit_blend(
        {name: p[groups] for name, p in held_out.items()}, SHARES, rows.y, rows.effective_weights
    )
    assert copied.weights == pytest.approx(fit_blend(held_out, SHARES, y, np.ones(len(y))).weights)


@given(st.integers(3, 500), st.tuples(*[st.floats(-30, 30)] * 3))
def test_weights_are_never_negative_nor_all_zero(n_rows, skills):
    held_out, y = members(np.random.default_rng(0), n_rows, skills)
    weights = np.array(list(fit_blend(held_out, SHARES, y, np.ones(len(y))).weights.values()))
    assert weights.min() >= 0 < weights.max()


def test_where_classes_separate_the_blend_is_bolder_than_its_members():
    y = np.arange(80) % 4
    timid = softmax(3.0 * np.eye(4)[y], axis=1)
    held_out = dict.fromkeys(NAMES, timid)
    blended = fit_blend(held_out, SHARES, y, np.ones(80))(held_out)
    assert 1 - blended.max(axis=1).mean() < (1 - timid.max(axis=1).mean()) / 3


@pytest.mark.parametrize("spreads", [(1, 1, 1), (0.1, 1, 3), (1, 0.01, 30)])
def test_the_weights_for_a_number_are_the_optimum_on_the_simplex(rng, spreads):
    errors = np.array(spreads)[:, None] * (rng.normal(size=(3, 200)) + rng.normal(size=200))
    counts, w = rng.uniform(0.5, 2, 200), cp.Variable(3, nonneg=True)
    unit = np.average(errors**2, axis=1, weights=counts).min()
    cost = counts @ cp.square(w @ errors) / unit + _PRIOR_ROWS * cp.sum_squares(w - SHARES)
    cp.Problem(cp.Minimize(cost), [cp.sum(w) == 1]).solve(solver="CLARABEL")
    found = stack_errors(errors.T, counts, SHARES, _PRIOR_ROWS)
    np.testing.assert_allclose(found, w.value, atol=1e-4)

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from fewrows.auto import blend
from fewrows.auto.blend import fit_blend
from fewrows.numerics.calibration import smoothed_targets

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
    targets = smoothed_targets(y, np.ones(90), 3)
    loss = cp.sum(cp.log_sum_exp(scores, axis=1)) - cp.sum(cp.multiply(targets, scores))
    gap = w - blend._PRIOR_TOTAL * SHARES
    prior = cp.sum_squares(gap - cp.sum(gap) / 3) / blend._SHARE_SPREAD**2
    prior += cp.square(cp.sum(gap) / blend._TOTAL_SPREAD)
    cp.Problem(cp.Minimize(loss + prior / 2)).solve(solver="CLARABEL")
    weights = fit_blend(held_out, SHARES, y, None).weights
    np.testing.assert_allclose(list(weights.values()), w.value, atol=1e-4)


def test_many_rows_let_it_lean_on_the_one_good_member(rng):
    held_out, y = members(rng, 2000, (0, 0, 1))
    weights = fit_blend(held_out, SHARES, y, None).weights
    assert weights["mixture"] > 0.9 * sum(weights.values())


def test_a_group_of_copies_counts_as_one_row(rng):
    held_out, y = members(rng, 30, (2, 0, 1))
    groups = np.repeat(np.arange(30), 5)
    copied = fit_blend({name: p[groups] for name, p in held_out.items()}, SHARES, y[groups], groups)
    assert copied.weights == pytest.approx(fit_blend(held_out, SHARES, y, None).weights)


@given(st.integers(3, 500), st.tuples(*[st.floats(-30, 30)] * 3))
def test_weights_are_never_negative_nor_all_zero(n_rows, skills):
    held_out, y = members(np.random.default_rng(0), n_rows, skills)
    weights = np.array(list(fit_blend(held_out, SHARES, y, None).weights.values()))
    assert weights.min() >= 0 < weights.max()

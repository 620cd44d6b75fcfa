import cvxpy as cp
import numpy as np
import pytest

from fewrows.mixtures.factored import solve_factored
from fewrows.mixtures.model import Mixture
from fewrows.mixtures.problem import UNFROZEN, Strengths
from fewrows.mixtures.unfactored import solve_em, solve_proximal

STRENGTHS = Strengths(0.1, 0.2)


def solve(solver, problem, mixture, frozen=UNFROZEN, strengths=STRENGTHS, max_iter=5000):
    limits = {"max_iter": max_iter, "tol": 1e-11}
    if solver == "em":
        return solve_em(problem, mixture, strengths, **limits)
    if solver == "apg":
        return solve_proximal(problem, mixture, strengths, frozen, **limits)
    rng = np.random.default_rng(0)
    return solve_factored(problem, mixture, strengths, frozen, max_rank=None, rng=rng, **limits)


def m_step_by_cvxpy(problem, alpha, size):
    """Solve on the scaled columns themselves, so that the rotation is checked too."""
    rows, K = problem.rows, alpha.shape[1]
    X = rows.features if problem.basis.axes is None else rows.features @ problem.basis.axes
    R, W = cp.Variable((X.shape[1], K)), cp.Variable((X.shape[1], K))
    d, c, ones = cp.Variable((1, K)), cp.Variable((1, K)), np.ones((len(X), 1))
    gate, experts, mass = X @ R + ones @ d, X @ W + ones @ c, rows.weights[:, None] * alpha
    signs = (1 - 2 * rows.targets)[:, None] * np.ones(K)
    objective = (
        rows.weights @ cp.log_sum_exp(gate, axis=1)
        + cp.sum(cp.multiply(mass, cp.logistic(cp.multiply(signs, experts)) - gate))
        + problem.penalty_unit * (STRENGTHS.gate * size(R) + STRENGTHS.experts * size(W))
        + problem.intercept_ridge / 2 * (cp.sum_squares(c) + cp.sum_squares(d))
    )
    return cp.Problem(cp.Minimize(objective)).solve(solver=cp.CLARABEL)


@pytest.mark.parametrize("shape", [(40, 4), (10, 14)])
@pytest.mark.parametrize(
    ("solver", "penalty"), [("lbfgs", "trace"), ("apg", "trace"), ("apg", "l1")]
)
def test_m_step_matches_cvxpy(problem_of, mixture_for, rng, shape, solver, penalty):
    problem = problem_of(2, penalty, *shape)
    alpha = rng.dirichlet(np.full(3, 0.3), shape[0])
    _, descent = solve(solver, problem, mixture_for(problem), alpha)
    size = cp.normNuc if penalty == "trace" else lambda M: cp.sum(cp.abs(M))
    assert descent.objective[-1] == pytest.approx(m_step_by_cvxpy(problem, alpha, size), abs=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3, 0])
@pytest.mark.parametrize("solver", ["lbfgs", "apg", "em"])
def test_every_solver_reports_j_and_never_raises_it(problem_of, mixture_for, solver, n_classes):
    problem = problem_of(n_classes)
    start = mixture_for(problem)

    def j(mixture):
        return problem.smooth_part(mixture)[0] + problem.penalty(mixture, STRENGTHS)

    fitted, descent = solve(solver, problem, start, max_iter=30)
    assert not descent.converged
    assert (np.diff(descent.objective) <= 1e-12).all()
    assert descent.objective[0] == pytest.approx(j(start))
    # Factors that are out of balance overstate the trace norm.
    assert -1e-12 <= descent.objective[-1] - j(fitted) <= (0.02 if solver == "lbfgs" else 1e-12)


@pytest.mark.parametrize("n_classes", [2, 3, 0])
def test_factored_solution_is_stationary_for_the_trace_norm(problem_of, mixture_for, n_classes):
    problem = problem_of(n_classes)
    fitted, descent = solve("lbfgs", problem, mixture_for(problem))
    loss, gradient, _ = problem.smooth_part(fitted)
    assert descent.converged
    assert descent.objective[-1] == pytest.approx(loss + problem.penalty(fitted, STRENGTHS))
    for block, strength in zip(np.split(gradient.coef, [3]), STRENGTHS, strict=True):
        assert np.linalg.norm(block, 2) <= 1.001 * strength * problem.penalty_unit
    np.testing.assert_allclose(fitted.coef[:3].sum(axis=0), 0, atol=1e-3)


@pytest.mark.parametrize("factor", [0.99, 1.01])
def test_each_block_vanishes_at_its_zeroing_penalty(problem_of, mixture_for, rng, factor):
    problem = problem_of()
    Z, y, weights = problem.rows[:3]
    alpha = rng.dirichlet(np.ones(3), len(y))
    mass = weights[:, None] * alpha
    gate = Z.T @ (mass - np.outer(weights, mass.sum(axis=0)))
    experts = Z.T @ (mass * (y[:, None] - y @ mass / mass.sum(axis=0)))
    limits = (factor * np.linalg.norm(G, 2) / problem.penalty_unit for G in (gate, experts))
    fitted, _ = solve("apg", problem, mixture_for(problem), alpha, Strengths(*limits))
    assert [block.any() for block in np.split(fitted.coef, 2)] == [factor < 1] * 2


def test_em_cannot_tell_equal_experts_apart(problem_of):
    blank = Mixture(3, np.zeros((6, 5)), np.zeros(6), np.zeros(0))
    fitted, _ = solve("em", problem_of(), blank, max_iter=5)
    assert fitted.coef[3].any()
    np.testing.assert_allclose(fitted.coef[3:], fitted.coef[[3, 3, 3]], atol=1e-9)

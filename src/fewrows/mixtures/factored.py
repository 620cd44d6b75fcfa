"""The trace norm without singular values: ‖W‖* is the least (|F|² + |H|²) / 2 with W = H F.

In the factors the objective is smooth, so L-BFGS minimises it directly (the paper's eq. 15).
"""

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.mixtures.compiled import Factoring, lbfgs
from fewrows.mixtures.model import Descent, Mixture
from fewrows.mixtures.problem import MixtureProblem, Strengths


def solve_factored(
    problem: MixtureProblem,
    mixture: Mixture,
    strengths: Strengths,
    frozen: Floats,
    *,
    max_iter: int,
    tol: float,
    max_rank: int | None,
    rng: np.random.Generator,
) -> tuple[Mixture, Descent]:
    """Descend from ``mixture``, with at most ``max_rank`` factors each for gate and experts."""
    theta, factoring = factorize(problem, mixture, strengths, max_rank, rng)
    history = np.empty(max_iter + 1)
    n_steps, converged = lbfgs(theta, problem.rows, frozen, factoring, tol, history)
    first = factoring.rank * mixture.coef.shape[1]
    second = len(theta) - len(mixture.log_variances)
    F, H = (
        theta[:first].reshape(factoring.rank, -1),
        theta[first:second].reshape(-1, factoring.rank + 1),
    )
    fitted = Mixture(mixture.n_experts, H[:, :-1] @ F, H[:, -1], theta[second:])
    return fitted, Descent(history[: n_steps + 1].copy(), converged)


def factorize(
    problem: MixtureProblem,
    mixture: Mixture,
    strengths: Strengths,
    max_rank: int | None,
    rng: np.random.Generator,
) -> tuple[Floats, Factoring]:
    """Return ``mixture`` as the vector of factors that the compiled solver works on."""
    K = mixture.n_experts
    floor = 0.05 / (problem.rows.feature_variances.sum() or 1.0) ** 0.25
    gate_H, gate_F = _balanced_factors(mixture.coef[:K], max_rank, floor, rng)
    expert_H, expert_F = _balanced_factors(mixture.coef[K:], max_rank, floor, rng)
    split, rank = len(gate_F), len(gate_F) + len(expert_F)
    H, free, ridge = np.zeros((3, len(mixture.coef), rank + 1))
    H[:K, :split], H[K:, split:-1], H[:, -1] = gate_H, expert_H, mixture.intercept
    free[:K, :split] = free[K:, split:-1] = free[:, -1] = 1.0
    ridge[:, :split], ridge[:, split:-1] = (problem.penalty_unit * value for value in strengths)
    ridge[:, -1] = problem.intercept_ridge
    variances = mixture.log_variances
    F_ridge = ridge[0, :-1].repeat(gate_F.shape[1])
    return np.concatenate([gate_F, expert_F, H, variances], axis=None), Factoring(
        K,
        len(H),
        rank,
        np.concatenate([F_ridge, ridge, np.zeros(len(variances))], axis=None),
        np.concatenate([np.ones(len(F_ridge)), free, np.ones(len(variances))], axis=None),
    )


def _balanced_factors(
    coef: Floats, max_rank: int | None, floor: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return H and F of equal norm with H F ≈ coef.

    A pair of zero factors is a saddle that descent never leaves, so any pair shorter than
    ``floor`` is given that length and random directions. The SVD's own will not do: for a zero
    singular value, rounding error decides them.
    """
    U, singular_values, F = np.linalg.svd(coef, full_matrices=False)
    lengths = np.sqrt(singular_values[:max_rank])
    U, F = U[:, :max_rank], F[:max_rank]
    n_alive = np.count_nonzero(lengths >= floor)
    lengths[n_alive:] = floor
    F[n_alive:] = rng.standard_normal(F[n_alive:].shape) / np.sqrt(F.shape[1])
    U[:, n_alive:] = rng.standard_normal(U[:, n_alive:].shape) / np.sqrt(len(U))
    return U * lengths, lengths[:, None] * F

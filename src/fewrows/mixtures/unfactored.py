"""The two solvers that shrink the coefficients themselves, and so reach exact zeros."""

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.mixtures.compiled import has_settled
from fewrows.mixtures.model import Descent, Mixture
from fewrows.mixtures.problem import MixtureProblem, Strengths
from fewrows.mixtures.proximal import Composite, accelerated_descent

_M_STEP_ITERATIONS = 10


def solve_proximal(
    problem: MixtureProblem,
    mixture: Mixture,
    strengths: Strengths,
    frozen: Floats,
    *,
    max_iter: int,
    tol: float,
) -> tuple[Mixture, Descent]:
    """Accelerated proximal gradient on J or, given ``frozen`` responsibilities, on the M-step."""
    K, shape, size = mixture.n_experts, mixture.coef.shape, mixture.coef.size

    def unpack(x: Floats) -> Mixture:
        return Mixture(K, x[:size].reshape(shape), x[size : size + shape[0]], x[size + shape[0] :])

    def smooth(x: Floats) -> tuple[float, Floats]:
        value, gradient, _ = problem.smooth_part(unpack(x), frozen)
        return value, _pack(gradient)

    def shrink(x: Floats, step_size: float) -> Floats:
        coef, unit = x[:size].reshape(shape), step_size * problem.penalty_unit
        gate = problem.norm.shrink(coef[:K], unit * strengths.gate)
        experts = problem.norm.shrink(coef[K:], unit * strengths.experts)
        return np.concatenate([gate, experts, x[size:]], axis=None)

    objective = Composite(smooth, lambda x: problem.penalty(unpack(x), strengths), shrink)
    x, descent = accelerated_descent(objective, _pack(mixture), max_iter=max_iter, tol=tol)
    return unpack(x), descent


def solve_em(
    problem: MixtureProblem, mixture: Mixture, strengths: Strengths, *, max_iter: int, tol: float
) -> tuple[Mixture, Descent]:
    """The paper's EM. An M-step need only descend for J to fall, so each is cut short.

    The gate's and the experts' problems (eq. 19 and 20) share no variable, and one run of
    proximal gradient on their sum advances both.
    """
    history = np.empty(max_iter + 1)
    for step in range(max_iter + 1):
        loss, _, alpha = problem.smooth_part(mixture)
        history[step] = loss + problem.penalty(mixture, strengths)
        settled = has_settled(history, step, tol)
        if settled or step == max_iter:
            break
        mixture, _ = solve_proximal(
            problem, mixture, strengths, alpha.copy(), max_iter=_M_STEP_ITERATIONS, tol=0.0
        )
    return mixture, Descent(history[: step + 1], settled)


def _pack(mixture: Mixture) -> Floats:
    return np.concatenate([mixture.coef, mixture.intercept, mixture.log_variances], axis=None)

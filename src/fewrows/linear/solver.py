"""Minimising loss + penalty · |w|² / 2, for several sets of row weights side by side."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from fewrows.core.arrays import Floats
from fewrows.linear.likelihoods import Likelihood, LossFunction, Squared

_OFFSET_PENALTY = 1e-6  # Keeps the intercept of a class finite in a fold that lacks the class.
_ROUGH = {"gtol": 2e-2, "ftol": 1e-6, "maxiter": 200}
_EXACT = {"gtol": 1e-7, "ftol": 1e-15, "maxiter": 1000}


class Solution(NamedTuple):
    """For each model, the weights (outputs, axes), intercept first, and the log-gaps."""

    weights: Floats
    log_gaps: Floats

    @classmethod
    def zero(cls, likelihood: Likelihood, n_models: int, n_axes: int) -> "Solution":
        weights = np.zeros((n_models, likelihood.n_outputs, n_axes))
        return cls(weights, np.zeros((n_models, likelihood.n_gaps)))

    def scores(self, Z: Floats) -> Floats:
        """Return (models, outputs, rows)."""
        flat = self.weights.reshape(-1, Z.shape[1]) @ Z.T
        return flat.reshape(*self.weights.shape[:2], len(Z))


Solver = Callable[[float, Solution], Solution]
"""Takes a penalty, and a solution to start from."""


def principal_design(X: Floats) -> tuple[Floats, Floats]:
    """Return Z, a column of ones beside X @ axes, and the axes, for centred X.

    A rotation leaves a ridge model as it is, and leaves no more columns than rows.
    """
    wide = X.shape[1] > len(X)
    squares, vectors = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    kept = squares > 1e-12 * squares.max(initial=0.0)
    axes = X.T @ (vectors[:, kept] / np.sqrt(squares[kept])) if wide else vectors[:, kept]
    return np.insert(X @ axes, 0, 1.0, axis=1), axes


def ridge_solver(
    likelihood: Likelihood, Z: Floats, row_weights: Floats, exact: bool = False
) -> Solver:
    """Return the solver for `principal_design` Z and row weights of shape (models, rows).

    Unless ``exact``, it stops within a small fraction of each weight's standard error.
    """
    if isinstance(likelihood, Squared):
        return _least_squares(likelihood.y, Z, row_weights)
    return partial(_descend, likelihood.loss(row_weights), Z, Z**2, _EXACT if exact else _ROUGH)


def _descend(
    loss: LossFunction,
    Z: Floats,
    squares: Floats,
    options: dict[str, float],
    penalty: float,
    start: Solution,
) -> Solution:
    """Run L-BFGS on all models at once, in units in which the Hessian at the start is near I."""
    ridge = np.r_[_OFFSET_PENALTY, np.full(Z.shape[1] - 1, penalty)]
    diagonal = loss(start.scores(Z), start.log_gaps).curvature @ squares
    diagonal[:, 0] += 0.1
    unit = (diagonal + ridge)[:, None] ** -0.5
    gap_unit = (1 + diagonal[:, :1] / max(1, start.log_gaps.shape[1])) ** -0.5
    size = start.weights.size

    def moved(step: Floats) -> Solution:
        return Solution(
            start.weights + unit * step[:size].reshape(start.weights.shape),
            start.log_gaps + gap_unit * step[size:].reshape(start.log_gaps.shape),
        )

    def objective(step: Floats) -> tuple[float, Floats]:
        point = moved(step)
        found, pull = loss(point.scores(Z), point.log_gaps), ridge * point.weights
        gradient = (found.slope.reshape(-1, len(Z)) @ Z).reshape(pull.shape) + pull
        value = found.value.sum() + np.vdot(pull, point.weights) / 2
        return value, np.concatenate([unit * gradient, gap_unit * found.gap_slope], axis=None)

    origin = np.zeros(size + start.log_gaps.size)
    found = scipy.optimize.minimize(objective, origin, jac=True, method="L-BFGS-B", options=options)
    return moved(found.x)


def _least_squares(y: Floats, Z: Floats, row_weights: Floats) -> Solver:
    """Decompose each model's Gram matrix once, after which any penalty is a matrix product."""
    totals = np.maximum(row_weights.sum(axis=1), np.finfo(float).tiny)
    centers, offsets = row_weights @ Z[:, 1:] / totals[:, None], row_weights @ y / totals
    grams, moments = [], []
    for weights, center, offset in zip(row_weights, centers, offsets, strict=True):
        rooted = np.sqrt(weights)[:, None] * (Z[:, 1:] - center)
        grams.append(rooted.T @ rooted)
        moments.append((np.sqrt(weights) * (y - offset)) @ rooted)
    squares, vectors = np.linalg.eigh(np.array(grams))
    projections = np.einsum("mab,ma->mb", vectors, np.array(moments))

    def solve(penalty: float, start: Solution) -> Solution:
        slopes = np.einsum("mab,mb->ma", vectors, projections / (np.maximum(squares, 0) + penalty))
        weights = np.column_stack([offsets - np.vecdot(centers, slopes), slopes])
        return Solution(weights[:, None], start.log_gaps)

    return solve

"""A Gaussian process for nearly exact laws, which learns a rising warp of each column.

Its kernel is an RBF, for the smooth part of a law, plus a Matérn, for the rough part. The two share
the warps, and each has its own column scales.
"""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.description import Description
from fewrows.core.training import TrainingRows
from fewrows.core.validation import draw_seeds
from fewrows.vmatrix.averaging import Average
from fewrows.vmatrix.cholesky_path import CholeskySolver
from fewrows.vmatrix.held_out_loss import Criterion
from fewrows.vmatrix.kernels import Kernel
from fewrows.vmatrix.marginal_likelihood import (
    LEAST_NOISE,
    Term,
    distinct_rows,
    most_probable,
    negative_log_likelihood,
)
from fewrows.vmatrix.model import Expansion
from fewrows.vmatrix.regressor_cv import VMatrixRegressorCV
from fewrows.vmatrix.tuning import folds_of_groups
from fewrows.vmatrix.views import WarpedView, fit_warped_view

_KERNELS: tuple[Literal["rbf", "matern"], ...] = "rbf", "matern"
_MAX_ROWS, _MAX_STEPS = 500, 20
# Normal priors on the logarithms of the scales, the amplitudes and the noise.
_SQUARED_SCALES, _AMPLITUDES, _NOISE = (0.25, 0.17), (1.0, 0.05), 0.007
_HEIGHT_SPREAD, _SCALE_SPREAD, _AMPLITUDE_SPREAD, _NOISE_SPREAD = 1.5, 1.5, 2.0, 4.0
_MAX_RISE = 4.0  # Above a prior's mean. More would drown small distances in rounding.


class WarpedKernelRegressor(VMatrixRegressorCV):
    """The member of `AutoRegressor` for tables with little noise.

    Each half of the rows learns a kernel. Both kernels are fitted to all rows and averaged, and a
    row's held-out prediction comes from the kernel that never saw it.
    """

    def __init__(self, *, random_state: Any = 0) -> None:
        super().__init__(random_state=random_state)

    def _average(
        self,
        criterion: Criterion,
        data: TrainingRows[Any],
        reference: Floats | None,
        shrinkage: float,
    ) -> Average:
        (seed,) = draw_seeds(self.random_state, 1)
        groups = np.arange(len(data.X)) if data.tuning_groups is None else data.tuning_groups
        halves, start = folds_of_groups(groups, 2, seed), fit_warped_view(data.X, data.weights)
        solver = CholeskySolver(data.weights, data.y, groups)
        expansions, intercept, held_out = [], np.zeros(data.y.shape[1]), np.empty(data.y.shape)
        for half in (halves == 0, halves == 1):
            sample = distinct_rows(data.X[half], data.y[half], data.weights[half], _MAX_ROWS, seed)
            views, amplitudes, noise = learn_warps(start, *sample)
            parts = [
                (view, view(data.X), Kernel(name, 1.0), amplitude)
                for view, name, amplitude in zip(views, _KERNELS, amplitudes, strict=True)
            ]
            K = np.sum([amplitude * kernel(Z, Z) for _, Z, kernel, amplitude in parts], axis=0)
            path = solver.solve(K, noise)
            expansions += [
                Expansion(view, Z, (kernel,), amplitude * path.coefficients / 2)
                for view, Z, kernel, amplitude in parts
            ]
            intercept += path.intercepts[0] / 2
            held_out[~half] = path.held_out[0, ~half]
        return Average(tuple(expansions), intercept, {"warped": 1.0}, held_out, held_out)

    def _describe(self) -> Description:
        return Description(
            name="warped",
            title="Gaussian process",
            summary="a Gaussian process with a learned monotone warp of each predictor",
            explanation="Where little noise is left, it learns on what scale each column acts, "
            "and judges a row by the training rows near it on those scales.",
            holds_rows=True,
        )


def learn_warps(
    start: WarpedView, X: Floats, Y: Floats, weights: Floats
) -> tuple[list[WarpedView], Floats, float]:
    """Return each kernel's view, the kernels' amplitudes, which sum to 1, and the noise."""
    scales = np.repeat(np.sqrt(_SQUARED_SCALES), X.shape[1]) / np.sqrt(X.shape[1])
    prior = np.log(np.r_[start.heights.ravel(), scales, _AMPLITUDES, _NOISE])
    spreads = np.repeat(
        [_HEIGHT_SPREAD, _SCALE_SPREAD, _AMPLITUDE_SPREAD, _NOISE_SPREAD],
        [start.heights.size, scales.size, len(_KERNELS), 1],
    )
    cost = partial(cost_of_warps, basis=start.basis(X), Y=Y, weights=weights)
    logs = most_probable(cost, prior, spreads, prior + _MAX_RISE, _MAX_STEPS) if Y.size else prior
    heights, scales, amplitudes, noise = _unpack(logs, X.shape[1])
    views = [replace(start, heights=heights * scale) for scale in scales]
    return views, amplitudes / amplitudes.sum(), (noise + LEAST_NOISE) / amplitudes.sum()


def cost_of_warps(logs: Floats, basis: Floats, Y: Floats, weights: Floats) -> tuple[float, Floats]:
    """Return the negative log-likelihood and its gradient, for a `WarpedView.basis`."""
    heights, scales, amplitudes, noise = _unpack(logs, basis.shape[2])
    warped = np.einsum("kj,kij->ij", heights, basis)
    terms = list(map(Term, _KERNELS, scales[:, None] * (warped - warped.mean(axis=0)), amplitudes))
    value, (by_rows, by_amplitudes, by_noise) = negative_log_likelihood(terms, noise, Y, weights)
    by_warped = scales[:, None] * np.array(by_rows)
    by_heights = heights * np.einsum("ij,kij->kj", by_warped.sum(axis=0), basis)
    by_scales = np.sum(by_warped * warped, axis=1)
    return value, np.r_[by_heights.ravel(), by_scales.ravel(), by_amplitudes, by_noise]


def _unpack(logs: Floats, n_columns: int) -> tuple[Floats, Floats, Floats, float]:
    """Return the heights, each kernel's column scales, the amplitudes and the noise."""
    values, n_kernels = np.exp(logs), len(_KERNELS)
    by_column = values[: -n_kernels - 1].reshape(-1, n_columns)
    return by_column[:-n_kernels], by_column[-n_kernels:], values[-n_kernels - 1 : -1], values[-1]

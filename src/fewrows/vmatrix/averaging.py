"""Fit every candidate, and average them by their held-out loss.

A candidate whose held-out scores have the calibrated loss l, at the slope a, gets a weight
proportional to a · l^(-0.13 n). The factor a puts heavily and lightly shrunk scores on one scale.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.calibration import smoothed_targets
from fewrows.numerics.training import TrainingRows
from fewrows.vmatrix.candidates import KernelFamily
from fewrows.vmatrix.held_out_loss import calibrated_losses
from fewrows.vmatrix.kernels import Kernel, unit_gamma
from fewrows.vmatrix.model import Expansion
from fewrows.vmatrix.paths import PenaltyPath
from fewrows.vmatrix.solver import PathSolver
from fewrows.vmatrix.views import View

_SHARPNESS = 0.13
_NEGLIGIBLE_SHARE = 1e-3  # A kernel with less weight than this is not worth predicting with.


class Average(NamedTuple):
    expansions: tuple[Expansion, ...]
    intercept: Floats
    held_out: Floats  # (rows, classes)
    kernel_weights: dict[str, float]


class _KernelFit(NamedTuple):
    """One kernel's path, averaged over the penalties at once so that the path can be freed."""

    view: View
    rows: Floats
    kernel: Kernel
    log_weight: float
    mean: PenaltyPath


def average_candidates(
    families: Sequence[KernelFamily], solver: PathSolver, data: TrainingRows[Ints]
) -> Average:
    """Return the weighted mean of all the candidates, which is again a kernel expansion."""
    fits = _fit_kernels(families, solver, data)
    shares = softmax([fit.log_weight for fit in fits.values()])
    shares[shares < _NEGLIGIBLE_SHARE] = 0.0
    shares /= shares.sum()
    share_of = dict(zip(fits, shares.tolist(), strict=True))
    kept = ([name for name in family.scales if share_of[name] > 0] for family in families)
    return Average(
        tuple(_expansion([(share_of[n], fits[n]) for n in names]) for names in kept if names),
        shares @ np.array([fit.mean.intercepts for fit in fits.values()]),
        np.tensordot(shares, [fit.mean.held_out for fit in fits.values()], axes=1),
        share_of,
    )


def _fit_kernels(
    families: Sequence[KernelFamily], solver: PathSolver, data: TrainingRows[Ints]
) -> dict[str, _KernelFit]:
    targets = smoothed_targets(data.y, data.weights, data.n_classes)
    views = {fit: fit(data.X, data.weights) for fit in {family.fit_view for family in families}}
    viewed = {fit: view(data.X) for fit, view in views.items()}
    fits = {}
    for family in families:
        view, X = views[family.fit_view], viewed[family.fit_view]
        unit = unit_gamma(family.kernel, X, data.weights)
        kernels = [Kernel(family.kernel, scale * unit) for scale in family.scales.values()]
        rows, paths = solver.paths(X, kernels)
        for name, kernel, path in zip(family.scales, kernels, paths, strict=True):
            log_weight, mean = _average_penalties(path, targets, data.weights)
            fits[name] = _KernelFit(view, rows, kernel, log_weight, mean)
    return fits


def _average_penalties(
    path: PenaltyPath, targets: Floats, weights: Floats
) -> tuple[float, PenaltyPath]:
    """Return the log of the path's total weight, and its weighted mean."""
    slopes, losses = calibrated_losses(path.held_out, targets, weights)
    log_weights = np.log(slopes) - _SHARPNESS * weights.sum() * np.log(losses)
    total = np.logaddexp.reduce(log_weights)
    shares = np.exp(log_weights - total)
    return total, PenaltyPath(*(np.einsum("p,p...->...", shares, part) for part in path))


def _expansion(members: list[tuple[float, _KernelFit]]) -> Expansion:
    _, first = members[0]
    return Expansion(
        view=first.view,
        rows=first.rows,
        kernels=tuple(fit.kernel for _, fit in members),
        coefficients=np.array([share * fit.mean.coefficients for share, fit in members]),
    )

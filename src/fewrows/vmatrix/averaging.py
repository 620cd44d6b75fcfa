"""Fit every candidate, and average them by their held-out error."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fewrows.numerics.arrays import Floats
from fewrows.vmatrix.candidates import Family
from fewrows.vmatrix.kernels import Kernel, compare, unit_gamma
from fewrows.vmatrix.model import Expansion
from fewrows.vmatrix.paths import Path, PathSolver
from fewrows.vmatrix.views import View

_SHARPNESS = 0.1  # A candidate's weight is proportional to error ** (-_SHARPNESS * rows).
_NEGLIGIBLE_SHARE = 1e-3  # A kernel with less weight than this is not worth predicting with.
_MIN_ERROR = 1e-12


class Average(NamedTuple):
    expansions: tuple[Expansion, ...]
    intercept: Floats
    held_out: Floats  # (rows, classes)


class _KernelFit(NamedTuple):
    """One kernel's path, already averaged over the penalties."""

    view: View
    rows: Floats
    kernel: Kernel
    log_weight: float
    mean: Path


def average_candidates(
    families: Sequence[Family], solver: PathSolver, X: Floats, targets: Floats, weights: Floats
) -> Average:
    """Return the weighted mean of all the candidates, which is again a kernel expansion."""
    fits = [fit for family in families for fit in _fit_family(family, solver, X, targets, weights)]
    shares = softmax([fit.log_weight for fit in fits])
    shares[shares < _NEGLIGIBLE_SHARE] = 0.0
    shares /= shares.sum()
    by_view: dict[View, list[tuple[float, _KernelFit]]] = {}
    for share, fit in zip(shares, fits, strict=True):
        if share > 0:
            by_view.setdefault(fit.view, []).append((share, fit))
    return Average(
        tuple(map(_expansion, by_view.values())),
        shares @ np.array([fit.mean.intercepts for fit in fits]),
        np.tensordot(shares, [fit.mean.held_out for fit in fits], axes=1),
    )


def _fit_family(
    family: Family, solver: PathSolver, X: Floats, targets: Floats, weights: Floats
) -> Iterator[_KernelFit]:
    view = family.fit_view(X, weights)
    viewed = view(X)
    rows = viewed[solver.basis]
    comparisons = compare(family.kernel, viewed, rows)
    unit = unit_gamma(family.kernel, viewed, weights)
    for scale in family.scales:
        kernel = Kernel(family.kernel, scale * unit)
        path = solver.solve(kernel.of(comparisons))
        errors = np.sum((path.held_out - targets) ** 2, axis=2) @ weights / weights.sum()
        log_weights = -_SHARPNESS * weights.sum() * np.log(errors + _MIN_ERROR)
        total = np.logaddexp.reduce(log_weights)
        shares = np.exp(log_weights - total)
        mean = Path(*(np.einsum("p,p...->...", shares, part) for part in path))
        yield _KernelFit(view, rows, kernel, total, mean)


def _expansion(members: list[tuple[float, _KernelFit]]) -> Expansion:
    _, first = members[0]
    return Expansion(
        view=first.view,
        rows=first.rows,
        kernels=tuple(fit.kernel for _, fit in members),
        shares=np.array([share for share, _ in members]),
        coefficients=np.array([fit.mean.coefficients for _, fit in members]),
    )

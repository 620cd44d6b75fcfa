"""Follow each kernel's path of penalties for as long as its held-out loss is worth it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.folds import assign_folds
from fewrows.core.training import TrainingRows
from fewrows.numerics.scaling import Scaling
from fewrows.vmatrix.candidates import KernelFamily
from fewrows.vmatrix.column_scales import learn_column_scales
from fewrows.vmatrix.held_out_loss import Criterion, Losses
from fewrows.vmatrix.kernels import Kernel, unit_gamma
from fewrows.vmatrix.paths import PenaltyPath
from fewrows.vmatrix.solver import FEW_ROWS, PathSolver, Stretches
from fewrows.vmatrix.views import View

_WORTHWHILE = 0.02  # A smaller penalty is tried while the last one cut the loss by this share.
_MAX_LAPLACIAN_COLUMNS = 5000  # Its distances are no matrix product, and so are slow.


class Basis(NamedTuple):
    """The functions kernel(view(x), row)."""

    view: View
    rows: Floats
    kernel: Kernel


class KernelPath(NamedTuple):
    """One kernel's candidates. Their coefficients run through the bases' rows in turn."""

    bases: list[Basis]
    path: PenaltyPath
    losses: Losses


def follow_paths(
    families: Sequence[KernelFamily],
    solver: PathSolver,
    data: TrainingRows[Any],
    criterion: Criterion,
    seed: int,
) -> dict[str, KernelPath]:
    """Return the candidates of every kernel that suits this many rows, by its name."""
    followed, best = {}, np.full(1, np.inf)
    for name, bases, stretches in _kernels(families, solver, data, seed):
        path, losses = _follow(stretches, criterion, best)
        best = np.minimum(best, losses.totals(data.weights).min(axis=0))
        followed[name] = KernelPath(bases, path, losses)
    return followed


def folds_of_groups(groups: Ints, n_folds: int, seed: int) -> Ints:
    """Return each row's fold. Unlike strata, these say nothing of a row's target."""
    return assign_folds(np.zeros(groups.max() + 1, np.int64), n_folds, None, seed)[groups]


def _follow(stretches: Stretches, criterion: Criterion, best: Floats) -> tuple[PenaltyPath, Losses]:
    """Lower the penalty until the loss levels off, or cannot catch up with the best kernel's."""
    paths, losses, previous = [], [], np.full(1, np.inf)
    for path in stretches:
        paths.append(path)
        losses.append(criterion.losses(path.held_out))
        loss = losses[-1].totals(criterion.weights).min(axis=0)
        gain, previous = previous - loss, loss
        if not np.any((gain > _WORTHWHILE * loss) & (loss - gain < (1 + _WORTHWHILE) * best)):
            break
    return (
        PenaltyPath(*map(np.concatenate, zip(*paths, strict=True))),
        Losses(*map(np.concatenate, zip(*losses, strict=True))),
    )


def _kernels(
    families: Sequence[KernelFamily], solver: PathSolver, data: TrainingRows[Any], seed: int
) -> Iterator[tuple[str, list[Basis], Stretches]]:
    @cache
    def viewed(fit_view: Any) -> tuple[View, Floats]:
        view = fit_view(data.X, data.weights)
        return view, view(data.X)

    n_rows = data.weights.sum()
    for family in families:
        if family.kernel == "laplacian" and data.X.shape[1] > _MAX_LAPLACIAN_COLUMNS:
            continue
        view, X = viewed(family.fit_view)
        unit = unit_gamma(family.kernel, X, data.weights)
        kernels = {
            name: Kernel(family.kernel, s * unit)
            for name, s in family.scales.items()
            if n_rows <= FEW_ROWS or name not in family.few_rows_only
        }
        if family.learns_columns and X.shape[1] < n_rows and isinstance(view, Scaling):
            for name, kernel in kernels.items():
                yield name, *_cross_fit(view, kernel, family.penalties, solver, data, seed)
            continue
        rows, paths = solver.paths(X, list(kernels.values()), family.penalties)
        for (name, kernel), stretches in zip(kernels.items(), paths, strict=True):
            yield name, [Basis(view, rows, kernel)], stretches


def _cross_fit(
    view: Scaling,
    kernel: Kernel,
    penalties: Floats,
    solver: PathSolver,
    data: TrainingRows[Any],
    seed: int,
) -> tuple[list[Basis], Stretches]:
    """Learn column scales on each half of the rows, and fit all the rows with each set."""
    halves = folds_of_groups(solver.groups, 2, seed)
    X, bases, paths = np.sqrt(kernel.gamma) * view(data.X), [], []
    for half in (halves == 0, halves == 1):
        scales = learn_column_scales(X[half], solver.targets[half], data.weights[half], seed)
        rescaled = replace(view, scale=view.scale / scales)
        rows, (stretches,) = solver.paths(rescaled(data.X), [kernel], penalties)
        bases.append(Basis(rescaled, rows, kernel))
        paths.append(stretches)
    return bases, map(partial(_mean_of_halves, halves), *paths)


def _mean_of_halves(halves: Ints, first: PenaltyPath, second: PenaltyPath) -> PenaltyPath:
    """Average two fits, but score each row by the one whose scales never saw it."""
    return PenaltyPath(
        np.concatenate([first.coefficients, second.coefficients], axis=1) / 2,
        (first.intercepts + second.intercepts) / 2,
        np.where(halves[:, None] == 0, second.held_out, first.held_out),
    )

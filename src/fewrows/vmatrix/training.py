"""The training rows, and how their weights enter V."""

from typing import Any

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.training import TrainingRows
from fewrows.numerics.scaling import Scaling
from fewrows.vmatrix.measures import Empirical

_HALF_SHRUNK_ROWS = 500


def target_columns(rows: TrainingRows[Any]) -> Floats:
    """Return what f is fitted to: a 0/1 column for each class, or the numbers themselves."""
    return np.eye(rows.n_classes)[rows.y] if rows.n_classes else rows.y.reshape(len(rows.y), -1)


def scale_rows(
    scaling: Scaling, X: Floats, weights: Floats, reference: Floats | None
) -> tuple[Empirical, Floats | None]:
    """Return the arguments of a `Weighting`'s methods, in the units that the kernel sees."""
    return Empirical(scaling(X), weights), None if reference is None else scaling(reference)


def default_shrinkage(weights: Floats) -> float:
    """Return n / (n + 500): V matters less as the rows grow."""
    return float(weights.sum() / (weights.sum() + _HALF_SHRUNK_ROWS))


def shrink(V: Floats, weights: Floats, shrinkage: float) -> Floats:
    """Return (1 - ρ) WVW + ρW, written over V. A row of weight 2 then counts as two rows."""
    V *= (1 - shrinkage) * weights
    V *= weights[:, None]
    V[np.diag_indices_from(V)] += shrinkage * weights
    return V

"""The training rows, and how their weights enter V."""

from typing import NamedTuple

import numpy as np

from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.scaling import Scaling
from fewrows.vmatrix.measures import Empirical

_HALF_SHRUNK_ROWS = 500
_MAX_MEAN_COUNT = 10  # Much more would swamp every penalty on the path, and the priors.


class Training(NamedTuple):
    """The rows that carry weight. A zero weight is the same as deleting the row."""

    X: Floats
    y: Ints
    targets: Floats  # One-hot.
    weights: Floats
    groups: Ints  # Without groups, each row is its own.
    kept: Ints  # Where these rows stand among those given.


def scale_rows(
    scaling: Scaling, X: Floats, weights: Floats, reference: Floats | None
) -> tuple[Empirical, Floats | None]:
    """Return the arguments of a `Weighting`'s methods, in the units that the kernel sees."""
    return Empirical(scaling(X), weights), None if reference is None else scaling(reference)


def as_counts(weights: Floats) -> Floats:
    """Rescale weights that cannot be counts of rows, such as shares or survey weights."""
    mean = weights.mean()
    return weights * (np.clip(mean, 1, _MAX_MEAN_COUNT) / mean)


def default_shrinkage(weights: Floats) -> float:
    """Return n / (n + 500): V matters less as the rows grow."""
    return float(weights.sum() / (weights.sum() + _HALF_SHRUNK_ROWS))


def shrink(V: Floats, weights: Floats, shrinkage: float) -> Floats:
    """Return (1 - ρ) WVW + ρW, written over V. A row of weight 2 then counts as two rows."""
    V *= (1 - shrinkage) * weights
    V *= weights[:, None]
    V[np.diag_indices_from(V)] += shrinkage * weights
    return V

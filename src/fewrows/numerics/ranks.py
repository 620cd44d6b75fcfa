"""A rank test of each column against the target."""

import numpy as np
from scipy.special import chdtrc

from fewrows.core.arrays import Floats, Ints
from fewrows.core.chunks import in_chunks


def mid_ranks(X: Floats) -> Floats:
    """Rank each column from 1, as SciPy's ``rankdata`` does, but several times as fast."""
    return in_chunks(_rank_rows, X.T, 8 * len(X)).T  # Small blocks stay in the cache.


def _rank_rows(block: Floats) -> Floats:
    columns, places = np.ascontiguousarray(block), np.arange(block.shape[1], dtype=np.int32)
    order = columns.argsort(axis=1)
    ordered = np.take_along_axis(columns, order, axis=1)
    starts = np.ones(columns.shape, bool)
    starts[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    first = np.maximum.accumulate(starts * places, axis=1)
    from_end = np.maximum.accumulate(np.roll(starts, -1, axis=1)[:, ::-1] * places, axis=1)[:, ::-1]
    ranks = np.empty(columns.shape)
    np.put_along_axis(ranks, order, (first - from_end + len(places) + 1) / 2, axis=1)
    return ranks


def rank_test(X: Floats, y: Ints | Floats) -> tuple[Floats, Floats]:
    """Return the share R² of each column's ranks that ``y`` explains, and its p-value.

    Integers are class codes, and the test is Kruskal and Wallis's. Floats are a numeric target,
    and R is Spearman's. Either way (rows - 1) R² is nearly χ² for a column of noise.
    """
    return compare_ranks(mid_ranks(X), y)


def compare_ranks(ranks: Floats, y: Ints | Floats) -> tuple[Floats, Floats]:
    """Do the same for columns that `mid_ranks` has ranked."""
    ranks = ranks - (len(y) + 1) / 2
    if y.dtype.kind == "f":
        contrasts, freedom = mid_ranks(y[:, None].astype(np.float64)).T - (len(y) + 1) / 2, 1
    else:
        contrasts = 1.0 * (y == np.unique(y)[:, None])
        freedom = len(contrasts) - 1
    lengths = np.maximum((contrasts**2).sum(axis=1, keepdims=True), 1e-12)
    between = ((contrasts @ ranks) ** 2 / lengths).sum(axis=0)
    explained = between / np.maximum(np.einsum("ij,ij->j", ranks, ranks), 1e-12)
    return explained, chdtrc(max(freedom, 1), (len(y) - 1) * explained)


def correlations(X: Floats, y: Floats) -> Floats:
    """Return each column's correlation with ``y``, in the rows where it is known."""
    known = ~np.isnan(X)
    count = np.maximum(known.sum(axis=0), 1)
    a, b = (np.where(known, v, 0.0) for v in (X, y[:, None]))
    a, b = (known * (v - v.sum(axis=0) / count) for v in (a, b))
    with np.errstate(all="ignore"):  # Huge values give NaN.
        return (a * b).sum(axis=0) / (np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0)) + 1e-300)

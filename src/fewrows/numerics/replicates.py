"""Finding rows of one subject by their values, and measuring how alike the rows of a set are."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy
from scipy.special import fdtrc

from fewrows.core.arrays import Floats, Ints
from fewrows.numerics.copies import fine_columns

_MOST_ROWS, _MOST_COLUMNS = 5000, 50  # Every pair of rows is compared.
_NEIGHBOURS, _LEAST_SETS = 60, 8
_SHARE_BY_ISOLATION = {3.0: 0.3, 8.0: 0.1}
_OVER_CHANCE, _LEAST_SHARE, _LEAST_LINKED = 10.0, 0.25, 0.7
_ROUGH, _TINY = 0.4, 1e-12


def find_replicates(X: Floats) -> Iterator[Ints]:
    """Yield each way of sorting rows into sets that agree too well for chance, numbered from 0."""
    if not 2 * _LEAST_SETS <= len(X) <= _MOST_ROWS:
        return
    fine = X[:, fine_columns(X)]
    for find, least_columns in ((_sharing_values, 2), (_lying_close, 3)):
        if fine.shape[1] >= least_columns and (sets := find(fine)) is not None:
            sizes = np.bincount(sets)
            if (sizes > 1).sum() >= _LEAST_SETS and sizes.max() <= len(X) / 4:
                yield sets


def _sharing_values(X: Floats) -> Ints | None:
    """Link rows that are equal in several measurements, as a person's are at each visit.

    A link needs so many equal cells that independent columns would give a tenth as many links.
    """
    n_rows = len(X)
    n_equal, chances = np.zeros((n_rows, n_rows), np.uint8), np.ones(1)
    for column in X.T[:: 1 + X.shape[1] // _MOST_COLUMNS]:
        codes = pd.factorize(column)[0].astype(np.int16)
        is_equal = codes[:, None] == np.where(codes < 0, -2, codes)
        np.fill_diagonal(is_equal, False)
        n_equal += is_equal
        share = np.count_nonzero(is_equal) / n_rows**2
        chances = np.convolve(chances, [1 - share, share])
    for least in range(2, len(chances)):
        if not (n_links := np.count_nonzero(links := n_equal >= least)):
            break
        if n_links > _OVER_CHANCE * n_rows**2 * chances[least:].sum():
            first, second = np.nonzero(links)
            sets = linked_sets(first, second, n_rows)
            sizes = np.bincount(sets)
            # Related columns also agree together, but in long chains and not in closed sets.
            is_closed = n_links >= _LEAST_LINKED * sizes @ (sizes - 1)
            if is_closed and np.mean(sizes[sets] > 1) >= _LEAST_SHARE:
                return sets
    return None


def _lying_close(X: Floats) -> Ints | None:
    """Link rows that lie much closer to each other than to any other row.

    If d_k is the distance to the kth neighbour, k log(d_(k+1) / d_k) is exponential under any
    smooth density, with one mean for every k. Far neighbours give that mean. A set's isolation is
    the multiple of it that its rows have, where each row's k nearest are the rest of the set.
    """
    from sklearn.neighbors import NearestNeighbors

    points, of_row = np.unique(standard_ranks(X), axis=0, return_inverse=True)
    if (count := min(_NEIGHBOURS, len(points) // 2)) < _LEAST_SETS:
        return None
    distances, nearest = NearestNeighbors(n_neighbors=count).fit(points).kneighbors()
    gaps = np.arange(1, count) * np.diff(np.log(distances + 1e-9))
    usual_gap = gaps[:, count // 2 :].mean() + 1e-12
    keys = np.random.default_rng(0).integers(2**58, size=len(points))
    isolation, reach = np.zeros(len(points)), np.zeros(len(points))
    for k, key in enumerate((keys[:, None] + keys[nearest].cumsum(axis=1)).T[: count // 2]):
        _, sets, sizes = np.unique(key, return_inverse=True, return_counts=True)
        score = np.where(sizes == k + 2, np.bincount(sets, gaps[:, k]) / sizes, 0)[sets] / usual_gap
        reach = np.where(score > isolation, distances[:, k], reach)
        isolation = np.maximum(score, isolation)
    for least, share in _SHARE_BY_ISOLATION.items():
        if (is_isolated := isolation > least).mean() >= share:
            # Other rows that lie about as close are replicates too, if less plainly.
            usual = np.exp(usual_gap) * np.quantile(reach[is_isolated], 0.75)
            radius = np.maximum(usual, reach * is_isolated)[:, None]
            rows, ranks = np.nonzero(distances <= radius)
            return linked_sets(rows, nearest[rows, ranks], len(points))[of_row.ravel()]
    return None


def linked_sets(first: Ints, second: Ints, count: int) -> Ints:
    """Number the sets into which links between pairs join ``count`` things."""
    links = scipy.sparse.coo_array((np.ones(len(first)), (first, second)), (count, count))
    return scipy.sparse.csgraph.connected_components(links, directed=False)[1].astype(np.int64)


def standard_ranks(X: Floats) -> Floats:
    """Return ranks with mean 0 and variance 1 in each column, and 0 for a missing cell."""
    ranks = pd.DataFrame(X).rank()
    return ((ranks - ranks.mean()) / ranks.std(ddof=0)).fillna(0).to_numpy()


def likeness(Z: Floats, sets: Ints, among_neighbours: bool = False) -> tuple[Floats, Floats]:
    """Return each column's intraclass correlation in the sets of several rows, and its p-value.

    ``among_neighbours`` compares a set only with the next in their numbering, so a smooth trend
    counts for nothing. The F test loses degrees of freedom in proportion to the kurtosis, since
    two rare values easily share a set by chance.
    """
    is_shared = np.bincount(sets)[sets] > 1
    _, sets, sizes = np.unique(sets[is_shared], return_inverse=True, return_counts=True)
    Z = Z[is_shared] - Z[is_shared].mean(axis=0)
    means = pd.DataFrame(Z).groupby(sets).mean().to_numpy()
    n_between, n_within = len(sizes) - 1.0, len(Z) - len(sizes)
    within = ((Z - means[sets]) ** 2).sum(axis=0) / n_within + _TINY
    between, size = sizes @ means**2 / n_between, sizes.mean()
    if among_neighbours:
        steps = (np.diff(means, axis=0) ** 2).mean(axis=0) / 2
        # Successive differences share a mean, which leaves 2/3 of the degrees of freedom.
        size, n_between = 1 / np.mean(1 / sizes), 2 / 3 * n_between
        between = size * steps * (steps > _ROUGH * means.var(axis=0))
    trust = 3 / np.maximum((Z**4).mean(axis=0) / (Z.var(axis=0) ** 2 + _TINY), 3)
    correlation = np.maximum(between - within, 0) / (between + (size - 1) * within)
    return correlation, fdtrc(trust * n_between, trust * n_within, between / within)

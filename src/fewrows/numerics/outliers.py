"""Finding the few values that lie far from all the others, with nothing to account for it."""

import numpy as np
import scipy  # scipy.stats loads on first use, which spares `predict` the wait.

from fewrows.core.arrays import Bools, Floats, Ints

_OUTLIER_GAP = 6.0
_GAP_IN_LOGS = 2.5
_MAX_OUTLIER_SHARE = 0.02
_MIN_ROWS_TO_JUDGE = 15
_COINCIDENCE = 0.05  # The chance that some column accounts for mere mistakes.


def find_outliers(values: Floats, gap: float = _OUTLIER_GAP, X: Floats | None = None) -> Ints:
    """Return the positions of the few values ``gap`` times as far from the median as all the rest.

    A long tail thins out by smaller steps than that, at least in its logarithms. Values are also
    spared if their rows stand out together in a column of ``X``.
    """
    distances = np.abs(values - np.median(values))
    order = np.argsort(-distances, kind="stable")
    most = max(1, int(_MAX_OUTLIER_SHARE * len(values)))
    if np.count_nonzero(distances) < max(_MIN_ROWS_TO_JUDGE, 2 * most):
        return order[:0]
    gaps = np.flatnonzero(distances[order[:most]] > gap * distances[order[1 : most + 1]])
    far = np.sort(order[: gaps.max(initial=-1) + 1])
    if far.size:
        far = far[~_in_a_long_tail(values, far)]
    if far.size and X is not None:
        far = far[~_stand_out(X, far)]
    return far


def _in_a_long_tail(values: Floats, far: Ints) -> Bools:
    """Mark the far values that would not be so among logarithms, as with costs or titres."""
    others = np.delete(values, far)
    if others.min() < 0:
        return np.zeros(len(far), dtype=bool)
    middle = np.median(others[others > 0])
    highest = middle * (others.max() / middle) ** _GAP_IN_LOGS
    return (middle < values[far]) & (values[far] <= highest)


def _stand_out(X: Floats, rows: Ints) -> Bools:
    """Mark those of ``rows`` that gather at one end of some column, more than by chance."""
    signed, tests = np.hstack([X, -X]), []
    for row in rows:
        beyond = signed >= signed[row]
        n_hits, n_beyond = beyond[rows].sum(axis=0), beyond.sum(axis=0)
        chances = scipy.stats.hypergeom.sf(n_hits - 1, len(X), len(rows), n_beyond)
        is_clear = chances * signed.shape[1] * len(rows) < _COINCIDENCE
        tests.append(beyond[rows][:, is_clear].any(axis=1))
    return np.any(tests, axis=0)

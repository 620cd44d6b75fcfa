"""Finding the few values that lie far from all the others."""

import numpy as np

from fewrows.core.arrays import Floats, Ints

_OUTLIER_GAP = 6.0
_MAX_OUTLIER_SHARE = 0.02
_MIN_ROWS_TO_JUDGE = 15


def find_outliers(values: Floats, gap: float = _OUTLIER_GAP) -> Ints:
    """Return the positions of the few values ``gap`` times as far from the median as all the rest.

    A long tail thins out by smaller steps than that.
    """
    distances = np.abs(values - np.median(values))
    order = np.argsort(-distances, kind="stable")
    most = max(1, int(_MAX_OUTLIER_SHARE * len(values)))
    if np.count_nonzero(distances) < max(_MIN_ROWS_TO_JUDGE, 2 * most):
        return order[:0]
    gaps = np.flatnonzero(distances[order[:most]] > gap * distances[order[1 : most + 1]])
    return np.sort(order[: gaps.max(initial=-1) + 1])

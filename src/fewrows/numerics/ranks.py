"""A rank test of each column against the target."""

import numpy as np
import scipy  # scipy.stats loads on first use, which spares `predict` the wait.
from scipy.special import chdtrc

from fewrows.core.arrays import Floats, Ints


def rank_test(X: Floats, y: Ints | Floats) -> tuple[Floats, Floats]:
    """Return the share R² of each column's ranks that ``y`` explains, and its p-value.

    Integers are class codes, and the test is Kruskal and Wallis's. Floats are a numeric target,
    and R is Spearman's. Either way (rows - 1) R² is nearly χ² for a column of noise.
    """
    ranks = scipy.stats.rankdata(X, axis=0) - (len(y) + 1) / 2
    if y.dtype.kind == "f":
        contrasts, freedom = scipy.stats.rankdata(y)[None] - (len(y) + 1) / 2, 1
    else:
        contrasts = 1.0 * (y == np.unique(y)[:, None])
        freedom = len(contrasts) - 1
    lengths = np.maximum((contrasts**2).sum(axis=1, keepdims=True), 1e-12)
    between = ((contrasts @ ranks) ** 2 / lengths).sum(axis=0)
    explained = between / np.maximum((ranks**2).sum(axis=0), 1e-12)
    return explained, chdtrc(max(freedom, 1), (len(y) - 1) * explained)

"""Finding tables in which a few columns carry the signal and the rest are noise.

Trees choose their columns, but kernels and dense linear models are diluted by every useless one.
Dropping columns harms a table with many weak signals, so it is done only on clear evidence.
"""

import numpy as np
import scipy  # scipy.stats loads on first use, which spares `predict` the wait.

from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.ranks import rank_test
from fewrows.numerics.scaling import is_indicator

_MIN_COLUMNS = 10
_CLEAR_DISCOVERY = 0.05  # False discovery rates: one column must pass this,
_KEPT_DISCOVERY = 0.15  # and those that pass this are kept.
_MIN_NOISE_SHARE = 0.7
_MIN_MEAN_P_VALUE = 0.46  # Of the others. Noise gives 0.5, and weak signals less.


def noise_columns(X: Floats, y: Ints) -> Ints:
    """Return the numeric columns that look like noise if most do and some do not, or else none."""
    tested = np.flatnonzero(~is_indicator(X) & (np.ptp(X, axis=0) > 0))
    if len(tested) < _MIN_COLUMNS:
        return tested[:0]
    _, p_values = rank_test(X[:, tested], y)
    rates = scipy.stats.false_discovery_control(p_values)
    is_noise = rates > _KEPT_DISCOVERY
    is_sparse = (
        rates.min() <= _CLEAR_DISCOVERY
        and is_noise.mean() >= _MIN_NOISE_SHARE
        and p_values[is_noise].mean() >= _MIN_MEAN_P_VALUE
    )
    return tested[is_noise & is_sparse]

"""Finding tables in which a few columns carry the signal and the rest are noise.

Trees choose their columns, but kernels and dense linear models are diluted by every useless one.
Dropping columns harms a table with many weak signals, so it is done only on clear evidence.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy  # scipy.stats loads on first use, which spares `predict` the wait.

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.folds import assign_folds
from fewrows.core.training import TrainingRows
from fewrows.numerics.ranks import rank_test
from fewrows.numerics.scaling import is_indicator

_MIN_COLUMNS = 10
_CLEAR_DISCOVERY = 0.01  # False discovery rates: one column must pass this,
_KEPT_DISCOVERY = 0.15  # and those that pass this are kept.
_KEPT_BEND_DISCOVERY = 0.05  # Stricter, since a bend without a trend is the rarer kind.
_MIN_NOISE_SHARE = 0.7
_MIN_MEAN_P_VALUE = 0.46  # Of the others. Noise gives 0.5, and weak signals less.
_MANY_ROWS = 400  # From here, two folds cost much less than four and tell about as much.


class Screen(NamedTuple):
    hidden: Ints
    folds: list[tuple[Bools, Ints]]
    """Each fold's rows, and the columns that the other rows would hide."""


def cross_screen(rows: TrainingRows[Any], seed: int) -> Screen | None:
    """Return the columns to hide, if the table calls for it, and those of each fold."""
    weighted = rows.with_weight()
    if not is_mostly_noise(weighted.X, weighted.y):
        return None
    used = rows.weights > 0
    fold_of = np.full(len(used), -1)
    n_folds = 4 if used.sum() < _MANY_ROWS else 2
    fold_of[used] = assign_folds(weighted.strata, n_folds, None, seed)
    tests = [fold_of == fold for fold in range(fold_of.max() + 1)]
    trains = [used & ~test for test in tests]
    if any(np.ptp(rows.y[train]) == 0 for train in trains):
        return None
    by_fold = [noise_columns(rows.X[train], rows.y[train]) for train in trains]
    return Screen(noise_columns(weighted.X, weighted.y), list(zip(tests, by_fold, strict=True)))


def is_mostly_noise(X: Floats, y: Ints | Floats) -> bool:
    """Tell whether most numeric columns look like noise, and some clearly do not."""
    tested, p_values, rates = _test_columns(X, y)
    is_noise = rates > _KEPT_DISCOVERY
    return bool(
        len(tested) >= _MIN_COLUMNS
        and rates.min() <= _CLEAR_DISCOVERY
        and is_noise.mean() >= _MIN_NOISE_SHARE
        and p_values[is_noise].mean() >= _MIN_MEAN_P_VALUE
    )


def noise_columns(X: Floats, y: Ints | Floats) -> Ints:
    """Return the numeric columns with neither a trend nor a bend. The best one is always kept."""
    tested, p_values, rates = _test_columns(X, y)
    flat = tested[(rates > _KEPT_DISCOVERY) & (p_values > p_values.min(initial=1.0))]
    # A U-shaped effect has no trend in the column, but has one in its distance from the middle.
    _, p_values = rank_test(np.abs(X[:, flat] - np.median(X[:, flat], axis=0)), y)
    return flat[scipy.stats.false_discovery_control(p_values) > _KEPT_BEND_DISCOVERY]


def _test_columns(X: Floats, y: Ints | Floats) -> tuple[Ints, Floats, Floats]:
    """Return the numeric columns, their p-values, and the false discovery rate of each."""
    tested = np.flatnonzero(~is_indicator(X) & (np.ptp(X, axis=0) > 0))
    _, p_values = rank_test(X[:, tested], y)
    return tested, p_values, scipy.stats.false_discovery_control(p_values)

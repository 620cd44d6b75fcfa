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
from fewrows.numerics.ranks import compare_ranks, mid_ranks, rank_test
from fewrows.numerics.scaling import is_indicator

_MIN_COLUMNS = 10
_CLEAR_DISCOVERY = 0.01  # Screen only if some column passes this false discovery rate.
_KEPT_DISCOVERY = 0.15  # Columns that pass this rate are kept.
_KEPT_BEND_DISCOVERY = 0.05  # Stricter, since a bend without a trend is the rarer kind.
_FALSE_INTERACTION = 0.1  # The chance that some pair of noise columns is kept.
_MOST_PAIRS = 250_000
_MIN_NOISE_SHARE = 0.7
_MIN_MEAN_P_VALUE = 0.46  # Of the hidden columns. Noise gives 0.5, and weak signals less.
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
    tested, p_values, rates = _test_columns(X, mid_ranks(X), y)
    is_noise = rates > _KEPT_DISCOVERY
    return bool(
        len(tested) >= _MIN_COLUMNS
        and rates.min() <= _CLEAR_DISCOVERY
        and is_noise.mean() >= _MIN_NOISE_SHARE
        and p_values[is_noise].mean() >= _MIN_MEAN_P_VALUE
    )


def noise_columns(X: Floats, y: Ints | Floats) -> Ints:
    """Return the numeric columns with no trend, bend or interaction. The best is always kept."""
    ranks = mid_ranks(X)
    tested, p_values, rates = _test_columns(X, ranks, y)
    flat = tested[(rates > _KEPT_DISCOVERY) & (p_values > p_values.min(initial=1.0))]
    # A U-shaped effect has no trend in the column, but has one in its distance from the middle.
    columns = X[:, flat]
    _, p_values = rank_test(np.abs(columns - np.median(columns, axis=0)), y)
    flat = flat[scipy.stats.false_discovery_control(p_values) > _KEPT_BEND_DISCOVERY]
    return flat[~_interact(ranks, y, flat)]


def _interact(ranks: Floats, y: Ints | Floats, flat: Ints) -> Bools:
    """Mark the ``flat`` columns whose product with another follows what the rest leave of ``y``.

    Each product of ranks gets a score test, with Bonferroni's correction.
    """
    ranks = ranks / (len(y) + 1) - 0.5
    rest = np.setdiff1d(np.flatnonzero(np.ptp(ranks, axis=0)), flat)
    partners = np.r_[rest, flat][: _MOST_PAIRS // max(len(flat), 1)]
    targets = y[:, None] == np.unique(y)[1:] if y.dtype.kind != "f" else y[:, None]
    targets = scipy.stats.rankdata(targets, axis=0)
    known = np.column_stack([np.ones(len(y)), ranks[:, rest[: len(y) // 4]]])
    residuals = targets - known @ np.linalg.lstsq(known, targets)[0]
    left, right = ranks[:, flat], ranks[:, partners]
    spreads = np.sqrt(np.maximum(left.T**2 @ right**2, 1e-12))
    n_tests = max(spreads.size * targets.shape[1], 1)
    limit = scipy.stats.norm.isf(_FALSE_INTERACTION / 2 / n_tests)
    found = np.zeros(len(flat), dtype=bool)
    for errors in residuals.T:
        found |= (np.abs((left.T * errors) @ right) > limit * errors.std() * spreads).any(axis=1)
    return found


def _test_columns(X: Floats, ranks: Floats, y: Ints | Floats) -> tuple[Ints, Floats, Floats]:
    """Return the numeric columns, their p-values, and the false discovery rate of each."""
    tested = np.flatnonzero(~is_indicator(X) & (np.ptp(X, axis=0) > 0))
    p_values = compare_ranks(ranks, y)[1][tested]
    return tested, p_values, scipy.stats.false_discovery_control(p_values)

"""Rounding a statistic until it no longer gives away one row's value.

``values`` is one column, or a matrix of columns, with NaN for a missing cell.
"""

import numpy as np
from numpy.typing import ArrayLike

from fewrows.core.arrays import Bools, Floats

MIN_ROWS = 5
"""What is meant to be shared holds no level or value that fewer rows than this have."""
_ROUND_DIGITS = np.array([0.5, 1, 2, 5, 10, 20])
_STEPS_OF_A_RANGE, _STEPS_OF_FOLLOW_UP = 5, 20
_MAX_TIMES = 21


def blur(statistics: ArrayLike, values: Floats) -> Floats:
    """Round quantiles, or the like, to a step wider than the span of five values around each.

    The step is at most that of `outer_range`. A value that five rows have stays as it is, and with
    fewer than five values the result is NaN. Steps differ, so rising statistics need sorting again.
    """
    statistics, ordered = np.asarray(statistics, np.float64), np.sort(values, axis=0)
    if len(ordered) < MIN_ROWS:
        return np.full(statistics.shape, np.nan)
    lines = statistics.reshape(-1, *ordered.shape[1:])
    span = np.reshape([_span_around(line, ordered) for line in lines], statistics.shape)
    coarsest = _round_step((np.fmax.reduce(values) - ordered[0]) / _STEPS_OF_A_RANGE, wider=False)
    step = np.minimum(_round_step(span, wider=True), coarsest)
    rounded = np.clip(_multiple(np.round(statistics / step), step), *outer_range(values))
    return np.where(span == 0, statistics, rounded)


def outer_range(values: Floats, n_steps: int = _STEPS_OF_A_RANGE) -> tuple[Floats, Floats]:
    """Return round ends beyond the extremes, by at most 1 / ``n_steps`` of the range.

    An extreme stays if five rows have it. So do 0 and 1, at which scales end by their nature.
    """
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    width = np.where(high > low, high - low, np.abs(high))
    step = _round_step(width / n_steps, wider=False)
    ends = []
    for extreme, side in ((low, -1), (high, 1)):
        beyond = side * _multiple(np.floor(side * extreme / step + 1e-9) + 1, step)
        beyond = np.where(np.sign(beyond) == np.sign(extreme), beyond, 0.0)
        is_natural = (extreme == 0) | ((extreme == 1) & (width == 1))
        is_shared = (values == extreme).sum(axis=0) >= MIN_ROWS
        ends.append(np.where(is_natural | is_shared, extreme, beyond))
    return ends[0], ends[1]


def end_of_follow_up(time: Floats) -> float:
    """Return the longest time, rounded up by no more than a twentieth."""
    return float(outer_range(np.r_[0.0, time], _STEPS_OF_FOLLOW_UP)[1])


def time_grid(time: Floats, event: Bools, horizon: float) -> Floats:
    """Return round times at which to keep a survival curve, some five or more events apart."""
    seen, end = time[event], end_of_follow_up(time)
    shares = np.linspace(0, 1, min(len(seen) // MIN_ROWS + 1, _MAX_TIMES))[1:-1]
    inner = blur(np.quantile(seen, shares, method="lower"), seen)
    return np.unique(np.clip(np.r_[0.0, outer_range(seen), inner, horizon, end], 0, end))


def _span_around(points: Floats, ordered: Floats) -> Floats:
    """Return the width of the narrowest range that holds a column's point and five values."""
    starts = np.add.outer(np.arange(-MIN_ROWS, 1), np.count_nonzero(ordered < points, axis=0))
    starts = np.clip(starts, 0, len(ordered) - MIN_ROWS)
    first, last = (np.take_along_axis(ordered, starts + k, axis=0) for k in (0, MIN_ROWS - 1))
    spans = np.fmin.reduce(np.maximum(last, points) - np.minimum(first, points))
    # A point between two values that are each shared, as on a short scale, needs no rounding.
    return np.where((first[0] == last[0]) & (first[-1] == last[-1]), 0.0, spans)


def _round_step(size: Floats, *, wider: bool) -> Floats:
    """Return the next of 1, 2 or 5 times a power of ten above ``size``, or else the one before."""
    size = np.where(size == 0, 1.0, np.maximum(size, 1e-300)) * (1 + 1e-9)
    power = 10 ** np.floor(np.log10(size))
    above = np.searchsorted(_ROUND_DIGITS[:-1], size / power, side="right")
    return power * _ROUND_DIGITS[above if wider else above - 1]


def _multiple(count: Floats, step: Floats) -> Floats:
    """Multiply so that three steps of 0.1 make 0.3, and not 0.30000000000000004."""
    return np.where(step < 1, count / np.round(1 / np.minimum(step, 1)), count * step) + 0.0

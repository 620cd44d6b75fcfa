"""Last rows of totals, means and the like, known by their values whatever they are called."""

import warnings
from typing import Any

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.table.cells.numbers import parse_numbers
from fewrows.table.files.block import Block

_MOST_ROWS, _EDGE = 6, 5
"""Of a wide table, only `_EDGE` columns of numbers at each end are compared."""
_BY_CHANCE = 1e-3


def count_summary_rows(block: Block) -> int:
    numbers = _numbers(block)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # for empty columns
        for count in range(min(_MOST_ROWS, len(numbers) - 3), 0, -1):
            if _summarise(numbers[-count:], numbers[:-count]):
                return count
    return 0


def _numbers(block: Block) -> Floats:
    """Return the columns that end in a number."""
    last = parse_numbers(block.written[-1].tolist(), ".")
    positions = np.flatnonzero(block.is_plain | np.isfinite(last)).tolist()
    del positions[_EDGE:-_EDGE]
    numbers = block.numbers[:, positions]
    for index, at in enumerate(positions):
        if not block.is_plain[at]:
            numbers[:, index] = parse_numbers(block.written[:, at].tolist(), ".")
    return np.where(np.isinf(numbers), np.nan, numbers)


def _summarise(rows: Floats, data: Floats) -> bool:
    """Whether each row is a statistic of the data, and some row could hardly be so by chance."""
    total, count = np.nansum(data, axis=0), np.isfinite(data).sum(axis=0)
    spread, is_empty, rounding = np.nanstd(data, axis=0, ddof=1), np.isnan(rows), _rounding(rows)

    def match(*statistics: Floats) -> Any:
        is_near = np.abs(np.array(statistics)[:, None] - rows) <= rounding
        return (is_near | is_empty).all(axis=2).any(axis=0) & ~is_empty.all(axis=1)

    adds_up = (abs(total - rows) < 1e-3 * abs(rows)) & ((np.abs(data) > 0).sum(axis=0) > 2)
    is_total = adds_up.sum(axis=1) >= np.maximum(2, (~is_empty).sum(axis=1) / 2)
    spreads = spread, spread * np.sqrt(1 - 1 / count), spread / count**0.5, spread**2
    is_moment = match(total / count, *spreads)
    chance = np.prod(np.fmin(1, rounding / spread), axis=1, where=~is_empty)
    if not (is_total | (is_moment & (chance < _BY_CHANCE))).any():
        return False
    # A real row may be the median or the highest in every column, so those alone prove nothing.
    ranks = (find(data, axis=0) for find in (np.nanmin, np.nanmax, np.nanmedian))
    return bool((is_total | is_moment | match(count, *ranks)).all())


def _rounding(rows: Floats) -> Floats:
    """Return half a unit of each number's last digit, going no further than the sixth place."""
    places = np.sum([np.round(rows, digits) != rows for digits in range(6)], axis=0)
    return 0.501 * 10.0**-places

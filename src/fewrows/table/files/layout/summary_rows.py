"""Last rows of totals, means and the like, known by their values whatever they are called."""

import warnings

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.table.cells.numbers import parse_number, parse_numbers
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
    ends = (
        at
        for at, is_plain in enumerate(block.is_plain.tolist())
        if is_plain or np.isfinite(parse_number(block.written[-1, at]))
    )
    positions = list(ends)
    del positions[_EDGE:-_EDGE]
    numbers = block.numbers[:, positions]
    for index, at in enumerate(positions):
        if not block.is_plain[at]:
            numbers[:, index] = parse_numbers(block.written[:, at].tolist(), ".")
    return np.where(np.isinf(numbers), np.nan, numbers)


def _summarise(rows: Floats, data: Floats) -> bool:
    """Whether each row is a statistic of the data, and some row could hardly be so by chance."""
    total, count = np.nansum(data, axis=0), np.isfinite(data).sum(axis=0)
    variance = np.nansum((data - total / count) ** 2, axis=0) / (count - 1)
    spread = np.sqrt(variance)
    # A real row may be the median or the highest in every column, so those prove nothing.
    telling = [
        total / count,
        spread,
        spread * np.sqrt(1 - 1 / count),
        spread / count**0.5,
        variance,
    ]
    others = [count, *(extreme(data, axis=0) for extreme in (np.nanmin, np.nanmax, np.nanmedian))]
    is_proved = False
    for row in rows:
        filled, rounding = np.isfinite(row), _rounding(row)
        adds_up = (abs(total - row) < 1e-3 * abs(row)) & ((np.abs(data) > 0).sum(axis=0) > 2)
        is_total = adds_up.sum() >= max(2, filled.sum() / 2)
        agrees = (np.abs(np.array(telling + others) - row) <= rounding)[:, filled].all(axis=1)
        if not (is_total or (filled.any() and agrees.any())):
            return False
        chance = np.prod(np.fmin(1, rounding / spread)[filled])
        is_proved |= is_total or (agrees[: len(telling)].any() and chance < _BY_CHANCE)
    return bool(is_proved)


def _rounding(row: Floats) -> Floats:
    """Return half a unit of each number's last digit, going no further than the sixth place."""
    places = np.sum([np.round(row, digits) != row for digits in range(6)], axis=0)
    return 0.501 * 10.0**-places

"""Whether a column's numbers are amounts, or only the codes of classes."""

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.numbers import parse_numbers
from fewrows.table.limits import MAX_CLASSES

_MOST_GRADES, _LONGEST_GRADING, _MOST_CODES = 5, 7, 20
_FEW_ROWS, _SMOOTH = 3, 0.6


def look_like_amounts(cells: Cells) -> bool:
    """Classes recur and are few. Codes may be many, but their sizes then follow no pattern."""
    numbers = parse_numbers(cells.texts, ".")
    if not len(numbers) or (is_number := np.isfinite(numbers)).mean() <= 0.8:
        return False
    values, positions = np.unique(numbers[is_number], return_inverse=True)
    counts = np.bincount(positions, cells.counts[is_number]).astype(np.float64)
    if len(values) <= _MOST_GRADES:  # Amounts only if nearly all rows have one, such as zero.
        return len(values) > 3 and np.median(counts) == 1 and counts.max() > 0.8 * counts.sum()
    if (values % 1).any() or np.median(counts) <= _FEW_ROWS or len(values) > MAX_CLASSES:
        return True
    is_numbered = values[0] in (0, 1) and np.ptp(values) < len(values)
    if len(values) > _MOST_CODES and not is_numbered:
        return True
    return _look_like_counts(values, counts) or _look_like_a_long_scale(values, counts)


def _look_like_counts(values: Floats, counts: Floats) -> bool:
    """Counts are often 0, and peter out."""
    shares = counts / counts.sum()
    return bool(values[0] == 0 and shares[0] > 0.08 > shares[-2:].sum() and shares[-1] < 0.03)


def _look_like_a_long_scale(values: Floats, counts: Floats) -> bool:
    """A scale's frequencies rise and fall smoothly. Even ones are taken for codes, unless many."""
    steps = (values - values[0]).astype(np.int64)
    steps //= np.gcd.reduce(steps)
    is_near = steps < 3 * len(values)
    if steps[-1] < _LONGEST_GRADING or counts[is_near].sum() < 0.8 * counts.sum():
        return False
    # The root of a count has a variance of 1/4 by chance, whatever its size.
    roots = np.sqrt(np.bincount(steps[is_near], counts[is_near], minlength=2))
    is_even = 0.02 < roots.var() < 0.6 and len(values) > (10 if values[0] == 0 else _MOST_CODES)
    return bool(is_even or (roots.var() > 0.4 and _is_smooth(roots)))


def _is_smooth(heights: Floats) -> bool:
    """Von Neumann's ratio, which is about 1 in a random order. Rows may pile up at either end."""
    ends = np.minimum(heights[[0, -1]], heights[[1, -2]] + 1)
    heights = np.r_[ends[0], heights[1:-1], ends[1]]
    return bool(np.mean(np.diff(heights) ** 2) / 2 < _SMOOTH * heights.var())

"""Times of day and durations, as seconds or in a declared unit."""

import math
import re
from datetime import timedelta

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.table.cells.codebook import Declaration
from fewrows.table.cells.distinct import Cells

_CLOCK = re.compile(
    r"(?P<first>\d{1,3}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?:[.,](?P<fraction>\d+))?"
    r"\s?(?:(?P<half>[ap])\.?m\.?|h)?",
    re.IGNORECASE,
)
_SECONDS = {"minutes": 60, "hours": 3_600, "days": 86_400, "weeks": 604_800}
_SECONDS |= {"months": 2_629_800, "years": 31_557_600}
DURATION_UNITS = ("seconds", *_SECONDS)


def seconds_in(column: Declaration) -> int:
    """Return the length of the unit in which a column's durations are counted."""
    return _SECONDS.get(column.unit, 1) if column.format == "duration" else 1


def has_durations(cells: Cells) -> bool:
    return any(issubclass(kind, timedelta) for kind in set(map(type, cells.values)))


def mostly_clock_times(cells: Cells, numbers: Floats) -> Floats | None:
    """Return the distinct values in seconds, if more of them are times than are ``numbers``.

    ``7:05`` is hours and minutes, unless the column is a stopwatch's: ``59:30``, ``1:00:12``.
    """
    if not np.isnan(numbers).any() or ":" not in "".join(cells.texts):
        return None
    times = [_CLOCK.fullmatch(text) for text in cells.texts]
    short = [time for time in times if time and not time["third"]]
    is_mixed = len(short) < sum(map(bool, times))
    stopwatch = any(time["fraction"] or (is_mixed and int(time["first"]) > 24) for time in short)
    written = [_seconds(time, stopwatch) if time else math.nan for time in times]
    # A workbook gives a time of a day or more as a duration.
    seconds = np.where([isinstance(value, timedelta) for value in cells.values], numbers, written)
    return seconds if np.isfinite(seconds).sum() > np.isfinite(numbers).sum() else None


def _seconds(time: re.Match[str], stopwatch: bool) -> float:
    first, second, fraction = int(time["first"]), int(time["second"]), time["fraction"] or "0"
    if stopwatch and not time["third"]:
        return 60 * first + second + float(f"0.{fraction}")
    if time["half"]:
        first = first % 12 + 12 * (time["half"].lower() == "p")
    return 3600 * first + 60 * second + float(f"{time['third'] or 0}.{fraction}")

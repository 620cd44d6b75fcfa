"""A column's cells as measurements: numbers, limits of detection and clock times."""

import re
from dataclasses import replace
from datetime import timedelta
from itertools import compress

import numpy as np

from fewrows.core.arrays import Bools, Floats
from fewrows.core.wording import option, quoted
from fewrows.table.cells.clock import DURATION_UNITS, has_durations, mostly_clock_times
from fewrows.table.cells.distinct import PLACEHOLDERS, Cells
from fewrows.table.cells.numbers import find_bounds, find_unstated_bounds
from fewrows.table.cells.raw import RawTable

_WELL = re.compile(r"\d+[Ee]\d+")
_CODE = re.compile(r"\d*[A-Za-z]\d+")
_FEWEST_CLOCK_TIMES = 10
"""Fewer may be titres or ratios, such as 1:20, and serve as well as categories."""


def are_measurements(cells: Cells, numbers: Floats) -> bool:
    """Tell numbers with a few words among them from categories that include a few numbers."""
    if (times := mostly_clock_times(cells, numbers)) is not None:
        is_time = np.isfinite(times)
        share = cells.counts @ is_time / cells.counts.sum()
        is_clear = is_time.sum() >= _FEWEST_CLOCK_TIMES or has_durations(cells)
        return bool(is_clear and share >= 0.9)
    bounds = find_bounds(cells) | (find_unstated_bounds(cells) != 0)
    exact = ~np.isnan(numbers) & ~bounds
    if exact.all() or not exact.any():
        return bool(exact.any())
    if _may_be_wells(cells, exact) and any(map(_CODE.fullmatch, compress(cells.texts, ~exact))):
        return False
    words = np.isnan(numbers) & ~bounds & [text not in PLACEHOLDERS for text in cells.texts]
    if cells.counts @ (words | bounds) <= 0.1 * cells.counts.sum():
        return True
    distinct = np.unique(numbers[exact])
    varied = len(distinct) >= 5 or (distinct != np.floor(distinct)).any()
    return bool(varied and len(distinct) >= 2 * (words.sum() + bounds.any()))


def read_measurements(table: RawTable, index: int) -> Floats:
    """Return a training column's distinct values as numbers, with notes on all but plain ones."""
    name, cells = quoted(table.names[index]), table.column(index)
    if table.lines is not None and has_durations(cells):
        _choose_duration_unit(table, index)
    numbers = table.read_numbers(index)
    if bounds := np.flatnonzero(find_bounds(cells)).tolist():
        table.notes.append(
            f"In column {name}, each of these limits was read as the limit itself: "
            f"{table.cite(index, bounds)}. To use another value, put it in the cell."
        )
    for at in np.flatnonzero(np.isfinite(numbers))[:1].tolist():  # Quote the first number.
        text, number = cells.texts[at], numbers[at]
        if ":" in text and not has_durations(cells):
            table.notes.append(
                f"Column {name} holds times, which were read as seconds: {quoted(text)} is "
                f"{number:,.10g}."
            )
        elif _may_be_wells(cells, np.isfinite(numbers)):
            table.notes.append(
                f"Column {name} was read as numbers, {quoted(text)} as {number:g}. If it holds "
                f"codes, such as wells or clones, name it in {option('categorical')}."
            )
    if "%" in cells.written:
        bare = np.flatnonzero((np.abs(numbers) > 0) & ["%" not in text for text in cells.texts])
        if len(bare):
            table.notes.append(
                f"In column {name}, 50% was read as 0.5, but these cells have no percent sign "
                f"and were read as they stand: {table.cite(index, bare.tolist())}."
            )
    return _with_unstated_bounds(table, index, numbers)


def _choose_duration_unit(table: RawTable, index: int) -> None:
    """Count long durations in days and short ones in seconds, unless a unit is declared."""
    name, column = table.names[index], table.declaration(index)
    longest = max(abs(v) for v in table.column(index).values if isinstance(v, timedelta))
    usual = "days" if longest >= timedelta(days=2) else "seconds"
    unit = column.unit if column.unit in DURATION_UNITS else usual
    table.declared[name] = replace(column, format="duration", unit=unit)
    table.notes.append(f"Column {quoted(name)} holds durations, which were read as {unit}.")


def _with_unstated_bounds(table: RawTable, index: int, numbers: Floats) -> Floats:
    """Put ``<LOD`` under the lowest measurement, and ``>ULOQ`` at the highest."""
    sides, measured = find_unstated_bounds(table.column(index)), numbers[np.isfinite(numbers)]
    if not (sides.any() and len(measured)):
        return numbers
    lowest = min(measured.min(), measured.min() / 2)
    for side, value, word in ((-1, lowest, "lowest"), (1, measured.max(), "highest")):
        if beyond := np.flatnonzero(sides == side).tolist():
            numbers[beyond] = value
            table.notes.append(
                f"In column {quoted(table.names[index])}, these cells were read as its {word} "
                f"value, {value:g}: {table.cite(index, beyond)}. To use another value, put it in "
                "the cell."
            )
    return numbers


def _may_be_wells(cells: Cells, are_numbers: Bools) -> bool:
    """Whether every number is written like 1E1, as the name of a well or a clone is."""
    return all(map(_WELL.fullmatch, compress(cells.texts, are_numbers)))

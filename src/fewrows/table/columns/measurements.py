"""A column's cells as measurements: numbers, limits of detection and clock times."""

import re

import numpy as np

from fewrows.numerics.arrays import Floats
from fewrows.table.cells.clock import parse_clock_times
from fewrows.table.cells.distinct import PLACEHOLDERS, Cells
from fewrows.table.cells.numbers import find_bounds, find_unstated_bounds
from fewrows.table.cells.raw import RawTable
from fewrows.table.wording import option, quoted

_WELL = re.compile(r"\d+([A-Z])\d+")
_FEWEST_CLOCK_TIMES = 10
"""Fewer may be titres or ratios, such as 1:20, and serve as well as categories."""


def are_measurements(cells: Cells, numbers: Floats) -> bool:
    """Tell numbers with a few words among them from categories that include a few numbers."""
    bounds = find_bounds(cells) | (find_unstated_bounds(cells) != 0)
    exact = ~np.isnan(numbers) & ~bounds
    if not exact.any():
        is_time = np.isfinite(parse_clock_times(cells))
        return bool(
            is_time.sum() >= _FEWEST_CLOCK_TIMES
            and cells.counts @ is_time >= 0.9 * cells.counts.sum()
        )
    if exact.all() or _well_letters(cells):
        return bool(exact.all())
    words = np.isnan(numbers) & ~bounds & [text not in PLACEHOLDERS for text in cells.texts]
    if cells.counts @ (words | bounds) <= 0.1 * cells.counts.sum():
        return True
    distinct = np.unique(numbers[exact])
    varied = len(distinct) >= 5 or (distinct != np.floor(distinct)).any()
    return bool(varied and len(distinct) >= 2 * (words.sum() + bounds.any()))


def read_measurements(table: RawTable, index: int) -> Floats:
    """Return a training column's distinct values as numbers, with notes on all but plain ones."""
    name, cells = quoted(table.names[index]), table.column(index)
    numbers = table.read_numbers(index)
    if bounds := np.flatnonzero(find_bounds(cells)).tolist():
        table.notes.append(
            f"In column {name}, each of these limits was read as the limit itself: "
            f"{table.cite(index, bounds)}. To use another value, put it in the cell."
        )
    if (
        ":" in cells.written
        and (
            times := np.flatnonzero(np.isfinite(parse_clock_times(cells)) & np.isfinite(numbers))
        ).size
    ):
        table.notes.append(
            f"Column {name} holds times, which were read as seconds: "
            f"{quoted(cells.texts[times[0]])} is {numbers[times[0]]:,.10g}."
        )
    if _well_letters(cells) == {"E"}:
        table.notes.append(
            f"Column {name} was read as numbers, {quoted(cells.texts[0])} as {numbers[0]:g}. If it "
            f"holds codes, such as wells or clones, name it in {option('categorical')}."
        )
    if "%" in cells.written:
        bare = np.flatnonzero((np.abs(numbers) > 0) & ["%" not in text for text in cells.texts])
        if len(bare):
            table.notes.append(
                f"In column {name}, 50% was read as 0.5, but these cells have no percent sign "
                f"and were read as they stand: {table.cite(index, bare.tolist())}."
            )
    return _with_unstated_bounds(table, index, numbers)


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


def _well_letters(cells: Cells) -> set[str]:
    """Return the letters of a column of codes such as 7D3, among which 1E1 is no number."""
    letters = set()
    for text in cells.texts:
        if not (code := _WELL.fullmatch(text)):
            return set()
        letters.add(code[1])
    return letters

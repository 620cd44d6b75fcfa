"""A run of data rows. Columns of plain numbers are read whole, and the rest only on demand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.table.cells.distinct import MISSING_MARKERS, Cells, text_of
from fewrows.table.cells.notation import DECIMAL
from fewrows.table.cells.numbers import parse_numbers

Run = tuple[slice, str | None]
"""Neighbouring columns, and their `_as_lines`."""

_WIDEST_RUN = 100
_NUMERALS = b"0123456789+-eE\n"
_ZERO_PADDED, _LIKE_A_WELL = re.compile(r"\n0\d"), re.compile(r"\n\d+[eE]\d")
"""Codes such as 007 and 1E1."""


@dataclass(frozen=True)
class Block:
    lines: Ints
    """Each row's number in the file."""
    written: NDArray[np.object_]
    """(rows, columns), as in the file."""
    is_plain: Bools
    """The columns that are already read: each cell is missing, or a number beyond doubt."""
    numbers: Floats
    """(rows, columns); NaN in the other columns."""

    @classmethod
    def of(cls, lines: Ints, rows: ArrayLike, decimal: str | None, point_is_usual: bool) -> Self:
        """``decimal`` is the mark that the user gave, if any."""
        written = np.asarray(rows, dtype=object)
        runs = list(_runs(written))
        commas = any("," in text for _, text in runs if text)
        points = (DECIMAL.clues["."].search(text) for _, text in runs if text and "." in text)
        mark = decimal or ("," if commas and not any(points) else ".")
        is_settled = bool(decimal) or (point_is_usual and not commas)
        numbers = np.full(written.shape, np.nan)
        for run, text in runs:
            try:
                numbers[:, run] = _plain_numbers(written[:, run], text, mark, is_settled)
            except (ValueError, OverflowError):
                if run.stop - run.start > 1:  # Retry its columns one at a time.
                    runs += _one_by_one(written, run)
        return cls(lines, written, ~np.isnan(numbers).all(axis=0), numbers)

    def take(self, rows: Bools) -> "Block":
        if rows.all():
            return self
        return Block(self.lines[rows], self.written[rows], self.is_plain, self.numbers[rows])

    def cells(self, position: int) -> Cells:
        return Cells.of(self.written[:, position])

    def texts(self, position: int) -> list[str]:
        """Return a column as typed, missing markers included."""
        return [text_of(cell) for cell in self.written[:, position].tolist()]


def _runs(written: NDArray[np.object_]) -> Iterator[Run]:
    """Group columns of text that begin with a number, which are far quicker to read together."""
    is_other, width = np.isnan(parse_numbers(written[0].tolist(), ".")), written.shape[1]
    is_start = is_other | np.roll(is_other, 1) | (np.arange(width) % _WIDEST_RUN == 0)
    for run in starmap(slice, pairwise([*np.flatnonzero(is_start).tolist(), width])):
        text = _as_lines(written[:, run])
        yield from [(run, text)] if text else _one_by_one(written, run)


def _one_by_one(written: NDArray[np.object_], run: slice) -> list[Run]:
    return [(slice(at, at + 1), _as_lines(written[:, at])) for at in range(run.start, run.stop)]


def _as_lines(cells: NDArray[np.object_]) -> str | None:
    """Return each cell on a line of its own, or None unless all are text."""
    try:
        return "\n" + "\n".join(cells.ravel().tolist()) + "\n"
    except TypeError:
        return None


def _plain_numbers(cells: Any, text: str | None, mark: str, is_settled: bool) -> Floats:
    """Raise ValueError unless the rules for single cells would find the same, with no note."""
    if text is None:  # A workbook or a statistics package stores numbers as such.
        cells = np.where(cells == "", np.nan, cells)
        if not set(map(type, cells.flat)) <= {float, int}:
            raise ValueError
        return cells.astype(float)
    allowed, shape = _NUMERALS + mark.encode(), cells.shape
    if "\n\n" in text or text.encode(errors="replace").translate(None, allowed):
        cells = ["nan" if cell in MISSING_MARKERS else cell for cell in cells.flat]
        text = "\n" + "\n".join(cells)
        if text.replace("\nnan", "").encode(errors="replace").translate(None, allowed):
            raise ValueError
    # Only a column's own cells can settle its decimal mark.
    is_sure = is_settled or mark not in text or (shape[1] == 1 and DECIMAL.clues[mark].search(text))
    may_be_wells = ("e" in text or "E" in text) and _LIKE_A_WELL.search(text)
    if not is_sure or may_be_wells or _ZERO_PADDED.search(text):
        raise ValueError
    cells = text.strip("\n").replace(",", ".").split("\n") if "," in text else cells
    return np.asarray(cells, dtype=object).astype(float).reshape(shape)

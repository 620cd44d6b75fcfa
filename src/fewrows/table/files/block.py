"""A run of data rows. Columns of plain numbers are read whole, and the rest only on demand."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.table.cells.distinct import MISSING_MARKERS, Cells, text_of
from fewrows.table.cells.notation import DECIMAL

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
        texts = [_as_lines(column) for column in written.T]
        commas = any("," in text for text in texts if text)
        points = (DECIMAL.clues["."].search(text) for text in texts if text and "." in text)
        mark = decimal or ("," if commas and not any(points) else ".")
        is_settled = bool(decimal) or (point_is_usual and not commas)
        numbers = np.full(written.shape, np.nan)
        for position, (column, text) in enumerate(zip(written.T, texts, strict=True)):
            with suppress(ValueError, OverflowError):
                numbers[:, position] = _plain_numbers(column, text, mark, is_settled)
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


def _as_lines(column: NDArray[np.object_]) -> str | None:
    """Return each cell on a line of its own, or None unless all are text."""
    try:
        return "\n" + "\n".join(column.tolist()) + "\n"
    except TypeError:
        return None


def _plain_numbers(column: Any, text: str | None, mark: str, is_settled: bool) -> Floats:
    """Raise ValueError unless the rules for single cells would find the same, with no note."""
    if text is None:  # A workbook or a statistics package stores numbers as such.
        column = np.where(column == "", np.nan, column)
        if not set(map(type, column)) <= {float, int}:
            raise ValueError
        return column.astype(float)
    allowed = _NUMERALS + mark.encode()
    if "\n\n" in text or text.encode(errors="replace").translate(None, allowed):
        text = "".join(f"\n{'nan' if cell in MISSING_MARKERS else cell}" for cell in column)
        if text.replace("\nnan", "").encode(errors="replace").translate(None, allowed):
            raise ValueError
    is_doubtful = not (is_settled or mark not in text or DECIMAL.clues[mark].search(text))
    may_be_wells = ("e" in text or "E" in text) and _LIKE_A_WELL.search(text)
    if is_doubtful or may_be_wells or _ZERO_PADDED.search(text):
        raise ValueError
    line = text.strip("\n").replace(",", ".").replace("\n", ";")
    return np.loadtxt([line], delimiter=";", ndmin=1).reshape(len(column))

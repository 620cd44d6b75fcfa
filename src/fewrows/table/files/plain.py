"""The quick way through text: columns of plain numbers are read whole, with no object per cell.

It takes only what the rules for single cells would read the same way, and leaves them the rest.
"""

import io
import re
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.table.cells.distinct import MISSING_MARKERS
from fewrows.table.cells.numbers import parse_numbers
from fewrows.table.files.block import Block
from fewrows.table.files.layout.body import SUMMARY_WORD
from fewrows.table.limits import MAX_CELL_LENGTH

_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d*[.,]\d+(?:[eE][-+]?\d+)?|\d+(?:[eE][-+]\d+)?)")
_IS_DIGIT = np.isin(np.arange(256), list(b"0123456789"))
_OPENS_NUMBER = np.isin(np.arange(256), list(b"0123456789+-.,"))
_NUMERALS = "0123456789+-eE"
_CELLS_AT_A_TIME = 100_000
_UNIT_SEPARATOR = "\x1f"
# From 3.1 pandas rounds as `float` does, and is several times as quick as NumPy.
_PANDAS_IS_EXACT = np.lib.NumpyVersion(pd.__version__) >= "3.1.0"


class TextCells:
    """Lines of one width, as bytes and the place of each cell in them."""

    def __init__(self, data: bytes, separator: str, ends: Ints) -> None:
        self._data, self._separator = data, separator
        self._bytes = np.frombuffer(data, np.uint8)
        self._ends = ends
        self._starts = np.append(0, ends.ravel()[:-1] + 1).reshape(ends.shape)
        self._lengths = ends - self._starts
        self._first = self._bytes.take(self._starts)
        self._is_quoted = np.zeros(ends.shape, dtype=bool)

    @classmethod
    def of_lines(cls, lines: Sequence[str], separator: str, width: int) -> Self | None:
        """Return None unless the lines split at every separator, as the csv module would."""
        text = "".join(lines)
        cells = cls._split(
            text if text.endswith("\n") else text + "\n", separator, len(lines), width
        )
        if cells is None or '"' not in text:
            return cells
        closed = cells._bytes[cells._ends - 1] == ord('"')
        cells._is_quoted = (cells._first == ord('"')) & closed & (cells._lengths > 1)
        return cells if text.count('"') == 2 * cells._is_quoted.sum() else None

    @classmethod
    def of_rows(cls, rows: Sequence[list[str]]) -> Self | None:
        text = "\n".join(map(_UNIT_SEPARATOR.join, rows)) + "\n"
        return cls._split(text, _UNIT_SEPARATOR, len(rows), len(rows[0]))

    @classmethod
    def _split(cls, text: str, separator: str, height: int, width: int) -> Self | None:
        if separator not in ",;|\t" + _UNIT_SEPARATOR or text.count("\n") != height:
            return None
        data = text.encode(errors="surrogatepass")
        codes = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero((codes == ord(separator)) | (codes == ord("\n")))
        if len(ends) != height * width or (codes[ends[width - 1 :: width]] != ord("\n")).any():
            return None
        cells = cls(data, separator, ends.reshape(height, width))
        return cells if cells._lengths.max() <= MAX_CELL_LENGTH else None

    def block(self, lines: Ints, decimal: str | None, point_is_usual: bool) -> Block:
        """Read the plain columns. ``decimal`` is the mark that the user gave, if any."""
        has_commas = self._separator != "," and b"," in self._data
        mark = "," if has_commas and self._data.count(b",") > self._data.count(b".") else "."
        is_plain = self._numeric_columns(mark) & (decimal in (None, mark))
        try:
            numbers = self._numbers(self._are_numeric & is_plain, mark)
        except ValueError:  # such as 10-14 far down a column
            numbers, is_plain = np.full(self._ends.shape, np.nan), np.zeros_like(is_plain)
        if decimal is None and (has_commas or not point_is_usual):
            is_plain &= ~self._doubtful_columns(numbers, mark)
            numbers[:, ~is_plain] = np.nan
        column = cache(lambda position: np.array(self._texts((slice(None), position)), object))
        return Block(lines, column, is_plain, numbers)

    def are_all_data(self, block: Block, names: list[str]) -> bool:
        """Whether no row can be a total, a footnote, a blank or the header again."""
        rows, is_filled = np.arange(len(self._ends)), self._lengths > 0
        first = is_filled.argmax(axis=1)
        worded = ~self._are_numeric[rows, first]
        words = set(self._texts((rows[worded], first[worded])))
        could_be_names = np.isin(
            block.numbers[:, np.flatnonzero(block.is_plain)[:8]], _numbers_in(names)
        )
        return bool(
            self._are_numeric.any(axis=1).all()
            and not any(not word.strip() or SUMMARY_WORD.fullmatch(word) for word in words)
            and not could_be_names.all(axis=1).any()
            and (not worded[-1] or self._are_numeric[-1].sum() > 1)
        )

    @cached_property
    def _are_numeric(self) -> Bools:
        """The cells that begin and end as numbers do."""
        last = self._bytes.take(self._ends - 1)
        return _OPENS_NUMBER.take(self._first) & _IS_DIGIT.take(last) & (self._lengths > 0)

    def _texts(self, where: Any) -> list[str]:
        quotes = self._is_quoted[where]
        starts, ends = self._starts[where] + quotes, self._ends[where] - quotes
        lengths = ends - starts + 1
        offsets = np.cumsum(lengths)
        picked = self._bytes[np.repeat(ends + 1 - offsets, lengths) + np.arange(lengths.sum())]
        picked[offsets - 1] = ord("\n")
        return picked.tobytes().decode(errors="surrogatepass").split("\n")[:-1]

    def _numeric_columns(self, mark: str) -> Bools:
        numeric, columns = self._are_numeric, np.arange(self._ends.shape[1])
        examples = self._texts((numeric.argmax(axis=0), columns))
        other_mark = "," if mark == "." else "."
        fits = np.array(
            [other_mark not in e and bool(_PLAIN_NUMBER.fullmatch(e)) for e in examples]
        )
        # A zero in front, as in 007, may make a column one of codes.
        second = self._bytes.take(self._starts + 1, mode="clip")
        fits[np.flatnonzero((self._first == ord("0")) & _IS_DIGIT.take(second)) % len(fits)] = False
        worded = np.divmod(np.flatnonzero(~numeric & (self._lengths > 0) & fits), len(fits))
        fits[worded[1][[text not in MISSING_MARKERS for text in self._texts(worded)]]] = False
        return fits

    def _numbers(self, wanted: Bools, mark: str) -> Floats:
        numbers = np.full(wanted.shape, np.nan)
        # Anything else, such as the other mark, must not pass for a part of a number.
        as_python = bytearray(b"?" * 256)
        for written, meant in zip(
            f"{_NUMERALS}{mark}{self._separator}\n", f"{_NUMERALS}.;;", strict=True
        ):
            as_python[ord(written)] = ord(meant)
        step = 1 + _CELLS_AT_A_TIME // wanted.shape[1]
        for rows in (slice(top, top + step) for top in range(0, len(wanted), step)):
            span = self._bytes[self._starts[rows][0, 0] : self._ends[rows][-1, -1] + 1]
            kept = span[np.repeat(wanted[rows].ravel(), self._lengths[rows].ravel() + 1)]
            if len(kept):
                numbers[rows][wanted[rows]] = _floats(kept[:-1].tobytes().translate(as_python))
        return numbers

    def _doubtful_columns(self, numbers: Floats, mark: str) -> Bools:
        """Mark the columns that have a cell such as 1,234, and none that shows what it means."""
        three_places = self._bytes.take(self._ends - 4, mode="clip") == ord(mark)
        doubtful = three_places & (self._lengths > 4) & (abs(numbers) >= 1) & (abs(numbers) < 1000)
        return doubtful.any(axis=0) & ~((numbers > np.floor(numbers)) & ~doubtful).any(axis=0)


def _floats(line: bytes) -> Floats:
    """Read numbers between semicolons, or raise ValueError."""
    if not _PANDAS_IS_EXACT:
        return np.loadtxt([line.decode()], delimiter=";", ndmin=1)
    cells = pd.read_csv(
        io.BytesIO(line), header=None, lineterminator=";", dtype=float, na_filter=False
    )
    return np.ravel(cells)


def _numbers_in(names: list[str]) -> Floats:
    return parse_numbers([name for name in names if _PLAIN_NUMBER.fullmatch(name)], ".")

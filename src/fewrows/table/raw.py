"""A table before its columns have types, and reading one of its columns as numbers or dates."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fewrows.errors import InputError
from fewrows.numerics.arrays import Floats, Ints
from fewrows.table.cells import Cells
from fewrows.table.dates import parse_dates
from fewrows.table.notation import DATE_ORDER, DECIMAL, Notation, Question
from fewrows.table.numbers import parse_numbers
from fewrows.table.wording import option, quoted, some


@dataclass
class RawTable:
    """Columns from a frame or a file. Those that came as numbers stay together in one block."""

    names: Sequence[str]
    numbers: Floats
    """(rows, columns); NaN in the columns that ``cells`` holds."""
    cells: dict[int, Cells]
    notation: Notation
    declared_categories: frozenset[int] = frozenset()
    lines: Ints | None = None
    """Each row's number in its file; None for a frame."""
    notes: list[str] = field(default_factory=list)

    def column(self, index: int) -> Cells:
        return self.cells[index] if index in self.cells else Cells.of(self.numbers[:, index])

    def read_numbers(self, index: int) -> Floats:
        """Return the column's distinct values as numbers."""
        return parse_numbers(self.column(index).values, self._settle(DECIMAL, index))

    def read_dates(self, index: int) -> Floats:
        """Return the column's distinct values as days."""
        return parse_dates(self.column(index).values, self._settle(DATE_ORDER, index))

    def cite(self, index: int, values: Sequence[int]) -> str:
        """Quote the cells of a column that hold some of its distinct values, with their rows."""
        cells = self.column(index)
        rows = np.flatnonzero(np.isin(cells.codes, values))
        cited = [f"{quoted(cells.texts[cells.codes[r]])} ({self._place(r)})" for r in rows[:5]]
        return some(cited, total=len(rows))

    def _place(self, row: int) -> str:
        return f"position {row}" if self.lines is None else f"row {self.lines[row]}"

    def _settle(self, question: Question, index: int) -> str:
        cells = self.column(index)
        answer, doubtful = self.notation.settle(question, self.names[index], cells)
        if doubtful is None:
            return answer
        value = next(
            position
            for position, text in enumerate(cells.texts)
            if doubtful in unicodedata.normalize("NFKC", text)
        )
        problem = (
            f"In column {quoted(self.names[index])}, {self.cite(index, [value])} is ambiguous: "
            f"{question.dilemma}."
        )
        if self.lines is not None:
            choices = " or ".join(map(repr, question.clues))
            raise InputError(f"{problem} Set {option(question.option)} to {choices}.")
        # A frame may be one fold of a table whose only clue is in another, so it must not fail.
        self.notes.append(
            f"{problem} It was read as by read_table(..., {question.option}={answer!r}); "
            "convert the column if that is wrong."
        )
        return answer

"""A table before its columns have types, and reading one of its columns as numbers or dates."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.errors import InputError
from fewrows.core.wording import option, quoted, some
from fewrows.table.cells.clock import has_durations, mostly_clock_times, seconds_in
from fewrows.table.cells.codebook import NOTHING_DECLARED, Declaration
from fewrows.table.cells.counters import are_counters
from fewrows.table.cells.dates import (
    can_lead_with_year,
    from_digits,
    from_serial,
    parse_dates,
    seems_to_lead_with_year,
)
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.notation import (
    DATE_ORDER,
    DECIMAL,
    YEAR_PLACE,
    Notation,
    Question,
    Ruling,
)
from fewrows.table.cells.numbers import parse_numbers

_FAR = 10  # A mark that is misread moves a number by a factor of 1,000.


@dataclass
class RawTable:
    """Columns from a frame or a file. Those that came as numbers stay together in one block."""

    names: Sequence[str]
    numbers: Floats
    """(rows, columns); NaN in the columns that ``cells`` holds."""
    cells: dict[int, Cells]
    notation: Notation
    declared_categories: frozenset[int] = frozenset()
    """A frame's categoricals, which are categories whatever they hold."""
    lines: Ints | None = None
    """Each row's number in its file; None for a frame."""
    notes: list[str] = field(default_factory=list)
    labelled: frozenset[int] = frozenset()
    """The columns that a file marks as categories. They are never numbers, but may be IDs."""
    declared: dict[str, Declaration] = field(default_factory=dict)
    """What the file declares, by name. Use `declaration` to look a column up."""
    may_be_counters: Sequence[int] = ()
    """The columns that may be running numbers: any of a file's, and a frame's integers."""
    measured: frozenset[int] = frozenset()
    """The columns that the user says are measurements, however like codes they look."""
    counts_from_1904: bool = False
    as_written: Callable[[int], Cells] | None = None
    """Gives the text behind a column of a file that is already in ``numbers``."""

    def column(self, index: int) -> Cells:
        if index in self.cells:
            return self.cells[index]
        return self.as_written(index) if self.as_written else Cells.of(self.numbers[:, index])

    def declaration(self, index: int) -> Declaration:
        return self.declared.get(self.names[index], NOTHING_DECLARED)

    @cached_property
    def counters(self) -> set[int]:
        """The running numbers, unless they are most of the table, as in a grid of inputs."""
        columns = list(self.may_be_counters)
        numbers = self.numbers[:, columns]
        for at, index in enumerate(columns):
            cells = self.cells.get(index)
            if cells and len(cells.values) == len(numbers) and "".join(cells.texts).isdecimal():
                numbers[:, at] = cells.by_row(parse_numbers(cells.values, "."))
        found = set(compress(columns, are_counters(numbers)))
        return found if len(found) <= len(self.names) / 2 else set()

    def read_numbers(self, index: int, known_range: tuple[float, float] | None = None) -> Floats:
        """Return the column's distinct values as numbers.

        Ask for the decimal mark if it was guessed, and only the other one fits ``known_range``.
        """
        values, ruling = self.column(index).values, self._settle(DECIMAL, index)
        numbers = parse_numbers(values, ruling.answer)
        times = mostly_clock_times(self.column(index), numbers)
        if times is not None or has_durations(self.column(index)):
            return (numbers if times is None else times) / seconds_in(self.declaration(index))
        if known_range and ruling.basis in ("custom", "other columns"):
            others = parse_numbers(values, "," if ruling.answer == "." else ".")
            low, high = known_range
            is_far = (numbers < min(low, low / _FAR)) | (numbers > max(high, high * _FAR))
            for value in np.flatnonzero(is_far & (others >= low) & (others <= high))[:1].tolist():
                self._ask(DECIMAL, index, value, ruling.answer)
        return numbers

    def read_dates(self, index: int) -> Floats:
        """Return the column's distinct values as days, be they dates or a spreadsheet's numbers."""
        cells, given = self.column(index), self.notation.given.get(DATE_ORDER.option)
        if not given and seems_to_lead_with_year(cells.written):
            value = next(i for i, text in enumerate(cells.texts) if can_lead_with_year(text))
            self._ask(YEAR_PLACE, index, value, DATE_ORDER.usual)
        is_ymd = given == "ymd" and can_lead_with_year(cells.written)
        order = "ymd" if is_ymd else self._settle(DATE_ORDER, index).answer
        days = parse_dates(cells.values, order)
        return np.where(np.isnan(days), self.days_of(parse_numbers(cells.values, ".")), days)

    def days_of(self, serials: Floats) -> Floats:
        return np.fmax(from_serial(serials, self.counts_from_1904), from_digits(serials))

    def cite(self, index: int, values: Sequence[int]) -> str:
        """Quote the cells of a column that hold some of its distinct values, with their rows."""
        return self.cite_rows(index, np.isin(self.column(index).codes, values))

    def cite_rows(self, index: int, which: Bools | Ints) -> str:
        cells, rows = self.column(index), np.arange(len(self.numbers))[which]
        cited = [f"{quoted(cells.texts[cells.codes[r]])} ({self._place(r)})" for r in rows[:5]]
        return some(cited, total=len(rows))

    def _place(self, row: int) -> str:
        return f"position {row}" if self.lines is None else f"row {self.lines[row]}"

    def _settle(self, question: Question, index: int) -> Ruling:
        cells = self.column(index)
        ruling = self.notation.settle(question, self.names[index], cells)
        if ruling.cell is None or ruling.basis not in ("guess", "conflict", "other columns"):
            return ruling
        plain = (unicodedata.normalize("NFKC", text) for text in cells.texts)
        value = next(position for position, text in enumerate(plain) if ruling.cell in text)
        if ruling.basis == "guess":
            self._ask(question, index, value, ruling.answer)
        elif self.lines is not None and ruling.basis == "conflict":
            self.notes.append(
                f"Some cells of column {quoted(self.names[index])} contradict "
                f"{option(question.option)}. Those like {self.cite(index, [value])} were read as "
                f"{ruling.answer!r} would read them."
            )
        elif self.lines is not None:
            self.notes.append(
                f"Column {quoted(self.names[index])} was read as with {option(question.option)} "
                f"set to {ruling.answer!r}, because other columns are written so."
            )
        return ruling

    def _ask(self, question: Question, index: int, value: int, guess: str) -> None:
        problem = (
            f"In column {quoted(self.names[index])}, {self.cite(index, [value])} is ambiguous: "
            f"{question.dilemma}."
        )
        if self.lines is not None:
            choices = " or ".join(map(repr, [*question.clues, *question.unprovable]))
            raise InputError(f"{problem} Set {option(question.option)} to {choices}.")
        # A frame may be one fold, with the deciding cell in another, so warn and do not raise.
        self.notes.append(
            f"{problem} It was read as by read_table(..., {question.option}={guess!r}); "
            "convert the column if that is wrong."
        )

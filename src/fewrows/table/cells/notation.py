"""Settling what a cell alone cannot: is 1,234 above a thousand, and is 01/02/2024 in January?"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from fewrows.table.cells.distinct import Cells

_CELLS_PER_CLUE = 10

Basis = Literal["column", "option", "conflict", "other columns", "custom", "guess"]
"""In a conflict, the column's cells and the option disagree."""
Surroundings = Callable[[], Iterable[Iterable[Cells]]]
"""Gives a table's columns, a run of rows at a time."""


@dataclass(frozen=True, eq=False)
class Question:
    """A choice between two ways of writing. Its patterns match whole lines of cells."""

    option: str
    doubtful: re.Pattern[str]
    """A cell that the two answers read differently."""
    clues: Mapping[str, re.Pattern[str]]
    """For each answer, a cell that only it can read. The first answer is the commoner."""
    dilemma: str
    unprovable: tuple[str, ...] = ()
    """Answers that only the user can give."""

    @property
    def usual(self) -> str:
        return next(iter(self.clues))

    def answers_in(self, cells: Cells) -> set[str]:
        return {answer for answer, clue in self.clues.items() if clue.search(cells.written)}


def _number_line(digits: str) -> re.Pattern[str]:
    return re.compile(rf"^[^\w\n.,]*+(?:{digits})[^\w\n.,]*$", re.MULTILINE)


def _decimal_clue(mark: str, other: str) -> re.Pattern[str]:
    fraction = rf"(?![1-9]\d?\d?[{mark}]\d{{3}}(?!\w))[\d {other}']*+[{mark}]\d+(?:[eE][-+]?\d+)?"
    grouped = rf"[1-9]\d?\d?(?:[{other}]\d{{3}}){{2,}}"
    return _number_line(f"{fraction}|{grouped}")


def _date_line(first: str, second: str) -> re.Pattern[str]:
    return re.compile(rf"^({first})([-/.]){second}\2(?:\d\d){{1,2}}(?![^ ,T\n])", re.MULTILINE)


_MONTH, _NO_MONTH = "(?:0?[1-9]|1[0-2])", "(?:1[3-9]|2[0-9]|3[01])"

DECIMAL = Question(
    option="decimal",
    doubtful=_number_line(r"[1-9]\d?\d?[.,]\d{3}"),
    clues={".": _decimal_clue(".", ","), ",": _decimal_clue(",", ".")},
    dilemma="its mark may separate decimals or thousands",
)
DATE_ORDER = Question(
    option="date_order",
    doubtful=_date_line(_MONTH, rf"(?!\1\2){_MONTH}"),
    clues={"dmy": _date_line(_NO_MONTH, _MONTH), "mdy": _date_line(_MONTH, _NO_MONTH)},
    dilemma="the day or the month may come first",
)
YEAR_PLACE = replace(DATE_ORDER, dilemma="the year may come first or last", unprovable=("ymd",))


class Ruling(NamedTuple):
    """An answer for a column, what it rests on, and a cell that it decides."""

    answer: str
    basis: Basis
    cell: str | None


@dataclass
class Notation:
    """Answers the questions for one table.

    A column's own cells come first, unless they are strays, then what the user said, then the rest
    of the table, then what is usual for cells written with a point (1.234 and 01.02.2024).
    """

    surroundings: Surroundings
    given: Mapping[str, str | None]
    point_is_usual: bool = True
    by_column: Mapping[str, "Notation"] = field(default_factory=dict)
    """In joined tables, only a column's own file tells how it is written."""
    _column_answers: dict[tuple[Question, str], set[str]] = field(default_factory=dict)
    _table_answers: dict[Question, set[str]] = field(default_factory=dict)

    def settle(self, question: Question, name: str, cells: Cells) -> Ruling:
        given = self.given.get(question.option)
        given = given if given in question.clues else None
        doubtful = [match[0] for match in question.doubtful.finditer(cells.written)]
        first = next(iter(doubtful), None)
        answers = self._column_answers.setdefault((question, name), set())
        found = question.answers_in(cells)
        for answer in found - answers - {given}:
            if cell := _outnumbering_cell(question, answer, cells, doubtful):
                return Ruling(given or answer, "conflict" if given else "guess", cell)
        answers |= found
        if len(answers) == 1:
            basis: Basis = "conflict" if given and given not in answers else "column"
            return Ruling(next(iter(answers)), basis, first)
        if given:
            return Ruling(given, "option", first)
        if doubtful and not answers:
            return self.by_column.get(name, self)._from_outside(question, doubtful)
        return Ruling(question.usual, "guess", first)

    def _from_outside(self, question: Question, doubtful: list[str]) -> Ruling:
        around = self._answers_around(question)
        pointless = [text for text in doubtful if "." not in text]
        has_custom = self.point_is_usual or question is DATE_ORDER
        # Between semicolons, a code such as 1.1 elsewhere does not make 1,234 a thousand.
        if len(around) == 1 and (has_custom or around == {","} or not pointless):
            answer = next(iter(around))
            surprising = pointless if answer == question.usual else doubtful
            return Ruling(answer, "other columns", next(iter(surprising), None))
        if has_custom and not around and not pointless:
            return Ruling(question.usual, "custom", doubtful[0])
        return Ruling(question.usual, "guess", (pointless or doubtful)[0])

    def uses_points(self) -> bool:
        """Whether the option, or else some column, shows that the table has decimal points."""
        given = self.given.get(DECIMAL.option)
        return given == "." if given else "." in self._answers_around(DECIMAL)

    def shown(self, question: Question) -> str | None:
        """Return the answer that the columns read so far agree on, if there is one."""
        found = [
            answers for (asked, _), answers in self._column_answers.items() if asked is question
        ]
        answers = set().union(*found)
        return answers.pop() if len(answers) == 1 else None

    def _answers_around(self, question: Question) -> set[str]:
        if question not in self._table_answers:
            runs = (set().union(*map(question.answers_in, run)) for run in self.surroundings())
            self._table_answers[question] = next(filter(None, runs), set())
        return self._table_answers[question]


def _outnumbering_cell(
    question: Question, answer: str, cells: Cells, doubtful: list[str]
) -> str | None:
    """Return one of the doubtful cells, if beside them the clues to ``answer`` are only strays.

    One 2.5 among many cells like 1,234 may be a slip. It does settle cells with its own mark,
    such as 1.234, and 1,234.5 settles 1,234.
    """
    clues = [match[0] for match in question.clues[answer].finditer(cells.written)]
    if question is DECIMAL:
        other = "," if answer == "." else "."
        doubtful = [] if other in "".join(clues) else [text for text in doubtful if other in text]
    return doubtful[0] if len(doubtful) > _CELLS_PER_CLUE * len(clues) else None

"""Settling what a cell alone cannot: is 1,234 above a thousand, and is 01/02/2024 in January?"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from fewrows.table.cells import Cells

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


@dataclass
class Notation:
    """Answers the questions for one table.

    A column's own cells come first, then what the user said, then the rest of the table, then
    what is usual for cells written with a point (1.234 and 01.02.2024).
    """

    surroundings: Surroundings
    given: Mapping[str, str | None]
    point_is_usual: bool = True
    _column_answers: dict[tuple[Question, str], set[str]] = field(default_factory=dict)
    _table_answers: dict[Question, set[str]] = field(default_factory=dict)

    def settle(self, question: Question, name: str, cells: Cells) -> tuple[str, str | None]:
        """Return the answer for a column and, if that is only a guess, a cell that hangs on it."""
        usual = next(iter(question.clues))
        answers = self._column_answers.setdefault((question, name), set())
        answers |= question.answers_in(cells)
        if len(answers) == 1:
            return next(iter(answers)), None
        if given := self.given.get(question.option):
            return given, None
        doubtful = [match[0] for match in question.doubtful.finditer(cells.written)]
        if doubtful and not answers:
            answers = self._answers_around(question)
            if len(answers) == 1:
                return next(iter(answers)), None
            if not answers and (self.point_is_usual or question is DATE_ORDER):
                doubtful = [text for text in doubtful if "." not in text]
        return usual, next(iter(doubtful), None)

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

"""The rows under the header, less blank rows, totals and footnotes."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from itertools import dropwhile, islice
from typing import Any

import numpy as np

from fewrows.errors import InputError
from fewrows.numerics.arrays import Floats
from fewrows.table.cells.distinct import text_of
from fewrows.table.cells.levels import spelling_key
from fewrows.table.files.grid import Grid, Row
from fewrows.table.files.layout.header import Header
from fewrows.table.files.layout.likeness import (
    column_texts,
    form_of,
    holds_levels,
    likeness_of,
)
from fewrows.table.names import name_key
from fewrows.table.wording import option, quoted, row_list

_TOTAL = re.compile(
    r"\W*(?:(?:grand|sub|overall|column)[ -]?)?(?:totals?|sum|summe|gesamt|totale|totaal)"
    r"(?: ?\(.*\))?\W*",
    re.IGNORECASE,
)
_NEVER_A_NAME = (
    r"mean(?: ?(?:±|\+/-) ?s[de]m?)?|average|avg|median|mittelwert|moyenne|variance"
    r"|st(?:an)?d(?:ard)?\W*(?:dev(?:iation)?|err(?:or)?)|stdev"
)
_CLEAR_STATISTIC, _STATISTIC = (
    re.compile(rf"\W*(?:{words})(?: ?\(.*\))?\W*", re.IGNORECASE)
    for words in (
        _NEVER_A_NAME,
        _NEVER_A_NAME + r"|totals? .*|s\.?d|std|s\.?e\.?m?|min(?:imum)?|max(?:imum)?|count|n|cv"
        r"|rsd|iqr|range|\d\d ?% ?ci",
    )
)
SUMMARY_WORD = re.compile(f"{_TOTAL.pattern}|{_STATISTIC.pattern}", re.IGNORECASE)
_NAME_WHEN_ALONE = re.compile(r"Max|Min|(?i:n|se|cv|range)")
_REMARK = re.compile(r"#\s.*|[*†`].*|.*:|\S+(?:\s+\S+){2,}|\S+: .*", re.DOTALL)
_STATISTICS = "Skipped the statistics in ROWS."
_LONGEST_FOOTER = 20
_FEWEST_NAMES = 8  # With fewer, a column of names cannot be told from one of categories.


class Body:
    """One pass over the data rows, each made as wide as the header."""

    def __init__(
        self, grid: Grid, header: Header, sample: list[Row], levels: Collection[str]
    ) -> None:
        """``sample`` is the first rows of data, and ``levels`` words that are known to be data."""
        self._grid, self._header, self._sample = grid, header, sample
        self._levels = set(map(spelling_key, levels))
        self._keys = list(map(name_key, header.names))
        self._holds_levels: dict[int, bool] = {}
        self._remarks: dict[str, list[int]] = defaultdict(list)

    def __iter__(self) -> Iterator[Row]:
        rows = dropwhile(lambda row: row[0] <= self._header.last_row, self._grid.rows())
        if self._grid.is_bare:
            yield from rows
            return
        width = len(self._header.names)
        for number, cells in self._without_footer(self._without_interruptions(rows)):
            yield number, cells if len(cells) == width else self._fitted(number, cells)

    @property
    def notes(self) -> list[str]:
        """What the pass has skipped or mended so far."""
        return [remark.replace("ROWS", row_list(rows), 1) for remark, rows in self._remarks.items()]

    def _without_interruptions(self, rows: Iterator[Row]) -> Iterator[Row]:
        names, gap_start, started = self._header.names, None, False
        in_summary = False
        for number, cells in rows:
            if not cells:
                gap_start = gap_start or number
                continue
            if gap_start and started:
                if len(names) == 1:  # here a blank row is a missing cell
                    yield from ((blank, [""]) for blank in range(gap_start, number))
                else:
                    self._remarks["Skipped blank ROWS."] += range(gap_start, number)
            gap_start, started = None, True
            if len(names) > 1 and self._repeats_header(number, cells):
                self._remarks["Skipped a repeat of the header in ROWS."].append(number)
            elif "" in cells and self._is_subtotal(cells):
                self._remarks["Skipped the totals in ROWS."].append(number)
            elif in_summary := self._is_statistic(
                cells, _STATISTIC if in_summary else _CLEAR_STATISTIC
            ):
                self._remarks[_STATISTICS].append(number)
            else:
                yield number, cells

    def _without_footer(self, rows: Iterator[Row]) -> Iterator[Row]:
        tail: deque[Row] = deque()
        for row in rows:
            tail.append(row)
            if len(tail) > _LONGEST_FOOTER:
                yield tail.popleft()
        footer: list[Row] = []
        while len(tail) > 1 and self._is_footer(tail[-1], [*self._sample, *tail]):
            footer.insert(0, tail.pop())
        is_alone = len(footer) == 1 and footer[0][0] + 1 not in self._remarks.get(_STATISTICS, ())
        if is_alone and _NAME_WHEN_ALONE.fullmatch(_filled(footer[0][1])[0][1]):
            tail.append(footer.pop())
        yield from tail
        if footer:
            remark = f"Skipped ROWS under the table ({quoted(_filled(footer[0][1])[0][1])})."
            self._remarks[remark] = [number for number, _ in footer]

    def _repeats_header(self, number: int, cells: list[Any]) -> bool:
        if len(cells) != len(self._keys) or name_key(text_of(cells[-1])) not in self._keys:
            return False
        keys = [name_key(text_of(cell)) for cell in cells]
        is_shuffled = keys != self._keys and sorted(keys) == sorted(self._keys)
        if is_shuffled and likeness_of(cells, [row for _, row in self._sample]).words:
            raise InputError(
                f"Row {number} of {self._grid.name} repeats the column names in another order. "
                "Put the columns below it in the same order as those above."
            )
        return keys == self._keys

    def _is_subtotal(self, cells: list[Any]) -> bool:
        return self._opens_with(cells, _TOTAL) and _are_numbers(_filled(cells)[1:])

    def _is_statistic(self, cells: list[Any], words: re.Pattern[str]) -> bool:
        """A group's mean often carries the group's label, so words among its numbers are fine."""
        if not self._opens_with(cells, words):
            return False
        column = column_texts([row for _, row in self._sample], _filled(cells)[0][0])
        return len(column) >= _FEWEST_NAMES and any(
            form_of(text.partition("±")[0].strip()) == "number" for _, text in _filled(cells)
        )

    def _opens_with(self, cells: list[Any], words: re.Pattern[str]) -> bool:
        """Whether the first filled cell is one of the words, and no level of its column."""
        index, first = next((i, cell) for i, cell in enumerate(cells) if cell != "")
        if not (isinstance(first, str) and words.fullmatch(first)):
            return False
        if index not in self._holds_levels:
            self._holds_levels[index] = holds_levels(
                column_texts([c for _, c in self._sample], index)
            )
        return not (self._holds_levels[index] or spelling_key(first) in self._levels)

    def _is_footer(self, row: Row, neighbours: list[Row]) -> bool:
        filled = _filled(row[1])
        if not filled or form_of(filled[0][1]) != "word":
            return False
        (index, first), rest = filled[0], filled[1:]
        others = column_texts([cells for number, cells in neighbours if number != row[0]], index)
        if spelling_key(first) in self._levels.union(map(spelling_key, others)):
            return False
        if SUMMARY_WORD.fullmatch(first):
            return _are_numbers(rest)
        if sum(map(bool, self._header.names)) < 2:
            return False
        if rest:
            return len(rest) == 1 and first.endswith(":")
        among_numbers = 2 * sum(form_of(text) != "word" for text in others) > len(others)
        return bool(_REMARK.fullmatch(first)) or (among_numbers and " " in first)

    def _fitted(self, number: int, cells: list[Any]) -> list[Any]:
        names = self._header.names
        last_named = max((i for i, name in enumerate(names, 1) if name), default=len(names))
        if len(cells) > len(names) and any(map(text_of, cells[last_named:])):
            raise InputError(
                f"Row {number} of {self._grid.name} has {len(cells)} cells, but the header has "
                f"{len(names)}. If a cell holds the separator {self._grid.separator!r}, put it "
                f"in double quotes; if that is not the separator, set {option('separator')}."
            )
        if len(cells) < last_named:
            remark = "The last cells of ROWS are absent, and were read as missing."
            self._remarks[remark].append(number)
        return (cells + [""] * len(names))[: len(names)]


def ends_in_totals(columns: Iterable[Floats]) -> bool:
    """Recognise a last row of totals by its sums, whatever it is called and in any language."""
    matches = []
    for column in islice(columns, 10):
        parts, last = np.nan_to_num(column[:-1], posinf=0, neginf=0), column[-1]
        matches.append(np.count_nonzero(parts) > 2 and abs(parts.sum() - last) < 1e-3 * abs(last))
    return sum(matches) >= max(2, len(matches) / 2)


def _filled(cells: list[Any]) -> list[tuple[int, str]]:
    return [(index, text) for index, text in enumerate(map(text_of, cells)) if text]


def _are_numbers(filled: list[tuple[int, str]]) -> bool:
    """Whether no cell is a word. Dashes and spreadsheet errors are common under text columns."""
    return all(form_of(text) != "word" for text in column_texts([[t] for _, t in filled], 0))

"""The rows under the header, less blank rows, totals and footnotes."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from functools import cache, partial
from itertools import dropwhile, islice
from typing import Any

from fewrows.core.errors import InputError
from fewrows.core.wording import option, quoted, row_list
from fewrows.table.cells.distinct import MISSING_MARKERS, text_of
from fewrows.table.cells.levels import spelling_key
from fewrows.table.files.grid import Grid, Row
from fewrows.table.files.layout.header import Header
from fewrows.table.files.layout.likeness import column_texts, form_of, holds_levels, likeness_of
from fewrows.table.names import name_key

_TOTALS = r"(?:(?:grand|sub|overall|column)[ -]?)?(?:totals?|sum|summe|gesamt|totale|totaal)"
_NEVER_NAMES = (
    r"mean(?: ?(?:±|\+/-) ?s[de]m?)?|average|avg|median|mittelwert|moyenne|variance"
    r"|st(?:an)?d(?:ard)?\W*(?:dev(?:iation)?|err(?:or)?)|stdev"
)
_MAYBE_NAMES = r"totals? .*|s\.?d|std|s\.?e\.?m?|m(?:in|ax)(?:imum)?|count|n|cv|rsd|iqr|range"
_TOTAL, _CLEAR_STATISTIC, _SUMMARY_WORD = (
    re.compile(rf"(?![-.\d]+$)\W*(?:{words})(?: ?\(.*\))?\W*", re.IGNORECASE)
    for words in (_TOTALS, _NEVER_NAMES, rf"{_TOTALS}|{_NEVER_NAMES}|{_MAYBE_NAMES}|\d\d ?% ?ci")
)
_NAME_WHEN_ALONE = re.compile(r"Max|Min|(?i:n|se|cv|range)")
_KEY = re.compile(
    r"(?i:key|legende?|(?:foot)?notes?|cod(?:es|ing)|remarks?|comments?|sources?|abbreviations):?"
    r"|[^=]+=.+|\w+(?::| [-–]) .+"
)
_REMARK = re.compile(rf"#\s.*|[*†`].*|.*:|\S+(?:\s+\S+){{2,}}|\S+: .*|{_KEY.pattern}", re.DOTALL)
_STATISTICS = "Skipped the statistics in ROWS."
_LONGEST_FOOTER, _MOST_REMARK_CELLS = 60, 50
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
        self._key_set = set(self._keys)
        self._cells = [cells for _, cells in sample]
        self._column = cache(partial(column_texts, self._cells))
        self._n_named = sum(map(bool, header.names))
        self._full = [cells for cells in self._cells if not self._is_sparse(cells)]
        self._shapes = cache(lambda index: set(map(_shape, column_texts(self._full, index))))
        self._remarks: dict[str, list[int]] = defaultdict(list)

    def __iter__(self) -> Iterator[Row]:
        rows = dropwhile(lambda row: row[0] <= self._header.last_row, self._grid.rows())
        width = len(self._keys)
        for number, cells in self._without_footer(self._without_interruptions(rows)):
            if self._is_aside(cells):
                self._remarks["Skipped a heading or a remark in ROWS."].append(number)
            else:
                yield number, cells if len(cells) == width else self._fitted(number, cells)

    @property
    def notes(self) -> list[str]:
        """What the pass has skipped or mended so far."""
        return [remark.replace("ROWS", row_list(rows), 1) for remark, rows in self._remarks.items()]

    def _without_interruptions(self, rows: Iterator[Row]) -> Iterator[Row]:
        names, gap_start, started, in_summary = self._header.names, None, False, False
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
            elif not self._opens_with_summary_word(cells):
                in_summary = False
                yield number, cells
            elif _TOTAL.fullmatch(_first(cells)[1]) and "" in cells and _has_no_more_words(cells):
                self._remarks["Skipped the totals in ROWS."].append(number)
            elif in_summary := self._is_statistic(cells, in_summary):
                self._remarks[_STATISTICS].append(number)
            else:
                yield number, cells

    def _without_footer(self, rows: Iterator[Row]) -> Iterator[Row]:
        tail = deque(islice(rows, _LONGEST_FOOTER))
        for row in rows:
            tail.append(row)
            yield tail.popleft()
        last = list(tail)
        start = next((at for at in range(1, len(last)) if self._opens_footer(last, at)), len(last))
        if start == len(last) - 1 and last[-1][0] + 1 not in self._remarks.get(_STATISTICS, ()):
            start += bool(_NAME_WHEN_ALONE.fullmatch(_first(last[-1][1])[1]))
        yield from last[:start]
        if footer := last[start:]:
            remark = f"Skipped ROWS under the table ({quoted(_first(footer[0][1])[1])})."
            self._remarks[remark] = [number for number, _ in footer]

    def _repeats_header(self, number: int, cells: list[Any]) -> bool:
        if len(cells) != len(self._keys) or name_key(text_of(cells[-1])) not in self._key_set:
            return False
        keys = [name_key(text_of(cell)) for cell in cells]
        is_shuffled = keys != self._keys and sorted(keys) == sorted(self._keys)
        if is_shuffled and likeness_of(cells, self._cells).words:
            raise InputError(
                f"Row {number} of {self._grid.name} repeats the column names in another order. "
                "Put the columns below it in the same order as those above."
            )
        return keys == self._keys

    def _is_statistic(self, cells: list[Any], follows_one: bool) -> bool:
        """A group's mean often carries the group's label, so words among its numbers are fine."""
        index, first = _first(cells)
        forms = (form_of(text.partition("±")[0].strip()) for _, text in _filled(cells))
        is_named = follows_one or _CLEAR_STATISTIC.fullmatch(first)
        return bool(is_named) and len(self._column(index)) >= _FEWEST_NAMES and "number" in forms

    def _opens_with_summary_word(self, cells: list[Any]) -> bool:
        """Whether the first filled cell is a word such as Mean, and no level of its column."""
        index, first = _first(cells)
        if not _SUMMARY_WORD.fullmatch(first):
            return False
        return not (holds_levels(self._column(index)) or spelling_key(first) in self._levels)

    def _is_aside(self, cells: list[Any]) -> bool:
        """Whether a row has little in it, and none of that is shaped like its column."""
        if not self._is_sparse(cells) or len(self._full) < _FEWEST_NAMES:
            return False
        filled = [(index, text) for index, text in _filled(cells) if text not in MISSING_MARKERS]
        fits = [_shape(t) in self._shapes(i) or spelling_key(t) in self._levels for i, t in filled]
        is_worded = bool(filled) and form_of(filled[0][1]) != "number"
        return is_worded and not any(fits[:1] if _KEY.fullmatch(filled[0][1]) else fits)

    def _is_sparse(self, cells: list[Any]) -> bool:
        return len(cells) - cells.count("") <= 0.6 * self._n_named

    def _opens_footer(self, last: list[Row], at: int) -> bool:
        """A footer opens with a remark or after a gap, and none of its rows is like the data."""
        is_apart = last[at][0] > last[at - 1][0] + 1 and at < len(last) - 1
        data = [cells for number, cells in self._sample if number < last[at][0]]
        # A lone word is the heading of the remarks that follow it.
        cells = last[at][1]
        is_word = cells.count("") == len(cells) - 1 and _first(cells)[1].isalpha()
        start = at + (is_word and self._n_named > 2 and at < len(last) - 1 and not is_apart)
        others = (row[1] for row in last[start:] if not self._is_remark(row, last))
        opens = is_apart or any(self._is_remark(row, last) for row in last[at : start + 1])
        return opens and all(len(self._keys) > 1 and _is_foreign(cells, data) for cells in others)

    def _is_remark(self, row: Row, last: list[Row]) -> bool:
        index, first = _first(row[1])
        if (is_aside := self._is_aside(row[1])) or not first or form_of(first) != "word":
            return is_aside
        others = column_texts([cells for n, cells in self._sample + last if n != row[0]], index)
        if spelling_key(first) in self._levels.union(map(spelling_key, others)):
            return False
        if _SUMMARY_WORD.fullmatch(first):
            return _has_no_more_words(row[1])
        if len(row[1]) - row[1].count("") > _MOST_REMARK_CELLS:
            return False
        rest = [text for _, text in _filled(row[1])[1:]]
        if not rest:
            return self._n_named > 1 and bool(_REMARK.fullmatch(first))
        is_key = len(rest) + 1 < self._n_named and all(map(_KEY.fullmatch, rest))
        return is_key or (len(rest) == 1 and first.endswith(":"))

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


def _filled(cells: list[Any]) -> list[tuple[int, str]]:
    return [(index, text) for index, text in enumerate(map(text_of, cells)) if text]


def _first(cells: list[Any]) -> tuple[int, str]:
    """Return the first filled cell, without reading the rest of a row that may be very long."""
    for index, cell in enumerate(cells):
        if text := text_of(cell):
            return index, text
    return 0, ""


def _shape(text: str) -> str:
    """Return what P17 and Q203 share."""
    form = form_of(text)
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", text)) if form == "word" else form


def _is_foreign(cells: list[Any], data: list[list[Any]]) -> bool:
    """Whether a row has words where numbers belong, or else a word or two and little more."""
    row = likeness_of(cells, data)
    is_sparse = 2 * len(_filled(cells)) <= len(cells) and len(row.numbers) < 2
    return len(row.words) >= max(1, len(row.numbers)) or (is_sparse and row.novel_levels > 0)


def _has_no_more_words(cells: list[Any]) -> bool:
    """Whether only the first is a word. Dashes and errors are common under text columns."""
    return all(form_of(t) != "word" for t in column_texts([[t] for _, t in _filled(cells)[1:]], 0))

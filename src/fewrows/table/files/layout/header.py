"""Finding the column names among titles, notes, group names and units."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest

from fewrows.core.errors import InputError
from fewrows.core.wording import option, quoted, row_list, some
from fewrows.table.cells.distinct import text_of
from fewrows.table.cells.units import as_unit
from fewrows.table.files.grid import Grid, Row
from fewrows.table.files.layout.likeness import form_of, likeness_of
from fewrows.table.names import name_key

_LONGEST_PREAMBLE = 100
_COMMENT = re.compile(r"#.")
_TYPE_OR_ROLE = re.compile(
    r"(?i)[cdstmiw]|continuous|discrete|string|time|text|numeric|number|real|float|double|integer"
    r"|nominal|ordinal|categorical|factor|class|meta|ignore|weight|target|feature|\w+=\S+"
)
_HEADS_NAMES = re.compile(
    r"(?i)^$|^#|id\b|(?:^|[\W_])n[or]\b|name|sample|subject|patient|participant|gene|code|case"
    r"|record|number|index|time|year|well|probe"
)


@dataclass(frozen=True)
class Header:
    names: list[str]
    """Empty for a column without one."""
    last_row: int
    """The number of the last row before the data."""
    notes: list[str]
    units: Sequence[str] = ()
    """From a row of units; empty for a column without one."""


class FirstRows:
    """The first rows of a file that are not blank."""

    def __init__(self, rows: list[Row]) -> None:
        self.numbers = [number for number, _ in rows]
        self.cells = [cells for _, cells in rows]
        self.texts = cache(self._texts)
        self.likeness = cache(lambda index: likeness_of(self.cells[index], self.cells[index + 1 :]))

    def __len__(self) -> int:
        return len(self.cells)

    def _texts(self, index: int) -> list[str]:
        return [" ".join(text_of(cell).split()) for cell in self.cells[index]]

    def follows_a_gap(self, index: int) -> bool:
        return self.numbers[index] > self.numbers[index - 1] + 1


def find_header(top: FirstRows, file: str, expected: Collection[str], predicting: bool) -> Header:
    """Find the header. ``expected`` holds names that the caller is about to look for."""
    start = _first_wide_row(top)
    main = _row_with_names(top, start, expected)
    if main is None:
        block = range(start, _end_of_headings(top, start))
        # A row of group names has gaps or repeats, where the header has neither.
        named = [
            index
            for index in block
            if index == start or not (top.likeness(index).is_units or _declares(top, index))
        ]
        main = max(named, key=lambda index: len(set(top.texts(index)) - {""}))
        if not top.likeness(main).may_be_header:
            raise InputError(
                f"{file} seems to have no header: row {top.numbers[main]} "
                f"({some(list(map(quoted, top.texts(main))))}) looks like data. Set "
                f"{option('header_row')} to the row of column names, or to 0 if there is none."
            )
    # When predicting, take a row for a heading only on strong evidence: it would get no answer.
    end = _end_of_headings(top, main, fewest_words=3 if predicting else 0)
    for upper, lower in ((main, main + 1), (main - 1, main)):
        if upper >= 0 and lower < end and _complete_each_other(top, upper, lower, main):
            names = _joined(top.texts(upper), top.texts(lower))
            note = f"Took the column names from {row_list(top.numbers[upper : lower + 1])}."
            return _header(top, names, range(upper, lower + 1), end, [note])
    return _header(top, top.texts(main), range(main, main + 1), end, [])


def given_header(top: FirstRows, file: str, number: int) -> Header:
    """Take the header from the row that the user named. Only a row of units is still skipped."""
    if number == 0:
        return Header([""] * max(map(len, top.cells)), 0, [])
    if top.numbers[0] != number:
        raise InputError(f"Row {number} of {file} is empty. Check {option('header_row')}.")
    end = 2 if len(top) > 2 and (top.likeness(1).is_units or top.likeness(1).is_second_axis) else 1
    return _header(top, top.texts(0), range(1), end, [])


def find_short_header(top: FirstRows, grid: Grid, may_ask: bool) -> int | None:
    """Return the number of a header that, as from R's write.table, has no name for row names."""
    width = len(top.cells[-1])
    at = max((at for at, cells in enumerate(top.cells) if len(cells) != width), default=-1)
    names = [cells[0] for cells in top.cells[at + 1 :]]
    if len(top.cells[at]) != width - 1 or not 2 < len(set(names)) == len(names):
        return None
    if any(cells[-1] != "" for cells in top.cells[at + 1 :]):
        # Between commas, a row may be too long because of a decimal comma.
        is_count = names == [str(number) for number in range(1, len(names) + 1)]
        first = top.likeness(at + 1)
        is_data = not first.words and bool(first.familiar or first.numbers)
        return top.numbers[at] if is_count or (grid.separator != "," and is_data) else None
    rises = all(map(str.isdecimal, names)) and names == sorted(names, key=int)
    are_names = rises or all(form_of(name) == "word" for name in names)
    if may_ask and are_names and not _HEADS_NAMES.search(heading := top.texts(at)[0]):
        raise InputError(
            f"In {grid.name}, every row has one cell more than the header, and it is empty. If "
            f"{quoted(names[0])} is a row name, as R writes them, add a name for that column at "
            f"the start of the header. If it belongs under {quoted(heading)}, set "
            f"{option('header_row')} to {top.numbers[at]}."
        )
    return None


def _header(top: FirstRows, names: list[str], rows: range, end: int, notes: list[str]) -> Header:
    below = range(rows.stop, end)
    unit_rows = [at for at in below if top.likeness(at).is_units and not _declares(top, at)]
    for skipped, what in (
        (range(rows.start), "Skipped {} above the header"),
        ([at for at in below if at not in unit_rows], "Skipped {} as a second header"),
        (unit_rows, "Read {} as units"),
    ):
        if skipped:
            first = quoted(" ".join(filter(None, top.texts(skipped[0]))))
            notes.append(f"{what.format(row_list([top.numbers[at] for at in skipped]))} ({first}).")
    if notes:
        notes[-1] += f" If that is wrong, set {option('header_row')}."
    units = list(map(as_unit, top.texts(unit_rows[0]))) if unit_rows else []
    return Header(names, top.numbers[end - 1], notes, units)


def _first_wide_row(top: FirstRows) -> int:
    """Return the first row that spans the table and does not belong to a block of notes."""
    # The first column does not count: it holds titles, and R and pandas leave its name out.
    left = min(next(i for i, cell in enumerate(row) if cell != "") for row in top.cells)
    spans = [len(row) - row.count("") - (row[left] != "") for row in top.cells]
    start = next((index for index, span in enumerate(spans) if 2 * span > max(spans)), 0)
    # Lines that begin with # are comments, if a header follows them.
    plain = next((at for at, row in enumerate(top.cells) if not _COMMENT.match(str(row[0]))), 0)
    if start < plain < len(top) - 1 and spans[plain] >= spans[start]:
        row = top.likeness(plain)
        start = plain if row.is_heading and not (row.is_units or _declares(top, plain)) else start
    for index in range(start + 1, min(len(top) - 1, 20)):
        if top.follows_a_gap(index) and spans[index] >= max(spans[start:index]):
            likeness = top.likeness(index)
            first, again = (set(map(name_key, top.texts(row))) for row in (start, index))
            fresh = again != first and not likeness.is_units
            if fresh and likeness.is_heading and not _holds_data(top, range(start + 1, index)):
                start = index
    return start


def _holds_data(top: FirstRows, rows: range) -> bool:
    """Whether a block of rows is like those below it, and so is a batch of the table's own."""
    alike = [bool(row.numbers or row.familiar) and not row.words for row in map(top.likeness, rows)]
    return sum(alike) >= max(3, 0.8 * len(rows))


def _row_with_names(top: FirstRows, start: int, expected: Collection[str]) -> int | None:
    # Expected names that are numbers could match a row of data, unless there are several.
    keys = {name_key(name) for name in expected if len(expected) > 2 or form_of(name) == "word"}
    best, found = (0, 0), None
    for index in range(min(len(top), _LONGEST_PREAMBLE) if keys else 0):
        texts = set(top.texts(index)) - {""}
        score = (len(keys.intersection(map(name_key, texts))), len(texts))
        if score[0] and score > best:
            likeness = top.likeness(index)
            plausible = likeness.may_be_header or (index == start and not likeness.familiar)
            if (plausible and index >= start - 1) or score[0] > max(2, len(keys) / 2):
                best, found = score, index
        if index >= start and best[0] == len(keys):
            break
    return found


def _end_of_headings(top: FirstRows, index: int, fewest_words: int = 0) -> int:
    """Return the first row under ``index`` that is data."""
    last = max(index + 1, min(len(top) - 1, index + 4))
    for end in range(index + 1, last):
        likeness = top.likeness(end)
        is_heading = likeness.is_heading and len(set(likeness.words)) >= fewest_words
        is_more = likeness.is_units or likeness.is_second_axis or _declares(top, end)
        if not (is_more or is_heading or _continues(top, end)):
            return end
    return last


def _declares(top: FirstRows, index: int) -> bool:
    """Whether a row gives the columns' types or roles, as Orange writes them.

    Orange may list a category's values in place of its type.
    """
    texts, row = list(filter(None, top.texts(index))), top.likeness(index)
    words = [text for text in texts if " " not in text]
    is_known = bool(words) and all(map(_TYPE_OR_ROLE.fullmatch, words))
    return is_known and len(top) > index + 5 and not (row.numbers or row.familiar)


def _continues(top: FirstRows, index: int) -> bool:
    """Whether a row of words has cells only where the row above has a gap or the same word."""
    pairs = list(zip_longest(top.texts(index - 1), top.texts(index), fillvalue=""))
    likeness = top.likeness(index)
    wordy = likeness.words and not (likeness.numbers or likeness.familiar)
    return bool(wordy) and any(below and above in ("", below) for above, below in pairs)


def _complete_each_other(top: FirstRows, upper: int, lower: int, main: int) -> bool:
    names, other = top.texts(main), top.texts(upper + lower - main)
    is_title_or_units = sum(map(bool, other)) < 2 if lower == main else top.likeness(lower).is_units
    if is_title_or_units or top.follows_a_gap(lower) or _COMMENT.match(top.texts(upper)[0]):
        return False
    filled = list(filter(None, names))
    fills_a_gap = any(text and not name for name, text in zip_longest(names, other))
    return fills_a_gap or len(set(filled)) < len(filled)


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Name each column by its lower cell, with its group's name if that alone is not enough."""
    counts, group, names = Counter(lower), "", []
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = above or group
        names.append(f"{group} {below}".strip() if below and counts[below] > 1 else below or above)
    return names

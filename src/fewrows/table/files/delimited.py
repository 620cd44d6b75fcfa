"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby, islice
from pathlib import Path

from charset_normalizer import from_path

from fewrows.core.errors import InputError
from fewrows.core.wording import option
from fewrows.table.files.grid import Grid, Row, windows_1252_note
from fewrows.table.files.options import ReadOptions
from fewrows.table.limits import MAX_CELL_LENGTH, MAX_LINE_LENGTH, check_limit

# In order of preference: a comma is the likeliest of them to occur inside a cell.
_SEPARATORS = "\t;|,"
_SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_NUMBER = re.compile(r"-?[\d.]+")
_QUOTED = re.compile(r'"[^"]*"')
_MARK = re.compile(r"[^\w.\-\"'()]")
_BLOCK = 1 << 20


def open_delimited(path: Path, name: str, options: ReadOptions) -> Grid:
    encoding, notes = options.encoding or _encoding(path, name), []
    if encoding == "Windows-1252" and not options.encoding:
        notes.append(windows_1252_note(name))
    head = list(islice(_lines(path, name, encoding), 100))
    head = head[: 10 + _BLOCK // max([1, *map(len, head)])]
    if any(line.count("\0") > len(line) / 3 for line in head[:1]):
        raise _undecodable(name, encoding)
    declared = _SEPARATOR_LINE.fullmatch(head[0]) if head else None
    separator = options.separator or (declared[1] if declared else _separator(head))
    return Grid(
        name,
        f"{encoding} text separated by {_SEPARATOR_NAMES.get(separator, repr(separator))}",
        partial(_rows, path, name, encoding, separator, skip=bool(declared)),
        notes,
        separator,
        faults=[] if options.separator else _unsplit_notes(head, name, separator),
    )


def _encoding(path: Path, name: str) -> str:
    # With no text to sample, the first encoding that decodes the file wins. Judged as prose, a
    # table of symbols such as ≤ and µ often loses to its own garbled form.
    match = from_path(
        path, steps=1, chunk_size=0, cp_isolation=list(_ENCODINGS), preemptive_behaviour=False
    ).best()
    if match is None:
        raise _undecodable(name, "UTF-8, UTF-16 or Windows-1252")
    return _ENCODINGS[match.encoding]


def _undecodable(name: str, encoding: str) -> InputError:
    return InputError(
        f"{name} is neither a workbook nor {encoding} text. If it is text in another encoding, "
        f"name that with {option('encoding')}."
    )


def _lines(path: Path, name: str, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding) as file:
            for line in iter(partial(file.readline, MAX_LINE_LENGTH + 1), ""):
                check_limit(len(line), MAX_LINE_LENGTH, "characters in a line", name)
                yield line.removeprefix("\ufeff").rstrip("\0\x1a")  # Old programs pad a file's end.
    except UnicodeError:
        raise _undecodable(name, encoding) from None


def _separator(head: list[str]) -> str:
    """Return the separator that gives the most rows the same width."""

    def agreement(separator: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            rows = csv.reader(head, delimiter=separator, skipinitialspace=True)
            widths.update(len(row) for row in rows if len(row) > 1)
        # A ragged row counts for half as much as one of the usual width.
        return max(widths.values(), default=0) + widths.total()

    scores = {mark: agreement(mark) for mark in _SEPARATORS if any(mark in line for line in head)}
    best = max(scores, key=scores.__getitem__) if any(scores.values()) else ","
    return " " if _are_spaced_columns(head, best) else best


def _are_spaced_columns(head: list[str], rival: str) -> bool:
    """Spaces are common inside cells, so they count only between columns that include numbers.

    Most lines must split evenly, under a header that the ``rival`` separator does not split.
    """
    lines = [_QUOTED.sub("x", line) if '"' in line else line for line in head if line.strip()]
    start, body = 0, [""]
    for _, run in groupby(enumerate(lines), lambda line: len(line[1].split())):
        numbers, texts = zip(*run, strict=True)
        if len(texts) > len(body):
            start, body = numbers[0], list(texts)
    width, around = len(body[0].split()), lines[:start] + lines[start + len(body) :]
    # R gives its column of row names no heading.
    header = lines[start - 1] if start and len(lines[start - 1].split()) == width - 1 else body[0]
    return (
        width > 2
        and len(body) >= len(around)
        and rival not in header
        and sum(rival in line for line in around) < 3
        and any(_NUMBER.fullmatch(cell.replace(",", ".")) for cell in "".join(body[-5:]).split())
    )


def _unsplit_notes(head: list[str], name: str, separator: str) -> list[str]:
    """Notice a table that came out as one column, though nearly all its lines share a mark."""
    lines = [line.strip().strip('"') for line in head if line.strip()]
    with suppress(csv.Error):
        if len(lines) > 2 and all(len(row) < 2 for row in csv.reader(head, delimiter=separator)):
            shared = Counter(mark for line in lines for mark in set(_MARK.findall(line)))
            for mark, count in shared.most_common(1):
                if count > 0.9 * len(lines) and mark in lines[0]:
                    return [
                        f"{name} was read as one column. If {mark!r} separates its cells, set "
                        f"{option('separator')}, and put quotes only round single cells."
                    ]
    return []


def _rows(path: Path, name: str, encoding: str, separator: str, skip: int) -> Iterator[Row]:
    consumed: list[str] = []

    def lines() -> Iterator[str]:
        for line in islice(_lines(path, name, encoding), skip, None):
            consumed.append(line)
            yield line

    number = skip + 1
    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if len(consumed) > 1 or (cells and cells[-1].endswith("\n")):
                _check_quotes(consumed, separator, len(cells))
            yield number, cells if any(map(str.strip, cells)) else []
            number += len(consumed)
            consumed.clear()
    except csv.Error as error:
        if "field limit" not in str(error):
            raise InputError(
                f'In {name}, row {number} opens a quotation mark (") that is not closed in time. '
                "Close the quotation or remove the mark."
            ) from None
        fix = 'Check that its quotation marks (") are closed.' if consumed[1:] else "Shorten it."
        raise InputError(
            f"In {name}, row {number} has a cell of more than the limit of {MAX_CELL_LENGTH:,} "
            f"characters. {fix}"
        ) from None


def _check_quotes(lines: list[str], separator: str, width: int) -> None:
    """Raise csv.Error if a row of several lines is the work of a stray quotation mark."""
    next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    rows = [[cell.strip() for cell in line.split(separator)] for line in lines]
    if width == 1 or any(len(row) != width for row in rows):
        return
    # A quoted paragraph may have a row's count of commas, but not numbers in the same columns.
    first, last = (
        {i for i, cell in enumerate(row) if _NUMBER.fullmatch(cell.strip('"'))}
        for row in (rows[0], rows[-1])
    )
    has_ditto_marks = '"' in rows[0] and '"' in rows[-1]
    if has_ditto_marks or 2 * len(first & last) >= max(len(first), 1):
        raise csv.Error("every line is a whole row")

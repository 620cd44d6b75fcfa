"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile
from zlib import error as ZlibError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fewrows.core.errors import InputError
from fewrows.core.wording import option, quoted, row_list, some
from fewrows.table.cells.distinct import text_of
from fewrows.table.files.grid import Grid, MergedCopy, numbered_rows
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.workbook_markup import Markup, column_letters, read_markup
from fewrows.table.files.workbook_size import check_workbook_size
from fewrows.table.names import name_key

_DAMAGE = (
    CalamineError,
    BadZipFile,
    ZlibError,
    ExpatError,
    ParseError,
    EOFError,
    RuntimeError,
    KeyError,
    ValueError,
)
_ODS_DURATION = re.compile(r"(-?)P(?:(\d{1,6})D)?T(\d{1,7})H(\d\d?)M(\d\d?(?:\.\d+)?)S")


def open_workbook(path: Path, name: str, options: ReadOptions) -> Grid:
    with _opened(path, name) as book:
        title = _chosen_sheet(book, name, options)
        markup = read_markup(path, title)
        sheet = book.get_sheet_by_name(title, load_merged_cells=not markup.is_ods)
        cells = _cells(sheet, markup, across=options.transpose)
        several = len(book.sheet_names) > 1
    note = f"Read sheet {quoted(title)}. To read another, set {option('sheet')}."
    notes = [note] if several and options.sheet is None else []
    return Grid(
        name,
        f"sheet {quoted(title)} of a workbook",
        partial(numbered_rows, cells),
        notes + _hidden_notes(cells, markup),
        faults=_formula_notes(markup),
        counts_from_1904=markup.counts_from_1904,
    )


def sheet_titles(path: Path) -> list[str]:
    """Return none for a file that is no workbook, or that `open_workbook` would refuse."""
    with suppress(InputError), _opened(path, path.name) as book:
        return book.sheet_names
    return []


@contextmanager
def _opened(path: Path, name: str) -> Iterator[CalamineWorkbook]:
    try:
        check_workbook_size(path, name)
        # Given the bytes, calamine goes by what they are rather than by the file's name.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            yield book
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). If it is damaged, has a password "
            "or is another kind of archive, save the table again as xlsx or CSV."
        ) from None


def _named_sheet(book: CalamineWorkbook, name: str, wanted: str | int) -> str:
    titles = book.sheet_names
    by_number = {str(number): title for number, title in enumerate(titles, 1)}
    by_name = {name_key(title): title for title in titles}
    choices = by_number if isinstance(wanted, int) else by_number | by_name
    if (title := choices.get(name_key(str(wanted)))) is None:
        raise InputError(
            f"{name} has no sheet {wanted!r}. Set {option('sheet')} to a number from 1, or to "
            f"one of {some([quoted(title) for title in titles], shown=20)}."
        )
    return title


def _chosen_sheet(book: CalamineWorkbook, name: str, options: ReadOptions) -> str:
    """Return the user's, or the one visible sheet beside which the others are mere notes."""
    if options.sheet is not None:
        return _named_sheet(book, name, options.sheet)
    sizes = {}
    for entry in book.sheets_metadata:
        if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(entry.name, load_merged_cells=False)
            sizes[entry.name] = max(sheet.height - 1, 0) * max(sheet.width - 1, 0.01)
    if options.join_sheet is not None and options.join in (None, name):
        sizes.pop(_named_sheet(book, name, options.join_sheet), None)
    if not any(sizes.values()):
        raise InputError(f"{name} has no sheet with rows of data.")
    # A sheet counts as notes only if it is tiny, so that a short table is never passed over.
    notes_size = min(max(sizes.values()) / 5, 30)
    tables = [title for title, size in sizes.items() if size > notes_size]
    if len(tables) > 1:
        raise InputError(
            f"{name} has tables on several sheets: {some([quoted(t) for t in tables], shown=20)}. "
            f"Choose one with {option('sheet')}."
        )
    return tables[0]


def _cells(sheet: CalamineSheet, markup: Markup, across: bool) -> list[list[Any]]:
    """Return the sheet from A1, with a merged cell in each of its rows or, ``across``, columns."""
    cells = sheet.to_python(skip_empty_area=False)
    height, width = len(cells), max(map(len, cells), default=0)
    if markup.is_ods:  # calamine leaves a duration of a day or more as OpenDocument writes it.
        cells = [list(map(_ods_duration, row)) for row in cells]
    for row, column in markup.uncomputed:
        if row < height and column < width:
            cells[row][column] = ""
    merged = markup.merged if markup.is_ods else sheet.merged_cell_ranges or []
    for (top, left), (bottom, right) in merged:
        if top < height and left < width:
            value = cells[top][left]
            copy = MergedCopy(value) if isinstance(value, str) else value
            if across:
                covered = [(top, column) for column in range(left + 1, min(right + 1, width))]
            else:
                covered = [(row, left) for row in range(top + 1, min(bottom + 1, height))]
            # pandas writes spans that overshoot in ods, so a cell with a value ends the fill.
            for row, column in covered:
                if cells[row][column] not in ("", value):
                    break
                cells[row][column] = copy
    return cells


def _ods_duration(cell: Any) -> Any:
    if not (parts := isinstance(cell, str) and _ODS_DURATION.fullmatch(cell)):
        return cell
    days, hours, minutes, seconds = map(float, parts.groups("0")[1:])
    length = timedelta(days, seconds, minutes=minutes, hours=hours)
    return -length if parts[1] else length


def _hidden_notes(cells: list[list[Any]], markup: Markup) -> list[str]:
    rows = [
        at + 1
        for span in markup.hidden_rows
        for at in range(span.start, min(span.stop, len(cells)))
        if set(cells[at]) != {""}
    ]
    width = max(map(len, cells), default=0)
    columns = [
        f"column {column_letters(at)} ({quoted(top)})"
        for span in markup.hidden_columns
        for at in range(span.start, min(span.stop, width))
        if (top := next(filter(None, (text_of(row[at]) for row in cells)), None))
    ]
    if not (rows or columns):
        return []
    hidden = " and ".join(filter(None, [row_list(rows) if rows else "", some(columns)]))
    return [
        f"The sheet hides {hidden}. Hidden cells were read like the rest: to leave them out, "
        "delete them from a copy of the sheet."
    ]


def _formula_notes(markup: Markup) -> list[str]:
    addresses = [f"{column_letters(column)}{row + 1}" for row, column in markup.uncomputed]
    note = (
        f"The formulas in {some(addresses)} have no stored results, so their values are "
        "not in the file. Open the workbook in a spreadsheet and save it."
    )
    return [note] if addresses else []

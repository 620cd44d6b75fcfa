"""CSV files and workbooks that a spreadsheet shows rather than runs."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from fewrows.core.errors import InputError
from fewrows.table.names import numbered

Block = Mapping[str, Sequence[Any]]
"""Some rows of a table, as columns by name."""

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 2**20, 2**14, 2**15 - 1
# What XML cannot hold is written _xHHHH_, and so is an underscore that would look like that.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Numbers, and signs alone such as + or +/-, can call nothing and refer to nothing.
_FORMULA = re.compile(
    r"(?![-+](?:[\d.,]+(?:[eE][-+]?\d+)?%?|[-+/]*)\Z)(?:[\t\r]|\s*[-+=@＝＋－＠])"
)


def with_ids(block: Block, name: str | None, ids: Sequence[str] | None) -> Block:
    """Put any ID column first. Should it share a name with one of ours, ours keeps it."""
    return block if name is None or ids is None else {numbered([*block, name])[-1]: ids, **block}


def write_csv(stream: IO[str], blocks: Iterable[Block]) -> None:
    """Write to a stream opened with ``newline=""``.

    The header waits for the first rows, so that a table which is refused prints nothing.
    """
    writer = csv.writer(stream, lineterminator="\n")
    for index, block in enumerate(blocks):
        if index == 0:
            writer.writerow(_guarded(list(block)))
        writer.writerows(zip(*map(_guarded, block.values()), strict=True))


def write_table(path: Path, blocks: Iterable[Block], *, as_workbook: bool = False) -> None:
    if as_workbook:
        _write_workbook(path, blocks)
        return
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_csv(stream, blocks)


def _write_workbook(path: Path, blocks: Iterable[Block]) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet, n_rows = book.create_sheet("predictions"), 0
    sheet.freeze_panes = "A2"
    try:
        for block in blocks:
            header = [] if n_rows else [tuple(block)]
            rows = [*header, *zip(*block.values(), strict=True)]
            n_rows += len(rows)
            _require_room(n_rows, _SHEET_ROWS, "rows")
            _require_room(len(block), _SHEET_COLUMNS, "columns")
            for row in rows:
                sheet.append([_cell(sheet, value) for value in row])
    finally:
        sheet.close()
    book.save(path)


def _cell(sheet: Any, value: Any) -> Any:
    """Type text as text, so that 007, =1+1 and #N/A stay what they are."""
    from openpyxl.cell import WriteOnlyCell

    if not isinstance(value, str) or not value:
        return None if value == "" or value != value else value
    text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    _require_room(len(text), _CELL_CHARACTERS, "characters in a cell")
    cell = WriteOnlyCell(sheet, text)
    cell.data_type, cell.number_format = "s", "@"
    return cell


def _require_room(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"A workbook holds at most {limit:,} {things}. Write CSV instead.")


def _guarded(column: Sequence[Any]) -> Sequence[Any]:
    """Put an apostrophe, the spreadsheets' own mark of text, before what would be a formula."""
    column = [None if cell != cell else cell for cell in column]  # NaN is an empty cell.
    texts = {cell for cell in column if isinstance(cell, str)}
    unsafe = {text: f"'{text}" for text in texts if _FORMULA.match(text)}
    # The csv module of Python 3.11 leaves a lone carriage return unquoted, starting a new row.
    unsafe |= {text: unsafe.get(text, text).replace("\r", "\n") for text in texts if "\r" in text}
    return [unsafe.get(cell, cell) for cell in column] if unsafe else column


def unguarded(cell: str) -> str:
    """Return the text that a cell of one of our CSV files stands for."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell

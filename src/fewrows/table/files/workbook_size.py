"""Refusing a workbook that is too large before calamine allocates for it.

calamine holds a sheet as a full rectangle, so one stray cell in the far corner of a tiny file
would ask for hundreds of gigabytes and abort the process.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from fewrows.table.files.ods import ods_elements
from fewrows.table.files.workbook_markup import column_number
from fewrows.table.limits import MAX_BYTES, MAX_CELLS, check_limit

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]+)(\d+)["'][^<>]*(?<!/)>(?!</)""")
_FIX = "Delete any stray cells far from the table, or save the table alone as CSV."


def check_workbook_size(path: Path, name: str) -> None:
    check_limit(path.stat().st_size, MAX_BYTES, "bytes", name, _FIX)
    with path.open("rb") as file:
        if file.read(2) != b"PK":  # an xls sheet is small by its format
            return
    with ZipFile(path) as archive:
        members = archive.infolist()
        check_limit(sum(m.file_size for m in members), MAX_BYTES, "bytes unpacked", name, _FIX)
        for member in members:
            if member.filename.lower().endswith(".xml"):
                with archive.open(member) as xml:
                    areas = _ods_areas if member.filename == "content.xml" else _xlsx_areas
                    for area in areas(xml):
                        check_limit(area, MAX_CELLS, "cells in a sheet", name, _FIX)


def _xlsx_areas(xml: IO[bytes]) -> Iterator[int]:
    """Yield the area from A1 to the furthest cell so far."""
    height, width, overlap = 0, 0, b""
    for block in iter(partial(xml.read, 1 << 20), b""):
        if found := _FILLED_CELL.findall(overlap + block):
            columns, rows = map(set, zip(*found, strict=True))
            height = max(height, *(int(row[:12]) for row in rows))
            width = max(width, *map(column_number, columns))
        overlap = block[-500:]
        yield height * width


def _ods_areas(xml: IO[bytes]) -> Iterator[int]:
    width = 0
    for tag, attributes, rows, columns in ods_elements(xml):
        width = 0 if tag == "table:table" else width
        if "office:value-type" in attributes:
            width = max(width, columns.stop)
            yield rows.stop * width

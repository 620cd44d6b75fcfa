"""Refusing a workbook that is too large before calamine allocates for it.

calamine holds a sheet as a full rectangle, so one stray cell in the far corner of a tiny file
would ask for hundreds of gigabytes and abort the process.
"""

import re
from collections.abc import Iterator
from functools import partial, reduce
from pathlib import Path
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile

from fewrows.errors import InputError
from fewrows.table.limits import MAX_BYTES, MAX_CELLS, check_limit

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]+)(\d+)["'][^<>]*(?<!/)>(?!</)""")
_FIX = "Delete any stray cells far from the table, or save the table alone as CSV."


def check_workbook_size(path: Path, name: str) -> None:
    check_limit(path.stat().st_size, MAX_BYTES, "bytes", name, _FIX)
    with path.open("rb") as file:
        if file.read(2) != b"PK":  # an xls sheet is small by its format
            return
    with ZipFile(path) as archive:
        if "xl/workbook.bin" in archive.namelist():
            raise InputError(f"{name} is a binary workbook (xlsb). Save it as xlsx or CSV.")
        members = archive.infolist()
        check_limit(sum(m.file_size for m in members), MAX_BYTES, "bytes unpacked", name, _FIX)
        for member in members:
            if member.filename.endswith(".xml"):
                with archive.open(member) as xml:
                    areas = _ods_areas if member.filename == "content.xml" else _xlsx_areas
                    for area in areas(xml):
                        check_limit(area, MAX_CELLS, "cells in a sheet", name, _FIX)


def _blocks(xml: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(xml.read, 1 << 20), b"")


def _xlsx_areas(xml: IO[bytes]) -> Iterator[int]:
    """Yield the area from A1 to the furthest cell so far."""
    height, width, overlap = 0, 0, b""
    for block in _blocks(xml):
        if found := _FILLED_CELL.findall(overlap + block):
            columns, rows = map(set, zip(*found, strict=True))
            height = max(height, *(int(row[:12]) for row in rows))
            width = max(width, *(reduce(lambda n, c: 26 * n + c - 64, a[:6], 0) for a in columns))
        overlap = block[-500:]
        yield height * width


def _ods_areas(xml: IO[bytes]) -> Iterator[int]:
    """Likewise for OpenDocument, where a row or a cell says how often it repeats."""
    row = column = width = area = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, width, area
        if tag == "table:table":
            row = width = 0
        elif tag == "table:table-row":
            row, column = row + _repeats(attributes, "rows"), 0
        elif tag.endswith("table-cell"):
            column += _repeats(attributes, "columns")
            if "office:value-type" in attributes:
                width = max(width, column)
                area = max(area, row * width)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    for block in _blocks(xml):
        parser.Parse(block)
        yield area


def _repeats(attributes: dict[str, str], axis: str) -> int:
    count = attributes.get(f"table:number-{axis}-repeated", "1")
    return int(count[:12]) if count.isdecimal() else 1

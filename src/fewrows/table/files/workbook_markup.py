"""What a workbook says about a sheet that calamine does not pass on."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from string import digits
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

from fewrows.table.files.ods import ods_count, ods_elements

Corner = tuple[int, int]
"""A cell's row and column, from 0."""

_XLS_FROM_1904 = b"\x22\0\2\0\1\0\x0e\0\2\0"  # The record Date1904, set, and the one after it.
_HIDDEN = re.compile(r"""<(?:\w+:)?(row|col)\s(?=[^<>]*?\bhidden=["'](?:1|true))([^<>]*)""")
_FORMULA = re.compile(
    r"<(?:\w+:)?c\s([^<>]*)>\s*<(?:\w+:)?f\b(?:[^<>]*/>|[^<>]*>[^<]*<[^<>]*>)\s*"
    r"(?:<(?:\w+:)?(?:v|is)\b[^<>]*>([^<]*))?"
)
_ATTRIBUTE = re.compile(r"""(\w+)=["']([^"']*)""")


@dataclass
class Markup:
    counts_from_1904: bool = False
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    is_ods: bool = False
    merged: list[tuple[Corner, Corner]] = field(default_factory=list)
    """Only of ods. calamine reads the merged cells of the other formats."""
    uncomputed: list[Corner] = field(default_factory=list)
    """The formulas that have no stored result."""


def read_markup(path: Path, title: str) -> Markup:
    if not (content := path.read_bytes()).startswith(b"PK"):
        return Markup(counts_from_1904=_XLS_FROM_1904 in content)
    with ZipFile(path) as archive:
        if "content.xml" not in archive.namelist():
            return _xlsx_markup(archive, title)
        with archive.open("content.xml") as xml:
            return _ods_markup(xml, title)


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def column_number(letters: bytes) -> int:
    """Count from 1 for A."""
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters[:6], 0)


def _corner(address: str) -> Corner:
    letters = address.rstrip(digits)
    return int(address[len(letters) :]) - 1, column_number(letters.encode()) - 1


def _xlsx_markup(archive: ZipFile, title: str) -> Markup:
    book_part = _linked_part(archive, "", lambda link: link["Type"].endswith("/officeDocument"))
    book = ElementTree.fromstring(_read_part(archive, book_part))
    sheets = {sheet.get("name"): sheet for sheet in book.iterfind(".//{*}sheet")}
    sheet_id = {name.rpartition("}")[2]: value for name, value in sheets[title].items()}["id"]
    sheet_part = _linked_part(archive, book_part, lambda link: link["Id"] == sheet_id)
    switches = {name for part in book for name, value in part.items() if value in ("1", "true")}
    markup = Markup(counts_from_1904="date1904" in switches)
    sheet = _read_part(archive, sheet_part).decode(errors="replace")
    for axis, text in _HIDDEN.findall(sheet) if "hidden=" in sheet else ():
        given = dict(_ATTRIBUTE.findall(text))
        first, last = (given.get("r" if axis == "row" else end, "0") for end in ("min", "max"))
        spans = markup.hidden_rows if axis == "row" else markup.hidden_columns
        spans.append(range(int(first) - 1, int(last)))
    formulas = [(dict(_ATTRIBUTE.findall(text)), value) for text, value in _FORMULA.findall(sheet)]
    # Some libraries store 0 for every formula, and ask the spreadsheet to work them out.
    all_zero = "fullCalcOnLoad" in switches and {value for _, value in formulas} == {"0"}
    markup.uncomputed = [
        _corner(cell["r"])
        for cell, value in formulas
        if "r" in cell and (all_zero or not (value or cell.get("t") in ("str", "inlineStr")))
    ]
    return markup


def _linked_part(archive: ZipFile, source: str, is_wanted: Callable[[dict[str, str]], bool]) -> str:
    """Follow a link from one part of an xlsx file, or from "" for the file itself."""
    folder, name = posixpath.split(source)
    links = _read_part(archive, posixpath.join(folder, "_rels", f"{name}.rels"))
    targets = {is_wanted(link.attrib): link.attrib for link in ElementTree.fromstring(links)}
    return posixpath.join(folder, targets[True]["Target"].replace("\\", "/")).lstrip("/")


def _read_part(archive: ZipFile, part: str) -> bytes:
    """As for calamine, neither case nor the direction of a slash matters."""
    members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
    return archive.read(members[posixpath.normpath(part).lower()])


def _ods_markup(xml: IO[bytes], title: str) -> Markup:
    markup, sheet, awaits_text = Markup(is_ods=True), None, False
    for tag, attributes, rows, columns in ods_elements(xml):
        if tag == "table:null-date":
            markup.counts_from_1904 = attributes.get("table:date-value", "").startswith("1904")
        sheet = attributes.get("table:name") if tag == "table:table" else sheet
        if sheet != title:
            continue
        if awaits_text and tag == "text:p":  # The formula's result is an empty text.
            markup.uncomputed.pop()
        if awaits_text := "table:formula" in attributes and "office:value-type" not in attributes:
            markup.uncomputed.append((rows.start, columns.start))
        if attributes.get("table:visibility", "visible") != "visible":
            if tag == "table:table-row":
                markup.hidden_rows.append(rows)
            else:
                markup.hidden_columns.append(columns)
        height, width = (ods_count(attributes, f"{axis}-spanned") for axis in ("rows", "columns"))
        if max(height, width) > 1:
            end = rows.start + height - 1, columns.start + width - 1
            markup.merged.append(((rows.start, columns.start), end))
    return markup

"""Stata, SPSS and SAS files, with all that they declare about their variables."""

import codecs
import math
import re
import struct
import warnings
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from fewrows.core.errors import InputError
from fewrows.core.wording import option
from fewrows.table.cells.codebook import Declaration
from fewrows.table.cells.distinct import as_text, tidy
from fewrows.table.cells.numbers import parse_number
from fewrows.table.cells.units import split_unit
from fewrows.table.columns.schema import Schema
from fewrows.table.files.grid import Grid, windows_1252_note
from fewrows.table.files.time_formats import format_name, time_format
from fewrows.table.files.value_labels import as_numbers, holds_categories
from fewrows.table.limits import MAX_BYTES, MAX_CELLS, check_limit
from fewrows.table.names import name_key

_SAS_START = rb"\0{12}\xc2\xea\x81[\x60\x63]\xb3\x14\x11\xcf"
_FORMATS = (
    (rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01", "Stata", "read_dta"),
    (rb"\$FL[23]@\(#\)", "SPSS", "read_sav"),
    (rb".{40}ASCII SPSS PORT FILE", "SPSS portable", "read_por"),
    (_SAS_START, "SAS", "read_sas7bdat"),
    (rb"HEADER RECORD\*{7}LIB", "SAS transport", "read_xport"),
)
_NAMES_NO_ENCODING = rb"<stata_dta><header><release>117|[\x66-\x73]"
"""Stata before version 14, which ReadStat takes for Windows-1252."""


def open_statistical(
    path: Path, name: str, start: bytes, encoding: str | None, schema: Schema | None
) -> Grid | None:
    """Return None if the file's ``start`` is that of no statistics package."""
    found = [row[1:] for row in _FORMATS if re.match(row[0], start, re.DOTALL)]
    if not found:
        return None
    package, reader = found[0]
    check_limit(path.stat().st_size, MAX_BYTES, "bytes", name)
    try:
        with warnings.catch_warnings(action="ignore"):
            frame, about = _read(path, name, reader, encoding)
    except InputError:
        raise
    except Exception as error:  # pyreadstat raises many types for a damaged file.
        is_encoding = isinstance(error, UnicodeError) or re.search(
            "encoding|character set", str(error)
        )
        if is_encoding and reader == "read_xport" and not encoding:
            grid = open_statistical(path, name, start, "cp1252", schema)
            return grid and replace(grid, notes=[windows_1252_note(name), *grid.notes])
        fix = (
            f"Name the encoding of its text, such as cp1252, with {option('encoding')}."
            if is_encoding
            else "Save it again, or export it as CSV."
        )
        raise InputError(f"The {package} file {name} cannot be read ({error}). {fix}") from None
    weight = _weight(start, about) if package.startswith("SPSS") else None
    variables = {title: _variable(package, about, title, frame[title]) for title in frame}
    is_guess = not encoding and re.match(_NAMES_NO_ENCODING, start)
    notes = [windows_1252_note(name)] if is_guess and not str(variables).isascii() else []
    # An XPORT file states no number of rows, so only its 80-byte records show that it is cut short.
    if reader == "read_xport" and path.stat().st_size % 80:
        notes.append(f"{name} ends within a record, so rows may be lost. Copy it again.")
    declared, columns, categories = {}, [], set()
    levels = {name_key(schema.names[j]): schema.levels[j] for j in schema.used} if schema else {}
    for title, (column, cells) in variables.items():
        if holds_categories(column.value_labels, cells, levels.get(name_key(title))):
            categories.add(title)
            cells = [column.value_labels.get(as_text(cell), cell) for cell in cells]
        elif column.value_labels and not levels.get(name_key(title)):
            column, cells = as_numbers(title, column, cells, notes)
        declared[title] = replace(column, is_weight=title == weight)
        columns.append([title, *cells])
    return Grid(
        name,
        f"{package} file",
        lambda: enumerate(map(list, zip(*columns, strict=True))),
        notes,
        holds_only_data=True,
        declared=declared,
        categories=frozenset(categories),
    )


def _read(path: Path, name: str, reader: str, encoding: str | None) -> tuple[Any, Any]:
    """Return pyreadstat's frame and metadata, with dates as the numbers that the file stores."""
    given = {"encoding": _iconv_name(encoding)} if encoding and reader != "read_por" else {}
    read = partial(getattr(pyreadstat, reader), str(path), disable_datetime_conversion=True)
    # pyreadstat lists SPSS's missing codes only when it is asked to leave them in the data.
    listing = {"user_missing": True} if reader == "read_sav" else {}
    header = read(metadataonly=True, **listing, **given)[1]
    check_limit((header.number_rows or 0) * header.number_columns, MAX_CELLS, "cells", name)
    frame, about = read(**given)
    about.missing_ranges = header.missing_ranges
    if reader in ("read_sas7bdat", "read_xport"):  # SAS keeps its value labels in a catalog.
        catalogs = (path.with_name("formats.sas7bcat"), path.with_suffix(".sas7bcat"))
        by_name = {
            format_name(key): labels
            for catalog in filter(Path.is_file, catalogs)
            for key, labels in _catalog(catalog, given).items()
        }
        about.variable_value_labels = {
            title: by_name.get(format_name(key), {})
            for title, key in about.original_variable_types.items()
        }
    return frame, about


def _catalog(path: Path, given: dict[str, Any]) -> Any:
    try:
        return pyreadstat.read_sas7bcat(str(path), **given)[1].value_labels
    except pyreadstat.ReadstatError as error:
        raise InputError(
            f"The value labels in {path} cannot be read ({error}). Check {option('encoding')}, or "
            "move that file elsewhere to read the codes alone."
        ) from None


def _iconv_name(encoding: str) -> str:
    name = codecs.lookup(encoding).name.replace("_", "-").removesuffix("-sig")
    return name.replace("iso8859", "iso-8859").replace("mac-roman", "macintosh")


def _variable(package: str, about: Any, title: str, column: Any) -> tuple[Declaration, list[Any]]:
    """Return what is declared about a variable, and its cells."""
    storage = about.readstat_variable_types[title]
    if storage == "float":  # Stata shows 0.1 for what, as a double, is 0.10000000149.
        cells = column.to_numpy(np.float32).astype(str).astype(float).tolist()
    else:
        cells = column.tolist()
    cells = ["" if is_gap else cell for cell, is_gap in zip(cells, column.isna(), strict=True)]
    times = storage != "string" and time_format(package, about.original_variable_types[title])
    gaps = [(gap["lo"], gap["hi"]) for gap in about.missing_ranges.get(title, ())]
    labels = {
        as_text(code): tidy(label)
        for code, label in about.variable_value_labels.get(title, {}).items()
        # Among numbers, a letter is one of Stata's or SAS's own missing values, such as .a
        if isinstance(code, str) == (storage == "string")
        and not any(low <= code <= high for low, high in gaps)
        and tidy(label)
    }
    if times:  # Among dates, a labelled value such as 99 for "not seen" is a code.
        words, labels = labels if times.epoch else {}, {}
        cells = [cell if cell == "" else words.get(as_text(cell)) or times(cell) for cell in cells]
    label, unit = split_unit(about.column_names_to_labels.get(title) or "")
    declaration = Declaration(
        label=label,
        unit=unit,
        value_labels=dict(sorted(labels.items(), key=_by_code)),
        is_ordinal=about.variable_measure.get(title) == "ordinal",
        format=times.kind if times else "",
        missing_codes=tuple(as_text(low) for low, high in gaps if low == high),
        missing_range=next((gap for gap in gaps if gap[0] != gap[1]), ()),
    )
    return declaration, cells


def _by_code(label: tuple[str, str]) -> tuple[float, str]:
    """Sort numbers by their size, and other codes after them."""
    return np.nan_to_num(parse_number(label[0]), nan=math.inf), label[0]


def _weight(start: bytes, about: Any) -> str | None:
    """Find the variable of SPSS's WEIGHT BY, which pyreadstat does not report.

    A .sav header gives its place in a row, counting slots of 8 bytes from 1. A portable file
    names it in record 6, between the count of the variables and the first of them.
    """
    if not start.startswith(b"$FL"):
        records = re.sub(rb"[\r\n]", b"", start).decode("latin-1")
        found = re.search(r"4\w+/(?:5\w+/)?(?:6([1-8])/(.{8})|7\w+/[1-8]/)", records)
        return found[2][: int(found[1])] if found and found[1] else None
    layout, _, _, place = struct.unpack_from("<4i", start, 64)
    if layout not in (2, 3):  # The file is big-endian.
        (place,) = struct.unpack_from(">i", start, 76)
    places = accumulate(map(_slots, about.original_variable_types.values()), initial=1)
    return dict(zip(places, about.column_names, strict=False)).get(place)


def _slots(spss_format: str | None) -> int:
    """A string of over 255 bytes is stored in segments, each of 32 slots for 252 of its bytes."""
    text = re.fullmatch(r"A(\d+)", spss_format or "")
    width = int(text[1]) if text else 8
    full_segments = (width - 1) // 252 if width > 255 else 0
    return 32 * full_segments + math.ceil((width - 252 * full_segments) / 8)

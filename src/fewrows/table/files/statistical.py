"""Stata, SPSS and SAS files, with their value labels. Values declared missing are missing."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from fewrows.core.errors import InputError
from fewrows.core.wording import quoted, some
from fewrows.table.cells.distinct import as_text
from fewrows.table.files.grid import Grid, Row
from fewrows.table.limits import MAX_BYTES, MAX_CELLS, check_limit

ValueLabels = Mapping[str, Mapping[Any, str]]
"""For each column that has them, the label of each code."""

_SAS_START = rb"\0{12}\xc2\xea\x81[\x60\x63]\xb3\x14\x11\xcf"
_FORMATS = (
    (rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01[\0-\x08]", "Stata", None),
    (rb"\$FL[23]@\(#\)", "SPSS", "read_sav"),
    (rb".{40}ASCII SPSS PORT FILE", "SPSS portable", "read_por"),
    (_SAS_START, "SAS", "read_sas7bdat"),
    (rb"HEADER RECORD\*{7}LIB", "SAS transport", "read_xport"),
)


def open_statistical(path: Path, name: str, start: bytes, encoding: str | None) -> Grid | None:
    """Return None if the file's ``start`` is that of no statistics package."""
    for form, package, reader in _FORMATS:
        if re.match(form, start, re.DOTALL):
            check_limit(path.stat().st_size, MAX_BYTES, "bytes", name)
            try:
                frame, labels = (
                    _read_stata(path)
                    if reader is None
                    else _read_other(path, name, reader, encoding)
                )
            except InputError:
                raise
            except Exception as error:  # Both libraries raise all kinds at a damaged file.
                raise InputError(
                    f"{name} cannot be read as a {package} file ({error}). Save it again, or "
                    "export it as CSV."
                ) from None
            check_limit(frame.size, MAX_CELLS, "cells", name)
            return _grid(name, package, frame, labels)
    return None


def _read_stata(path: Path) -> tuple[pd.DataFrame, ValueLabels]:
    with warnings.catch_warnings(action="ignore"), pd.read_stata(path, iterator=True) as file:
        frame = file.read(convert_categoricals=False)
        sets = file.value_labels()
        # pandas applies no labels if two codes share one, and has no public name for this list.
        chosen = dict(zip(frame.columns, file._lbllist, strict=True))
    return frame, {column: sets[name] for column, name in chosen.items() if name in sets}


def _read_other(
    path: Path, name: str, reader: str, encoding: str | None
) -> tuple[pd.DataFrame, ValueLabels]:
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f"{name} is an SPSS or SAS file. To read it, install pyreadstat, which is the stats "
            "extra: pip install pyreadstat"
        ) from None
    given = {"encoding": encoding} if encoding and reader != "read_por" else {}
    read: Callable[..., Any] = partial(getattr(pyreadstat, reader), str(path), **given)
    about = read(metadataonly=True)[1]
    check_limit((about.number_rows or 0) * about.number_columns, MAX_CELLS, "cells", name)
    frame, about = read()
    sets = dict(about.value_labels)
    # SAS keeps its value labels in a catalog beside the data.
    catalogs = (path.with_name("formats.sas7bcat"), path.with_suffix(".sas7bcat"))
    for catalog in filter(Path.is_file, catalogs if "sas" in reader else ()):
        sets |= pyreadstat.read_sas7bcat(str(catalog), **given)[1].value_labels
    return frame, {
        column: sets[key] for column, key in about.variable_to_label.items() if key in sets
    }


def _grid(name: str, package: str, frame: pd.DataFrame, labels: ValueLabels) -> Grid:
    columns, labelled, notes = [], set(), []
    for position, (title, column) in enumerate(frame.items()):
        cells, label_of = _cells(column), labels.get(title, {})
        codes = set(cells) - {""}
        named = sorted(codes.intersection(label_of))
        if len(named) > 2 * (len(codes) - len(named)):
            cells = [label_of.get(cell) or cell for cell in cells]
            labelled.add(position)
        elif named:  # such as the two ends of a scale
            pairs = some([f"{as_text(code)} is {quoted(label_of[code])}" for code in named])
            notes.append(
                f"Column {quoted(title)} has labels for only some of its values ({pairs}), so "
                "its values were read and not the labels."
            )
        columns.append(cells)
    rows = partial(_rows, list(frame.columns), columns)
    return Grid(
        name, f"{package} file", rows, notes, holds_only_data=True, labelled=frozenset(labelled)
    )


def _cells(column: pd.Series) -> list[Any]:
    if column.dtype == "float32":  # Stata shows 0.1 for what, as a double, is 0.10000000149.
        column = pd.Series(column.to_numpy().astype(str).astype(float))
    return column.astype(object).where(column.notna(), "").tolist()


def _rows(names: list[str], columns: list[list[Any]]) -> Iterator[Row]:
    yield 0, names
    yield from enumerate(map(list, zip(*columns, strict=True)), 1)

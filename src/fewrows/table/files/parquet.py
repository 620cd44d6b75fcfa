"""Parquet, if pyarrow is installed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from fewrows.core.errors import InputError
from fewrows.table.cells.codebook import Declaration
from fewrows.table.cells.distinct import text_of
from fewrows.table.cells.units import split_unit
from fewrows.table.files.grid import Grid

_UNNAMED_INDEX = "__index_level_"


def open_parquet(path: Path, name: str, index_first: bool) -> Grid:
    """pandas stores a frame's index last. To transpose it, those names must come first."""
    with _opened(path, name) as file:
        schema = file.schema_arrow
        declared = {field.name: _declaration(file, field) for field in schema}
    names = [title for title in schema.names if not title.startswith(_UNNAMED_INDEX)]
    about = schema.pandas_metadata or {}
    if index_first:
        index = [title for title in about.get("index_columns", []) if isinstance(title, str)]
        names = list(dict.fromkeys(index + names))
    # A categorical of text comes back as a dictionary. One of numbers shows only in pandas' notes.
    columns = about.get("columns", [])
    categorical = {c.get("field_name") for c in columns if c.get("pandas_type") == "categorical"}
    categorical |= {field.name for field in schema if hasattr(field.type, "index_type")}
    header = ["" if title.startswith(_UNNAMED_INDEX) else title for title in names]
    rows = partial(_rows, path, name, names)
    return Grid.of_data(
        name, "Parquet", header, rows, declared=declared, categories=frozenset(categorical)
    )


def _declaration(file: Any, field: Any) -> Declaration:
    """Arrow has no standard keys for a label and a unit, so these are the customary ones."""
    about = {key: text.decode(errors="replace") for key, text in (field.metadata or {}).items()}
    label, unit = split_unit(about.get(b"label", ""))
    declaration = Declaration(label, about.get(b"unit") or about.get(b"units") or unit)
    if hasattr(field.type, "index_type"):
        for batch in file.iter_batches(1, columns=[field.name]):
            levels = list(map(text_of, batch.column(0).dictionary.to_pylist()))
            return declaration.with_levels(levels, field.type.ordered)
    return declaration


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
    try:
        from pyarrow import ArrowException
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError(
            f"{name} is a Parquet file. To read it, install pyarrow: pip install pyarrow"
        ) from None
    try:
        # Buffering keeps a large row group from being loaded whole.
        with ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
            yield file
    except (ArrowException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet ({error}).") from None


def _rows(path: Path, name: str, names: list[str]) -> Iterator[Any]:
    with _opened(path, name) as file:
        for batch in file.iter_batches(1 + 200_000 // (len(names) + 1), columns=names):
            yield from zip(*map(_cells, batch.columns), strict=True)


def _cells(column: Any) -> list[Any]:
    cells = column.to_pylist()
    nested = column.type.num_fields > 0
    return ["" if cell is None else str(cell) if nested else cell for cell in cells]

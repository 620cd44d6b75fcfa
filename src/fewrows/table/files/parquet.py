"""Parquet, if pyarrow is installed."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from fewrows.errors import InputError
from fewrows.table.files.grid import Grid, Row


def open_parquet(path: Path, name: str) -> Grid:
    return Grid(name, "Parquet", partial(_rows, path, name), is_bare=True)


def _rows(path: Path, name: str) -> Iterator[Row]:
    """Yield the names as row 0, and then the data."""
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
            names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
            yield 0, names
            batches = file.iter_batches(1 + 200_000 // (len(names) + 1), columns=names)
            rows = (
                row for batch in batches for row in zip(*map(_cells, batch.columns), strict=True)
            )
            yield from enumerate(map(list, rows), 1)
    except (ArrowException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet ({error}).") from None


def _cells(column: Any) -> list[Any]:
    cells = column.to_pylist()
    nested = column.type.num_fields > 0
    return ["" if cell is None else str(cell) if nested else cell for cell in cells]

"""Parquet, if pyarrow is installed."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from fewrows.core.errors import InputError
from fewrows.table.cells.codebook import Codebook, Declaration
from fewrows.table.cells.units import split_unit
from fewrows.table.files.frame import frames_grid
from fewrows.table.files.grid import Grid

_BATCH_CELLS = 200_000


def open_parquet(path: Path, name: str, index_first: bool) -> Grid:
    return frames_grid(name, "Parquet", partial(_frames, path, name), index_first)


def _frames(path: Path, name: str) -> Iterator[pd.DataFrame]:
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
            schema = file.schema_arrow
            codebook = Codebook.of_declared({field.name: _declaration(field) for field in schema})
            # A categorical of numbers shows only in pandas' notes.
            columns = (schema.pandas_metadata or {}).get("columns", [])
            types = {c["name"]: "category" for c in columns if c["pandas_type"] == "categorical"}
            types |= {field.name: "string" for field in schema if field.type.num_fields}  # lists
            batches = file.iter_batches(1 + _BATCH_CELLS // (len(schema) + 1))
            for batch in batches if file.metadata.num_rows else [schema.empty_table()]:
                frame = batch.to_pandas(integer_object_nulls=True)
                changes = {title: kind for title, kind in types.items() if title in frame}
                yield codebook.attach(frame.astype(changes) if changes else frame)
    except (ArrowException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet ({error}).") from None


def _declaration(field: Any) -> Declaration:
    """Arrow has no standard keys for a label and a unit, so these are the customary ones."""
    about = {key: text.decode(errors="replace") for key, text in (field.metadata or {}).items()}
    label, unit = split_unit(about.get(b"label", ""))
    return Declaration(label, about.get(b"unit") or about.get(b"units") or unit)

"""From a path or standard input to a grid, going by what the file holds and not by its name."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TypeAlias

import pandas as pd

from fewrows.core.errors import InputError
from fewrows.core.wording import option
from fewrows.table.columns.schema import Schema
from fewrows.table.files.delimited import open_delimited
from fewrows.table.files.frame import open_frame
from fewrows.table.files.grid import Grid
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.other_formats import refuse_other_formats
from fewrows.table.files.parquet import open_parquet
from fewrows.table.files.statistical import open_statistical
from fewrows.table.files.transposing import transposed
from fewrows.table.files.workbook import open_workbook
from fewrows.table.limits import check_limit

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
"""A path, "-" for standard input, or a frame of any library."""

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_START = 1 << 16
"""So many bytes tell the format, even after the comments that open a Weka file."""


@contextmanager
def open_grid(
    source: Source, options: ReadOptions, max_bytes: int, schema: Schema | None
) -> Iterator[Grid]:
    if not isinstance(source, str | os.PathLike):
        grid = open_frame(source, index_first=options.transpose)
        yield transposed(grid) if options.transpose else grid
        return
    path = Path(os.path.expanduser(source))  # noqa: PTH111, as Path's fails on Excel's ~$ files
    name = "Standard input" if str(source) == "-" else str(source)
    with ExitStack() as stack:
        try:
            if str(source) == "-" or not path.is_file():
                # Rows are read more than once, which a pipe does not allow.
                pipe = (
                    sys.stdin.buffer if str(source) == "-" else stack.enter_context(path.open("rb"))
                )
                path = Path(stack.enter_context(TemporaryDirectory())) / "table"
                _copy(pipe, path, max_bytes)
            check_limit(path.stat().st_size, max_bytes, "bytes", name)
            grid = _open(path, name, options, schema)
        except FileNotFoundError:
            raise InputError(f"There is no such file as {name}. Check the path.") from None
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from None
        yield transposed(grid) if options.transpose else grid


def _copy(pipe: IO[bytes], path: Path, max_bytes: int) -> None:
    with path.open("wb") as copy:
        for block in iter(partial(pipe.read, 1 << 20), b""):
            copy.write(block)
            if copy.tell() > max_bytes:
                return


def _open(path: Path, name: str, options: ReadOptions, schema: Schema | None) -> Grid:
    with path.open("rb") as file:
        start = file.read(_START)
    refuse_other_formats(path, name, start)
    if start.startswith(_WORKBOOK_STARTS):
        return open_workbook(path, name, options)
    if options.sheet is not None:
        raise InputError(f"{name} is not a workbook, so leave out {option('sheet')}.")
    if start.startswith(b"PAR1\x15"):
        return open_parquet(path, name, index_first=options.transpose)
    grid = open_statistical(path, name, start, options.encoding, schema)
    return grid or open_delimited(path, name, options)

"""A file of rows to predict, read in chunks by a saved schema."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewrows.core.arrays import Ints
from fewrows.core.errors import InputError
from fewrows.core.wording import quoted
from fewrows.table.cells.distinct import Cells
from fewrows.table.columns.matching import match_columns
from fewrows.table.columns.parsing import ParsedRows, parse_rows
from fewrows.table.columns.schema import UNKNOWN_RANGE, Kind, Schema
from fewrows.table.files.opening import Source
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.table_file import TableFile, open_table
from fewrows.table.names import locate

_CHUNK_ROWS, _CHUNK_CELLS = 10_000, 2_000_000


@dataclass(frozen=True)
class Chunk:
    features: ParsedRows
    """A model with an encoder takes these as its X, and does not parse them again."""
    ids: list[str] | None
    lines: Ints
    warnings: list[str]
    """One text a row, empty for most."""


class NewRows:
    """Iterate for the chunks, in the file's order. ``notes`` is complete once they run out."""

    def __init__(self, file: TableFile, schema: Schema, id_column: str | None) -> None:
        self._file, self._schema = file, schema
        self._positions = locate_inputs(file, schema)
        self._id = None if id_column is None else locate([id_column], file.names)[0]
        self.id_column = None if self._id is None else id_column
        self.notes = file.notes
        if id_column is not None and self._id is None:
            self.notes.append(f"The table has no ID column {quoted(id_column)} to copy.")
        # The indicators of a many-level column take more room than its cells.
        width = len(file.names) + sum(min(len(levels), 100) for levels in schema.levels)
        self._size = min(_CHUNK_ROWS, 1 + _CHUNK_CELLS // width)

    def __iter__(self) -> Iterator[Chunk]:
        file, schema = self._file, self._schema
        notation = file.notation(self._surroundings)
        for block in file.blocks(self._size):
            parsed = parse_rows(file.raw(block, self._positions, notation), schema)
            self.notes += [note for note in parsed.table.notes if note not in self.notes]
            yield Chunk(
                features=parsed,
                ids=None if self._id is None else block.texts(self._id),
                lines=block.lines,
                warnings=parsed.row_warnings(),
            )

    def _surroundings(self) -> Iterator[list[Cells]]:
        """Go through the file again, for a clue to its notation that may lie in any chunk."""
        kinds = (self._schema.kinds[column] for column in self._schema.used)
        categories = {
            p for p, kind in zip(self._positions, kinds, strict=True) if kind == "category"
        }
        others = [p for p in range(len(self._file.names)) if p not in {*categories, self._id}]
        for block in self._file.blocks(self._size, quietly=True):
            yield [block.cells(position) for position in others]


@contextmanager
def open_new_rows(
    source: Source, schema: Schema, options: ReadOptions, id_column: str | None = None
) -> Iterator[NewRows]:
    """Open a file of any length. A column that the model needs is missed here, before any row."""
    with open_table(source, options, schema=schema) as file:
        yield NewRows(file, schema, id_column)


def numeric_schema(names: Any, n_columns: int) -> Schema:
    """Return the schema of a model that was fitted on plain numbers, perhaps without names."""
    kind: Kind = "number"
    unlimited = np.full(n_columns, UNKNOWN_RANGE)
    return Schema(
        names=tuple(f"x{i}" for i in range(n_columns)) if names is None else tuple(names),
        named=names is not None,
        kinds=(kind,) * n_columns,
        levels=((),) * n_columns,
        low=-unlimited,
        high=unlimited,
        missing=np.zeros(n_columns, dtype=np.int64),
        decimal=None,
        date_order=None,
    )


def locate_inputs(file: TableFile, schema: Schema, taken: Collection[int] = ()) -> list[int]:
    """Return the positions of the schema's used columns, which are not among those ``taken``."""
    if schema.named:
        file.check_orientation([schema.names[column] for column in schema.used])
        with file.explaining():
            return match_columns(schema, file.names, file.first_cells, taken)
    positions = [position for position in range(len(file.names)) if position not in taken]
    if len(positions) != len(schema.names):
        raise InputError(
            f"The model was fitted on {len(schema.names)} columns without names, so it needs just "
            f"those, in the same order, but {file.grid.name} has {len(positions)}."
        )
    return [positions[column] for column in schema.used]

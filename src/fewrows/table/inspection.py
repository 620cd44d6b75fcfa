"""What ``fewrows inspect`` and the app say about a table file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.table.cells.distinct import text_of
from fewrows.table.columns.description import ColumnSummary, describe
from fewrows.table.columns.inference import infer_schema
from fewrows.table.files.grid import Row
from fewrows.table.files.opening import Source, open_grid
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.table_file import open_table
from fewrows.table.limits import MAX_BYTES

_SHOWN_ROWS, _SHOWN_COLUMNS = 6, 12


@dataclass(frozen=True)
class TableSummary:
    format: str
    n_rows: int
    columns: list[ColumnSummary]
    notes: list[str]
    values: Floats
    """The typed cells."""
    first_rows: Callable[[Sequence[int]], list[Row]]
    """Gives the top of some columns, as it is written."""


def inspect_table(source: Source, options: ReadOptions) -> TableSummary:
    with open_table(source, options) as file:
        block, present = file.whole()
        table = file.raw(block, present)
    schema, values = infer_schema(table)
    notes = file.notes + table.notes
    top = block.take(np.arange(len(values)) < _SHOWN_ROWS)

    def rows(columns: Sequence[int]) -> list[Row]:
        cells = zip(*(top.texts(present[column]) for column in columns), strict=True)
        return list(zip(top.lines.tolist(), map(list, cells), strict=True))

    return TableSummary(file.grid.description, len(values), describe(schema), notes, values, rows)


def top_of_file(source: Source, options: ReadOptions) -> list[Row]:
    """Return the first rows that are not blank, before any is taken for the header."""
    with open_grid(source, options, MAX_BYTES, None) as grid:
        rows = () if grid.holds_only_data else (row for row in grid.rows() if row[1])
        top = islice(rows, _SHOWN_ROWS)
        return [(number, list(map(text_of, cells[:_SHOWN_COLUMNS]))) for number, cells in top]

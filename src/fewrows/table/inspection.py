"""What ``fewrows inspect`` says about a table file."""

from dataclasses import dataclass

from fewrows.table.columns.description import ColumnSummary, describe
from fewrows.table.columns.inference import infer_schema
from fewrows.table.files.opening import Source
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.table_file import open_table


@dataclass(frozen=True)
class TableSummary:
    format: str
    n_rows: int
    columns: list[ColumnSummary]
    notes: list[str]


def inspect_table(source: Source, options: ReadOptions) -> TableSummary:
    with open_table(source, options) as file:
        table = file.raw(*file.whole())
    schema, values = infer_schema(table)
    notes = file.notes + table.notes
    return TableSummary(file.grid.description, len(values), describe(schema), notes)

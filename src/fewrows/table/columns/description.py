"""How a table was read, in words, for ``fewrows inspect`` and the report."""

from dataclasses import dataclass

from fewrows.core.wording import counted, quoted, some
from fewrows.table.cells.dates import date_text
from fewrows.table.columns.schema import WHY_LEFT_OUT, Schema


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    title: str
    """With the label and the unit that the file declares."""
    kind: str
    missing: int
    levels: tuple[str, ...]
    contents: str
    """The range or the first levels, ready to print."""
    left_out: str | None
    """Why a model does not see the column, or None if it does."""


def describe(schema: Schema) -> list[ColumnSummary]:
    return [
        ColumnSummary(
            name=name,
            title=schema.codebook.title(name),
            kind=schema.kinds[column],
            missing=int(schema.missing[column]),
            levels=schema.levels[column],
            contents=contents(schema, column),
            left_out=WHY_LEFT_OUT.get(schema.kinds[column]),
        )
        for column, name in enumerate(schema.names)
    ]


def contents(schema: Schema, column: int) -> str:
    ends, levels = (schema.low[column], schema.high[column]), schema.levels[column]
    if schema.kinds[column] == "number":
        return " to ".join(f"{end:g}" for end in ends)
    if schema.kinds[column] == "date":
        return " to ".join(map(date_text, ends))
    first = some([quoted(level) for level in levels[:8]], len(levels), 8)
    return f"{counted(len(levels), 'level')}: {first}" if levels else ""

"""The data as read: each column's type and missing cells, and duplicate rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.wording import some
from fewrows.outcomes.protocol import Targets
from fewrows.report.characteristics import TOO_RARE
from fewrows.table.columns.description import contents
from fewrows.table.columns.model import TypedTable
from fewrows.table.columns.schema import WHY_LEFT_OUT, Schema
from fewrows.table.columns.sharing import shareable

MAX_LISTED = 25


class Column(NamedTuple):
    name: str
    kind: str
    values: str
    """Its rounded range or its common levels, or why it is left out."""
    missing: list[int]
    """In each of the outcome's sets of rows."""


@dataclass(frozen=True)
class Overview:
    n_rows: int
    set_sizes: dict[str, int]
    columns: list[Column]
    n_duplicates: int
    """Rows that repeat an earlier row in every column that the model uses."""
    n_conflicts: int
    """Those of them that have another outcome than the first such row."""

    @property
    def used(self) -> list[Column]:
        return [column for column in self.columns if column.kind not in WHY_LEFT_OUT]

    @property
    def n_missing(self) -> int:
        return sum(sum(column.missing) for column in self.columns)

    def listed_and_plain(self) -> tuple[list[Column], list[Column]]:
        """Set aside a wide table's complete columns of numbers, which need no line of their own."""
        listed: list[Column] = []
        plain: list[Column] = []
        for column in self.columns:
            is_plain = column.kind == "number" and not any(column.missing)
            (plain if is_plain and len(self.columns) > MAX_LISTED else listed).append(column)
        return listed, plain


def describe(table: TypedTable, y: Targets, sets: Mapping[str, Bools], is_ours: bool) -> Overview:
    """Describe the cells. Only a model that ``is_ours`` is known to leave any column out."""
    schema, values = table
    missing = np.zeros(values.shape, dtype=bool)
    counted = [*schema.used, *schema.columns_of("empty")]
    missing[:, counted] = np.isnan(values[:, counted])
    gaps = np.array([missing[rows].sum(axis=0) for rows in sets.values()]).T.tolist()
    first, shared = _first_like(values[:, schema.used]), shareable(table).schema
    return Overview(
        n_rows=len(y),
        set_sizes={name: int(rows.sum()) for name, rows in sets.items()},
        columns=[
            Column(name, schema.kinds[j], _values(shared, j, is_ours), gaps[j])
            for j, name in enumerate(schema.names)
        ],
        n_duplicates=len(y) - len(np.unique(first)),
        n_conflicts=int((y[first] != y).reshape(len(y), -1).any(axis=1).sum()),
    )


def _values(schema: Schema, column: int, is_ours: bool) -> str:
    kind = schema.kinds[column]
    if kind == "too rare":
        return TOO_RARE
    if kind in WHY_LEFT_OUT:
        return f"left out, as {WHY_LEFT_OUT[kind]}" if is_ours else ""
    if kind == "category":  # `contents` would escape and shorten the levels, for a terminal.
        return some(schema.levels[column], shown=4)
    return contents(schema, column)


def _first_like(cells: Floats) -> Ints:
    """Return for each row the first one with the same cells; with no cells, itself."""
    if not cells.size:
        return np.arange(len(cells))
    codes = pd.factorize(np.array([row.tobytes() for row in cells + 0.0], dtype=object))[0]
    return np.unique(codes, return_index=True)[1][codes]

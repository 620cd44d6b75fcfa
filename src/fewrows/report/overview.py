"""The data as read: class sizes, each column's type and missing cells, and duplicate rows."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewrows.errors import TableWarning
from fewrows.numerics.arrays import Bools, Ints
from fewrows.numerics.description import describe_model
from fewrows.table.columns.description import contents
from fewrows.table.columns.model import fit_table
from fewrows.table.columns.schema import WHY_LEFT_OUT, Schema
from fewrows.table.frames import Table, checked_table, column_names, to_pandas
from fewrows.table.wording import some

MAX_LISTED = 25


class Column(NamedTuple):
    name: str
    kind: str
    values: str
    """Its range or levels, or why it is left out."""
    missing: list[int]
    """By class."""


@dataclass(frozen=True)
class Overview:
    n_rows: int
    class_sizes: dict[Any, int]
    columns: list[Column]
    n_duplicates: int
    """Rows that repeat an earlier row in every column that the model uses."""
    n_conflicts: int
    """Those of them that have another class than the first such row."""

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


class _Reading(NamedTuple):
    headings: Sequence[tuple[str, str, str]]
    """The first three fields of each `Column`."""
    missing: Bools
    used_cells: pd.DataFrame


def describe(X: Any, y: ArrayLike, estimator: Any) -> Overview:
    """Describe the rows as the estimator reads them, or as they are if it takes no raw table."""
    table = checked_table(X)
    classes, codes, sizes = np.unique(np.ravel(y), return_inverse=True, return_counts=True)
    is_typed = describe_model(estimator).reads_tables
    reading = _as_typed(table, estimator.categorical) if is_typed else _as_given(table)
    gaps = pd.DataFrame(reading.missing).groupby(codes).sum().to_numpy().T.tolist()
    repeats, conflicts = _count_duplicates(reading.used_cells, codes)
    return Overview(
        n_rows=len(codes),
        class_sizes=dict(zip(classes.tolist(), sizes.tolist(), strict=True)),
        columns=[Column(*head, gap) for head, gap in zip(reading.headings, gaps, strict=True)],
        n_duplicates=repeats,
        n_conflicts=conflicts,
    )


def _as_typed(table: Table, categorical: Any) -> _Reading:
    with warnings.catch_warnings(action="ignore", category=TableWarning):  # `fit` has given them.
        model, _ = fit_table(table, categorical)
    schema, values = model.schema, model.parse(table).values
    missing = to_pandas(table).isna().to_numpy(copy=True)
    missing[:, schema.used] = np.isnan(values)
    missing[:, schema.columns_of("empty")] = True
    headings = [(name, schema.kinds[j], _values(schema, j)) for j, name in enumerate(schema.names)]
    return _Reading(headings, missing, pd.DataFrame(values))


def _values(schema: Schema, column: int) -> str:
    kind = schema.kinds[column]
    if kind in WHY_LEFT_OUT:
        return f"left out, as {WHY_LEFT_OUT[kind]}"
    if kind == "category":  # `contents` would escape and shorten the levels, for a terminal.
        return some(schema.levels[column], shown=4)
    return contents(schema, column)


def _as_given(table: Table) -> _Reading:
    frame = to_pandas(table).infer_objects()
    kinds = dict.fromkeys("fiu", "number") | {"b": "true or false", "M": "date"}
    headings = [
        (str(name), kinds.get(dtype.kind, "category or text"), "")
        for name, dtype in zip(column_names(table), frame.dtypes, strict=True)
    ]
    return _Reading(headings, frame.isna().to_numpy(), frame)


def _count_duplicates(cells: pd.DataFrame, codes: Ints) -> tuple[int, int]:
    if cells.empty:
        return 0, 0
    hashes = pd.util.hash_pandas_object(cells, index=False)
    _, first, original = np.unique(hashes, return_index=True, return_inverse=True)
    return len(cells) - len(first), int((codes[first[original]] != codes).sum())

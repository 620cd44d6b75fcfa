"""Picking rows and cells from a pandas frame, a polars frame or an array, which keeps its type."""

from typing import Any

import numpy as np
import pandas as pd

from fewrows.errors import InputError
from fewrows.numerics.arrays import Ints
from fewrows.numerics.validation import as_array
from fewrows.table.frames import as_table, column_labels

Table = Any


def checked_table(X: Any) -> Table:
    """Return a frame as it is, and anything else as a two-dimensional array."""
    try:
        table = as_table(X)
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None
    if isinstance(table, np.ndarray) and isinstance(X, list | tuple):
        return as_array(X)  # Not every estimator takes numbers as objects.
    return table


def column_names(X: Table) -> list[Any]:
    return column_labels(X) or [f"x{j}" for j in range(X.shape[1])]


def take(X: Table, rows: Ints) -> Table:
    """Return a copy of the given rows."""
    return X.take(rows).reset_index(drop=True) if isinstance(X, pd.DataFrame) else X[rows]


def take_mixed(X: Table, rows: Ints, other_rows: dict[int, Ints]) -> Table:
    """Return a copy of the given rows, with each column j of ``other_rows`` from other rows."""
    mixed = take(X, rows)
    for j, sources in other_rows.items():
        if isinstance(X, pd.DataFrame):
            mixed.isetitem(j, X.iloc[:, j].take(sources).reset_index(drop=True))
        elif isinstance(X, np.ndarray):
            mixed[:, j] = X[sources, j]
        else:
            mixed.replace_column(j, X.to_series(j).gather(sources))
    return mixed

"""One view of arrays, lists of rows, pandas frames and, through narwhals, other frames.

pandas is addressed directly, since narwhals refuses the repeated labels that it allows.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from pandas.arrays import NumpyExtensionArray
from sklearn.utils import check_array

from fewrows.core.arrays import Ints
from fewrows.core.errors import as_input_error
from fewrows.core.validation import as_array
from fewrows.table.cells.codebook import Codebook
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.notation import Notation
from fewrows.table.cells.raw import RawTable

Table = Any
"""A frame of any library, or a two-dimensional array."""


def as_table(X: Any) -> Table:
    """Return a frame as it is, and anything else as a two-dimensional array."""
    if isinstance(X, pd.DataFrame) or nw.dependencies.is_into_dataframe(X):
        if 0 in X.shape:
            raise ValueError(f"X has shape {X.shape}; it needs at least one row and one column.")
        return X
    if isinstance(X, list | tuple):
        if len({len(row) for row in X if isinstance(row, list | tuple)}) > 1:
            raise ValueError("The rows of X differ in length.")
        if X and isinstance(X[0], Mapping):
            return pd.DataFrame(X)
        X = np.array(X, dtype=object)
    return check_array(X, dtype=None, ensure_all_finite=False, input_name="X")


def checked_table(X: Any) -> Table:
    """Return the table to hand to any estimator, or raise InputError."""
    with as_input_error():
        table = as_table(X)
    if isinstance(table, np.ndarray) and isinstance(X, list | tuple):
        return as_array(X)  # Not every estimator takes numbers as objects.
    return table


def column_labels(table: Table) -> list[Any] | None:
    """Return a frame's column labels, or None for an array."""
    if isinstance(table, np.ndarray):
        return None
    return table.columns.tolist() if isinstance(table, pd.DataFrame) else _wrap(table).columns


def column_names(table: Table) -> list[Any]:
    """Return a frame's column labels, or x0, x1 and so on for an array."""
    return column_labels(table) or [f"x{j}" for j in range(table.shape[1])]


def take_rows(table: Table, rows: Ints) -> Table:
    """Return a copy of the given rows, of the table's own type."""
    if isinstance(table, pd.DataFrame):
        return table.take(rows).reset_index(drop=True)
    return table[rows] if isinstance(table, np.ndarray) else _wrap(table)[rows].to_native()


def take_mixed(table: Table, rows: Ints, other_rows: Mapping[int, Ints]) -> Table:
    """Return a copy of the given rows, with each column j of ``other_rows`` from other rows."""
    mixed = take_rows(table, rows)
    for j, sources in other_rows.items():
        if isinstance(table, pd.DataFrame):
            mixed.isetitem(j, table.iloc[:, j].take(sources).reset_index(drop=True))
        elif isinstance(table, np.ndarray):
            mixed[:, j] = table[sources, j]
        else:
            mixed = _wrap(mixed).with_columns(_wrap(table)[:, j][sources]).to_native()
    return mixed


def to_pandas(table: Table) -> pd.DataFrame:
    """Return any table as a pandas frame, without the pyarrow that polars needs for this."""
    if isinstance(table, pd.DataFrame | np.ndarray):
        return pd.DataFrame(table, copy=False)
    return pd.DataFrame({column.name: _to_array(column) for column in _wrap(table).iter_columns()})


def raw_table(
    table: Table, positions: Sequence[int], names: Sequence[str], given: Mapping[str, str | None]
) -> RawTable:
    """Return the columns at ``positions``, under ``names``, ready to be typed."""
    frame = to_pandas(table)
    if list(positions) != list(range(frame.shape[1])):
        frame = frame.take(list(positions), axis=1)
    is_array = isinstance(table, np.ndarray)
    if is_array and table.dtype.kind in "OS":
        frame = frame.map(bytes.decode) if table.dtype.kind == "S" else frame.infer_objects()
    kinds = np.array([dtype.kind for dtype in frame.dtypes.tolist()])
    is_numeric = np.isin(kinds, [*"fiu"])
    others = np.flatnonzero(~is_numeric).tolist()
    numbers = np.full(frame.shape, np.nan)
    numbers[:, is_numeric] = frame.loc[:, is_numeric].to_numpy(float, na_value=np.nan)
    columns = {index: _values(frame.iloc[:, index]) for index in others}
    cells = {index: Cells.of(column) for index, column in columns.items()}
    # Arrow's categoricals inside a pandas frame have the same type as pandas' own.
    categoricals = frozenset(i for i in others if columns[i].dtype.type is pd.CategoricalDtype.type)
    # An array has one type for all its columns, which says nothing of any.
    integers = [] if is_array else np.flatnonzero(np.isin(kinds, [*"iu"])).tolist()
    notation = Notation(lambda: [cells.values()], given)
    entries = dict(Codebook.of(table).columns)
    return RawTable(
        names, numbers, cells, notation, categoricals, declared=entries, may_be_counters=integers
    )


def _values(column: pd.Series) -> Any:
    """Return NumPy's array, unless that would lose a date or a dtype."""
    return column.to_numpy() if isinstance(column.array, NumpyExtensionArray) else column.array


def _wrap(frame: Table) -> nw.DataFrame[Any]:
    return nw.from_native(frame, eager_only=True)


def _to_array(column: Any) -> Any:
    if column.dtype.is_float() or column.dtype.is_integer():
        return column.to_numpy()
    cells = pd.Series(np.fromiter(column.to_list(), dtype=object))
    if column.dtype == nw.Enum:
        return cells.astype(pd.CategoricalDtype(column.dtype.categories, ordered=True))
    return cells.astype("category") if column.dtype == nw.Categorical else cells

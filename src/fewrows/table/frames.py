"""One view of pandas frames, polars frames, arrays and lists of rows."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array

from fewrows.table.cells.distinct import Cells, as_text
from fewrows.table.cells.notation import Notation
from fewrows.table.cells.raw import RawTable

_NUMERIC_KINDS = "fiu"
_NUMERIC_OBJECTS = ("floating", "integer", "mixed-integer-float")

_Parts = tuple[list[int], Any, dict[int, NDArray[Any]], list[int]]
"""The numeric columns and their block, the other columns' cells, and the declared categories."""


def as_table(X: Any) -> Any:
    """Return a frame as it is, and anything else as a two-dimensional array."""
    if isinstance(X, pd.DataFrame) or _is_polars(X):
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


def column_labels(table: Any) -> list[Any] | None:
    """Return a frame's column labels, or None for an array."""
    if isinstance(table, np.ndarray):
        return None
    return table.columns if _is_polars(table) else table.columns.tolist()


def take(
    table: Any, positions: Sequence[int], names: Sequence[str], given: Mapping[str, str | None]
) -> RawTable:
    """Return the columns at ``positions``, under ``names``."""
    numeric, block, others, declared = _split(table, list(positions))
    numbers = np.full((len(table), len(positions)), np.nan)
    if numeric:
        numbers[:, numeric if others else slice(None)] = block
    cells = {index: _cells(column) for index, column in others.items()}
    notation = Notation(lambda: [cells.values()], given)
    return RawTable(names, numbers, cells, notation, frozenset(declared))


def _is_polars(X: Any) -> bool:
    return "polars" in sys.modules and isinstance(X, sys.modules["polars"].DataFrame)


def _cells(column: NDArray[Any]) -> Cells:
    try:
        return Cells.of(column)
    except TypeError:  # lists or dictionaries in the cells
        return Cells.of(np.array([None if v is None else as_text(v) for v in column], dtype=object))


def _split(table: Any, positions: list[int]) -> _Parts:
    if isinstance(table, np.ndarray):
        return _split_array(table, positions)
    return (_split_polars if _is_polars(table) else _split_pandas)(table, positions)


def _split_array(array: NDArray[Any], positions: list[int]) -> _Parts:
    array = array[:, positions]
    if array.dtype.kind in _NUMERIC_KINDS:
        return list(range(len(positions))), array, {}, []
    if array.dtype.kind in "mM":
        return _split_pandas(pd.DataFrame(array), list(range(len(positions))))
    columns = dict(enumerate(array.astype(str if array.dtype.kind == "S" else object).T))
    numeric = [
        index
        for index, column in columns.items()
        if pd.api.types.infer_dtype(column, skipna=False) in _NUMERIC_OBJECTS
    ]
    for index in numeric:
        del columns[index]
    return numeric, array[:, numeric], columns, []


def _split_pandas(frame: Any, positions: list[int]) -> _Parts:
    if positions != list(range(frame.shape[1])):
        frame = frame.take(positions, axis=1)
    dtypes = frame.dtypes.tolist()
    numeric = [index for index, dtype in enumerate(dtypes) if dtype.kind in _NUMERIC_KINDS]
    others = [index for index, dtype in enumerate(dtypes) if dtype.kind not in _NUMERIC_KINDS]
    block = (frame.take(numeric, axis=1) if others else frame).to_numpy(float, na_value=np.nan)
    objects = frame.take(others, axis=1).astype(object).to_numpy().T if others else []
    declared = [index for index in others if isinstance(dtypes[index], pd.CategoricalDtype)]
    return numeric, block, dict(zip(others, objects, strict=True)), declared


def _split_polars(frame: Any, positions: list[int]) -> _Parts:
    polars = sys.modules["polars"]
    columns = frame.get_columns()
    numeric, block, others, declared = [], [], {}, []
    for index, column in enumerate(columns[position] for position in positions):
        if column.dtype.is_float() or column.dtype.is_integer():
            numeric.append(index)
            block.append(column.to_numpy())
        else:
            others[index] = np.fromiter(column.to_list(), dtype=object)
            if column.dtype in (polars.Categorical, polars.Enum):
                declared.append(index)
    return numeric, np.transpose(block), others, declared

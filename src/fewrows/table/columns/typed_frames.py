"""Typed cells as a pandas frame whose dtypes leave nothing to guess."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fewrows.numerics.arrays import Floats
from fewrows.table.cells.dates import as_datetimes
from fewrows.table.cells.levels import UNSEEN
from fewrows.table.columns.schema import Schema

_UNSEEN_LEVEL = "(not seen in training)"


def typed_frame(schema: Schema, values: Floats, columns: Sequence[int]) -> Any:
    """Return some of a schema's columns as floats, datetimes and categoricals."""
    series: dict[str, Any] = {}
    for column in columns:
        name, kind, cells = schema.names[column], schema.kinds[column], values[:, column]
        if kind == "category":
            series[name] = _categorical(cells, schema.levels[column])
        else:
            series[name] = as_datetimes(cells) if kind == "date" else cells
    return pd.DataFrame(series)


def _categorical(cells: Floats, levels: tuple[str, ...]) -> Any:
    codes = np.where(cells == UNSEEN, len(levels), np.nan_to_num(cells, nan=-1)).astype(np.int64)
    if (cells == UNSEEN).any():
        levels = (*levels, _UNSEEN_LEVEL)
    return pd.Categorical.from_codes(codes, levels)

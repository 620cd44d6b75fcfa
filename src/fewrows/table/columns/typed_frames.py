"""Typed cells as a pandas frame whose dtypes leave nothing to guess."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats
from fewrows.table.cells.dates import as_datetimes
from fewrows.table.columns.schema import Schema


def typed_frame(schema: Schema, values: Floats, columns: Sequence[int]) -> pd.DataFrame:
    """Return some of a schema's columns as floats, datetimes and categoricals."""
    names = [schema.names[column] for column in columns]
    typed: dict[str, Any] = {}
    for name, column in zip(names, columns, strict=True):
        if schema.kinds[column] == "category":
            codes = np.nan_to_num(values[:, column], nan=-1).astype(np.int64)
            typed[name] = pd.Categorical.from_codes(codes, schema.levels[column])
        elif schema.kinds[column] == "date":
            typed[name] = as_datetimes(values[:, column])
    return schema.codebook.attach(frame_with(values.take(columns, axis=1), names, typed))


def frame_with(numbers: Floats, names: Sequence[str], others: dict[str, Any]) -> pd.DataFrame:
    """Return ``numbers`` with some columns replaced. The rest stay one block, which is quick."""
    frame = pd.DataFrame(numbers, columns=list(names), copy=False)
    if not others:
        return frame
    return pd.concat([frame.drop(columns=list(others)), pd.DataFrame(others)], axis=1)[list(names)]

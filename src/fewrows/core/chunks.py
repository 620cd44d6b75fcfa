"""Predicting for any number of rows in bounded memory."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fewrows.core.arrays import Floats, Ints

_CHUNK_CELLS = 2**18


def in_chunks(function: Callable[[Any], Floats], X: Floats | Ints, width: int) -> Floats:
    """Apply ``function`` to a few rows at a time. It needs ``width`` cells of memory a row."""
    step = max(1, _CHUNK_CELLS // width)
    if len(X) <= step:
        return function(X)
    return np.concatenate([function(X[first : first + step]) for first in range(0, len(X), step)])

"""Names for the array types that pass between modules."""

from typing import Any

import numpy as np

# Not NDArray: from NumPy 2.5 that is a `type` alias, which hides the array from `get_origin`.
Floats = np.ndarray[tuple[Any, ...], np.dtype[np.float64]]
Ints = np.ndarray[tuple[Any, ...], np.dtype[np.int64]]
Bools = np.ndarray[tuple[Any, ...], np.dtype[np.bool_]]
Labels = np.ndarray[tuple[Any, ...], np.dtype[Any]]
"""The user's own values, in their own type: text, numbers or booleans."""

"""The one check of what a model answers."""

from typing import Any

import numpy as np

from fewrows.core.arrays import Floats


def finite_answers(model: Any, values: Any, what: str = "prediction") -> Floats:
    """Return the values as floats. A NaN would otherwise drop a metric without a word."""
    array = np.asarray(values, dtype=np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"{type(model).__name__} gave a {what} that is not finite.")
    return array

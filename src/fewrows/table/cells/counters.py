"""Knowing a running number by its values. In rows sorted by outcome it gives the outcome away."""

import numpy as np

from fewrows.core.arrays import Bools, Floats

_LEAST_IN_ORDER, _LEAST_IN_ANY_ORDER = 15, 24
_SHARE_IN_ORDER, _SHARE_IN_ANY_ORDER = 0.25, 0.55


def are_counters(numbers: Floats) -> Bools:
    """Mark the columns of whole numbers that all differ and mostly lie one step apart.

    Measurements that lay so close would repeat. Numbers that rise or fall with the rows may skip
    more, as where rows were deleted or held out. Even fractions are more likely a series of doses.
    """
    found = np.zeros(numbers.shape[1], dtype=bool)
    if len(numbers) < _LEAST_IN_ORDER:
        return found
    top = numbers[:_LEAST_IN_ORDER]  # Rules out most columns cheaply.
    for j in np.flatnonzero((top == np.floor(top)).all(axis=0)).tolist():
        column = numbers[:, j]
        if np.isfinite(column).all() and not (column % 1).any():
            steps = np.diff(np.sort(column))
            share = np.mean(steps == steps.min()) if steps.min() > 0 else 0.0
            if abs(np.sign(np.diff(column)).sum()) == len(steps):
                found[j] = share >= _SHARE_IN_ORDER
            else:
                found[j] = share >= _SHARE_IN_ANY_ORDER and len(column) >= _LEAST_IN_ANY_ORDER
    return found

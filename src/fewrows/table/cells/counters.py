"""Knowing a running number by its values. In rows sorted by outcome it gives the outcome away."""

import numpy as np

from fewrows.numerics.arrays import Bools, Floats

_LEAST_IN_ORDER, _LEAST_IN_ANY_ORDER = 15, 24
_SHARE_IN_ORDER, _SHARE_IN_ANY_ORDER = 0.25, 0.55


def are_counters(numbers: Floats) -> Bools:
    """Mark the columns whose values all differ and mostly lie one step apart, whatever the step.

    Measurements that lay so close would repeat. Numbers that rise or fall with the rows may skip
    more, as where rows were deleted or held out; and only they may be fractions.
    """
    found = np.zeros(numbers.shape[1], dtype=bool)
    if len(numbers) < _LEAST_IN_ORDER:
        return found
    # A look at the first rows rules out most columns cheaply. NaN fails every comparison.
    top = numbers[:_LEAST_IN_ORDER]
    with np.errstate(invalid="ignore"):
        for j in np.flatnonzero(_in_order(top) | (top == np.floor(top)).all(axis=0)).tolist():
            column = numbers[:, j]
            steps = np.diff(np.sort(column))
            if (steps > 0).all() and np.isfinite(steps).all():
                share = np.isclose(steps, steps.min(), rtol=1e-6, atol=0).mean()
                is_whole = len(column) >= _LEAST_IN_ANY_ORDER and not (column % 1).any()
                found[j] = (share >= _SHARE_IN_ORDER and _in_order(column)) or (
                    share >= _SHARE_IN_ANY_ORDER and is_whole
                )
    return found


def _in_order(numbers: Floats) -> Bools | np.bool_:
    steps = np.diff(numbers, axis=0)
    return (steps > 0).all(axis=0) | (steps < 0).all(axis=0)

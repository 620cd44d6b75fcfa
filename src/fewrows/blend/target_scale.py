"""The scale on which the members learn a skewed number, and the way back to its mean."""

from dataclasses import replace
from typing import Self

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.records import Record, require
from fewrows.core.training import TrainingRows
from fewrows.linear.members import RidgeRegressorMember

_SKEWED = 0.6
_ROOTS = 2, 1, 4  # The first is the default. A logarithm's errors explode on the way back.
# Gauss and Hermite's rule for a standard normal variable, which is exact up to its fifth power.
_NODES, _NODE_WEIGHTS = np.sqrt(3) * np.array([-1, 0, 1]), np.array([1, 4, 1]) / 6


class TargetScale(Record):
    """The members learn z = y^(1 / root), with errors whose root mean square is ``spread``."""

    root: int
    spread: float = 0.0

    def check(self) -> None:
        require(self.root in _ROOTS, f"the root must be one of {_ROOTS}")

    def __call__(self, y: Floats) -> Floats:
        return y if self.root == 1 else y ** (1 / self.root)

    def with_errors(self, errors: Floats, weights: Floats) -> Self:
        return replace(self, spread=float(np.sqrt(np.average(errors**2, weights=weights))))

    def mean(self, z: Floats) -> Floats:
        """Return E[y] = E[(z + error)^root] for normal errors; for the square root, for any."""
        if self.root == 1:
            return z
        return np.add.outer(np.maximum(z, 0.0), self.spread * _NODES) ** self.root @ _NODE_WEIGHTS


def choose_scale(rows: TrainingRows[Floats], seed: int) -> TargetScale:
    """Take the square root of a target that is never negative and has a long upper tail.

    Take the fourth root, or none, if that lowers ridge regression's held-out squared error in the
    target's own units by more than a standard error.
    """
    standardised = (rows.y - rows.y.mean()) / rows.y.std()
    if rows.y.min() < 0 or np.mean(standardised**3) <= _SKEWED:
        return TargetScale(1)
    losses = np.array([_squared_errors(TargetScale(root), rows, seed) for root in _ROOTS])
    gains = (losses[0] - losses) * rows.weights
    clear_gains = gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(len(rows.y))
    return TargetScale(_ROOTS[clear_gains.argmax()])


def _squared_errors(scale: TargetScale, rows: TrainingRows[Floats], seed: int) -> Floats:
    z, ridge = scale(rows.y), RidgeRegressorMember(random_state=seed)
    held_out = ridge.fit(rows.X, z, groups=rows.groups, sample_weight=rows.weights).cv_predictions_
    in_units = scale.with_errors(held_out - z, rows.weights).mean(held_out)
    return ((in_units - rows.y) / rows.y.std()) ** 2

"""Limits on each column, so that one outlier cannot steer a fit or a prediction."""

from typing import Annotated

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.records import Record, require
from fewrows.numerics.disclosure import outer_range

_TAIL_SHARE = 0.02
_OUTLIER_WIDTHS = 3.0
_STEPS_OF_ROUND_LIMITS = 10


class Limits(Record):
    """A value beyond a limit counts as the limit."""

    lowest: Annotated[Floats, "features"]
    highest: Annotated[Floats, "features"]

    def check(self) -> None:
        require((self.lowest <= self.highest).all(), "limits must be in order")

    def __call__(self, X: Floats) -> Floats:
        return np.clip(X, self.lowest, self.highest)

    def rounded(self) -> "Limits":
        """Return round limits just outside these, from which no extreme can be worked out."""
        return Limits(*outer_range(np.array([self.lowest, self.highest]), _STEPS_OF_ROUND_LIMITS))

    def trust(self, X: Floats) -> Floats:
        """Return 1 / (1 + mean e²) for each row, where a cell lies e widths beyond its limits."""
        widths = np.where(self.highest > self.lowest, self.highest - self.lowest, np.inf)
        beyond = ((self.lowest > X) | (self.highest < X)).any(axis=0)
        cells = X[:, beyond]
        excess = cells - np.clip(cells, self.lowest[beyond], self.highest[beyond])
        with np.errstate(over="ignore"):
            return 1 / (1 + np.sum((excess / widths[beyond]) ** 2, axis=1) / X.shape[1])


def fit_limits(X: Floats, *, margin: float = 0.5) -> Limits:
    """Return each column's range without its outliers, widened at both ends by ``margin`` of it.

    A column's bulk is what lies between its lowest and its highest 2% (at least one row each). A
    cell is an outlier if it lies beyond the bulk by more than three times the bulk's width.
    """
    ordered = np.sort(X, axis=0)
    tail = min(max(1, int(_TAIL_SHARE * len(X))), (len(X) - 1) // 2)
    first, last = ordered[tail], ordered[-1 - tail]
    allowance = np.where(last > first, _OUTLIER_WIDTHS * (last - first), np.inf)
    low = ordered.min(axis=0, where=ordered >= first - allowance, initial=np.inf)
    high = ordered.max(axis=0, where=ordered <= last + allowance, initial=-np.inf)
    return Limits(low - margin * (high - low), high + margin * (high - low))


def fit_outlier_limits(X: Floats) -> Limits | None:
    """Return limits only at the ends that have outliers, for a model that must extrapolate."""
    limits = fit_limits(X, margin=0.0)
    low, high = X.min(axis=0) < limits.lowest, X.max(axis=0) > limits.highest
    if not (low | high).any():
        return None
    return Limits(np.where(low, limits.lowest, -np.inf), np.where(high, limits.highest, np.inf))

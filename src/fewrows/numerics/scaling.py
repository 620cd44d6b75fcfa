"""Column scaling that a learner does for itself."""

from typing import Annotated

import numpy as np

from fewrows.core.arrays import Bools, Floats
from fewrows.core.records import Record, require
from fewrows.numerics.limits import Limits

_CLIP = 3.0
_FULLY_CLIPPED = 1e100  # The square of a larger score could overflow.


class Scaling(Record):
    """The map x -> (x - center) / scale, once x has been held to the ``limits``."""

    center: Annotated[Floats, "features"]
    scale: Annotated[Floats, "features"]
    limits: Limits | None = None

    def check(self) -> None:
        require((self.scale > 0).all(), "scales must be positive")
        if self.limits is not None:
            require(len(self.limits.lowest) == self.n_features, "limits must cover every column")

    @property
    def n_features(self) -> int:
        return len(self.scale)

    def __call__(self, X: Floats) -> Floats:
        centred = (X if self.limits is None else self.limits(X)) - self.center
        return np.divide(centred, self.scale, out=centred)


def is_indicator(X: Floats) -> Bools:
    """Mark the columns that hold only 0 and 1."""
    return ((X == 0) | (X == 1)).all(axis=0)


def fit_scaling(X: Floats, weights: Floats | None = None, limits: Limits | None = None) -> Scaling:
    """Return z-scores for every column but the 0/1 ones, which stay as they are.

    A constant column gets an infinite scale: nothing was learned from it, so it maps to zero
    whatever a new row holds. With ``limits``, an outlier cannot squash the rest of its column.
    """
    X = X if limits is None else limits(X)
    shares = np.full(len(X), 1 / len(X)) if weights is None else weights / weights.sum()
    center = shares @ X
    scale = np.sqrt(shares @ (X - center) ** 2)
    indicator = is_indicator(X)
    center[indicator], scale[indicator] = 0.0, 1.0
    scale[(np.ptp(X, axis=0) == 0) | (scale == 0)] = np.inf
    return Scaling(center, scale, limits)


class ClippedView(Record):
    """Z-scores, squashed smoothly into ±3 and z-scored again. 0/1 columns pass through."""

    n_features: int
    numeric: Annotated[Bools, "features"]
    before: Scaling
    after: Scaling

    def check(self) -> None:
        require(len(self.before.scale) == self.numeric.sum(), "one scale per numeric column")
        require(len(self.after.scale) == self.n_features, "one scale per column")

    @property
    def center(self) -> Floats:
        center = np.zeros(self.n_features)
        center[self.numeric] = self.before.center
        return center

    def __call__(self, X: Floats) -> Floats:
        return self.after(_clip(X, self.numeric, self.before))


def fit_clipped_view(X: Floats, weights: Floats) -> ClippedView:
    numeric = ~is_indicator(X)
    before = fit_scaling(X.compress(numeric, axis=1), weights)
    return ClippedView(X.shape[1], numeric, before, fit_scaling(_clip(X, numeric, before), weights))


def _clip(X: Floats, numeric: Bools, scaling: Scaling) -> Floats:
    scores = scaling(X if numeric.all() else X[:, numeric])
    np.clip(scores, -_FULLY_CLIPPED, _FULLY_CLIPPED, out=scores)
    scores /= np.sqrt(1 + (scores / _CLIP) ** 2)
    if numeric.all():
        return scores
    clipped = X.copy()
    clipped[:, numeric] = scores
    return clipped

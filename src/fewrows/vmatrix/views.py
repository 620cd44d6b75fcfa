"""Views of the columns: the maps that a row goes through before a kernel sees it.

A view is a record that can be called on rows, and has ``n_features`` and a typical row, ``center``.
To add one, write its record and its ``fit_`` function, and list it in ``View``.
"""

from typing import Annotated

import numpy as np

from fewrows.core.arrays import Bools, Floats
from fewrows.core.records import Record, require
from fewrows.numerics.scaling import ClippedView, Scaling, fit_scaling, is_indicator
from fewrows.vmatrix.measures import Empirical

_MAX_KNOTS = 2000


class RankView(Record):
    """Z-scored mid-ranks, linear between the training values. 0/1 columns pass through."""

    n_features: int
    numeric: Annotated[Bools, "features"]
    knots: Annotated[Floats, "numeric knots"]
    ranks: Annotated[Floats, "numeric knots"]
    after: Scaling

    def check(self) -> None:
        require(len(self.knots) == self.numeric.sum(), "one row of knots per numeric column")
        require(self.knots.shape[1] > 0, "a column needs a knot")
        require(len(self.after.scale) == self.n_features, "one scale per column")

    @property
    def center(self) -> Floats:
        center = np.zeros(self.n_features)
        center[self.numeric] = np.median(self.knots, axis=1)
        return center

    def __call__(self, X: Floats) -> Floats:
        ranked = X.copy()
        for j, knots, ranks in zip(
            np.flatnonzero(self.numeric), self.knots, self.ranks, strict=True
        ):
            ranked[:, j] = np.interp(X[:, j], knots, ranks)
        return self.after(ranked)


def fit_rank_view(X: Floats, weights: Floats) -> RankView:
    numeric = ~is_indicator(X)
    values, ranked = X[:, numeric], X.copy()
    ranked[:, numeric] = Empirical(values, weights).cdf(values)
    kept = np.linspace(0, len(X) - 1, min(len(X), _MAX_KNOTS)).round().astype(np.int64)
    knots, ranks = (np.sort(A, axis=0)[kept].T.copy() for A in (values, ranked[:, numeric]))
    return RankView(X.shape[1], numeric, knots, ranks, fit_scaling(ranked, weights))


View = Scaling | ClippedView | RankView

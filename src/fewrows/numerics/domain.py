"""The applicability domain: how far a row lies from the training rows, by one distance.

It is Mahalanobis's, so it notices values that are each common but do not occur together. Only
the leading principal axes are kept, one for every five rows at most, so no row can be rebuilt.
"""

from dataclasses import replace
from typing import Annotated

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.folds import assign_folds
from fewrows.core.records import Record, require
from fewrows.numerics.disclosure import MIN_ROWS
from fewrows.numerics.limits import fit_limits
from fewrows.numerics.scaling import is_indicator

_LEAST_ROWS, _MOST_ROWS, _MOST_COLUMNS, _MOST_AXES = 20, 2_000, 100, 30
# Added along every axis, so that where columns sum to a constant, rounding makes no row unusual.
_LEAST_VARIANCE = 0.005
_USUAL_SHARE, _FAR_SHARE = 0.95, 0.998
_FAR = 1.75
_LARGEST_SCORE = 1e6


class Domain(Record):
    """distance² = weight · |z|² - |axes @ z|², for the z-scores of ``columns``."""

    columns: Annotated[Ints, "columns"]
    fill: Annotated[Floats, "columns"]
    center: Annotated[Floats, "columns"]
    scale: Annotated[Floats, "columns"]
    axes: Annotated[Floats, "axes columns"]
    weight: float
    usual: float = 1.0
    """Up to this distance a prediction interval keeps its width."""
    far: float = 1.0
    """Beyond this distance a row gets a warning."""

    def check(self) -> None:
        require((self.columns >= 0).all() and (self.scale > 0).all(), "scales must be positive")
        require(0 < self.usual <= self.far, "the distances must be in order")

    def parts(self, values: Floats) -> Floats:
        """Return each column's part in each row's squared distance."""
        cells = values[:, self.columns]
        with np.errstate(over="ignore"):
            z = (np.where(np.isnan(cells), self.fill, cells) - self.center) / self.scale
        z = np.clip(z, -_LARGEST_SCORE, _LARGEST_SCORE)
        return z * (self.weight * z - z @ self.axes.T @ self.axes)

    def distance(self, values: Floats) -> Floats:
        return np.sqrt(np.maximum(self.parts(values).sum(axis=1), 0.0))

    def remoteness(self, values: Floats) -> Floats:
        """Return how many times the usual distance each row lies away, and at least 1."""
        return np.maximum(self.distance(values) / self.usual, 1.0)


def fit_domain(X: Floats, columns: Ints, fill: Floats, groups: Ints | None) -> Domain | None:
    """Learn from finite X, whose columns stand at ``columns`` of the rows to be judged.

    The limits come from held-out distances: a row, or its group, lies closer to a fit that saw it.
    """
    step = 1 + (len(X) - 1) // _MOST_ROWS
    X, groups = X[::step], None if groups is None else groups[::step]
    varying = np.flatnonzero(~is_indicator(X) & (X.std(axis=0) > 0))
    if len(X) < _LEAST_ROWS or not len(varying):
        return None
    picked = varying[:: 1 + (len(varying) - 1) // _MOST_COLUMNS]
    X = fit_limits(X[:, picked], margin=0.0)(X[:, picked])
    scale = X.std(axis=0)
    is_few = groups is None or len(np.unique(groups)) < MIN_ROWS
    folds = assign_folds(np.zeros(len(X), np.int64), 5, None if is_few else groups, seed=0)
    held_out = np.concatenate(
        [_fit_axes(X[folds != k], scale).distance(X[folds == k]) for k in range(5)]
    )
    usual, rare = np.quantile(held_out, [_USUAL_SHARE, _FAR_SHARE]).tolist()
    usual = max(usual, 1.0)
    return replace(
        _fit_axes(X, scale),
        columns=columns[picked],
        fill=fill[picked],
        usual=usual,
        far=max(_FAR * usual, rare),
    )


def _fit_axes(X: Floats, scale: Floats) -> Domain:
    """The axes that are not kept share their mean variance (Tipping and Bishop, 1999)."""
    center = X.mean(axis=0)
    Z = (X - center) / scale
    variances, axes = np.linalg.eigh(Z.T @ Z / len(Z))  # In ascending order of variance.
    n_rest = max(len(variances) - min(len(X) // MIN_ROWS, _MOST_AXES), 1)
    variances = np.maximum(variances, 0.0) + _LEAST_VARIANCE
    weight = 1 / float(variances[:n_rest].mean())
    lengths = np.sqrt(np.maximum(weight - 1 / variances[n_rest:], 0.0))
    return Domain(
        np.arange(len(scale)), center, center, scale, (axes[:, n_rest:] * lengths).T.copy(), weight
    )

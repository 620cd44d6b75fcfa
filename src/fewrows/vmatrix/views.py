"""Views of the columns: the maps that a row goes through before a kernel sees it.

A view is a record that can be called on rows, and has ``n_features`` and a typical row, ``center``.
To add one, write its record and its ``fit_`` function, and list it in ``View``.
"""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from scipy.special import expit

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.records import Record, require
from fewrows.numerics.limits import fit_limits
from fewrows.numerics.scaling import ClippedView, Scaling, fit_scaling, is_indicator
from fewrows.numerics.spectra import Preprocessing
from fewrows.vmatrix.measures import Empirical

_MAX_KNOTS = 2000
_N_STEPS, _NARROWEST_STEP = 7, 0.01
_OTHERS_VARIANCE = 0.1  # The total for the columns beside a spectrum, which itself has 1.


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


class WarpedView(Record):
    """Each column's z-score plus some rising logistic steps, all with their own ``heights``."""

    before: Scaling
    middles: Annotated[Floats, "steps features"]
    widths: Annotated[Floats, "steps features"]
    heights: Annotated[Floats, "terms features"]

    def check(self) -> None:
        shape = len(self.middles) + 1, self.before.n_features
        require(self.heights.shape == shape, "each column and step needs a height")
        require((self.widths > 0).all(), "widths must be positive")

    @property
    def n_features(self) -> int:
        return self.before.n_features

    @property
    def center(self) -> Floats:
        return self.before.center

    def basis(self, X: Floats) -> Floats:
        """Return the z-scores and then the steps, as (terms, rows, columns)."""
        z = self.before(X)
        return np.concatenate([z[None], expit((z - self.middles[:, None]) / self.widths[:, None])])

    def __call__(self, X: Floats) -> Floats:
        return np.einsum("kj,kij->ij", self.heights, self.basis(X))


def fit_warped_view(X: Floats, weights: Floats) -> WarpedView:
    """Put the steps at even quantiles, so that the view starts between z-scores and ranks."""
    before = fit_scaling(X, weights)
    quantiles = np.quantile(before(X), np.linspace(0, 1, _N_STEPS + 2), axis=0)
    widths = np.maximum((quantiles[2:] - quantiles[:-2]) / 4, _NARROWEST_STEP)
    heights = np.outer([0.5, *[0.25] * _N_STEPS], np.ones(X.shape[1]))
    return WarpedView(before, quantiles[1:-1], widths, heights)


class SpectralView(Record):
    """Each spectrum, preprocessed, and then some ``others`` of the columns; all scaled."""

    n_features: int
    spectra: tuple[Preprocessing, ...]
    others: Annotated[Ints, "others"]
    after: Scaling
    center: Annotated[Floats, "features"]

    def check(self) -> None:
        read = np.concatenate([self.others, *(spectrum.columns for spectrum in self.spectra)])
        require(((read >= 0) & (read < self.n_features)).all(), "a view must read columns")
        width = len(self.others) + sum(len(spectrum.middles) for spectrum in self.spectra)
        require(self.after.n_features == width, "one scale per column")

    def __call__(self, X: Floats) -> Floats:
        return self.after(np.hstack(_spectral_parts(X, self.spectra, self.others)))


def fit_spectral_view(
    X: Floats, weights: Floats, *, spectra: tuple[Preprocessing, ...], others: Ints, autoscale: bool
) -> SpectralView:
    """Give each spectrum a total variance of 1; with ``autoscale``, its points share that evenly.

    Outliers are limited only now, since clipping single columns would bend a curve.
    """
    parts = _spectral_parts(X, spectra, others)
    viewed = np.hstack(parts)
    after = fit_scaling(viewed, weights, fit_limits(viewed))
    scales = after.scale.copy()
    *by_spectrum, of_others = np.split(scales, np.cumsum([part.shape[1] for part in parts[:-1]]))
    for scale in by_spectrum:
        varies = np.isfinite(scale)
        even = np.sqrt(varies.sum()) * scale[varies]
        scale[varies] = even if autoscale else np.linalg.norm(scale[varies])
    of_others *= np.sqrt(len(others) / _OTHERS_VARIANCE)
    center = np.average(X, axis=0, weights=weights)
    return SpectralView(X.shape[1], spectra, others, replace(after, scale=scales), center)


def _spectral_parts(X: Floats, spectra: tuple[Preprocessing, ...], others: Ints) -> list[Floats]:
    return [*(preprocess(X) for preprocess in spectra), X[:, others]]


class NarrowView(Record):
    """Another view, of some columns only."""

    n_features: int
    columns: Annotated[Ints, "columns"]
    inner: Scaling | ClippedView | RankView | SpectralView
    center: Annotated[Floats, "features"]

    def check(self) -> None:
        require(np.isin(self.columns, range(self.n_features)).all(), "a view must read columns")
        require(self.inner.n_features == len(self.columns), "the inner view must take them all")

    def __call__(self, X: Floats) -> Floats:
        return self.inner(X.take(self.columns, axis=1))


def widen(view: Any, columns: Ints, row: Floats) -> NarrowView:
    """Let a view of some columns take whole rows. The others are constant, as in ``row``."""
    center = row.copy()
    center[columns] = view.center
    return NarrowView(len(row), columns, view, center)


View = Scaling | ClippedView | RankView | WarpedView | SpectralView | NarrowView

"""The measure μ, one column at a time, and its integrals of the step and the Gaussian.

Each method maps an array of shape (rows, columns) to another of that shape:

- ``cdf``: μ(t < x) + μ(t = x) / 2
- ``log_step_mass``: log μ(t ≥ x)
- ``log_gaussian_mass``: log ∫ exp(-(t - x)² / 2σ²) dμ(t)
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from fewrows.core.arrays import Floats

# A column that is constant in the reference rows is a spike this wide, relative to the data.
_SPIKE_WIDTH = 1e-6


class Empirical(NamedTuple):
    """Point masses at some rows."""

    rows: Floats
    weights: Floats

    def cdf(self, X: Floats) -> Floats:
        below, above = self._tails(X)
        return (1 + below - above) / 2

    def log_step_mass(self, X: Floats) -> Floats:
        return np.log(1 - self._tails(X)[0])

    def _tails(self, X: Floats) -> tuple[Floats, Floats]:
        """Return μ(t < x) and μ(t > x), by sorting X in among the rows with no weight."""
        pooled, weights = self
        if X is not self.rows:
            pooled, weights = np.vstack([X, pooled]), np.r_[np.zeros(len(X)), weights]
        order = np.argsort(pooled, axis=0)
        ascending = np.take_along_axis(pooled, order, axis=0)
        below, above = np.empty((2, *pooled.shape))
        for tail, way in ((below, slice(None)), (above, slice(None, None, -1))):
            np.put_along_axis(
                tail, order[way], _share_before(ascending[way], weights[order[way]]), 0
            )
        return below[: len(X)], above[: len(X)]


def _share_before(ordered: Floats, weights: Floats) -> Floats:
    """Return the share of each column's weight that comes before each run of equal values."""
    totals = np.cumsum(weights, axis=0)
    before = np.zeros(ordered.shape)
    before[1:] = np.where(ordered[1:] != ordered[:-1], totals[:-1], 0.0)
    return np.maximum.accumulate(before, axis=0) / totals[-1]


class Uniform(NamedTuple):
    """Uniform on center ± radius."""

    center: Floats
    radius: Floats

    def cdf(self, X: Floats) -> Floats:
        return np.clip((1 + (X - self.center) / self.radius) / 2, 0.0, 1.0)

    def quantile(self, shares: Floats) -> Floats:
        return self.center + self.radius * (2 * shares - 1)

    def log_step_mass(self, X: Floats) -> Floats:
        return np.log(1 - self.cdf(X))

    def log_gaussian_mass(self, X: Floats, sigma: Floats) -> Floats:
        # By symmetry both ends can be put in the lower tail, where log Φ keeps its digits.
        offset = np.abs(X - self.center)
        near = log_ndtr((self.radius - offset) / sigma)
        far = log_ndtr((-self.radius - offset) / sigma)
        return near + np.log(-np.expm1(far - near) * np.sqrt(np.pi / 2) * sigma / self.radius)


class Normal(NamedTuple):
    """Normal, with independent columns."""

    mean: Floats
    deviation: Floats

    def cdf(self, X: Floats) -> Floats:
        return ndtr((X - self.mean) / self.deviation)

    def quantile(self, shares: Floats) -> Floats:
        return self.mean + self.deviation * ndtri(shares)

    def log_step_mass(self, X: Floats) -> Floats:
        return log_ndtr((self.mean - X) / self.deviation)

    def log_gaussian_mass(self, X: Floats, sigma: Floats) -> Floats:
        spread = np.hypot(sigma, self.deviation)
        return np.log(sigma / spread) - ((X - self.mean) / spread) ** 2 / 2


def fit_measure(name: str, reference: Empirical, extent: Floats) -> Empirical | Uniform | Normal:
    """Estimate μ from the reference rows; ``extent`` is each column's range over all the data."""
    rows, weights = reference
    if name == "empirical":
        return reference
    if name == "uniform":
        # One mean gap is added at each end: otherwise a column's largest row has no mass above it.
        low, high = rows.min(axis=0), rows.max(axis=0)
        radius = (high - low) * (0.5 + 1 / max(weights.sum() - 1, 1))
        return Uniform((low + high) / 2, np.maximum(radius, _SPIKE_WIDTH * extent))
    deviation = np.sqrt(column_variances(reference))
    mean = np.average(rows, axis=0, weights=weights)
    return Normal(mean, np.maximum(deviation, _SPIKE_WIDTH * extent))


def column_variances(sample: Empirical) -> Floats:
    rows, weights = sample
    return np.average((rows - np.average(rows, 0, weights)) ** 2, 0, weights)

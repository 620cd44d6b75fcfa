"""Ridge regression on the logarithms of a table of intensities, all at once."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.linear.model import CurveTerms
from fewrows.linear.tuning import RidgeFit, fit_ridge
from fewrows.numerics.limits import Limits

MANY_COLUMNS = 10
"""From this many, skewed columns are taken for intensities of one kind."""

_FEWEST_VALUES = 5
_TAIL = 0.05
_SKEWED = 1.5  # The upper tail's distance from the median, over the lower tail's.
_LARGEST_LOGARITHM = 230.0


def columns_to_log(X: Floats) -> Ints:
    """Return no column, unless half of the continuous ones are never negative and are skewed.

    Then return those, and the other positive ones that lean the same way.
    """
    ordered = np.sort(X, axis=0)
    is_continuous = np.count_nonzero(np.diff(ordered, axis=0), axis=0) >= _FEWEST_VALUES - 1
    tail = round(_TAIL * (len(X) - 1))
    low, middle, high = ordered[tail], ordered[len(X) // 2], ordered[-1 - tail]
    skewed = is_continuous & (ordered[0] >= 0) & (high - middle > _SKEWED * (middle - low))
    if 2 * skewed.sum() < max(is_continuous.sum(), 1):
        return np.empty(0, np.int64)
    leaning = is_continuous & (ordered[0] > 0) & (high - middle > middle - low)
    return np.flatnonzero(skewed | leaning)


def log_terms(X: Floats, columns: Ints) -> CurveTerms:
    """A column with zeros is first raised by a power of ten, below most of its other values."""
    ordered = np.sort(X[:, columns], axis=0)
    n_zeros = np.count_nonzero(ordered == 0, axis=0)
    quartile = np.minimum(n_zeros + (len(X) - n_zeros) // 4, len(X) - 1)
    small = ordered[quartile, np.arange(len(columns))]
    offsets = 10 ** np.floor(np.log10(np.where(small > 0, small, 1.0)))
    return CurveTerms(columns, np.where(n_zeros, -offsets, 0.0), np.ones(len(columns), bool))


def logged(X: Floats, columns: Ints) -> Floats:
    """Return X with the logarithms in their columns' places."""
    replaced = X.copy()
    replaced[:, columns] = log_terms(X, columns)(X)
    return replaced


def fit_log_ridge(X: Floats, columns: Ints, *arguments: Any, average: bool = False) -> RidgeFit:
    """Do as `fit_ridge` on the logarithms of ``columns``, and return a model of X's own units."""
    terms = log_terms(X, columns)
    model, held_out = fit_ridge(logged(X, columns), *arguments, average=average)
    coefficients = np.hstack([model.coefficients, model.coefficients[:, columns]])
    means = np.r_[model.means, model.means[columns]]
    coefficients[:, columns], means[columns] = 0.0, X[:, columns].mean(axis=0)
    ends = np.array([model.limits.lowest, model.limits.highest])
    low, high = np.exp(np.clip(ends[:, columns], -_LARGEST_LOGARITHM, _LARGEST_LOGARITHM))
    # A new zero means "below detection", so it counts as about half of the least value seen.
    low = np.maximum(low, X[:, columns].min(axis=0) / 2)
    low = np.where(terms.knots, 0.0, _rounded(low, np.floor, digits=1))
    ends[:, columns] = low, _rounded(high, np.ceil, digits=2)
    changed = replace(
        model, limits=Limits(*ends), means=means, coefficients=coefficients, curves=terms
    )
    return RidgeFit(changed, held_out)


def _rounded(values: Floats, rounding: Any, digits: int) -> Floats:
    step = 10 ** (np.floor(np.log10(values)) + 1 - digits)
    return rounding(values / step) * step

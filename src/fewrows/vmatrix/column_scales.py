"""A scale for each column of a Matérn kernel, by the marginal likelihood."""

from functools import partial

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.vmatrix.marginal_likelihood import (
    Term,
    distinct_rows,
    most_probable,
    negative_log_likelihood,
)

_MAX_ROWS = 200
_MAX_STEPS = 8  # More steps fit the rows better, and new rows no better.
# Normal priors on the logarithms of each column's scale, of a factor common to all, and of γ.
_COLUMN_SPREAD, _COMMON_SPREAD, _NOISE_SPREAD, _LOG_NOISE = 1.0, 1.5, 4.0, -3.0
# A trial step beyond these logarithms would drown the distances between like rows in rounding.
_MAX_COLUMN, _MAX_COMMON, _MAX_NOISE = 3.0, 2.0, 10.0


def learn_column_scales(X: Floats, Y: Floats, weights: Floats, seed: int) -> Floats:
    """Return what to multiply each column by, for the Matérn kernel with γ = 1."""
    X, Y, weights = distinct_rows(X, Y, weights, _MAX_ROWS, seed)
    if not Y.size:
        return np.ones(X.shape[1])
    counts = [X.shape[1], 1, 1]
    logs = most_probable(
        partial(cost_of_scales, X=X - X.mean(axis=0), Y=Y, weights=weights),
        np.repeat([0.0, 0.0, _LOG_NOISE], counts),
        np.repeat([_COLUMN_SPREAD, _COMMON_SPREAD, _NOISE_SPREAD], counts),
        np.repeat([_MAX_COLUMN, _MAX_COMMON, _MAX_NOISE], counts),
        _MAX_STEPS,
    )
    return np.exp(logs[:-2] + logs[-2])


def cost_of_scales(logs: Floats, X: Floats, Y: Floats, weights: Floats) -> tuple[float, Floats]:
    """Return the negative log-likelihood and its gradient at log(scales, common factor, γ)."""
    Z = X * np.exp(logs[:-2] + logs[-2])
    value, gradient = negative_log_likelihood([Term("matern", Z)], np.exp(logs[-1]), Y, weights)
    by_column = np.sum(gradient.by_rows[0] * Z, axis=0)
    return value, np.r_[by_column, by_column.sum(), gradient.by_log_noise]

"""A scale for each column, by the marginal likelihood of a Gaussian process.

The outputs are independent draws with covariance s² C, where C = K + 1 + γ diag(w)⁻¹, K is the
Matérn kernel on the scaled columns and each output has its own best s². Up to a constant, the
negative log-likelihood per output is then (log |C| + n log yᵀC⁻¹y) / 2.
"""

import numpy as np
import scipy
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

from fewrows.core.arrays import Floats
from fewrows.numerics.kernels import squared_distances

_MAX_ROWS = 300
_MAX_STEPS = 8  # More steps fit the rows better, and new rows no better.
_LEAST_NOISE = 1e-6
# Normal priors on the logarithms of each column's scale, of a factor common to all, and of γ.
_COLUMN_SPREAD, _COMMON_SPREAD, _NOISE_SPREAD, _LOG_NOISE = 1.0, 1.5, 4.0, -3.0
# A trial step beyond these logarithms would drown the distances between like rows in rounding.
_MAX_COLUMN, _MAX_COMMON, _MAX_NOISE = 3.0, 2.0, 10.0


def learn_column_scales(X: Floats, Y: Floats, weights: Floats, seed: int) -> Floats:
    """Return what to multiply each column by, for the Matérn kernel with γ = 1."""
    n_columns = X.shape[1]
    # Copies of a row would pass for evidence that there is no noise.
    table, copy_of = np.unique(np.hstack([X, Y]), axis=0, return_inverse=True)
    kept = np.random.default_rng(seed).permutation(len(table))[:_MAX_ROWS]
    weights = np.bincount(copy_of.ravel(), weights)[kept].astype(np.float64)
    X, Y = np.hsplit(table[kept] - table[kept].mean(axis=0), [n_columns])
    if not (varies := np.ptp(Y, axis=0) > 0).any():
        return np.ones(n_columns)
    prior = np.r_[np.zeros(n_columns + 1), _LOG_NOISE]
    spreads = np.r_[np.full(n_columns, _COLUMN_SPREAD), _COMMON_SPREAD, _NOISE_SPREAD]

    def objective(logs: Floats) -> tuple[float, Floats]:
        value, gradient = negative_log_likelihood(logs, X, Y[:, varies], weights)
        offsets = (logs - prior) / spreads
        return value + float(offsets @ offsets) / 2, gradient + offsets / spreads

    logs = scipy.optimize.minimize(
        objective,
        prior,
        jac=True,
        method="L-BFGS-B",
        bounds=[(None, most) for most in [_MAX_COLUMN] * n_columns + [_MAX_COMMON, _MAX_NOISE]],
        options={"maxfun": _MAX_STEPS, "maxiter": _MAX_STEPS},
    ).x
    return np.exp(logs[:-2] + logs[-2])


def negative_log_likelihood(
    logs: Floats, X: Floats, Y: Floats, weights: Floats
) -> tuple[float, Floats]:
    """Return the mean over the outputs, and its gradient, at log(scales, common factor, γ)."""
    Z, noise = X * np.exp(logs[:-2] + logs[-2]), np.exp(logs[-1])
    radii = np.sqrt(3 * squared_distances(Z, Z))
    np.fill_diagonal(radii, 0.0)
    decay = np.exp(-radii)
    C = (1 + radii) * decay + 1
    C[np.diag_indices_from(C)] += noise / weights + _LEAST_NOISE
    R, _ = dtrtri(cholesky(C.T, lower=True, overwrite_a=True, check_finite=False), lower=True)
    slopes = R.T @ R
    A = slopes @ Y
    fits = np.sum(A * Y, axis=0)
    value = len(Y) / 2 * np.log(fits).mean() - np.log(R.diagonal()).sum()
    slopes -= (A * (len(Y) / fits / len(fits))) @ A.T  # Twice the gradient with respect to C.
    by_noise = noise / 2 * np.sum(slopes.diagonal() / weights)
    slopes *= decay  # K falls by 3 decay / 2 for each unit of squared distance.
    by_column = 3 * np.sum((slopes @ Z - slopes.sum(axis=1)[:, None] * Z) * Z, axis=0)
    return float(value), np.r_[by_column, by_column.sum(), by_noise]

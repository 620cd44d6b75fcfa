"""The marginal likelihood of a Gaussian process, and climbing it under normal priors.

The outputs are independent draws with covariance s² C, where C = Σ a K + 1 + γ diag(w)⁻¹ over some
kernels K, and each output has its own best s². Up to a constant, the negative log-likelihood per
output is then (log |C| + n log yᵀC⁻¹y) / 2.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
import scipy
from scipy.linalg import cholesky
from scipy.linalg.lapack import dpotri

from fewrows.core.arrays import Floats
from fewrows.numerics.kernels import squared_distances

LEAST_NOISE = 1e-6


class Term(NamedTuple):
    """a K, for one of the `Kernel` of this name with γ = 1, on the rows Z."""

    kernel: Literal["matern", "rbf"]
    Z: Floats
    amplitude: float = 1.0


class Gradient(NamedTuple):
    by_rows: list[Floats]
    by_log_amplitudes: list[float]
    by_log_noise: float


def negative_log_likelihood(
    terms: Sequence[Term], noise: float, Y: Floats, weights: Floats
) -> tuple[float, Gradient]:
    """Return the mean over the outputs, and its gradient."""
    kernels, falls = zip(*map(_kernel_and_fall, terms), strict=True)
    C = sum(kernels[1:], kernels[0] + 1)
    C[np.diag_indices_from(C)] += noise / weights + LEAST_NOISE
    L = cholesky(C.T, lower=True, overwrite_a=True, check_finite=False)
    log_root_determinant = np.log(L.diagonal()).sum()
    triangle, _ = dpotri(L, lower=True, overwrite_c=True)
    slopes = np.add(triangle, triangle.T, order="C")
    np.fill_diagonal(slopes, triangle.diagonal())  # This is C⁻¹.
    A = slopes @ Y
    fits = np.sum(A * Y, axis=0)
    slopes -= (A * (len(Y) / fits / len(fits))) @ A.T  # Twice the gradient with respect to C.
    by_amplitudes, by_rows = [float(np.vdot(slopes, K)) / 2 for K in kernels], []
    for term, fall in zip(terms, falls, strict=True):
        fall *= slopes
        by_rows.append(2 * (fall @ term.Z - fall.sum(axis=1)[:, None] * term.Z))
    gradient = Gradient(by_rows, by_amplitudes, noise / 2 * np.sum(slopes.diagonal() / weights))
    return float(len(Y) / 2 * np.log(fits).mean() + log_root_determinant), gradient


def _kernel_and_fall(term: Term) -> tuple[Floats, Floats]:
    """Return a K, and how much it falls for each unit of squared distance."""
    squares = squared_distances(term.Z, term.Z)
    np.fill_diagonal(squares, 0.0)
    exponents = squares if term.kernel == "rbf" else np.sqrt(3 * squares)
    decay = np.exp(np.log(term.amplitude) - exponents)
    if term.kernel == "rbf":
        return decay, decay.copy()
    exponents += 1
    return np.multiply(exponents, decay, out=exponents), np.multiply(decay, 1.5, out=decay)


def most_probable(
    cost: Callable[[Floats], tuple[float, Floats]],
    prior: Floats,
    spreads: Floats,
    highest: Floats,
    n_steps: int,
) -> Floats:
    """Take some L-BFGS steps from the prior's mean. ``cost`` gives a value and a gradient."""

    def objective(parameters: Floats) -> tuple[float, Floats]:
        value, gradient = cost(parameters)
        offsets = (parameters - prior) / spreads
        return value + float(offsets @ offsets) / 2, gradient + offsets / spreads

    bounds, steps = [(None, most) for most in highest], {"maxfun": n_steps, "maxiter": n_steps}
    return scipy.optimize.minimize(
        objective, prior, jac=True, method="L-BFGS-B", bounds=bounds, options=steps
    ).x


def distinct_rows(
    X: Floats, Y: Floats, weights: Floats, most: int, seed: int
) -> tuple[Floats, Floats, Floats]:
    """Return a sample of the rows, the centred outputs that vary in it, and the rows' weights.

    Copies of a row are merged, since they would pass for evidence that there is no noise.
    """
    table, copy_of = np.unique(np.hstack([X, Y]), axis=0, return_inverse=True)
    kept = np.random.default_rng(seed).permutation(len(table))[:most]
    X, Y = np.hsplit(table[kept], [X.shape[1]])
    Y = Y[:, np.ptp(Y, axis=0) > 0]
    return X, Y - Y.mean(axis=0), np.bincount(copy_of.ravel(), weights)[kept].astype(np.float64)

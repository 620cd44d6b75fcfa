"""Shares for several predictors of a number, such that errors which cancel count for something."""

import numpy as np
import scipy  # scipy.optimize loads on first use, which spares `predict` the wait.

from fewrows.core.arrays import Floats

_LEAST_VARIANCE = 1e-20  # Of the worst predictor's, since the best may be exact.


def stack_errors(errors: Floats, weights: Floats, prior: Floats, prior_rows: float) -> Floats:
    """Return the s ≥ 0 of sum 1 that minimises Σ_i w_i (E_i · s)² + prior_rows · σ² |s - prior|².

    E is (rows, predictors), and σ² the best one's mean squared error. Where s sums to 1 that is a
    quadratic form |Ms|², so s is in proportion to the t ≥ 0 that minimises |Mt|² + (Σt - 1)².
    """
    variances = np.average(errors**2, axis=0, weights=weights)
    pull = prior_rows * (max(variances.min(), _LEAST_VARIANCE * variances.max()) or 1.0)
    to_prior = np.eye(len(prior)) - prior[:, None]
    M = np.vstack([np.sqrt(weights / pull)[:, None] * errors, to_prior]) / np.sqrt(weights.sum())
    t, _ = scipy.optimize.nnls(np.vstack([M, np.ones(len(prior))]), np.r_[np.zeros(len(M)), 1.0])
    return t / t.sum()

"""Shares for several predictors of a number, such that errors which cancel count for something."""

import numpy as np
import scipy  # scipy.optimize loads on first use, which spares `predict` the wait.

from fewrows.numerics.arrays import Floats


def stack_errors(errors: Floats, weights: Floats, prior: Floats, pull: float) -> Floats:
    """Return the s ≥ 0 of sum 1 that minimises Σ_i w_i (E_i · s)² + pull · |s - prior|².

    E is (rows, predictors). Where s sums to 1 the objective is a quadratic form |Ms|², so s is in
    proportion to the t ≥ 0 that minimises |Mt|² + (Σt - 1)², which is non-negative least squares.
    """
    to_prior = np.eye(len(prior)) - prior[:, None]
    M = np.vstack([np.sqrt(weights / pull)[:, None] * errors, to_prior]) / np.sqrt(weights.sum())
    t, _ = scipy.optimize.nnls(np.vstack([M, np.ones(len(prior))]), np.r_[np.zeros(len(M)), 1.0])
    return t / t.sum()

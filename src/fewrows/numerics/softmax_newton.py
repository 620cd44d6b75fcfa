"""Newton's method for a few weights on class scores, under a Gaussian prior."""

import numpy as np
from scipy.special import log_softmax

from fewrows.core.arrays import Floats

_MAX_STEPS = 100
_TOLERANCE = 1e-11


def fit_score_weights(
    terms: Floats, targets: Floats, prior: Floats, precision: Floats, fixed: Floats | float = 0.0
) -> Floats:
    """Return the w that minimises a strictly convex cross-entropy.

    With ``terms`` T of shape (k, rows, classes) and ``targets`` Y of shape (rows, classes), whose
    row sums are the rows' weights, that is
    -Σ Y ∘ log softmax(fixed + Σ_j w_j T_j) + (w - prior)ᵀ precision (w - prior) / 2.
    """
    flat = terms.reshape(len(terms), -1)
    row_weights = targets.sum(axis=1)

    def objective(w: Floats) -> tuple[float, Floats]:
        log_proba = log_softmax(fixed + (w @ flat).reshape(targets.shape), axis=1)
        penalty = (w - prior) @ precision @ (w - prior) / 2
        return penalty - np.vdot(targets, log_proba), np.exp(log_proba)

    w = prior
    value, proba = objective(w)
    for _ in range(_MAX_STEPS):
        expected = (row_weights[:, None] * proba).ravel()
        gradient = flat @ (expected - targets.ravel()) + precision @ (w - prior)
        means = np.einsum("jic,ic->ji", terms, proba)
        hessian = (flat * expected) @ flat.T - (means * row_weights) @ means.T + precision
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step <= _TOLERANCE * (1.0 + abs(value)):
            return w - step
        while (trial := objective(w - step))[0] > value:
            step /= 2
        w, (value, proba) = w - step, trial
    return w

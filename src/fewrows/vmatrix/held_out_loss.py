"""How good each candidate's held-out scores are, once each has its own temperature."""

import numpy as np

from fewrows.numerics.arrays import Floats

_PRIOR_SLOPE = 4.0
_SLOPE_SPREAD = 4.0
_MIN_SLOPE = 0.5
_MAX_STEPS = 20
_TOLERANCE = 1e-3


def calibrated_losses(scores: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the best slope a of each candidate in ``scores``, and the loss there.

    With scores S of shape (candidates, rows, classes), the loss is the weighted cross-entropy of
    softmax(a S) against ``targets``, plus (a - 4)² / 32. Newton's method runs on all at once.
    """
    S = scores.transpose(2, 0, 1).copy()  # NumPy sums a short axis fastest when it comes first.
    S -= S.max(axis=0)
    observed = np.einsum("cki,ic->k", S, weights[:, None] * targets)
    slopes = np.full(len(scores), _PRIOR_SLOPE)
    for _ in range(_MAX_STEPS):
        odds = np.exp(slopes[:, None] * S)
        total = odds.sum(axis=0)
        odds *= S
        mean = odds.sum(axis=0) / total
        variance = np.einsum("cki,cki->ki", odds, S) / total - mean**2
        gradient = mean @ weights - observed + (slopes - _PRIOR_SLOPE) / _SLOPE_SPREAD**2
        proposed = slopes - gradient / (variance @ weights + _SLOPE_SPREAD**-2)
        previous = slopes
        slopes = np.clip(proposed, np.maximum(slopes / 2, _MIN_SLOPE), 2 * slopes)
        if np.abs(slopes / previous - 1).max() < _TOLERANCE:
            break
    cross_entropy = np.log(np.exp(slopes[:, None] * S).sum(axis=0)) @ weights - slopes * observed
    return slopes, cross_entropy + ((slopes - _PRIOR_SLOPE) / _SLOPE_SPREAD) ** 2 / 2

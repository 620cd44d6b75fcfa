"""How good each candidate's held-out scores are: for classes, and for numbers."""

from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.numerics.stacking import stack_errors

_PRIOR_SLOPE = 4.0
_SLOPE_SPREAD = 4.0
_MIN_SLOPE = 0.5
_MAX_STEPS = 20
_TOLERANCE = 1e-3
_PRIOR_ROWS = 5.0
_LEAST_ERROR = 1e-20  # For targets within ±1; an exact fit needs a finite logarithm.


class Losses(NamedTuple):
    """The last axis has an entry for each output that is tuned on its own; classes share one."""

    by_row: Floats  # (candidates, rows, outputs)
    slopes: Floats  # (candidates, outputs): what the scores were multiplied by
    surcharges: Floats  # (candidates, outputs)

    def totals(self, weights: Floats) -> Floats:
        return weights @ self.by_row + self.surcharges


class LogLoss(NamedTuple):
    """Cross-entropy, once each candidate has its own temperature."""

    targets: Floats
    weights: Floats

    def losses(self, scores: Floats) -> Losses:
        return calibrated_losses(scores, self.targets, self.weights)

    def sharpness(self, n_rows: float) -> float:
        return 0.13 * n_rows

    def combine(self, scores: Floats, shares: Floats, weights: Floats) -> Floats:
        """Keep the kernels' shares as their merits set them."""
        return shares


class SquaredError(NamedTuple):
    """Squared error, for each output on its own."""

    targets: Floats
    weights: Floats

    def losses(self, scores: Floats) -> Losses:
        ones = np.ones((len(scores), scores.shape[2]))
        return Losses((scores - self.targets) ** 2, ones, _LEAST_ERROR * ones)

    def sharpness(self, n_rows: float) -> float:
        return min(0.1 * n_rows, 40.0)

    def combine(self, scores: Floats, shares: Floats, weights: Floats) -> Floats:
        """Stack the kernels, so that errors which cancel count for something."""
        pairs = zip((scores - self.targets).T, shares.T, strict=True)
        return np.column_stack([stack_errors(E, weights, prior, _PRIOR_ROWS) for E, prior in pairs])


class CautiousSquaredError(SquaredError):
    """For many like kernels, among which the best on few rows is often the luckiest."""

    def sharpness(self, n_rows: float) -> float:
        return min(0.07 * n_rows, 40.0)

    def combine(self, scores: Floats, shares: Floats, weights: Floats) -> Floats:
        return shares


Criterion = LogLoss | SquaredError


def calibrated_losses(scores: Floats, targets: Floats, weights: Floats) -> Losses:
    """Return the best slope a of each candidate in ``scores``, and the loss there.

    With scores S of shape (candidates, rows, classes), the loss is the weighted cross-entropy of
    softmax(a S) against ``targets``, plus (a - 4)² / 32. Newton's method runs on all at once.
    """
    S = scores.transpose(2, 0, 1).copy()  # NumPy sums a short axis fastest when it comes first.
    S -= S.max(axis=0)
    observed = np.einsum("cki,ci->ki", S, targets.T.copy())
    slopes = np.full(len(scores), _PRIOR_SLOPE)
    for _ in range(_MAX_STEPS):
        odds = np.exp(slopes[:, None] * S)
        total = odds.sum(axis=0)
        odds *= S
        mean = odds.sum(axis=0) / total
        variance = np.einsum("cki,cki->ki", odds, S) / total - mean**2
        gradient = (mean - observed) @ weights + (slopes - _PRIOR_SLOPE) / _SLOPE_SPREAD**2
        proposed = slopes - gradient / (variance @ weights + _SLOPE_SPREAD**-2)
        previous = slopes
        slopes = np.clip(proposed, np.maximum(slopes / 2, _MIN_SLOPE), 2 * slopes)
        if np.abs(slopes / previous - 1).max() < _TOLERANCE:
            break
    slopes = slopes[:, None]
    cross_entropy = np.log(np.exp(slopes * S).sum(axis=0)) - slopes * observed
    surcharges = ((slopes - _PRIOR_SLOPE) / _SLOPE_SPREAD) ** 2 / 2
    return Losses(cross_entropy[:, :, None], slopes, surcharges)

"""Probabilities from class scores, by a linear map that is shrunk for small data."""

from typing import Annotated

import numpy as np
from scipy.special import log_softmax

from fewrows.core.arrays import Floats, Ints
from fewrows.core.records import Record
from fewrows.numerics.softmax_newton import fit_score_weights

_MIN_SLOPE = 0.1  # On few rows a free slope can turn negative and reverse the ranking.
_MAX_MIXED_CLASSES = 8  # Mixing has classes² weights: too many to learn beyond this.


class Calibration(Record):
    """P(class | scores) = softmax(slope * scores + scores @ mixing + offsets).

    With three or more classes, ``mixing`` lets one class's score speak for another. That rescues
    a class lying between two others, which least-squares scores mask.
    """

    slope: float
    mixing: Annotated[Floats, "classes classes"]
    offsets: Annotated[Floats, "classes"]

    def log_proba(self, scores: Floats) -> Floats:
        return log_softmax(self.slope * scores + scores @ self.mixing + self.offsets, axis=1)


def fit_calibration(
    scores: Floats,
    y: Ints,
    weights: Floats | None = None,
    *,
    prior_slope: float = 4.0,
    slope_spread: float = 3.0,
    smoothing: float = 0.5,
) -> Calibration:
    """Fit to held-out ``scores`` of shape (rows, classes); for a margin f pass [-f/2, f/2].

    Minimises the cross-entropy against smoothed targets, under independent normal priors: the
    slope's is given, each offset's is N(0, 1), and each mixing weight's has mean 0 and half the
    slope's spread. The defaults suit scores that estimate class probabilities.
    """
    n_rows, n_classes = scores.shape
    weights = np.ones(n_rows) if weights is None else weights
    targets = weights[:, None] * smoothed_targets(y, weights, n_classes, smoothing)
    center = np.average(scores, axis=0, weights=weights)
    n_mixed = n_classes if 2 < n_classes <= _MAX_MIXED_CLASSES else 0
    inputs = np.column_stack([np.ones(n_rows), (scores - center)[:, :n_mixed]])
    terms = np.einsum("ia,bc->abic", inputs, np.eye(n_classes)).reshape(-1, n_rows, n_classes)
    terms = np.concatenate([scores[None], terms])
    prior = np.r_[prior_slope, np.zeros(len(terms) - 1)]
    spreads = np.r_[slope_spread, np.ones(n_classes), [slope_spread / 2] * (n_mixed * n_classes)]
    precision = np.diag(spreads**-2.0)
    fitted = fit_score_weights(terms, targets, prior, precision)
    if fitted[0] < _MIN_SLOPE:
        fitted[0] = _MIN_SLOPE
        fitted[1:] = fit_score_weights(
            terms[1:], targets, prior[1:], precision[1:, 1:], fixed=_MIN_SLOPE * scores
        )
    mixing = np.zeros((n_classes, n_classes))
    mixing[:n_mixed] = fitted[1 + n_classes :].reshape(n_mixed, n_classes)
    return Calibration(float(fitted[0]), mixing, fitted[1 : 1 + n_classes] - center @ mixing)


def smoothed_targets(y: Ints, weights: Floats, n_classes: int, smoothing: float = 0.5) -> Floats:
    """Give a row of a class with m rows 1 - smoothing / (m + 1), and share the rest out evenly.

    At ½ this is Platt's smoothing with Jeffreys' prior in place of the uniform one.
    """
    doubt = smoothing / (np.bincount(y, weights, n_classes)[y] + 1.0)
    targets = np.repeat(doubt[:, None] / (n_classes - 1), n_classes, axis=1)
    targets[np.arange(len(y)), y] = 1.0 - doubt
    return targets

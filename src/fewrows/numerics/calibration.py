"""Probabilities from class scores, by a temperature and offsets that are shrunk for small data."""

from typing import Annotated

import numpy as np
from scipy.special import log_softmax

from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.records import Record
from fewrows.numerics.softmax_newton import fit_score_weights

_MIN_SLOPE = 0.1  # On few rows a free slope can turn negative and reverse the ranking.


class Calibration(Record):
    """P(class | scores) = softmax(slope * scores + offsets)."""

    slope: float
    offsets: Annotated[Floats, "classes"]

    def log_proba(self, scores: Floats) -> Floats:
        return log_softmax(self.slope * scores + self.offsets, axis=1)


def fit_calibration(
    scores: Floats,
    y: Ints,
    weights: Floats | None = None,
    *,
    prior_slope: float = 2.5,
    slope_spread: float = 2.0,
) -> Calibration:
    """Fit to held-out ``scores`` of shape (rows, classes); for a margin f pass [-f/2, f/2].

    Minimises the cross-entropy against Platt's smoothed targets, plus
    ((slope - prior_slope) / slope_spread)² / 2 + |offsets|² / 2. The default prior suits scores
    that estimate class probabilities.
    """
    n_rows, n_classes = scores.shape
    weights = np.ones(n_rows) if weights is None else weights
    targets = weights[:, None] * _smoothed_targets(y, weights, n_classes)
    terms = np.empty((1 + n_classes, n_rows, n_classes))
    terms[0], terms[1:] = scores, np.eye(n_classes)[:, None, :]
    prior = np.r_[prior_slope, np.zeros(n_classes)]
    precision = np.diag(np.r_[slope_spread**-2, np.ones(n_classes)])
    fitted = fit_score_weights(terms, targets, prior, precision)
    if fitted[0] >= _MIN_SLOPE:
        return Calibration(float(fitted[0]), fitted[1:])
    offsets = fit_score_weights(
        terms[1:], targets, prior[1:], precision[1:, 1:], fixed=_MIN_SLOPE * scores
    )
    return Calibration(_MIN_SLOPE, offsets)


def _smoothed_targets(y: Ints, weights: Floats, n_classes: int) -> Floats:
    """Give a row of a class with m rows (m + 1) / (m + 2), and share the rest out evenly."""
    doubt = 1.0 / (np.bincount(y, weights, n_classes)[y] + 2.0)
    targets = np.repeat(doubt[:, None] / (n_classes - 1), n_classes, axis=1)
    targets[np.arange(len(y)), y] = 1.0 - doubt
    return targets

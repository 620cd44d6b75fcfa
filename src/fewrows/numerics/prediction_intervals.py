"""Prediction intervals for any regressor, from its held-out errors.

An error is modelled as σ(x) · ε. The scale σ is a product of smooth factors, one for the
prediction and one for each column that clearly changes the noise. The quantiles of ε are those of
the held-out errors over their scales, as in normalised conformal prediction. Outside the
training rows' domain those errors say little, so σ grows with the distance.
"""

from typing import Annotated

import numpy as np
from scipy.special import expit, logit, ndtr

from fewrows.core.arrays import Floats, Ints
from fewrows.core.parameters import check_fraction
from fewrows.core.records import Record, require
from fewrows.numerics.disclosure import MIN_ROWS, blur
from fewrows.numerics.ranks import rank_test

_KNOT_SCORES = np.linspace(-2, 2, 9)  # A factor is linear between these quantiles, as z-scores.
_PRIOR_SPREADS = 0.3, 0.2, 0.2  # Of the change in log σ along a slope, a V and a step.
_ROW_INFORMATION = 1.5  # mean² / variance of |ε|: 1.75 for normal errors, 1 for Laplace's.
_MAX_COLUMNS = 4
_FALSE_ALARM = 0.1  # The chance that some column of no effect is taken.
_MAX_TESTED_CELLS = 200_000
_N_QUANTILES = 41
_SCORING_STEPS = 20
_PILE_SHARE, _CROWDED_SHARE = 0.05, 0.15


class OutcomeRange(Record):
    """The values that the outcome cannot pass."""

    low: float
    high: float

    def check(self) -> None:
        require(self.low <= self.high, "the limits must be in order")

    def __call__(self, values: Floats) -> Floats:
        return np.clip(values, self.low, self.high)


class NoiseScale(Record):
    """log σ is a sum of piecewise-linear functions: of the prediction, then of ``columns``."""

    columns: Annotated[Ints, "columns"]
    knots: Annotated[Floats, "factors knots"]
    log_factors: Annotated[Floats, "factors knots"]

    def check(self) -> None:
        require(len(self.knots) == 1 + len(self.columns), "one factor for each column")
        require((self.columns >= 0).all() and self.knots.size > 0, "a factor is empty")

    def __call__(self, X: Floats, predictions: Floats, remoteness: Floats | float = 1.0) -> Floats:
        """Far from the training rows, a small predicted error is not trusted to stay small."""
        inputs = np.column_stack([predictions, X[:, self.columns]])
        own = np.exp(_interpolate(inputs, self.knots, self.log_factors).sum(axis=1))
        average = np.exp(self.log_factors.mean(axis=1).sum())
        return own + np.maximum(own, average) * (remoteness - 1)


class PredictionIntervals(Record):
    """``quantiles`` are those of ε, at evenly spaced ``log_odds`` of the probability."""

    possible: OutcomeRange
    scale: NoiseScale
    log_odds: Annotated[Floats, "quantiles"]
    quantiles: Annotated[Floats, "quantiles"]

    def check(self) -> None:
        require(len(self.log_odds) > 1 and (np.diff(self.log_odds) > 0).all(), "odds must rise")

    def __call__(
        self, X: Floats, predictions: Floats, coverage: float, remoteness: Floats | float = 1.0
    ) -> Floats:
        """Return (rows, 2) bounds, which the outcome passes equally often on either side."""
        wanted = logit((1 + check_fraction("coverage", coverage)) / 2) * np.array([-1, 1])
        below, above = np.interp(wanted, self.log_odds, self.quantiles)
        # Past the largest error seen, the tails go on as exponential ones.
        beyond = max(wanted[1] - self.log_odds[-1], 0) * np.ptp(self.quantiles)
        beyond /= np.ptp(self.log_odds)
        errors = [min(below - beyond, 0), max(above + beyond, 0)]
        scales = self.scale(X, predictions, remoteness)
        return self.possible(predictions[:, None] + np.outer(scales, errors))


def find_range(y: Floats) -> OutcomeRange:
    """Return the bounds that the values suggest.

    Zero is one if no value passes it; 1 or 100 if 15% of the rows crowd into the last twentieth
    of the way up to it; and the least or the largest value if 5% of the rows hold it.
    """
    least, most = float(y.min()), float(y.max())
    low, high = (0.0 if least >= 0 else -np.inf), (0.0 if most <= 0 else np.inf)
    for whole in (1.0, 100.0):
        n_close = (y >= whole - (whole - least) / 20).sum()
        if least >= 0 and most <= whole and n_close >= max(MIN_ROWS, _CROWDED_SHARE * len(y)):
            high = whole
    pile = max(MIN_ROWS, _PILE_SHARE * len(y))
    return OutcomeRange(
        least if (y == least).sum() >= pile else low, most if (y == most).sum() >= pile else high
    )


def fit_prediction_intervals(
    X: Floats,
    y: Floats,
    held_out: Floats,
    weights: Floats,
    possible: OutcomeRange,
    remoteness: Floats | float = 1.0,
) -> PredictionIntervals:
    """Learn from each row's prediction by a fit that did not see it; weights must be positive."""
    predictions, weights = possible(held_out), weights / weights.mean()
    errors = (y - predictions) / remoteness
    sizes = np.abs(errors) + 1e-3 * (np.abs(errors).mean() or 1.0)
    scale, left_out = _fit_scale(X, predictions, sizes, weights, np.empty(0, np.int64))
    if (columns := _noisy_columns(X, sizes / left_out)).size:
        scale, left_out = _fit_scale(X, predictions, sizes, weights, columns)
    order = np.argsort(errors / left_out)
    # A new error falls below the k-th of n with the probability k / (n + 1).
    levels = (np.cumsum(weights[order]) + (1 - weights[order]) / 2) / (len(y) + 1)
    log_odds = np.linspace(-1, 1, _N_QUANTILES) * np.log(max(len(y), 2))
    quantiles = np.interp(expit(log_odds), levels, (errors / left_out)[order])
    return PredictionIntervals(possible, scale, log_odds, quantiles)


def _noisy_columns(X: Floats, sizes: Floats) -> Ints:
    """Return the columns whose value, or distance from their middle, tells an error's size."""
    if not X.size:
        return np.empty(0, np.int64)
    step = max(1, min(X.size // _MAX_TESTED_CELLS, len(X) // 2000))
    X, sizes = X[::step], sizes[::step]
    p_values = np.minimum(*(rank_test(A, sizes)[1] for A in (X, np.abs(X - np.median(X, axis=0)))))
    best = np.argsort(p_values, kind="stable")[:_MAX_COLUMNS]
    return best[2 * X.shape[1] * p_values[best] < _FALSE_ALARM]


def _fit_scale(
    X: Floats, predictions: Floats, sizes: Floats, weights: Floats, columns: Ints
) -> tuple[NoiseScale, Floats]:
    """Return σ, and each row's σ as if it had been left out.

    log σ = b + Σ_j (c_j z_j + d_j |z_j| + e_j sign z_j), with z_j the normal score of input j.
    """
    inputs = np.column_stack([predictions, X[:, columns]])
    quantiles = np.quantile(inputs, ndtr(_KNOT_SCORES), axis=0)
    knots = np.sort(np.nan_to_num(blur(quantiles, inputs)), axis=0).T
    knots[0] = quantiles[:, 0]  # Predictions disclose no row, and rounding would depend on units.
    tied = knots[:, :, None] == knots[:, None, :]
    scores = tied @ _KNOT_SCORES / tied.sum(axis=2)
    shapes = scores, np.abs(scores), np.sign(scores)
    terms = np.column_stack([np.ones(len(X)), *(_interpolate(inputs, knots, s) for s in shapes)])
    precision = np.r_[0, np.repeat(_PRIOR_SPREADS, len(knots)) ** -2.0] / _ROW_INFORMATION
    fitted, left_out = _gamma_regression(terms, sizes, weights, precision)
    log_factors = np.einsum("sf,sfk->fk", fitted[1:].reshape(len(shapes), -1), shapes)
    log_factors[0] += fitted[0]
    return NoiseScale(columns, knots, log_factors), np.exp(left_out)


def _gamma_regression(
    terms: Floats, sizes: Floats, weights: Floats, precision: Floats
) -> tuple[Floats, Floats]:
    """Minimise Σ weights · (η + sizes / exp η) + Σ precision · b² / 2, for η = terms · b.

    Returns b, and each η after one step of Fisher's scoring without its own row.
    """
    inverse = np.linalg.inv((terms.T * weights) @ terms + np.diag(precision))
    b = np.r_[np.log(np.average(sizes, weights=weights)), np.zeros(len(precision) - 1)]
    for _ in range(_SCORING_STEPS):
        surprise = sizes * np.exp(-terms @ b) - 1
        step = inverse @ (terms.T @ (weights * surprise) - precision * b)
        b += step / max(1.0, np.abs(terms @ step).max())
    leverage = np.minimum(weights * ((terms @ inverse) * terms).sum(axis=1), 0.5)
    return b, terms @ b - np.minimum(surprise * leverage / (1 - leverage), 1.0)


def _interpolate(inputs: Floats, knots: Floats, values: Floats) -> Floats:
    return np.column_stack(list(map(np.interp, inputs.T, knots, values)))

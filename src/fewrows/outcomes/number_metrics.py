"""The scores and the calibration of predicted numbers."""

from dataclasses import replace

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.outcomes import intervals
from fewrows.outcomes.calibration import CalibrationFit, calibration_metrics, centred
from fewrows.outcomes.intervals import EXPLAINED, LOSS, RATE, Score
from fewrows.outcomes.metric import Metric, mean_score

COVERAGE = 0.9

_MOST_SKEWNESS = 2.0  # The skewness of an exponential distribution.


def _rmse(y: Floats, held_out: Floats, folds: Ints) -> Score:
    """A normal error's square has relative variance 2. A skewed target hides larger errors."""
    squared = mean_score((held_out[..., 0] - y) ** 2)
    root = np.sqrt(squared.estimate)
    skewness = min(abs(np.mean(((y - y.mean()) / (y.std() or 1)) ** 3)), _MOST_SKEWNESS)
    least = (2 + intervals.SKEW_VARIANCE * skewness**2) * squared.estimate / 4 / len(y)
    return Score.of(root, squared.influence / (2 * root or 1), least)


def _r2(y: Floats, held_out: Floats, folds: Ints) -> Score:
    """1 - ρ, for the ratio ρ of the mean squared error to the variance of all the scored rows."""
    errors, deviations = (held_out[..., 0] - y) ** 2, (y - y.mean()) ** 2 * len(y) / (len(y) - 1)
    variance = deviations.mean() if np.ptp(y) else np.nan
    ratio = errors.mean() / variance
    # To first order R² moves as the mean of these does.
    moves = mean_score((ratio * deviations - errors) / variance)
    return replace(moves, by_stratum=np.array([1 - ratio]))


def _coverage(y: Floats, held_out: Floats, folds: Ints) -> Score:
    low, high = held_out[..., 1], held_out[..., 2]
    return mean_score(np.where(np.isnan(low), np.nan, (low <= y) & (y <= high)))


METRICS = {
    "rmse": Metric(
        title="RMSE",
        name="RMSE",
        meaning="The root mean squared error, in the target's units. Large errors count most.",
        scorer=_rmse,
        scale=LOSS,
        bounds=(0.0, np.inf),
        lower_is_better=True,
        has_units=True,
    ),
    "mae": Metric(
        title="MAE",
        name="MAE",
        meaning="The mean size of an error, in the target's units.",
        scorer=lambda y, held_out, folds: mean_score(np.abs(held_out[..., 0] - y)),
        scale=LOSS,
        bounds=(0.0, np.inf),
        lower_is_better=True,
        has_units=True,
    ),
    "r2": Metric(
        title="R²",
        name="R²",
        meaning="The share of the target's variance that is explained. 0 is guessing the mean.",
        scorer=_r2,
        scale=EXPLAINED,
        bounds=(-np.inf, 1.0),
        chance=lambda score: 0.0,
    ),
    "interval_coverage": Metric(
        title="Interval coverage",
        name="interval coverage",
        meaning=f"The share of rows whose value lay in their {COVERAGE:.0%} prediction interval.",
        scorer=_coverage,
        scale=RATE,
        is_share=True,
        ideal=COVERAGE,
    ),
}


def _slope(y: Floats, predictions: Floats, blocks: Ints) -> CalibrationFit:
    """The least-squares slope of the outcome on the prediction, or 0 for a constant one."""
    x, y = centred(predictions[:, 0], blocks), centred(y, blocks)
    weights = x / (x @ x) if np.ptp(x) else np.zeros_like(x)
    residuals = y - (weights @ y) * x
    return CalibrationFit(
        float(weights @ y), weights * residuals, float(weights @ weights * residuals.var())
    )


def _intercept(y: Floats, predictions: Floats, blocks: Ints) -> CalibrationFit:
    residuals = y - predictions[:, 0]
    return CalibrationFit(residuals.mean(), (residuals - residuals.mean()) / len(y), 0.0)


def _ratio(y: Floats, predictions: Floats, blocks: Ints) -> CalibrationFit:
    """The ratio has no interval if the target takes both signs, as a total may be near 0."""
    expected = predictions[:, 0].sum() or np.nan
    ratio, scale = y.sum() / expected, np.nan if y.min() < 0 < y.max() else expected
    return CalibrationFit(ratio, (y - ratio * predictions[:, 0]) / scale, 0.0)


CALIBRATION = calibration_metrics(_slope, _intercept, _ratio, may_be_negative=True)
CALIBRATION["intercept"] = replace(CALIBRATION["intercept"], has_units=True)

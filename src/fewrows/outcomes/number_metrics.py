"""The scores and the calibration of predicted numbers."""

from dataclasses import replace
from functools import partial

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.outcomes.calibration import CalibrationFit, calibration_metrics
from fewrows.outcomes.intervals import rates_interval, skewed_interval
from fewrows.outcomes.metric import Metric, Sampling, Score, mean_score

COVERAGE = 0.9

# Chosen by simulation. A variance is that of a row's loss, per unit of its squared mean.
_UNSEEN_VARIANCE = {"rmse": 4.0, "mae": 0.3, "r2": 2.0}
_MORE_PER_SQUARED_SKEWNESS = {"rmse": 10.0, "mae": 0.1, "r2": 2.0}
_MOST_SKEWNESS = 2.0
_PESSIMISM = {"rmse": 6.0, "mae": 3.0, "r2": 10.0}
# A few large errors make a difference heavy-tailed, and two models learn at different rates.
_PAIRED_WIDENING = {"rmse": 1.4, "mae": 1.25, "r2": 1.4}


def _with_unseen(score: Score, metric: str, mean: float, y: Floats) -> Score:
    """Add (a + b · skewness²) · mean² / rows, for the rare, large errors that a sample misses."""
    skewness = min(abs(np.mean(((y - y.mean()) / (y.std() or 1)) ** 3)), _MOST_SKEWNESS)
    variance = _UNSEEN_VARIANCE[metric] + _MORE_PER_SQUARED_SKEWNESS[metric] * skewness**2
    return replace(score, unseen_variance=variance * mean**2 / len(y))


def _squared_error(y: Floats, held_out: Floats, folds: Ints) -> Score:
    return mean_score((held_out[..., 0] - y) ** 2, folds)


def _rmse(y: Floats, held_out: Floats, folds: Ints) -> Score:
    squared = _squared_error(y, held_out, folds)
    squared = _with_unseen(squared, "rmse", squared.estimate, y)
    root = np.sqrt(squared.estimate)
    return squared.transformed(root, slope=0.5 / root if root else 0.0)


def _rmse_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    squared = score.transformed(score.estimate**2, slope=2 * score.estimate)
    low, high = np.sqrt(skewed_interval(squared, sampling, _PESSIMISM["rmse"]))
    return low, high


def _mae(y: Floats, held_out: Floats, folds: Ints) -> Score:
    score = mean_score(np.abs(held_out[..., 0] - y), folds)
    return _with_unseen(score, "mae", score.estimate, y)


def _r2(y: Floats, held_out: Floats, folds: Ints) -> Score:
    """1 - ρ, for the ratio ρ of the mean squared error to the variance of all the scored rows."""
    deviations = (y - y.mean()) ** 2 * len(y) / (len(y) - 1)
    variance = deviations.mean() if np.ptp(y) else np.nan
    ratio = _squared_error(y, held_out, folds).estimate / variance
    # To first order ρ moves as the mean of these does.
    excess = mean_score(((held_out[..., 0] - y) ** 2 - ratio * deviations) / variance, folds)
    return _with_unseen(excess, "r2", ratio, y).transformed(1 - ratio, slope=-1.0)


def _r2_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    """A skewed target's R² errs both ways, so the unseen variance widens a positive one's top."""
    ratio = score.transformed(1 - score.estimate, slope=-1.0)
    low, high = skewed_interval(ratio, sampling, _PESSIMISM["r2"], max(score.estimate, 0.0))
    return 1 - high, 1 - low


def _coverage(y: Floats, held_out: Floats, folds: Ints) -> Score:
    low, high = held_out[..., 1], held_out[..., 2]
    return mean_score(np.where(np.isnan(low), np.nan, (low <= y) & (y <= high)), folds)


METRICS = {
    "rmse": Metric(
        title="RMSE",
        name="RMSE",
        meaning="The root mean squared error, in the target's units. Large errors count most.",
        scorer=_rmse,
        interval=_rmse_interval,
        bounds=(0.0, np.inf),
        lower_is_better=True,
        has_units=True,
        unseen_disagreement=0.0,
        paired_widening=_PAIRED_WIDENING["rmse"],
    ),
    "mae": Metric(
        title="MAE",
        name="MAE",
        meaning="The mean size of an error, in the target's units.",
        scorer=_mae,
        interval=partial(skewed_interval, pessimism=_PESSIMISM["mae"]),
        bounds=(0.0, np.inf),
        lower_is_better=True,
        has_units=True,
        unseen_disagreement=0.0,
        paired_widening=_PAIRED_WIDENING["mae"],
    ),
    "r2": Metric(
        title="R²",
        name="R²",
        meaning="The share of the target's variance that is explained. 0 is guessing the mean.",
        scorer=_r2,
        interval=_r2_interval,
        bounds=(-np.inf, 1.0),
        chance=lambda score: 0.0,
        unseen_disagreement=0.0,
        paired_widening=_PAIRED_WIDENING["r2"],
    ),
    "interval_coverage": Metric(
        title="Interval coverage",
        name="interval coverage",
        meaning=f"The share of rows whose value lay in their {COVERAGE:.0%} prediction interval.",
        scorer=_coverage,
        interval=rates_interval,
        is_share=True,
        ideal=COVERAGE,
    ),
}


def _slope(y: Floats, predictions: Floats) -> CalibrationFit:
    """The least-squares slope of the outcome on the prediction, or 0 for a constant one."""
    x = predictions[:, 0] - predictions[:, 0].mean()
    weights = x / (x @ x) if np.ptp(x) else np.zeros_like(x)
    residuals = y - y.mean() - (weights @ y) * x
    return CalibrationFit(weights @ y, weights * residuals, weights @ weights * residuals.var())


def _intercept(y: Floats, predictions: Floats) -> CalibrationFit:
    residuals = y - predictions[:, 0]
    return CalibrationFit(residuals.mean(), (residuals - residuals.mean()) / len(y), 0.0)


def _ratio(y: Floats, predictions: Floats) -> CalibrationFit:
    expected = predictions[:, 0].sum() or np.nan
    ratio = y.sum() / expected
    return CalibrationFit(ratio, (y - ratio * predictions[:, 0]) / expected, 0.0)


CALIBRATION = calibration_metrics(_slope, _intercept, _ratio, may_be_negative=True)
CALIBRATION["intercept"] = replace(CALIBRATION["intercept"], has_units=True)

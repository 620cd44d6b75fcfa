"""The three measures of calibration as metrics (Van Calster and others, 2019)."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.outcomes.intervals import ratio_interval, symmetric_interval
from fewrows.outcomes.metric import Metric, Score


class CalibrationFit(NamedTuple):
    """A measure of one repeat's predictions, pooled over its folds."""

    value: float
    influence: Floats
    least_variance: float
    """What the model itself implies. The influence alone sees no doubt where no row is wrong."""


CalibrationMeasure = Callable[[Any, Floats], CalibrationFit]


def calibration_metrics(
    slope: CalibrationMeasure,
    intercept: CalibrationMeasure,
    ratio: CalibrationMeasure,
    may_be_negative: bool = False,
) -> dict[str, Metric]:
    unbounded = partial(Metric, interval=symmetric_interval, bounds=(-np.inf, np.inf))
    return {
        "slope": unbounded(
            title="Calibration slope",
            name="calibration slope",
            meaning="Below 1 the predictions are too extreme; above 1, too close to the average.",
            scorer=partial(_mean_over_repeats, slope),
            is_fitted=True,
            ideal=1.0,
        ),
        "intercept": unbounded(
            title="Calibration intercept",
            name="calibration intercept",
            meaning="Above 0 the predictions are too low on the whole, and below 0 too high.",
            scorer=partial(_mean_over_repeats, intercept),
            is_fitted=True,
            ideal=0.0,
        ),
        "observed_to_expected": unbounded(
            title="Observed to expected",
            name="ratio of observed to expected",
            meaning="The observed total over the predicted total.",
            scorer=partial(_mean_over_repeats, ratio),
            interval=symmetric_interval if may_be_negative else ratio_interval,
            ideal=1.0,
        ),
    }


def _mean_over_repeats(measure: CalibrationMeasure, y: Any, held_out: Floats, folds: Ints) -> Score:
    fits = [measure(y, predictions) for predictions in held_out]
    value, influence, variance = (np.mean(part, axis=0) for part in zip(*fits, strict=True))
    unseen = max(variance - influence @ influence, 0.0)
    return Score(np.array([value]), np.array([len(y)]), np.empty(0), influence, unseen)

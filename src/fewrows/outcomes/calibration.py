"""The measures of calibration as metrics (Van Calster and others, 2019)."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.outcomes.intervals import RATIO, SLOPE, UNBOUNDED, Score
from fewrows.outcomes.metric import Metric


class CalibrationFit(NamedTuple):
    """A measure of one repeat's predictions."""

    value: float
    influence: Floats
    least_variance: float
    """What the model itself implies. The influence alone sees no doubt where no row is wrong."""


CalibrationMeasure = Callable[[Any, Floats, Ints], CalibrationFit]
"""Takes targets, one repeat's predictions and each row's block, from 0.

A block is a fold or a centre. A slope gives each its own intercept, since their levels differ.
"""


def calibration_metrics(
    slope: CalibrationMeasure,
    intercept: CalibrationMeasure,
    ratio: CalibrationMeasure,
    may_be_negative: bool = False,
) -> dict[str, Metric]:
    unbounded = partial(Metric, scale=UNBOUNDED, bounds=(-np.inf, np.inf))
    return {
        "slope": unbounded(
            title="Calibration slope",
            name="calibration slope",
            meaning="Below 1 the predictions are too extreme; above 1, too close to the average.",
            scorer=partial(mean_over_repeats, slope),
            scale=SLOPE,
            chance=lambda score: 0.0,
            is_fitted=True,
            ideal=1.0,
        ),
        "intercept": unbounded(
            title="Calibration intercept",
            name="calibration intercept",
            meaning="Above 0 the predictions are too low on the whole, and below 0 too high.",
            scorer=partial(mean_over_repeats, intercept),
            is_fitted=True,
            ideal=0.0,
        ),
        "observed_to_expected": unbounded(
            title="Observed to expected",
            name="ratio of observed to expected",
            meaning="The observed total over the predicted total.",
            scorer=partial(mean_over_repeats, ratio),
            scale=UNBOUNDED if may_be_negative else RATIO,
            ideal=1.0,
        ),
    }


def mean_over_repeats(measure: CalibrationMeasure, y: Any, held_out: Floats, blocks: Ints) -> Score:
    repeats = zip(held_out, blocks, strict=True)
    fits = [measure(y, predictions, np.unique_inverse(b)[1]) for predictions, b in repeats]
    value, influence, variance = (np.mean(part, axis=0) for part in zip(*fits, strict=True))
    return Score.of(value, influence, variance)


def centred(values: Floats, blocks: Ints) -> Floats:
    """Return the values less their block's mean, and exact zeros where that is all they are."""
    found = values - (np.bincount(blocks, values) / np.bincount(blocks))[blocks]
    return found * (np.abs(found).max() > 1e-13 * np.abs(values).max())

"""What only a number has: the observed values and the errors, by the prediction."""

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.evaluation.result import Result
from fewrows.outcomes.numbers import Numbers
from fewrows.report.charts.chart import Axis, Chart, above_histogram, padded
from fewrows.report.charts.marks import ORANGE, PALE, Band, Line, Mark, Points, reference, segments
from fewrows.report.judgement import with_unit
from fewrows.report.smoothing import Smooth, smooth_numbers


def observed(result: Result) -> Chart:
    y, predictions = _rows(result)
    predicted = predictions[0, :, 0]
    limits = padded([y, predicted])
    return Chart(
        [reference(limits, limits, "ideal"), _cloud(predicted, y)],
        Axis(with_unit("Predicted", result), limits=limits),
        Axis(with_unit("Observed", result), limits=limits),
    )


def residuals(result: Result) -> Chart:
    y, predictions = _rows(result)
    predicted, low, high = predictions[0].T
    errors, is_missed = y - predicted, (y < low) | (y > high)
    marks: list[Mark] = [
        segments(predicted, low - predicted, predicted, high - predicted, PALE),
        reference(padded(predicted), (0, 0)),
        _cloud(predicted[~is_missed], errors[~is_missed], "within its interval"),
        Points(predicted[is_missed], errors[is_missed], colour=ORANGE, marker="D", label="outside"),
    ]
    x = Axis(with_unit("Predicted", result), limits=padded(predicted))
    return Chart(marks, x, Axis(with_unit("Observed minus predicted", result)))


def calibration_curve(result: Result) -> Smooth:
    y, predictions = _rows(result)
    return smooth_numbers(y, predictions[..., 0], result.sampling)


def calibration(result: Result) -> Chart:
    x, mean, low, high = calibration_curve(result)
    marks: list[Mark] = [Band(x, low, high), Line(x, mean), reference(x, x, "ideal")]
    chart = Chart(
        marks, Axis(with_unit("Predicted", result)), Axis(with_unit("Mean observed", result))
    )
    return above_histogram(chart, _rows(result)[1][..., 0].ravel())


def _rows(result: Result) -> tuple[Floats, Floats]:
    if not isinstance(result.outcome, Numbers):
        raise ValueError("This plot is of a predicted number, and this evaluation has none.")
    return result.y[result.assessed], result.held_out[:, result.assessed]


def _cloud(x: Floats, y: Floats, label: str | None = None) -> Points:
    return Points(
        x, y, size=float(np.clip(18 / (len(x) + 1) ** 0.3, 1.5, 4.5)), opacity=0.7, label=label
    )

"""What only classes have: the rows by their true and their predicted class."""

import numpy as np
import pandas as pd

from fewrows.evaluation.result import Result
from fewrows.outcomes.classes import Classes
from fewrows.outcomes.risks import Risks
from fewrows.report.charts.chart import Axis, Chart
from fewrows.report.charts.marks import INK, Boxes, Mark, Text
from fewrows.report.charts.names import wrap
from fewrows.report.plots.risks import calibration_of
from fewrows.report.smoothing import Smooth, smooth_risks
from fewrows.report.thresholds import call_rates


def confusion_counts(result: Result) -> pd.DataFrame:
    """Count the assessed rows by true class, down, and predicted class, as a mean over repeats."""
    outcome = _classes(result)
    n_classes = len(outcome.classes)
    rows = result.assessed
    cells = result.y[rows] * n_classes + result.held_out[:, rows, -1].astype(int)
    counts = np.bincount(cells.ravel(), minlength=n_classes**2).reshape(n_classes, -1)
    order = slice(None) if outcome.order is None else outcome.order
    labels = outcome.classes[order]
    return pd.DataFrame(counts[order][:, order] / result.n_repeats, labels, labels)


def rates_by_class(result: Result) -> pd.DataFrame:
    """Tabulate the calls of each assessed class against the rest."""
    outcome, y = _classes(result), result.y[result.assessed]
    calls, ones = result.held_out[:, result.assessed, -1], np.ones(len(y))
    shift = result.population.shift if result.population else 0.0
    return pd.DataFrame(
        {
            "label": outcome.classes[code],
            "n_rows": np.count_nonzero(y == code),
            **call_rates(
                y == code,
                1.0 * (calls == code),
                ones,
                result.sampling,
                shift if outcome.classes[code] == outcome.positive else -shift,
            ),
        }
        for code in (range(len(outcome.classes)) if outcome.order is None else outcome.order)
        if code in y
    )


def confusion(result: Result) -> Chart:
    table = confusion_counts(result)
    counts, n_classes = table.to_numpy(), len(table)
    size = min(9.0, 60 / n_classes)
    marks: list[Mark] = []
    for true, called in np.argwhere(counts):
        share = counts[true, called] / counts[true].sum()
        corners = called - 0.48, true - 0.48, called + 0.48, true + 0.48
        count = f"{counts[true, called]:,.{int(counts[true, called] < 99.95)}f}".removesuffix(".0")
        text = f"{count}\n({share:.0%})" if n_classes <= 4 else count
        marks += [
            Boxes(*corners, opacity=0.05 + 0.95 * share),
            Text(
                called,
                true,
                text,
                colour="white" if share > 0.75 else INK,
                size=size,
                is_centred=True,
            ),
        ]
    down = [wrap(label, 16) for label in table.index]
    across = [wrap(label, max(30 // n_classes, 1)) for label in table.index]
    if any(name.count("\n") > (n_classes <= 3) for name in across):
        across = [str(number) for number in range(1, n_classes + 1)]
        down = [f"{name} [{number}]" for name, number in zip(down, across, strict=True)]
    return Chart(
        marks,
        Axis("Predicted class", limits=(-0.5, n_classes - 0.5), names=dict(enumerate(across))),
        Axis("True class", limits=(n_classes - 0.5, -0.5), names=dict(enumerate(down))),
        max(160, 11 * n_classes * max(name.count("\n") + 1 for name in down)),
    )


def overall_calibration(result: Result) -> Chart:
    return calibration_of(_calibrated_risks(result), result.sampling)


def overall_curve(result: Result) -> Smooth:
    return smooth_risks(_calibrated_risks(result), result.sampling)


def _calibrated_risks(result: Result) -> Risks:
    """Return the question that the three measures of calibration are about, in every repeat."""
    rows = result.assessed
    asked = [_classes(result).calibrated_risks(result.y[rows], p[rows]) for p in result.held_out]
    happened, risk = (np.array([getattr(a, name) for a in asked]) for name in ("happened", "risk"))
    return asked[0]._replace(happened=happened, risk=risk)


def _classes(result: Result) -> Classes:
    if not isinstance(result.outcome, Classes):
        raise ValueError("This plot is of classes, and this evaluation has none.")
    return result.outcome

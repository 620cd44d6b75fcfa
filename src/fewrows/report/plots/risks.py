"""Charts of the risks that an outcome asks about."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.evaluation.result import Result
from fewrows.outcomes.intervals import Sampling
from fewrows.outcomes.risks import Risks
from fewrows.report import curves
from fewrows.report.charts.chart import Axis, Chart, above_histogram, padded, percent_tick
from fewrows.report.charts.marks import (
    COLOURS,
    DASHES,
    GREEN,
    INK,
    ORANGE,
    Band,
    Line,
    Mark,
    reference,
)
from fewrows.report.smoothing import smooth_risks
from fewrows.report.thresholds import chosen_threshold, usual_range
from fewrows.report.views import is_equation, published_equation

_UNIT = (-0.02, 1.02)
_N_THRESHOLDS = 100


def share_axis(title: str, limits: tuple[float, float] = _UNIT) -> Axis:
    return Axis(title, limits=limits, format=percent_tick)


def drawn(asked: Sequence[Risks]) -> list[Risks]:
    """Return as many questions as there are colours, in the one order that all charts use."""
    return sorted(asked[: len(COLOURS)], key=curves.prevalence, reverse=True)


def lines(by_label: Mapping[str, tuple[Floats, Floats]]) -> list[Mark]:
    styled = zip(by_label.items(), COLOURS, DASHES, strict=False)
    return [Line(*xy, colour=c, dashes=dashes, label=label) for (label, xy), c, dashes in styled]


def roc(result: Result) -> Chart:
    marks = _by_question(result, curves.roc)
    return Chart(
        [*marks, reference((0, 1), (0, 1), "chance")],
        share_axis("1 − specificity"),
        share_axis("Sensitivity"),
    )


def precision_recall(result: Result) -> Chart:
    marks = _by_question(result, curves.precision_by_recall)
    if len(marks) == 1:
        marks.append(reference((0, 1), [curves.prevalence(_asked(result)[0])] * 2, "chance"))
    return Chart(marks, share_axis("Sensitivity"), share_axis("Positive predictive value"))


def calibration(result: Result) -> Chart:
    asked = _asked(result)
    if len(asked) == 1:
        return calibration_of(asked[0], result.sampling)
    marks = _by_question(result, lambda risks: smooth_risks(risks, result.sampling)[:2])
    return _calibration_chart(marks, padded(np.concatenate([m.extent()[0] for m in marks])))


def calibration_of(risks: Risks, sampling: Sampling) -> Chart:
    """Draw one question's curve and band over the range of its risks, above their histogram."""
    x, observed, low, high = smooth_risks(risks, sampling)
    marks: list[Mark] = [Band(x, low, high), Line(x, observed, label=risks.label)]
    return above_histogram(_calibration_chart(marks, padded(x)), risks.risk.ravel())


def _calibration_chart(marks: Sequence[Mark], limits: tuple[float, float]) -> Chart:
    heights = np.concatenate([mark.extent()[1] for mark in marks])
    return Chart(
        [*marks, reference(limits, limits, "ideal")],
        share_axis("Predicted probability", limits),
        share_axis("Observed proportion", padded(np.clip([*limits, *heights], 0, 1))),
    )


def thresholds(result: Result) -> Chart:
    risks, at = _asked(result)[0], _thresholds(result)
    (found, false), share = curves.found_and_false(risks, at), curves.prevalence(risks)
    marks = lines(
        {"sensitivity": (at, found / share), "specificity": (at, 1 - false / (1 - share))}
    )
    return _by_threshold(result, marks, share_axis("Classified correctly"))


def decision_curve(result: Result) -> Chart:
    risks, at = _asked(result)[0], _thresholds(result)
    name = "equation" if is_equation(result.estimator) else "model"
    marks: list[Mark] = [Line(at, curves.net_benefit(risks, at), label=name)]
    if (equation := published_equation(result)) is not None:
        theirs = curves.net_benefit(curves.questions(result, equation.held_out)[0], at)
        marks.append(Line(at, theirs, colour=GREEN, dashes=DASHES[2], width=1.3, label="equation"))
    of_all = curves.net_benefit(risks._replace(risk=np.ones_like(risks.risk)), at)
    marks.append(Line(at, of_all, colour=ORANGE, dashes=DASHES[1], width=1.3, label="treat all"))
    best = curves.prevalence(risks)
    benefit = Axis("Net benefit", limits=(-0.2 * best, 1.08 * best))
    return _by_threshold(result, [*marks, reference(at[[0, -1]], (0, 0), "treat none")], benefit)


def _asked(result: Result) -> list[Risks]:
    if not (asked := curves.questions(result)):
        raise ValueError(
            'This plot is of probabilities, and this evaluation has none. A number has "observed".'
        )
    return asked


def _by_question(result: Result, curve_of: Callable[[Risks], tuple[Floats, Floats]]) -> list[Mark]:
    return lines({risks.label: curve_of(risks) for risks in drawn(_asked(result))})


def _thresholds(result: Result) -> Floats:
    """Span the risks that occur, and the user's threshold."""
    ends = [*usual_range(_asked(result)[0]), *filter(None, [chosen_threshold(result)])]
    margin = 0.1 * (max(ends) - min(ends))
    top = min(max(ends) + margin, max(0.99, (1 + min(ends)) / 2))
    return np.linspace(max(min(ends) - margin, 0.0), top, _N_THRESHOLDS)


def _by_threshold(result: Result, marks: list[Mark], y: Axis) -> Chart:
    if (chosen := chosen_threshold(result)) is not None and y.limits:
        marks.append(Line([chosen] * 2, y.limits, colour=INK, width=0.8, label="chosen threshold"))
    title = f"Threshold for “{_asked(result)[0].label}”"
    return Chart(marks, share_axis(title, padded(_thresholds(result))), y)

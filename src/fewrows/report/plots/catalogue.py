"""The plots of an evaluation, by the names that ``Evaluation.plot`` and the templates use."""

from collections.abc import Callable

from fewrows.evaluation.result import Result
from fewrows.report.charts.chart import Chart
from fewrows.report.curves import questions
from fewrows.report.plots import classes, columns, numbers, risks, scores, times


def _calibration(result: Result) -> Chart:
    return risks.calibration(result) if questions(result) else numbers.calibration(result)


PLOTS: dict[str, Callable[..., Chart]] = {
    "roc": risks.roc,
    "precision_recall": risks.precision_recall,
    "calibration": _calibration,
    "thresholds": risks.thresholds,
    "decision_curve": risks.decision_curve,
    "confusion": classes.confusion,
    "overall_calibration": classes.overall_calibration,
    "observed": numbers.observed,
    "residuals": numbers.residuals,
    "kaplan_meier": times.kaplan_meier_curves,
    "importance": columns.importance,
    "effect": columns.effect,
    "score_by_columns": columns.score_by_columns,
    "chosen_columns": columns.chosen_columns,
    "subgroups": scores.subgroups,
    "instability": scores.instability,
    "permutation_test": scores.permutation_test,
    "learning_curve": scores.learning_curve,
}

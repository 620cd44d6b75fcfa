"""Charts of scores: by subgroup, against shuffled targets, and by the size of the sample."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats
from fewrows.core.wording import counted
from fewrows.evaluation.result import Result
from fewrows.report.charts.chart import Axis, Chart, named_rows, padded, percent_tick
from fewrows.report.charts.marks import (
    BLUE,
    GREY,
    Band,
    Boxes,
    Line,
    Mark,
    Points,
    reference,
    segments,
)
from fewrows.report.curves import questions
from fewrows.report.judgement import Judged, with_unit
from fewrows.report.views import metrics_of, null_model_of

_CHANCE = {"roc_auc": 0.5, "concordance": 0.5, "r2": 0.0}
_SHUFFLE_BINS = 25
_WIDEST = 3.0  # A forest plot cuts an interval this far beyond the estimates, if it has no units.


def estimate_axis(result: Result) -> Axis:
    """Return an axis for what the model estimates: a probability, or else a number."""
    if questions(result):
        return Axis("Predicted probability", format=percent_tick)
    return Axis(with_unit("Prediction", result))


def subgroups(
    result: Judged, table: pd.DataFrame | None = None, metric: str | None = None
) -> Chart:
    """Draw a forest plot of one metric for all the subgroups, or for those in ``table``."""
    if result.subgroups is None:
        raise ValueError("This evaluation has no subgroups; pass by=.")
    table = result.subgroups if table is None else table
    metric = metric or result.outcome.ranking
    levels = table.drop_duplicates(["column", "level"])[["column", "level", "n_rows", "n_events"]]
    found = levels.merge(table[table.metric == metric], on=["column", "level"], how="left")
    estimate, low, high = found[["estimate", "low", "high"]].to_numpy(float).T
    about = metrics_of(result)[metric]
    overall = result.summary.estimate.get(metric, np.nan) if about.ideal is None else about.ideal
    baseline = _CHANCE.get(metric, np.nan) if about.ideal is None else about.ideal
    reach = np.inf if about.has_units else _WIDEST
    near = padded([overall, *estimate]) + np.array([-reach, reach])
    limits = padded(np.clip([baseline, overall, *estimate, *low, *high], *near))

    def draw(heights: Floats) -> list[Mark]:
        ends = 0.5, heights[-1] + 0.9
        guides = [reference([baseline] * 2, ends, "chance" if about.ideal is None else "ideal")]
        if about.ideal is None:
            guides.append(Line([overall] * 2, ends, colour=GREY, width=0.8, label="overall"))
        return [
            *guides,
            segments(low, heights, high, heights, BLUE),
            Points(estimate, heights, marker="s", size=6),
        ]

    names = levels.level + [f" ({size_of(line)})" for line in levels.itertuples()]
    if levels.column.nunique() > 1:
        names = levels.column.map(result.codebook.title) + ": " + names
    return named_rows(names, Axis(about.title, limits=limits), draw)


def size_of(subgroup: Any) -> str:
    """Say how many rows and events a line of ``subgroups`` has."""
    events = "" if np.isnan(subgroup.n_events) else f", {counted(int(subgroup.n_events), 'event')}"
    return f"n = {subgroup.n_rows:,}{events}"


def permutation_test(result: Result) -> Chart:
    test = result.permutation_test
    if test is None:
        raise ValueError("This evaluation has no permutation test; pass n_permutations=99.")
    limits = padded([*test.shuffled, test.observed])
    counts, edges = np.histogram(test.shuffled, _SHUFFLE_BINS, limits)
    top = 1.05 * counts.max()
    return Chart(
        [
            Boxes(edges[:-1], 0.0, edges[1:], counts, colour=GREY, label="shuffled"),
            Line([test.observed] * 2, (0, top), label="real"),
        ],
        Axis(result.outcome.metrics[result.outcome.ranking].title, limits=limits),
        Axis("Number of shuffles", limits=(0, top), is_whole=True),
    )


def learning_curve(result: Result) -> Chart:
    if result.learning_curve is None:
        raise ValueError("This evaluation has no learning curve; pass learning_curve=True.")
    chart = score_curve(result, result.learning_curve.scores, result.outcome.loss, "model")
    return replace(chart, x=replace(chart.x, title="Rows to learn from"))


def score_curve(result: Result, scores: pd.DataFrame, metric: str, label: str) -> Chart:
    """Draw a metric against the count in the first column of ``scores``, beside guessing."""
    about, scores = result.outcome.metrics[metric], scores[scores.metric == metric]
    x, null = scores.iloc[:, 0].to_numpy(), null_model_of(result).summary.estimate[metric]
    limits = padded([x.min() - 0.3, x.max() + 0.3])
    marks: list[Mark] = [
        Band(x, scores.low, scores.high),
        Line(x, scores.estimate, label=label),
        Points(x, scores.estimate),
        reference(limits, [null] * 2, "guessing"),
    ]
    better = "lower" if about.lower_is_better else "higher"
    return Chart(
        marks, Axis(limits=limits, is_whole=True), Axis(f"{about.title} ({better} is better)")
    )


def typical_spread(result: Result) -> float:
    """Return the median, over rows, of the range of the folds' models' estimates for a row."""
    return float(np.median(np.ptp(_instability(result), axis=0)))


def instability(result: Result) -> Chart:
    estimates = _instability(result)
    mean, axis = estimates.mean(axis=0), replace(estimate_axis(result), limits=padded(estimates))
    spreads = segments(mean, estimates.min(axis=0), mean, estimates.max(axis=0), BLUE)
    return Chart(
        [replace(spreads, opacity=0.6), reference(padded(estimates), padded(estimates))],
        replace(axis, title="Mean of the folds’ models"),
        replace(axis, title="From the lowest to the highest"),
    )


def _instability(result: Result) -> Floats:
    if result.instability is None:
        raise ValueError("This plot compares the folds' models, and a validation has only one.")
    return result.instability

"""Charts of the columns: which matter, which way they act, and how many are enough."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats
from fewrows.equation.base import kept_among
from fewrows.evaluation.result import Effect, FoldEquations, Result
from fewrows.report.charts.chart import Axis, Chart, above_histogram, bars, named_rows, padded
from fewrows.report.charts.marks import (
    BLUE,
    COLOURS,
    DASHES,
    MARKERS,
    ORANGE,
    PALE,
    Band,
    Line,
    Mark,
    Points,
    segments,
)
from fewrows.report.curves import questions
from fewrows.report.judgement import Judged
from fewrows.report.plots.risks import drawn, lines, share_axis
from fewrows.report.plots.scores import estimate_axis, score_curve
from fewrows.table.cells.dates import date_text

N_COLUMNS_SHOWN = 10


def importance(result: Judged) -> Chart:
    if result.importance is None:
        raise ValueError("This evaluation has no importances; call evaluate with importance=True.")
    top = result.importance.head(N_COLUMNS_SHOWN)
    estimate, low, high = top[["estimate", "low", "high"]].to_numpy().T

    def draw(heights: Floats) -> list[Mark]:
        sides = (low > 0, BLUE), (low <= 0, PALE)
        filled = [bars(heights[rows], estimate[rows], colour) for rows, colour in sides]
        return [*filled, segments(low, heights, high, heights)]

    return named_rows(
        top.index.map(result.codebook.title), Axis("Rise in squared error when permuted"), draw
    )


def effect_series(result: Result, effect: Effect) -> dict[str, Floats]:
    """Return each fold's curve (folds, grid) of the one estimate, or of each question's risk."""
    if len(explained := result.outcome.explained) == 1:
        series = dict.fromkeys(explained, effect.curves[..., 0])
    else:
        asked = result.outcome.risks(result.y[result.assessed], effect.curves)
        series = {risks.label: risks.risk for risks in drawn(asked)}
    # Local effects, added up, can stray a little past what a probability can be.
    ends = (0.0, 1.0) if questions(result) else (-np.inf, np.inf)
    return {label: np.clip(curves, *ends) for label, curves in series.items()}


def effect(result: Judged, column: Any = None) -> Chart:
    """Draw one column's effect, by default the first, on the scale that all of them share."""
    column = next(iter(result.effects), None) if column is None else column
    if column not in result.effects:
        raise ValueError(f"Effects were measured for these columns only: {list(result.effects)}.")
    found = result.effects[column]
    series = effect_series(result, found)
    everything = [effect_series(result, other).values() for other in result.effects.values()]
    reach = np.concatenate([_drawn_values(list(curves)) for curves in everything])
    scale = replace(estimate_axis(result), limits=padded(reach))
    if found.kind == "category":
        names = [
            f"{level} ({size:,})" for level, size in zip(found.grid, found.values, strict=True)
        ]
        return named_rows(names, scale, lambda heights: _levels(series, heights))
    x = np.asarray(found.grid)
    marks = lines({label: (x, curves.mean(axis=0)) for label, curves in series.items()})
    if len(series) == 1:
        (curves,) = series.values()
        marks = [Band(x, curves.min(axis=0), curves.max(axis=0)), Line(x, curves.mean(axis=0))]
    is_whole = bool((found.values == found.values.round()).all())
    across = Axis(str(result.codebook.title(column)), is_whole=is_whole)
    across = replace(across, format=date_text) if found.kind == "date" else across
    return above_histogram(Chart(marks, across, scale, 110), found.values)


def _drawn_values(series: list[Floats]) -> Floats:
    return np.ravel(series if len(series) == 1 else np.mean(series, axis=1))


def _levels(series: dict[str, Floats], heights: Floats) -> list[Mark]:
    if len(series) == 1:
        (curves,) = series.values()
        spread = segments(curves.min(axis=0), heights, curves.max(axis=0), heights, BLUE)
        return [spread, Points(curves.mean(axis=0), heights, size=6)]
    styled = zip(series.items(), COLOURS, MARKERS * 2, strict=False)
    return [
        Points(curves.mean(axis=0), heights, colour=colour, marker=marker, size=6, label=label)
        for (label, curves), colour, marker in styled
    ]


def times_chosen(equations: FoldEquations) -> pd.Series:
    """Return the share of the folds in which each column was chosen, the largest first."""
    counts = Counter(column for columns in equations.columns for column in columns)
    return pd.Series({str(name): n for name, n in counts.most_common()}, dtype=float) / len(
        equations.columns
    )


def always_kept(equations: FoldEquations) -> list[str]:
    return kept_among(times_chosen(equations).index, equations.estimator.keep)


def chosen_columns(result: Judged) -> Chart:
    """Leave out the columns that every fold had to keep, since they were not chosen."""
    equations = _choosing(result)
    shares = times_chosen(equations).drop(always_kept(equations)).head(N_COLUMNS_SHOWN + 2)
    if shares.empty:
        raise ValueError("No columns were chosen in this evaluation: all of them had to be kept.")
    axis = share_axis("Folds in which it was chosen", (0.0, 1.0))
    return named_rows(
        shares.index.map(result.codebook.title), axis, lambda heights: [bars(heights, shares, BLUE)]
    )


def score_by_columns(result: Result, metric: str | None = None) -> Chart:
    equations, metric = _choosing(result), metric or result.outcome.loss
    chart = score_curve(result, equations.by_size, metric, "equation")
    marks = list(chart.marks)
    if whole := result if equations.name else result.baselines.get("blend"):
        ends, value = chart.limits()[0], whole.summary.estimate[metric]
        label = "model" if equations.name else "blend"
        marks.append(Line(ends, [value] * 2, colour=ORANGE, dashes=DASHES[1], label=label))
    return replace(chart, marks=marks, x=replace(chart.x, title="Columns in the equation"))


def _choosing(result: Result) -> FoldEquations:
    if result.equations is None or result.equations.by_size is None:
        raise ValueError("No columns were chosen in this evaluation; set max_columns.")
    return result.equations

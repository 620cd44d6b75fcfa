"""The report as one HTML file that fetches nothing, and its short form for a notebook."""

import os
from functools import cache, partial
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from numpy.typing import ArrayLike

from fewrows.evaluation.result import Result
from fewrows.files import replacing
from fewrows.report import curves, drawing, plots, verdict, wording
from fewrows.report.context import RunContext
from fewrows.report.export import versions
from fewrows.report.members import describe_members
from fewrows.report.methods import methods_paragraph
from fewrows.report.overview import MAX_LISTED, describe
from fewrows.table.wording import counted

_TABLE_THRESHOLDS = np.array([0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9])
_NO_CONTEXT = RunContext()


def write_report(
    path: str | os.PathLike[str],
    X: Any,
    y: ArrayLike,
    *,
    evaluation: Result | None = None,
    model: Any = None,
    context: RunContext = _NO_CONTEXT,
) -> None:
    """Write what `render_report` returns."""
    page = render_report(X, y, evaluation=evaluation, model=model, context=context)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="backslashreplace")


def render_report(
    X: Any,
    y: ArrayLike,
    *,
    evaluation: Result | None = None,
    model: Any = None,
    context: RunContext = _NO_CONTEXT,
) -> str:
    """Return the page for an evaluation on these rows, a model fitted on them, or both."""
    estimator = model if evaluation is None else evaluation.estimator
    data = describe(X, y, estimator)
    return (
        _templates()
        .get_template("report.html")
        .render(
            context=context,
            data=data,
            RIVALS=wording.rival_titles(estimator),
            result=evaluation,
            members=None if model is None else describe_members(model, X, y),
            methods=methods_paragraph(
                data, estimator if model is None else model, evaluation, context.group
            ),
            seed=getattr(model, "random_state", None)
            if evaluation is None
            else evaluation.random_state,
            versions=versions(),
            **({} if evaluation is None else _findings(evaluation)),
        )
    )


def render_for_notebook(evaluation: Result) -> str:
    """Return the verdict and the scores, in markup that takes on the notebook's own style."""
    titles = wording.rival_titles(evaluation.estimator)
    return _templates().get_template("notebook.html").render(result=evaluation, RIVALS=titles)


def _findings(evaluation: Result) -> dict[str, Any]:
    def plot(kind: str, **size: float) -> Markup:
        return drawing.inline_svg(partial(plots.PLOTS[kind], evaluation), kind, **size)

    interesting = curves.classes_of_interest(evaluation)
    return {
        "plot": plot,
        "evidence": verdict.evidence(evaluation),
        "interesting": interesting,
        "by_class": curves.rates_by_class(evaluation),
        "by_threshold": curves.rates_by_threshold(interesting[0], _TABLE_THRESHOLDS),
    }


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("fewrows.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, percent=wording.percent)
    environment.globals.update(
        LOSSES=wording.LOSSES,
        MAX_LISTED=MAX_LISTED,
        MAX_SERIES=len(drawing.COLOURS),
        METRICS=wording.METRICS,
        N_COLUMNS_SHOWN=plots.N_COLUMNS_SHOWN,
        difference=wording.difference,
        named_bars_height=drawing.named_bars_height,
        score=wording.score,
        verdict=verdict,
    )
    return environment

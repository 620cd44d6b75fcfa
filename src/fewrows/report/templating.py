"""The templates of every page, which hold all that the report knows of a kind of outcome.

Whatever is filled in stays text.
"""

from functools import cache
from typing import Any, Protocol, cast

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fewrows.core.wording import counted
from fewrows.evaluation.result import Result
from fewrows.outcomes.protocol import Outcome, Targets
from fewrows.report import associations, curves, equation, thresholds, views, wording
from fewrows.report.charts.svg import as_svg
from fewrows.report.plots import classes, columns, numbers, scores, times
from fewrows.report.plots.catalogue import PLOTS


class OutcomeText(Protocol):
    """What ``templates/outcomes/<outcome.name>.html`` must set and define.

    It sees ``outcome``, its ``facts``, its ``metrics``, and the ``result``, which may be None.
    """

    target: str
    """As in "predicting the class"."""
    predictions: str
    """As in "its probabilities"."""
    equation: str
    """The kind of regression that the equation is, as in "ridge logistic regression"."""
    guessing: str
    """As in "guessing gives every row the class shares"."""
    ranks: str
    """As in "the model tells the classes apart better than chance"."""
    events: str
    """What the sample size counts, as in "79 rows of the rarest class"."""
    tiles: list[str]
    """The three scores to lead with."""
    numbers: dict[str, Any]
    """What its sections show beyond the common ones, for evaluation.json."""

    def sample(self) -> Markup:
        """The rows' outcomes in a few words, under the title and in the methods."""

    def performance(self, model: str) -> Markup:
        """The verdict's sentences on how good the model of this name is."""

    def methods(self) -> Markup:
        """The methods' sentences on how the scores are defined."""

    def discrimination(self) -> Markup:
        """The figures and tables below the scores."""

    def calibration(self) -> Markup:
        """The figures beside the measures of calibration."""


def outcome_text(outcome: Outcome, y: Targets, result: Result | None) -> OutcomeText:
    template = templates().get_template(f"outcomes/{outcome.name}.html")
    return cast(OutcomeText, template.make_module(common_names(outcome, y, result)))


def common_names(outcome: Outcome, y: Targets, result: Result | None) -> dict[str, Any]:
    """Return what every template, and ``macros.html``, may refer to."""
    metrics = {**outcome.metrics, **outcome.calibration}
    return {"outcome": outcome, "facts": outcome.facts(y), "metrics": metrics, "result": result}


def _plot(kind: str, result: Result, *details: Any) -> Markup:
    return as_svg(PLOTS[kind](result, *details))


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("fewrows.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # Folding constants takes longer than the one rendering saves.
    )
    environment.filters.update(
        counted=counted,
        listed=wording.listed,
        percent=wording.percent,
        significant=wording.significant,
        thousands="{:,}".format,
        upper_first=wording.upper_first,
    )
    environment.globals.update(
        as_svg=as_svg,
        associations=associations,
        classes=classes,
        columns=columns,
        curves=curves,
        equations=equation,
        views=views,
        number_plots=numbers,
        plot=_plot,
        scores=scores,
        thresholds=thresholds,
        time_plots=times,
        wording=wording,
    )
    return environment

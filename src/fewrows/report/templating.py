"""The templates of every page, which hold all that the report knows of a kind of outcome.

Whatever is filled in stays text.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Protocol, cast
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fewrows.core.wording import counted, without_cells
from fewrows.outcomes.protocol import Outcome, Targets
from fewrows.report import associations, curves, equation, thresholds, views, wording
from fewrows.report.characteristics import as_printed
from fewrows.report.charts.chart import Chart
from fewrows.report.charts.svg import as_file, as_svg
from fewrows.report.judgement import Judged
from fewrows.report.plots import classes, columns, numbers, scores, times
from fewrows.report.plots.catalogue import PLOTS


class Medium(NamedTuple):
    """What differs between the report and the manuscript, which share their tables and figures."""

    row: str
    column: str
    guessing: str
    embed: Callable[[Chart, str], Markup]
    """Takes a chart and its title."""


def _with_download(chart: Chart, title: str) -> Markup:
    svg = as_svg(chart)
    return Markup(
        '<div role="img" aria-label="{0}">{1}</div>'
        '<a class="save" download="{0}.svg" href="data:image/svg+xml,{2}">Save as SVG</a>'
    ).format(title, svg, quote(as_file(svg), safe=" =:,"))


SCREEN = Medium("row", "column", "guessing", _with_download)


class OutcomeText(Protocol):
    """What ``templates/outcomes/<outcome.name>.html`` must set and define.

    It sees ``outcome``, its ``facts``, its ``metrics``, and the ``result``, which may be None.
    Its figures also see the ``model_name`` of that result.
    """

    target: str
    """As in "predicting the class"."""
    predictions: str
    """As in "its probabilities"."""
    guessing: str
    """As in "guessing always predicts the mean"."""
    ranks: str
    """As in "the model tells the classes apart better than chance"."""
    events: str
    """What the sample size counts, as in "79 rows of the rarest class"."""
    tiles: list[str]
    """The three scores to lead with."""
    unused: list[str]
    """The scores that would only mislead, and that the page leaves out."""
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


def outcome_text(outcome: Outcome, y: Targets, result: Judged | None, **names: Any) -> OutcomeText:
    template = templates().get_template(f"outcomes/{outcome.name}.html")
    return cast(OutcomeText, template.make_module(common_names(outcome, y, result) | names))


def common_names(outcome: Outcome, y: Targets, result: Judged | None) -> dict[str, Any]:
    """Return what every template, and ``macros.html``, may refer to."""
    return {
        "outcome": outcome,
        "facts": outcome.facts(y),
        "metrics": {**outcome.metrics, **outcome.calibration},
        "result": result,
        "unit": result.unit if result else "",
        "medium": SCREEN,
    }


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
        without_cells=without_cells,
    )
    environment.globals.update(
        as_printed=as_printed,
        as_svg=as_svg,
        associations=associations,
        classes=classes,
        columns=columns,
        curves=curves,
        equations=equation,
        views=views,
        number_plots=numbers,
        plot=lambda kind, *arguments: PLOTS[kind](*arguments),
        scores=scores,
        thresholds=thresholds,
        time_plots=times,
        wording=wording,
    )
    return environment

"""The published equation as one offline page: a row is typed in, and its prediction appears."""

from typing import Any

from fewrows import __version__
from fewrows.core.parameters import check_between
from fewrows.equation.published import publish
from fewrows.report.export import plain
from fewrows.report.templating import templates


def render_calculator(
    equation: Any,
    *,
    target: str | None = None,
    event: str | None = None,
    positive: Any = None,
    horizon: float | None = None,
    threshold: float | None = None,
) -> str:
    published = publish(equation, positive=positive, horizon=horizon)
    link = published.link
    order = {name: place for place, name in enumerate(published.columns)}
    predictors = sorted(published.predictors, key=lambda predictor: order[predictor.name])
    labels = list(map(str, getattr(link, "labels", ())))
    data = {
        "predictors": predictors,
        "intercepts": published.intercepts,
        "link": vars(link) | {"name": link.name, "labels": labels},
        "noise": published.noise,
        "domain": published.domain,
        "threshold": None if threshold is None else check_between("threshold", threshold, 0, 1),
    }
    return (
        templates()
        .get_template("calculator/page.html")
        .render(
            equation=published,
            predictors=predictors,
            labels=labels,
            data=plain(data),
            target=target,
            heading=event or target,
            version=__version__,
        )
    )

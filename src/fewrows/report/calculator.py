"""The published equation as one offline page: a row is typed in, and its prediction appears."""

from fewrows import __version__
from fewrows.report.export import plain
from fewrows.report.findings import Findings
from fewrows.report.templating import common_names, templates
from fewrows.report.views import as_equation


def render_calculator(found: Findings) -> str:
    """Return the page. It is sent to strangers, so it quotes nothing that describes a row."""
    equation, result = found.equation, found.shown
    if equation is None:
        raise ValueError("Without an equation there is no calculator.")
    order = {name: place for place, name in enumerate(equation.columns)}
    link, labels = equation.link, list(map(str, getattr(equation.link, "labels", ())))
    predictors = sorted(equation.predictors, key=lambda predictor: order[predictor.name])
    data = {
        "predictors": predictors,
        "intercepts": equation.intercepts,
        "link": vars(link) | {"name": link.name, "labels": labels},
        "noise": equation.noise,
        "domain": equation.domain,
        "threshold": found.outcome.settings().get("threshold"),
    }
    page = templates().get_template("calculator/page.html")
    return page.render(
        **common_names(found.outcome, found.targets, result and (as_equation(result) or result)),
        context=found.context,
        n_rows=len(found.targets),
        equation=equation,
        predictors=predictors,
        labels=labels,
        data=plain(data),
        version=__version__,
    )

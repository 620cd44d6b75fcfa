"""How the model stands to the equation and to the user's own rivals, in plain words."""

from collections import defaultdict
from collections.abc import Iterator

from fewrows.core.wording import counted
from fewrows.evaluation.result import Result, Rival
from fewrows.report.evidence import Standing, alternatives, equation_of, evidence, standing
from fewrows.report.templating import OutcomeText
from fewrows.report.wording import listed, named, score, with_interval

_OPENINGS: dict[Standing, str] = {
    "ahead": "It is clearly better than",
    "behind": "It is clearly worse than",
    "alike": "It differs little from",
    "unknown": "These rows cannot tell whether it is better or worse than",
}


def against_equation(result: Result, text: OutcomeText) -> Iterator[str]:
    """Judge by the one loss, since the best of several comparisons would flatter the model."""
    # A lead over a rival that is no better than chance is no merit.
    if (rival := equation_of(result)) is None or evidence(result) == "none":
        return
    main = standing(result, rival.difference, result.outcome.loss)
    yield compared(result, rival, text.equation)
    if exceptions := _exceptions(result, rival, text):
        yield f"It is clearly {listed(exceptions)}."
    elif main in ("alike", "behind") and evidence(result) == "clear":
        yield "That simpler model may therefore serve you as well."


def against_alternatives(result: Result, text: OutcomeText) -> Iterator[str]:
    loss = result.outcome.loss
    metric, by_standing = result.outcome.metrics[loss], defaultdict(list)
    for name, rival in alternatives(result).items():
        theirs = named(metric, score(rival.summary.estimate[loss], metric))
        side = standing(result, rival.difference, loss)
        by_standing[side].append(f"{rival_name(result, name, text)} ({theirs})")
    for side, named_rivals in by_standing.items():
        yield f"{_OPENINGS[side]} {listed(named_rivals)}."
    if evidence(result) == "none":
        return
    for name, rival in alternatives(result).items():
        if exceptions := _exceptions(result, rival, text):
            yield f"Against {rival_name(result, name, text)} it is clearly {listed(exceptions)}."


def _exceptions(result: Result, rival: Rival, text: OutcomeText) -> list[str]:
    """Return the leading scores that clearly tell another story than the loss."""
    metrics, main = result.outcome.metrics, standing(result, rival.difference, result.outcome.loss)
    return [
        f"{side} on {metrics[name].name}"
        for name in text.tiles
        if name in metrics
        and (side := standing(result, rival.difference, name)) in {"ahead", "behind"} - {main}
    ]


def rival_name(result: Result, name: str, text: OutcomeText) -> str:
    """Return a baseline as it stands in a sentence."""
    equations = result.equations
    if name == result.outcome.baseline_names[1]:
        return f"{text.equation} on all the columns"
    if equations is not None and name == equations.name and equations.by_size is not None:
        return f"the equation of {counted(equations.by_size.n_columns.max(), 'column')}"
    if name.startswith("without "):
        return f"the same model {name}"
    return "the blend" if name == "blend" else f"“{name}”"


def compared(result: Result, rival: Rival, name: str) -> str:
    """Say how the model stands to a rival. No evidence of a difference is not equivalence."""
    loss = result.outcome.loss
    metric = result.outcome.metrics[loss]
    ours, theirs = (score(scored.summary.estimate[loss], metric) for scored in (result, rival))
    gap = with_interval(rival.difference.loc[loss], metric, is_difference=True)
    return (
        f"{_OPENINGS[standing(result, rival.difference, loss)]} {name}: {named(metric, ours)} "
        f"against {theirs}, a difference of {gap}."
    )

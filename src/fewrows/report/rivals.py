"""How the model stands to the equation and to the user's own rivals, in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

from fewrows.core.wording import counted
from fewrows.evaluation.result import Result, Rival
from fewrows.report.judgement import Judged, Judgement, Standing
from fewrows.report.templating import OutcomeText
from fewrows.report.views import alternatives, model_name, published_equation
from fewrows.report.wording import listed, named, p_value, score, upper_first, with_interval

_MAX_COLUMNS_NAMED = 12
_STANDINGS: dict[Standing, str] = {
    "ahead": "{} is clearly better than {}",
    "behind": "{} is clearly worse than {}",
    "alike": "{} differs little from {}",
    "unknown": "these rows cannot tell whether {} is better or worse than {}",
}


class Names(NamedTuple):
    model: str
    """What was evaluated: "the model" or "the equation"."""
    equation_in_full: str
    """The equation that is delivered, with any columns that it chose."""


def names_of(result: Judged) -> Names:
    columns, equations, of = result.judgement.columns, result.equations, ""
    if 0 < len(columns) <= _MAX_COLUMNS_NAMED:
        of = f" of {listed(f'“{result.codebook.title(column)}”' for column in columns)}"
    elif equations is not None and equations.by_size is not None:
        of = f" of {counted(len(columns) or equations.by_size.n_columns.max(), 'column')}"
    return Names(model_name(result.estimator), f"the equation{of}")


def rival_name(result: Judged, name: str) -> str:
    """Return a baseline as it stands in a sentence."""
    if result.baselines[name] is published_equation(result):
        return "the equation"
    if name == result.outcome.baseline_names[1]:
        return "the full equation"
    if name.startswith("without "):
        return f"{names_of(result).model} without {_added(result, name)}"
    if result.baselines[name].is_recalibrated:
        return f"“{result.codebook.title(name)}” after recalibration"
    if name.endswith(" as supplied"):
        return f"“{result.codebook.title(name.removesuffix(' as supplied'))}” as supplied"
    return "the blend" if name == "blend" else f"“{name}”"


def _added(result: Judged, name: str) -> str:
    return f"“{result.codebook.title(name.removeprefix('without '))}”"


def the_other(result: Judged, text: OutcomeText) -> Iterator[str]:
    """Of the model and the equation beside it, give the score of the one that does not lead."""
    judgement, rival, name = result.judgement, published_equation(result), result.outcome.ranking
    if rival is None or not judgement.has_signal or name not in rival.summary.index:
        return
    subject, summary = upper_first(names_of(result).equation_in_full), rival.summary
    if judgement.leads_with_equation:
        is_blend = len(result.members) > 1
        subject = "The model, a blend of several learners," if is_blend else "The model"
        summary = result.summary
    metric = result.outcome.metrics[name]
    yield f"{subject} has {named(metric, with_interval(summary.loc[name], metric))}."
    if exceptions := _exceptions(result, rival, text):
        yield f"The model is clearly {listed(exceptions)}."


def against_alternatives(result: Judged, text: OutcomeText) -> Iterator[str]:
    judgement, model = result.judgement, names_of(result).model
    for name, rival in alternatives(result).items():
        if name.startswith("without "):
            yield from added_value(result, name)
        elif rival is not published_equation(result):
            yield compared(result, rival, rival_name(result, name), judgement, model)
            if judgement.has_signal and (exceptions := _exceptions(result, rival, text)):
                yield f"It is clearly {listed(exceptions)}."


def added_value(result: Judged, name: str) -> Iterator[str]:
    """Say by their test whether the columns add anything, and by the held-out score how much."""
    rival, columns = result.baselines[name], _added(result, name)
    if (test := rival.test) is None:
        yield f"The sample is too small to test {columns} in a regression on all the predictors."
    else:
        found = "evidence" if result.judgement.matters[rival] else "no evidence"
        yield (
            f"There is {found} of information in {columns} beyond the other predictors "
            f"({test.name}, {p_value(test.p_value)})."
        )
    if (ranking := result.outcome.ranking) in rival.difference.index:
        metric = result.outcome.metrics[ranking]
        before, after = (score(r.summary.estimate[ranking], metric) for r in (rival, result))
        gain = with_interval(rival.difference.loc[ranking], metric, is_difference=True)
        whose = f"{upper_first(names_of(result).model)}'s held-out {metric.name}"
        yield f"{whose} goes from {before} to {after}, a change of {gain}."


def _exceptions(result: Judged, rival: Rival, text: OutcomeText) -> list[str]:
    """Return the leading scores that clearly disagree with the loss, which R² only restates."""
    sides, metrics = result.judgement.standings[rival], result.outcome.metrics
    return [
        f"{sides[name]} on {metrics[name].name}"
        for name in text.tiles
        if name != "r2" and sides.get(name) in {"ahead", "behind"} - {sides[result.outcome.loss]}
    ]


def compared(
    result: Result, rival: Rival, name: str, judgement: Judgement, subject: str = "it"
) -> str:
    """Judge by the one loss, since the best of several comparisons would flatter the model."""
    outcome = result.outcome
    scores = []
    for key in rival.summary.index.intersection([outcome.ranking, outcome.loss]):
        ours, theirs = (
            score(r.summary.estimate[key], outcome.metrics[key]) for r in (result, rival)
        )
        scores.append(f"{named(outcome.metrics[key], ours)} against {theirs}")
    opening = _STANDINGS[judgement.standings[rival][outcome.loss]].format(subject, name)
    return f"{upper_first(opening)}: {', and '.join(scores)}."

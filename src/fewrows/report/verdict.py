"""An evaluation in plain words. No claim is made that its interval does not support."""

from collections.abc import Iterator
from typing import NamedTuple

from fewrows.evaluation.result import Result
from fewrows.report.evidence import (
    as_presented,
    centres_and_others,
    equation_of,
    evidence,
    is_equation,
    needs_recalibrating,
    side_of_ideal,
    signs,
    standing,
)
from fewrows.report.rivals import against_alternatives, against_equation, compared
from fewrows.report.templating import OutcomeText, outcome_text
from fewrows.report.wording import listed, score, upper_first, with_interval

_MAX_CENTRES_NAMED = 4
_SPREADS = {-1: "too extreme", 1: "too close to the average"}
_LEVELS = {-1: "too high on the whole", 1: "too low on the whole"}


class Verdict(NamedTuple):
    headline: str
    cautions: tuple[str, ...]
    finding: str
    """After cautions, what the headline would have been without them; else empty."""
    paragraphs: tuple[str, ...]

    def in_short(self) -> list[str]:
        return list(filter(None, [self.headline, *self.cautions, self.finding]))

    def in_full(self) -> list[str]:
        return [*self.in_short(), *self.paragraphs]


def verdict(result: Result) -> str:
    """Say in one paragraph how good the model is, how sure that is, and what it beats."""
    return " ".join(verdict_of(result).in_full())


def verdict_of(result: Result) -> Verdict:
    shown = as_presented(result)
    text = outcome_text(result.outcome, result.y, shown)
    topics = (
        [text.performance().striptags(), *_calibration(shown, text), *_chance(shown, text)],
        list(_centres(result)),
        [*against_equation(shown, text), *against_alternatives(shown, text)],
        list(_recalibration(result)),
    )
    paragraphs = tuple(" ".join(sentences) for sentences in topics if sentences)
    finding = _setting(result) + _finding(shown, text)
    cautions = tuple(caution.text for caution in result.cautions)
    if all(caution.handled for caution in result.cautions):
        return Verdict(upper_first(finding), cautions, "", paragraphs)
    headline = "Caution: these scores may mislead."
    return Verdict(headline, cautions, f"Taken at face value: {finding}", paragraphs)


def _setting(result: Result) -> str:
    if result.within_groups is not None:
        return f"within these {result.n_groups} groups, "
    return "on these new rows, " if result.is_validation else ""


def _finding(result: Result, text: OutcomeText) -> str:
    model, found = "the equation" if is_equation(result.estimator) else "the model", signs(result)
    if evidence(result) == "none":
        return f"there is no evidence that {model} beats guessing."
    if found.passes_test is False:
        return (
            f"{model} may beat guessing, but a test against shuffled outcomes does not confirm it."
        )
    if needs_recalibrating(result):
        merit = "beats guessing" if found.errs_less else text.ranks
        return f"{model} {merit}, but its {text.predictions} need recalibrating."
    if found.ranks and not found.errs_less:
        return f"{model} {text.ranks}, but its {text.predictions} do not clearly beat guessing."
    if found.errs_less and not found.ranks:
        return (
            f"{model}'s {text.predictions} beat guessing, but it is not clear that it {text.ranks}."
        )
    if not found.ranks:
        return f"{model} does better than on shuffled outcomes, but does not clearly beat guessing."
    if (rival := equation_of(result)) is None:
        return f"{model} beats guessing."
    return {
        "ahead": f"{model} beats both guessing and {text.equation}.",
        "behind": f"{model} beats guessing, but {text.equation} does better.",
        "alike": f"{model} beats guessing, but {text.equation} is about as good.",
        "unknown": f"{model} beats guessing; whether it beats {text.equation} is not clear.",
    }[standing(result, rival.difference, result.outcome.loss)]


def _calibration(result: Result, text: OutcomeText) -> Iterator[str]:
    """Give the measures where they lead the report, and name any fault that is clear."""
    # Where the signal is weak, a cross-validated slope is biased down and proves nothing.
    trusts_slope = result.is_validation or evidence(result) == "clear"
    spread, level = (
        trusts_slope * side_of_ideal(result, "slope"),
        side_of_ideal(result, "intercept"),
    )
    if not (spread or level or result.is_validation or "slope" in text.tiles):
        return
    measures = {
        name: f"{metric.name} is {with_interval(result.calibration.loc[name], metric)}"
        for name, metric in result.outcome.calibration.items()
        if name in result.calibration.index
    }
    intercept = measures.pop("intercept", None)
    if measures:
        yield f"Its {' and its '.join(measures.values())}, where 1 is ideal."
    if level and level != side_of_ideal(result, "observed_to_expected"):
        yield f"Its {intercept}, where 0 is ideal."
    if faults := list(filter(None, [_SPREADS.get(spread), _LEVELS.get(level)])):
        yield f"Its {text.predictions} are {listed(faults)}."


def _recalibration(result: Result) -> Iterator[str]:
    if result.recalibrated is None:
        return
    updated = as_presented(result.recalibrated)
    yield "The updated model, with a new intercept and slope, was cross-validated on these rows."
    if "original" in updated.baselines:
        yield compared(updated, updated.baselines["original"], "the model as it was saved")


def _chance(result: Result, text: OutcomeText) -> Iterator[str]:
    if (test := result.permutation_test) is not None:
        yield f"A test against shuffled outcomes gives p = {test.p_value:.2g}."
    if evidence(result) == "none":
        yield (
            f"Do not rely on its predictions: the columns may say little about {text.target}, or "
            "the rows may be too few to show it."
        )
    elif evidence(result) == "weak" and not needs_recalibrating(result):
        yield "Do not rely on its predictions until more rows confirm them."


def _centres(result: Result) -> Iterator[str]:
    name, (lines, _) = result.outcome.ranking, centres_and_others(result)
    if lines.empty:
        return
    metric, each = result.outcome.metrics[name], lines[lines.metric == name]
    if 0 < len(each) <= _MAX_CENTRES_NAMED:
        scores = (f"{score(line.estimate, metric)} in “{line.level}”" for line in each.itertuples())
        yield f"Group by group, its {metric.name} is {listed(scores)}."
    elif len(each):
        ends = (score(end, metric) for end in (each.estimate.min(), each.estimate.max()))
        yield f"From group to group its {metric.name} runs from {' to '.join(ends)}."
    low, high = (score(result.summary[end][name], metric) for end in ("low", "high"))
    yield (
        f"But {result.n_groups} groups tell little of the next: over new groups, the interval of "
        f"its {metric.name} is {low} to {high}."
    )

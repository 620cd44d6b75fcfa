"""A study's judgement in plain words, with the answer first."""

from collections.abc import Iterator
from typing import NamedTuple

from fewrows.report.judgement import Judged
from fewrows.report.rivals import against_alternatives, compared, names_of, the_other
from fewrows.report.templating import OutcomeText, outcome_text
from fewrows.report.views import as_presented, by_name, centres_and_others, published_equation
from fewrows.report.wording import listed, p_value, score, upper_first, with_interval

_MAX_CENTRES_NAMED = 4
_SIGNALS = {
    "none": "a real signal",
    "weak": "a real but weak signal",
    "moderate": "a real signal of moderate strength",
    "strong": "a real and strong signal",
    "unsure": "a real signal of uncertain strength",
}
_STRENGTHS = {"none": "no better than guessing"}
_REASONS = {
    ("model", "ahead"): "Use the model: it is clearly better than the equation",
    ("model", "unknown"): "Use the model: it scored better than the equation, though not clearly",
    ("equation", "behind"): "Use and publish {}: it is clearly better than the model",
    ("equation", "alike"): "Use and publish {}: it is simpler than the model, and about as good",
    ("equation", "unknown"): "Use and publish {}: the model is not clearly better",
}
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


def verdict(result: Judged) -> str:
    """Say whether there is a signal, how good the model is, and how sure that is."""
    return " ".join(verdict_of(result).in_full())


def verdict_of(result: Judged) -> Verdict:
    shown = as_presented(result)
    name, lead = next(iter(by_name(shown).items()))
    text = outcome_text(result.outcome, result.y, lead)
    topics = (
        [text.performance(name).striptags(), *_calibration(lead, text)],
        list(_certainty(shown)),
        list(the_other(shown, text)),
        list(_centres(result, text)),
        list(against_alternatives(shown, text)),
        list(_recalibration(result)),
    )
    paragraphs = tuple(" ".join(sentences) for sentences in topics if sentences)
    finding = f"{_setting(result)}{_signal(shown)} {_advice(shown, text)}"
    if result.judgement.choice and result.judgement.miscalibrated_centres:
        finding += " Recalibrate it before use in any one group."
    cautions = tuple(caution.text for caution in result.cautions)
    if all(caution.handled for caution in result.cautions):
        return Verdict(upper_first(finding), cautions, "", paragraphs)
    headline = "Caution: these scores may mislead."
    return Verdict(headline, cautions, f"Taken at face value: {finding}", paragraphs)


def _setting(result: Judged) -> str:
    if result.within_groups is not None:
        return f"within these {result.n_groups} groups, "
    return "on these new rows, " if result.is_validation else ""


def _signal(result: Judged) -> str:
    judgement, test = result.judgement, result.signal_test
    strength = "unsure" if judgement.is_provisional else judgement.strength_of_choice.estimate
    found = _SIGNALS[strength] if judgement.has_signal else "no evidence of a signal"
    return f"there is {found}{f' ({p_value(test.p_value)})' if test else ''}."


def _advice(result: Judged, text: OutcomeText) -> str:
    judgement, names, equation = result.judgement, names_of(result), published_equation(result)
    if not judgement.has_signal:
        return (
            f"Do not rely on the predictions: the columns may say little about {text.target}, or "
            "the rows may be too few to show it."
        )
    if judgement.choice is None:
        return f"But {names.model} did no better than guessing, so do not rely on its predictions."
    ranks = f"{upper_first(names.model)} {text.ranks}"
    if judgement.needs_recalibrating:
        return f"{ranks}, but its {text.predictions} need recalibrating."
    if judgement.is_provisional and not result.is_validation:
        chosen = names.equation_in_full if judgement.choice == "equation" else names.model
        return f"Validate {chosen} on new rows before you rely on it."
    if equation is None:
        return f"{ranks}." if result.is_validation else f"Use and publish {names.equation_in_full}."
    sides = judgement.standings[equation]
    clear = "ahead" if judgement.choice == "model" else "behind"
    ranking = result.outcome.ranking
    side = clear if sides[ranking] == clear else sides[result.outcome.loss]
    reason = _REASONS.get((judgement.choice, side), _REASONS[judgement.choice, "unknown"])
    if side == clear != sides[ranking] and ranking != "r2":  # R² only restates the loss.
        metric = result.outcome.metrics[ranking]
        reason += f" in the accuracy of its {text.predictions}, though not in {metric.name}"
    return f"{reason.format(names.equation_in_full)}."


def _certainty(result: Judged) -> Iterator[str]:
    """Put the ends of the ranking score's interval into words."""
    judgement, test = result.judgement, result.permutation_test
    if judgement.choice is not None and not judgement.needs_recalibrating:
        name = "the equation" if judgement.choice == "equation" else names_of(result).model
        ranking = result.outcome.metrics[result.outcome.ranking]
        low, high = (_STRENGTHS.get(end, end) for end in judgement.strength_of_choice[1:])
        if low == high:
            yield f"Over the whole 95% interval of its {ranking.name}, {name} is {low}."
        else:
            yield (
                f"With these {len(result.y):,} rows, the 95% interval of its {ranking.name} leaves "
                f"{name} anywhere from {low} to {high}."
            )
    if test is not None:
        yield f"Running the whole procedure on shuffled outcomes gives {p_value(test.p_value)}."


def _calibration(result: Judged, text: OutcomeText) -> Iterator[str]:
    """Give the measures where they lead the report, and name any fault that is clear."""
    judgement, measures = result.judgement, result.outcome.calibration
    spread, level = judgement.faults["slope"], judgement.faults["intercept"]
    # Left-out centres err in opposite directions, so `_centres` reports their calibration instead.
    if not judgement.has_signal or (judgement.miscalibrated_centres and not result.is_validation):
        return
    if not (spread or level or result.is_validation or "slope" in text.tiles):
        return
    stated = {
        name: f"{measures[name].name} is {with_interval(row, measures[name])}"
        for name, row in result.calibration.dropna().iterrows()
    }
    if ratios := [stated[name] for name in ("slope", "observed_to_expected") if name in stated]:
        yield f"Its {' and its '.join(ratios)}, where 1 is ideal."
    if level:
        yield f"Its {stated['intercept']}, where 0 is ideal."
    if faults := list(filter(None, [_SPREADS.get(spread), _LEVELS.get(level)])):
        yield f"Its {text.predictions} are {listed(faults)}."


def _recalibration(result: Judged) -> Iterator[str]:
    if result.recalibrated is None:
        return
    updated = as_presented(result.recalibrated)
    name = names_of(result).model
    yield f"{upper_first(name)} was given a new intercept and slope, cross-validated on these rows."
    if original := updated.baselines.get("original"):
        yield compared(updated, original, f"{name} as it stood", result.judgement, "that update")


def _centres(result: Judged, text: OutcomeText) -> Iterator[str]:
    name, (lines, _) = result.outcome.ranking, centres_and_others(result)
    if lines.empty or name not in result.summary.index:
        return
    metric, each = result.outcome.metrics[name], lines[lines.metric == name]
    whose = f"{names_of(result).model}'s {metric.name}"
    if 0 < len(each) <= _MAX_CENTRES_NAMED:
        scores = (f"{score(line.estimate, metric)} in “{line.level}”" for line in each.itertuples())
        yield f"Group by group, {whose} is {listed(scores)}."
    elif len(each):
        ends = (score(end, metric) for end in (each.estimate.min(), each.estimate.max()))
        yield f"From group to group, {whose} runs from {' to '.join(ends)}."
    if ratios := result.judgement.miscalibrated_centres:
        faults = (
            f"{ratio:.2f} times the predicted in “{level}”" for level, ratio in ratios.items()
        )
        yield (
            f"Its {text.predictions} need recalibrating for each group: the observed total is "
            f"{listed(faults)}."
        )
    low, high = (score(result.summary[end][name], metric) for end in ("low", "high"))
    yield (
        f"So few groups tell little of the next: over new groups, the interval of its "
        f"{metric.name} is {low} to {high}."
    )

"""The paragraphs to paste into a paper."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fewrows import __version__
from fewrows.core.description import describe_model
from fewrows.core.wording import counted
from fewrows.evaluation.result import Result
from fewrows.report import associations
from fewrows.report.equation import methods_sentence
from fewrows.report.findings import Findings
from fewrows.report.judgement import Judged
from fewrows.report.overview import Overview
from fewrows.report.rivals import rival_name
from fewrows.report.templating import OutcomeText
from fewrows.report.views import (
    alternatives,
    as_presented,
    equation_of,
    metrics_of,
)
from fewrows.report.wording import led_by, listed, named, p_value, upper_first, with_interval


def methods_paragraph(found: Findings) -> str:
    """Describe the rows, the model and the evaluation, in the past tense."""
    data, result, text = found.overview, found.evaluation, found.text
    rows = f"{counted(data.n_rows, 'row')} ({text.sample().striptags()})"
    n_columns = len(data.columns)
    size = (
        f" of {counted(n_columns, 'predictor')}"
        if describe_model(found.estimator).reads_tables
        else ""
    )
    sentences = [
        f"The analysis used fewrows {__version__}.",
        f"An existing model{size} was validated on {rows}."
        if found.is_validation
        else f"The data were {rows} and {counted(n_columns, 'candidate predictor')}.",
        *_outcome(found),
        _model(found.estimator, data),
    ]
    if found.equation is not None and not found.is_equation:
        sentences.append(methods_sentence(found.equation))
    tabled = [associations.methods(found.associations)] if found.associations else []
    if result is None:
        return " ".join([*sentences, "Its performance was not estimated.", *tabled])
    design = _validation if found.is_validation else _cross_validation
    sentences += [*design(result, found.context.group), text.methods().striptags()]
    sentences += [*_further_methods(result), *tabled]
    sentences += [f"Caution: {caution.text}" for caution in result.cautions]
    return " ".join(filter(None, sentences))


def results_paragraph(result: Judged, text: OutcomeText) -> str:
    return " ".join([*_scores(as_presented(result), text), *_further_results(result)])


def _outcome(found: Findings) -> Iterator[str]:
    target, event, title = found.context.target, found.context.event, found.codebook.title
    if target and event:
        yield f"The outcome was the time (“{title(target)}”) to the event “{title(event)}”."
    elif target:
        yield f"The outcome was “{title(target)}”."


def _model(estimator: Any, data: Overview) -> str:
    about = describe_model(estimator)
    if not about.reads_tables:
        return f"The model was {about.summary}."
    parts = listed(part.summary for part in about.members or (about,))
    blend = f"{about.summary} of " if len(about.members) > 1 else ""
    text = " ".join([f"The model was {blend}{parts}.", *about.remarks])
    steps = []
    if any(column.kind == "category" for column in data.columns):
        steps.append("categories were one-hot encoded")
    if any(column.kind == "category" and any(column.missing) for column in data.columns):
        steps.append("a missing category was treated as a level")
    if any(column.kind in ("number", "date") and any(column.missing) for column in data.columns):
        steps.append(
            "missing numbers were replaced by the training median, with an indicator where they "
            "were common"
        )
    return f"{text} {upper_first(listed(steps))}." if steps else text


def _cross_validation(result: Result, group: str | None) -> Iterator[str]:
    is_stratified = np.ptp(result.outcome.strata(result.y)) and result.n_splits != result.n_groups
    folds = f"{'stratified ' * bool(is_stratified)}{result.n_splits}-fold cross-validation"
    repeats = f", repeated {result.n_repeats} times" * (result.n_repeats > 1)
    design = f"{folds}{repeats} (seed {result.random_state})"
    if result.has_own_splits:
        design = f"cross-validation on {counted(result.n_splits * result.n_repeats, 'given split')}"
    if result.n_groups is not None:
        how = "left out in turn" if result.n_groups == result.n_splits else "kept within one fold"
        design += f", with each of the {_groups(result, group)} {how}"
    yield f"Performance was estimated by {design}."
    yield (
        "Every step of the model's fit, including any encoding, selection and tuning, was "
        "repeated within each training fold."
    )
    yield _intervals(result)


def _validation(result: Result, group: str | None) -> Iterator[str]:
    grouped = f", to {_groups(result, group)}" if result.n_groups else ""
    yield f"The model was applied as it stood, with no refitting{grouped}."
    yield _intervals(result)


def _intervals(result: Result) -> str:
    sampled = "groups" if result.n_groups else "rows"
    if result.within_groups is not None:
        sampled = "rows within these groups"
    elif not result.is_validation:
        sampled += " and for the overlap between training sets"
    left_out = int((~result.assessed).sum())
    unscored = f" {counted(left_out, 'row')} could not be assessed, and entered no score."
    return f"The 95% intervals allow for the sampling of {sampled}.{unscored * bool(left_out)}"


def _groups(result: Result, group: str | None) -> str:
    return f"{result.n_groups:,} groups" + (f" given by “{group}”" if group else "")


def _scores(result: Judged, text: OutcomeText) -> Iterator[str]:
    def stated(summary: Any, names: Any) -> str:
        metrics = metrics_of(result)
        return listed(named(metrics[n], with_interval(summary.loc[n], metrics[n])) for n in names)

    yield f"The model had {stated(result.summary, led_by(text.tiles, result.summary.index))}."
    if len(measures := result.calibration.dropna()):
        yield f"It had {stated(measures, measures.index)}."
    main = result.summary.index.intersection([result.outcome.ranking, result.outcome.loss])
    rivals = {rival_name(result, name): rival for name, rival in alternatives(result).items()}
    if (equation := equation_of(result)) is not None:
        rivals = {f"ridge {text.equation}": equation, **rivals}
    same = "rows" if result.is_validation else "folds"
    for name, rival in rivals.items():
        yield f"On the same {same}, {name} had {stated(rival.summary, main)}."
    if result.recalibrated is not None:
        loss = stated(as_presented(result.recalibrated).summary, [result.outcome.loss])
        yield f"With its intercept and slope refitted, the model had a cross-validated {loss}."


def _further_methods(result: Result) -> Iterator[str]:
    if (test := result.signal_test) is not None:
        yield f"The null hypothesis of no association with the outcome was tested by a {test.name}."
    if result.subgroups is not None:
        yield "Subgroups were scored on the same predictions, with no adjustment for their number."
    if result.importance is not None:
        yield (
            "A predictor's importance was the rise in held-out squared error on permuting it, and "
            "its effect was shown by accumulated local effects (Apley and Zhu, 2020)."
        )
    if (population := result.population) is not None:
        yield (
            f"Thresholds, predictive values and net benefit are for a prevalence of "
            f"{100 * population.prevalence:g}%, by Bayes's rule; other scores are the sample's."
        )
    if result.cohorts is not None:
        yield "The cohorts were compared by the standardised difference in each predictor."
    if result.recalibrated is not None:
        yield "The intercept and slope were then refitted, and that update was cross-validated."
    if not result.is_validation:
        yield "No external validation is part of this estimate."


def _further_results(result: Judged) -> Iterator[str]:
    ranking = result.outcome.metrics[result.outcome.ranking]
    if result.within_groups is not None:
        across = with_interval(result.summary.loc[result.outcome.ranking], ranking)
        yield f"Allowing for the sampling of groups, the {ranking.name} was {across}."
    if (signal := result.signal_test) is not None:
        some = "evidence" if result.judgement.has_signal else "no evidence"
        yield f"There was {some} of an association with the outcome ({p_value(signal.p_value)})."
    if result.judgement.needs_recalibrating:
        yield "As it was saved, the model was clearly miscalibrated in these rows."
    if (test := result.permutation_test) is not None:
        yield (
            f"A permutation test of the whole procedure's {ranking.name}, with "
            f"{counted(len(test.shuffled), 'shuffle')}, gave {p_value(test.p_value)}."
        )
    if (size := result.sample_size) is not None and size.least_rows is not None:
        yield (
            "By the criteria of Riley and others (2019), an equation of "
            f"{counted(size.n_parameters, 'parameter')} with this performance needs "
            f"{counted(size.least_rows, 'row')}."
        )

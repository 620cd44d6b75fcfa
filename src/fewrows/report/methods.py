"""A paper's methods, built from what this run did."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from fewrows import __version__
from fewrows.core.description import describe_model
from fewrows.core.wording import counted
from fewrows.equation.published import PublishedEquation
from fewrows.report import associations
from fewrows.report.curves import questions
from fewrows.report.findings import Findings
from fewrows.report.judgement import Judged
from fewrows.report.rivals import names_of, rival_name
from fewrows.report.views import own_rivals
from fewrows.report.wording import listed, upper_first
from fewrows.table.encoder import TableEncoder


def methods(found: Findings, shows_importance: bool = False) -> dict[str, str]:
    """Return the paragraphs by heading, in the past tense."""
    table, result = found.associations, found.evaluation
    parts = {
        "Data": _data(found),
        "Prediction model": _models(found),
        "Validation": _validation(found, result) if result else ["Performance was not estimated."],
        "Further analyses": _further(found, result, shows_importance) if result else [],
        "Associations": [associations.methods(table, found.noun)] if table else [],
        "Software": [f"The analysis used fewrows {__version__}."],
    }
    paragraphs = {heading: " ".join(filter(None, part)) for heading, part in parts.items()}
    return {heading: text for heading, text in paragraphs.items() if text}


def _data(found: Findings) -> Iterator[str]:
    data, context, title = found.overview, found.context, found.codebook.title
    rows = counted(data.n_rows, found.noun)
    is_ours = describe_model(found.estimator).reads_tables
    n_columns = len(data.used if is_ours else data.columns)
    if found.is_validation:
        size = f" of {counted(n_columns, 'predictor')}" if is_ours else ""
        yield f"An existing model{size} was validated in {rows}."
    else:
        yield f"The data were {rows} and {counted(n_columns, 'candidate predictor')}."
    if context.target and context.event:
        yield f"The outcome was the time, “{title(context.target)}”, to “{title(context.event)}”."
    elif context.target:
        yield f"The outcome was “{title(context.target)}”."


def _models(found: Findings) -> Iterator[str]:
    """Describe each model under the name that it has everywhere else."""
    estimator, equation = found.estimator, found.equation
    is_encoded = isinstance(estimator, Pipeline) and isinstance(estimator[0], TableEncoder)
    if is_encoded:
        steps = (describe_model(step).summary for _, step in estimator.steps[1:])
        yield f"The model was {', then '.join(steps)}."
    elif not (found.is_equation and equation):
        yield _model(estimator)
    if equation is not None:
        yield from _equation(equation, is_beside=not found.is_equation)
    if is_encoded or describe_model(estimator).reads_tables:
        yield upper_first(_encoding(found))
    elif equation is not None and (encoding := _encoding(found)):
        yield f"For the equation, {encoding}"


def _model(estimator: Any) -> str:
    about = describe_model(estimator)
    parts = listed(part.summary for part in about.members or (about,))
    blend = f"{about.summary} of " if len(about.members) > 1 else ""
    return " ".join([f"The model was {blend}{parts}.", *about.remarks])


def _equation(equation: PublishedEquation, is_beside: bool) -> Iterator[str]:
    name = "A simpler model, the equation," if is_beside else "The prediction equation"
    size = counted(len(equation.columns), "predictor")
    yield f"{name} was a {equation.description.summary}, on {size}."
    yield from equation.description.remarks
    ends = [(each.limits, each.range) for each in equation.predictors if each.limits]
    if any(limits[0] > seen[0] or limits[1] < seen[1] for limits, seen in ends):
        yield "Extreme values were winsorized, at the limits that are given with the equation."


def _encoding(found: Findings) -> str:
    columns, steps = found.overview.used, []
    if any(column.kind == "category" for column in columns):
        steps.append("categorical predictors were coded by indicators")
    if any(column.kind == "category" and any(column.missing) for column in columns):
        steps.append("a missing category was treated as a level")
    if any(column.kind != "category" and any(column.missing) for column in columns):
        steps.append(
            "missing numbers were replaced by the training median, with an indicator where they "
            "were common"
        )
    return f"{'; '.join(steps)}." if steps else ""


def _validation(found: Findings, result: Judged) -> Iterator[str]:
    group = found.context.group
    groups = f"{result.n_groups or 0:,} groups"
    groups += f" given by “{found.codebook.title(group)}”" if group else ""
    if result.is_validation:
        grouped = f", to {groups}" if result.n_groups else ""
        name = upper_first(found.model_name)
        yield f"{name} was applied as it stood, with no refitting{grouped}."
    else:
        yield f"Performance was estimated by {_design(result, groups)}."
        yield (
            "Every step of fitting, including any encoding, selection and tuning, was repeated "
            "within each training fold. There was no external validation."
        )
    if left_out := int((~result.assessed).sum()):
        yield f"{counted(left_out, found.noun)} could not be assessed, and entered no score."
    yield found.text.methods().striptags()
    yield f"The null model {found.text.guessing}."
    sampled = "groups" if result.n_groups else f"{found.noun}s"
    if result.within_groups is not None:
        sampled = f"{found.noun}s within these groups"
    if not result.is_validation:
        sampled += " and, by a jackknife over the folds, for the variability of the fitted model"
    yield f"The 95% confidence intervals (in parentheses) allow for the sampling of {sampled}."
    if (test := result.signal_test) is not None:
        yield f"The null hypothesis of no association with the outcome was tested by a {test.name}."


def _design(result: Judged, groups: str) -> str:
    is_stratified = np.ptp(result.outcome.strata(result.y)) and result.n_splits != result.n_groups
    design = f"{'stratified ' if is_stratified else ''}{result.n_splits}-fold cross-validation"
    if result.n_repeats > 1:
        design += f", repeated {result.n_repeats} times"
    design += f" (seed {result.random_state})"
    if result.has_own_splits:
        design = f"cross-validation on {counted(result.n_splits * result.n_repeats, 'given split')}"
    if result.n_groups is None:
        return design
    how = "left out in turn" if result.n_groups == result.n_splits else "kept within one fold"
    return f"{design}, with each of the {groups} {how}"


def _further(found: Findings, result: Judged, shows_importance: bool) -> Iterator[str]:
    if questions(result):
        yield "Net benefit was assessed by decision curve analysis (Vickers and Elkin, 2006)."
    if (population := result.population) is not None:
        yield (
            f"Thresholds, predictive values and net benefit are for a prevalence of "
            f"{100 * population.prevalence:g}%, by Bayes's rule; other scores are the sample's."
        )
    if rivals := [rival_name(result, name) for name in own_rivals(result)]:
        same = f"in the same {found.noun}s" if result.is_validation else "on the same folds"
        yield f"{upper_first(names_of(result).model)} was compared {same} with {listed(rivals)}."
    if result.subgroups is not None:
        yield "Subgroups were scored on the same predictions, with no adjustment for their number."
    if shows_importance:
        yield "A predictor's importance was the rise in held-out squared error on permuting it."
    if result.cohorts is not None:
        yield "The cohorts were compared by the standardised difference in each predictor."
    if result.recalibrated is not None:
        yield "The intercept and slope were then refitted, and that update was cross-validated."

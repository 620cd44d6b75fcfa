"""Carrying out a validation's plan: read a new cohort, and score a fitted model on it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fewrows.core.arrays import Ints
from fewrows.core.errors import Caution, InputError
from fewrows.core.validation import encode_groups
from fewrows.core.wording import counted
from fewrows.equation.recalibration import recalibrate
from fewrows.evaluation.training import quietly
from fewrows.outcomes.choice import outcome_of
from fewrows.report.findings import Findings
from fewrows.study import outputs
from fewrows.study.observer import Observer
from fewrows.study.overlap import find_new_rows, forgetting, remembering
from fewrows.study.plan import ValidationPlan
from fewrows.study.prediction import Predictor
from fewrows.study.prevalence import population_of
from fewrows.study.study import Study
from fewrows.study.validation import validate, with_recalibration
from fewrows.table.cohort import read_cohort
from fewrows.table.files.opening import Source
from fewrows.table.origin import NO_ORIGIN, origin_of, set_origin
from fewrows.table.roles import Roles
from fewrows.table.training import TrainingTable


def carry_out_validation(
    plan: ValidationPlan,
    predictor: Predictor,
    source: Source,
    observer: Observer,
    model_file: str | None = None,
) -> Study:
    with observer.reading(source):
        table = _read(plan, predictor, source)
    observer.notes(table.notes)
    model, origin = predictor.model, predictor.origin
    new, overlap = find_new_rows(model, table.features, _units(table), table.lines)
    table = table.take(new)
    table = replace(table, cautions=(*overlap, *table.cautions, *_other_design(model, table)))
    X, equation = predictor.input_from(table.features, table.lines), origin.equation
    asked: dict[str, Any] = {
        "positive": None if table.event_column else plan.positive,
        "horizon": plan.horizon,
    }
    _, equation_name = outcome_of(model, **asked).baseline_names
    with observer.step("Scoring"), quietly():  # Reading the table has given the notes.
        evaluation = validate(
            model,
            X,
            table.y,
            table.groups,
            table.by if plan.by else None,
            compare={} if equation is None else {equation_name: equation},
            **asked,
        )
        evaluation = replace(evaluation, cautions=table.joined_cautions(evaluation.cautions))
        updated = None
        if plan.recalibrate:
            evaluation = with_recalibration(evaluation)
            updated = recalibrate(remembering(model, X, _units(table)), X, table.y)
            if origin is not NO_ORIGIN:
                # The equation beside it was not updated, and the level is now this cohort's.
                set_origin(updated, replace(origin, equation=None, prevalence=None))
    found = Findings(
        table.features,
        table.y,
        evaluation=evaluation,
        model=model,
        equation=equation,
        updated=updated,
        context=outputs.context_of(plan, table, source, model_file),
    )
    delivered, files = model if updated is None else updated, {}
    if found.is_equation:
        equation = forgetting(delivered)
    if updated is not None and predictor.foreign_schema is None:
        files = outputs.model_files(updated, equation if found.is_equation else None)
    rows = counted(len(table.y), "new row")
    return outputs.study_of(
        found,
        plan,
        table,
        source,
        files,
        headline=f"Scored {model_file or 'the model'} on {rows}, with no refit.",
        model=delivered,
        equation=equation,
        schema=predictor.foreign_schema,
        model_file=model_file,
    )


def _other_design(model: Any, table: TrainingTable) -> Iterator[Caution]:
    """Name what would make a sound model seem miscalibrated."""
    origin = origin_of(model)
    population = population_of(origin.prevalence, outcome_of(model), table.y)
    if population and population.shift < -1:
        text = (
            f"The risks are for a prevalence of {100 * population.prevalence:g}%, and these rows "
            "have far more cases. If cases and controls were sampled, ignore the level of the "
            "risks and the predictive values here, and do not recalibrate."
        )
        yield Caution("other_design", text)
    if origin.censored_codes and not table.censored_codes:
        text = (
            "The risks allow for competing events, and these rows record none. If any were coded "
            "as censored, the observed risks are too high: give them a code of their own."
        )
        yield Caution("other_design", text)


def _units(table: TrainingTable) -> Ints | None:
    return encode_groups(table.groups, len(table.y))


def _read(plan: ValidationPlan, predictor: Predictor, source: Source) -> TrainingTable:
    origin = predictor.origin
    if not (target := plan.target or origin.target):
        raise InputError("This model was saved from Python, so name the outcome with --target.")
    roles = plan.settings(
        Roles,
        target=target,
        event=plan.event or origin.event_column,
        positive=plan.positive or origin.event_code,
        censored=plan.censored or origin.censored_codes,
        id=origin.id_column,
    )
    classes = getattr(predictor.model, "classes_", None)
    return read_cohort(source, predictor.schema, roles, predictor.read_options(plan), classes)

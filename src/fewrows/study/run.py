"""Carrying out a study's plan: read the table, fit the model and the equation, and evaluate."""

import json
import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import joblib
from sklearn.base import clone

from fewrows.core.description import describe_model
from fewrows.core.errors import SharingWarning
from fewrows.core.wording import counted, quoted
from fewrows.equation.associations.added import added_test
from fewrows.evaluation.procedure import Procedure
from fewrows.evaluation.rows import Rows
from fewrows.evaluation.training import quietly
from fewrows.evaluation.workers import dask_scheduler
from fewrows.outcomes.protocol import Outcome, OutcomeSettings
from fewrows.report.export import plain
from fewrows.report.findings import Findings
from fewrows.report.views import as_presented, by_name
from fewrows.study import outputs
from fewrows.study.associations import associations_of, references_of
from fewrows.study.checked_table import check_table
from fewrows.study.cores import n_processes, on_first_compile, workers_starting
from fewrows.study.cross_validation import cross_validate
from fewrows.study.evaluation import Evaluation
from fewrows.study.kinds import KINDS, Kind
from fewrows.study.models import fit_foreign, for_raw_tables
from fewrows.study.observer import Observer, from_python
from fewrows.study.plan import EQUATION_NAMES, Plan
from fewrows.study.prevalence import as_sampled, for_population, population_of
from fewrows.study.rivals import amended, as_supplied, name_without, versus, without
from fewrows.study.study import Study
from fewrows.study.verdict import judge
from fewrows.table.columns.model import type_table
from fewrows.table.files.opening import Source
from fewrows.table.files.options import ReadOptions
from fewrows.table.origin import Development, Origin, origin_of, set_origin
from fewrows.table.roles import Roles
from fewrows.table.training import TrainingTable, read_training_table

_THOROUGH_PERMUTATIONS = 99  # The fewest that can give p = 0.01.
_NO_MODEL_FILE = (
    "A model file holds only this package's estimators, so the study writes all but that. "
    "To keep study.model, pickle it."
)


def run_study(table: Source, target: str, **options: Any) -> Study:
    """Fit a model and an equation to a table, and find out how good they are. Nothing is written.

    Parameters
    ----------
    table : str, path or DataFrame
        A file in any format that `read_table` reads, or a frame that holds the outcome too.
    target : str
        The column to predict.
    **options
        The options of ``fewrows fit``, with underscores for hyphens, lists for the repeatable
        ones, and ``evaluate=False`` for ``--no-evaluate``. ``model`` may also be any scikit-learn
        estimator. It gets the rows from a `TableEncoder`, unless it has that or a
        ``ColumnTransformer`` of its own.

    Returns
    -------
    Study

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from fewrows import run_study
    >>> wine = load_wine(as_frame=True).frame
    >>> study = run_study(wine, "target", outcome="classes", model="equation", repeats=1, jobs=1)
    >>> list(study.predict(wine[:2]))
    ['prediction', 'p_0', 'p_1', 'p_2', 'warnings']
    """
    with from_python(Plan) as observer:
        plan = Plan(target=target, **options)
        with workers_starting(n_processes(plan)):
            return carry_out(plan, table, observer)


def carry_out(plan: Plan, source: Source, observer: Observer) -> Study:
    with observer.reading(source):
        table = read_training_table(source, plan.settings(Roles), plan.settings(ReadOptions))
    observer.notes(table.notes)
    kind = KINDS[table.outcome]
    model, equation = _estimators(plan, kind, table)
    outcome = _outcome(plan, kind, table, equation)
    population = population_of(plan.prevalence, outcome, table.y)
    table, rows = check_table(table, as_sampled(outcome, population), plan.categorical)
    observer.notes([caution.text for caution in table.cautions if not plan.evaluate])
    associations = associations_of(plan, table, outcome)  # First, since it checks --reference.
    context = outputs.context_of(table, source, _repeating(plan, source))
    with _cluster(plan):
        # The model comes first, so that the workers find the compiled code on disk.
        model, notes = _fit(plan, table, model, equation, outcome, observer)
        observer.notes(notes)
        context = replace(context, notes=(*context.notes, *notes))
        evaluation = None
        if plan.evaluate:
            evaluation = _evaluate(plan, kind, table, model, equation, rows, observer)
            evaluation = replace(evaluation, outcome=outcome, population=population)
            set_origin(model, replace(origin_of(model), development=_development(evaluation)))
    delivered, equation = for_population(model, equation, outcome, population)
    found = Findings(
        table.features,
        table.y,
        evaluation=evaluation,
        model=equation if delivered is equation else model,
        equation=equation,
        outcome=outcome,
        context=replace(context, title=plan.title, references=references_of(plan, table)),
        associations=associations,
    )
    study = outputs.study_of(found, table, plan, source, delivered, equation)
    files = study.files | outputs.files_of_models(found, delivered, equation)
    if describe_model(model).reads_tables:
        return replace(study, files=files, headline=_headline(found))
    observer.notes([_NO_MODEL_FILE])
    schema = type_table(table.features)[0].schema
    return replace(study, files=files, headline=_headline(found), schema=schema)


def _estimators(plan: Plan, kind: Kind, table: TrainingTable) -> tuple[Any, Any]:
    """Return the model and the equation, which may be one object."""
    make = partial(kind.estimator, order=table.order, random_state=plan.seed)
    equation = make(
        "equation", curves=plan.curves, max_columns=plan.max_columns, keep=tuple(table.keep)
    )
    if not isinstance(plan.model, str):
        return for_raw_tables(plan.model, kind, table), equation
    return equation if plan.model in EQUATION_NAMES else make(plan.model), equation


def _outcome(plan: Plan, kind: Kind, table: TrainingTable, equation: Any) -> Outcome:
    horizons = () if plan.horizon is None else (plan.horizon,)
    asked = OutcomeSettings(positive=table.positive, threshold=plan.threshold, horizons=horizons)
    return kind.outcome.of(equation, table.y, asked)


def _cluster(plan: Plan) -> AbstractContextManager[None]:
    return dask_scheduler(plan.scheduler) if plan.scheduler else nullcontext()


def _fit(
    plan: Plan,
    table: TrainingTable,
    model: Any,
    equation: Any,
    outcome: Outcome,
    observer: Observer,
) -> tuple[Any, list[str]]:
    """Fit both on all the rows. Return the model, and the notes on sharing the equation."""
    with (
        observer.step("Fitting"),
        quietly(),  # Reading the table has given the notes, with the file's own row numbers.
        on_first_compile(observer.compiling),
        joblib.parallel_config(backend="sequential"),
    ):
        if not describe_model(model).reads_tables:
            model = fit_foreign(model, table, outcome, plan.seed)
        elif model is not equation:
            model.fit(table.features, table.y, table.groups)
        with warnings.catch_warnings(record=True, action="always", category=SharingWarning) as said:
            equation.fit(table.features, table.y, table.groups)
    chosen = outcome.settings()
    origin = Origin(
        target=table.target,
        id_column=table.id_column,
        positive=table.positive,
        threshold=chosen.get("threshold"),
        event_column=table.event_column,
        event_code=table.event_code,
        censored_codes=table.censored_codes,
        horizon=chosen.get("horizon"),
        missing=plan.missing,
        equation=None if model is equation else equation,
    )
    set_origin(model, origin)
    return model, [str(warning.message) for warning in said]


def _evaluate(
    plan: Plan,
    kind: Kind,
    table: TrainingTable,
    model: Any,
    equation: Any,
    rows: Rows,
    observer: Observer,
) -> Evaluation:
    with observer.step("Cross-validating") as progress:
        procedure = Procedure(
            n_splits=None,
            n_repeats=plan.repeats,
            cv=None,
            random_state=plan.seed,
            n_jobs=None if plan.scheduler else n_processes(plan, len(table.y)),
            importance=True,
            n_permutations=_THOROUGH_PERMUTATIONS if plan.thorough else 0,
            learning_curve=plan.thorough,
            progress=progress,
        )
        supplied, notes = ({}, []) if table.versus is None else as_supplied(table.versus, rows)
        rivals = supplied | _rivals(plan, kind, table, model, equation)
        evaluation = cross_validate(clone(model), rows, procedure, rivals, curves=plan.curves)
    if table.added:
        test = added_test(rows.outcome, rows.y, rows.X, table.added, rows.groups)
        evaluation = amended(evaluation, name_without(table.added), test=test)
    if table.versus is not None:
        evaluation = amended(evaluation, str(table.versus.name), is_recalibrated=True)
    evaluation = replace(evaluation, cautions=table.cautions, notes=(*evaluation.notes, *notes))
    return replace(evaluation, judgement=judge(evaluation, equation))


def _development(evaluation: Evaluation) -> Development:
    ranking, scores = evaluation.outcome.ranking, {}
    for name, scored in by_name(as_presented(evaluation)).items():
        if ranking in scored.summary.index:
            scores[name] = tuple(scored.summary.loc[ranking].tolist())
    facts = json.dumps(plain(evaluation.outcome.facts(evaluation.y)))
    return Development(len(evaluation.y), facts, scores)


def _rivals(
    plan: Plan, kind: Kind, table: TrainingTable, model: Any, equation: Any
) -> dict[str, Any]:
    """A short equation and the blend are compared. The full equation is a baseline already."""
    rivals: dict[str, Any] = {}
    if plan.max_columns is not None and equation is model:
        rivals["blend"] = kind.estimator("auto", order=table.order, random_state=plan.seed)
    elif plan.max_columns is not None:
        rivals["equation"] = clone(equation)
    if table.added:
        rivals |= without(model, table.features, table.added)
    if table.versus is not None:
        rivals |= versus(equation, table.versus)
    return rivals


def _repeating(plan: Plan, source: Source) -> str:
    """Return the command that repeats the study or, if none can, the Python."""
    file = source if isinstance(source, str) else outputs.file_of(source)
    if file is not None and isinstance(plan.model, str):
        return plan.command(str(file))
    return plan.call("run_study", None if file is None else str(file))


def _headline(found: Findings) -> str:
    (n_rows, n_columns), event = found.X.shape, found.context.event
    target = found.context.target if event is None else f"the time to {quoted(event)}"
    size = f"{counted(n_rows, 'row')} and {counted(n_columns, 'column')}"
    positive = found.outcome.settings().get("positive")
    named = "" if positive is None else f" The positive class is {quoted(str(positive))}."
    return f"Learned to predict {target} from {size}.{named}"

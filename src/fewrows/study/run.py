"""Carrying out a study's plan: read the table, fit the model and the equation, and evaluate."""

import json
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from sklearn.base import clone

from fewrows.core.description import describe_model
from fewrows.core.wording import counted, quoted
from fewrows.equation.associations.added import added_test
from fewrows.evaluation.procedure import Procedure
from fewrows.evaluation.rows import Rows
from fewrows.evaluation.workers import Progress, dask_scheduler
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
from fewrows.study.kinds import KINDS
from fewrows.study.models import estimators_for, fit_models
from fewrows.study.observer import Observer, from_python
from fewrows.study.overlap import remembering
from fewrows.study.plan import Plan
from fewrows.study.prevalence import as_sampled, for_population, population_of
from fewrows.study.rivals import amended, as_supplied, name_without, versus, without
from fewrows.study.study import Study
from fewrows.study.verdict import judge
from fewrows.table.columns.model import type_table
from fewrows.table.files.opening import Source
from fewrows.table.files.options import ReadOptions
from fewrows.table.origin import Development, Origin, set_origin
from fewrows.table.roles import Roles
from fewrows.table.training import TrainingTable, read_training_table

_THOROUGH_PERMUTATIONS = 99  # The fewest that can give p = 0.01.
_NO_MODEL_FILE = (
    "A model file holds no pipeline and no other package's estimator, so the study writes all "
    "but that. To keep study.model, pickle it."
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
        ``ColumnTransformer`` of its own. A classifier that gives only scores is calibrated.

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
    estimator, equation = estimators_for(plan, table)
    outcome = _outcome(plan, table, equation)
    population = population_of(plan.prevalence, outcome, table.y)
    table, rows = check_table(table, as_sampled(outcome, population), plan.categorical)
    if not plan.evaluate:  # With an evaluation, the verdict gives the cautions.
        observer.notes(caution.text for caution in table.cautions)
    associations = associations_of(plan, table, outcome)  # Before the fits: it checks --reference.

    evaluation = None
    with dask_scheduler(plan.scheduler) if plan.scheduler else nullcontext():
        # The full fit comes first, so that the workers find the compiled code on disk.
        with observer.step("Fitting"), on_first_compile(observer.compiling):
            model, notes = fit_models(estimator, equation, table, rows, plan.seed)
        observer.notes(notes)
        if plan.evaluate:
            with observer.step("Cross-validating") as progress:
                evaluation = _evaluate(plan, table, rows, estimator, equation, progress)
            evaluation = replace(evaluation, outcome=outcome, population=population)
    beside = None if model is equation else equation
    set_origin(model, _origin(plan, table, outcome, beside, evaluation))
    delivered, equation = for_population(model, equation, outcome, population)

    context = outputs.context_of(plan, table, source)
    references, notes = references_of(plan, table), [*context.notes, *notes]
    found = Findings(
        table.features,
        table.y,
        evaluation=evaluation,
        model=equation if beside is None else model,
        equation=equation,
        outcome=outcome,
        context=replace(context, title=plan.title, references=references, notes=tuple(notes)),
        associations=associations,
    )
    if not describe_model(model).holds_rows:  # A model that holds rows is already fingerprinted.
        delivered = remembering(delivered, table.features, rows.groups)
    saved, schema = delivered, None
    if not describe_model(model).reads_tables:
        observer.notes([_NO_MODEL_FILE])
        saved, schema = None, type_table(table.features)[0].schema
    return outputs.study_of(
        found,
        plan,
        table,
        source,
        outputs.model_files(saved, equation) | outputs.calculator(found),
        headline=_headline(found),
        model=delivered,
        equation=equation,
        schema=schema,
    )


def _outcome(plan: Plan, table: TrainingTable, equation: Any) -> Outcome:
    horizons = () if plan.horizon is None else (plan.horizon,)
    asked = OutcomeSettings(positive=table.positive, threshold=plan.threshold, horizons=horizons)
    return KINDS[table.outcome].outcome.of(equation, table.y, asked)


def _evaluate(
    plan: Plan, table: TrainingTable, rows: Rows, model: Any, equation: Any, progress: Progress
) -> Evaluation:
    procedure = Procedure(
        n_repeats=plan.repeats,
        random_state=plan.seed,
        n_jobs=None if plan.scheduler else n_processes(plan, len(table.y)),
        n_permutations=_THOROUGH_PERMUTATIONS if plan.thorough else 0,
        learning_curve=plan.thorough,
        progress=progress,
    )
    supplied, notes = ({}, []) if table.versus is None else as_supplied(table.versus, rows)
    rivals = _rivals(plan, table, model, equation) | supplied
    if table.versus is not None:
        rivals |= versus(equation, table.versus)
    evaluation = cross_validate(clone(model), rows, procedure, rivals, curves=plan.curves)
    if table.added:
        test = added_test(rows.outcome, rows.y, rows.X, table.added, rows.groups)
        evaluation = amended(evaluation, name_without(table.added), test=test)
    if table.versus is not None:
        evaluation = amended(evaluation, str(table.versus.name), is_recalibrated=True)
    evaluation = replace(evaluation, cautions=table.cautions, notes=(*evaluation.notes, *notes))
    return replace(evaluation, judgement=judge(evaluation, equation))


def _rivals(plan: Plan, table: TrainingTable, model: Any, equation: Any) -> dict[str, Any]:
    """A short equation and the blend are compared. The full equation is a baseline already."""
    rivals: dict[str, Any] = {}
    if plan.max_columns is not None and equation is model:
        rivals["blend"] = KINDS[table.outcome].estimator(
            "auto", order=table.order, random_state=plan.seed
        )
    elif plan.max_columns is not None:
        rivals["equation"] = clone(equation)
    if table.added:
        rivals |= without(model, table.features, table.added)
    return rivals


def _origin(
    plan: Plan, table: TrainingTable, outcome: Outcome, equation: Any, evaluation: Evaluation | None
) -> Origin:
    chosen = outcome.settings()
    return Origin(
        target=table.target,
        id_column=table.id_column,
        positive=table.positive,
        threshold=chosen.get("threshold"),
        event_column=table.event_column,
        event_code=table.event_code,
        censored_codes=table.censored_codes,
        horizon=chosen.get("horizon"),
        missing=plan.missing,
        equation=equation,
        development=None if evaluation is None else _development(evaluation),
    )


def _development(evaluation: Evaluation) -> Development:
    ranking, scores = evaluation.outcome.ranking, {}
    for name, scored in by_name(as_presented(evaluation)).items():
        if ranking in scored.summary.index:
            scores[name] = tuple(scored.summary.loc[ranking].tolist())
    facts = json.dumps(plain(evaluation.outcome.facts(evaluation.y)))
    return Development(len(evaluation.y), facts, scores)


def _headline(found: Findings) -> str:
    (n_rows, n_columns), event = found.X.shape, found.context.event
    target = found.context.target if event is None else f"the time to {quoted(event)}"
    size = f"{counted(n_rows, 'row')} and {counted(n_columns, 'column')}"
    positive = found.outcome.settings().get("positive")
    named = "" if positive is None else f" The positive class is {quoted(str(positive))}."
    return f"Learned to predict {target} from {size}.{named}"

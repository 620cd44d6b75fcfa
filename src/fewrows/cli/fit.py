"""``fewrows fit``: from a table to a model, an equation, an error estimate and a report."""

import csv
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import joblib
from sklearn.base import clone

from fewrows.cli import results
from fewrows.cli.console import note_all, progress_bar, show, show_next, working_on
from fewrows.cli.cores import compiling, n_workers
from fewrows.cli.requests import FitRequest
from fewrows.core.description import describe_model
from fewrows.core.wording import counted, quoted
from fewrows.evaluation.crew import Crew
from fewrows.evaluation.training import quietly
from fewrows.evaluation.workers import dask_scheduler
from fewrows.modelfile.archive import Origin, write_model_file
from fewrows.outcomes.choice import outcome_of
from fewrows.report.calculator import render_calculator
from fewrows.study.cross_validation import evaluate
from fewrows.study.evaluation import Evaluation
from fewrows.study.models import make_model
from fewrows.study.rivals import versus, without
from fewrows.table.files.options import ReadOptions
from fewrows.table.roles import Roles
from fewrows.table.training import TrainingTable, read_training_table

_THOROUGH_PERMUTATIONS = 99  # The fewest that can give p = 0.01.
_ROWS_OF_LONG_WORK = 1000
_SYNONYMS = dict.fromkeys(("logistic", "linear", "cox"), "equation")


def run_fit(request: FitRequest, crew: Crew) -> None:
    names = [results.MODEL, results.EQUATION, results.CALCULATOR]
    folder = results.Folder(request.out, names, inputs=[request.table])
    table = _read(request)
    model, equation = _estimators(request, table)
    interest = {"threshold": request.threshold, "horizon": request.horizon}
    outcome = outcome_of(model, table.y, positive=table.positive, **interest)
    interest = outcome.settings()
    with dask_scheduler(request.scheduler) if request.scheduler else nullcontext():
        # The model comes first, so that the workers find the compiled code on disk.
        _fit(request, crew, table, model, equation)
        evaluation = (
            _evaluate(request, crew, table, model, equation, interest) if request.evaluate else None
        )
    command = request.command("fit")
    study = results.Study(table, evaluation, model, equation, command, request.table, outcome)
    with progress_bar("Writing the report"):
        files = results.findings(study, request.xlsx) | _model_files(study, interest, request)
        folder.write(files)
    _summarise(request, study, list(files))


def _read(request: FitRequest) -> TrainingTable:
    order = next(csv.reader([request.order], skipinitialspace=True)) if request.order else ()
    roles, options = request.settings(Roles, order=order), request.settings(ReadOptions)
    with working_on(request.table, "Reading the table"):
        table = read_training_table(request.table, roles, options)
    note_all(table.notes + [caution.text for caution in table.cautions if not request.evaluate])
    return table


def _estimators(request: FitRequest, table: TrainingTable) -> tuple[Any, Any]:
    """Return the model and the equation, which may be one object."""
    make = partial(make_model, table.outcome, order=table.order, random_state=request.seed)
    equation = make("equation", max_columns=request.max_columns, keep=tuple(table.keep))
    kind = _SYNONYMS.get(request.model, request.model.value)
    return equation if kind == "equation" else make(kind), equation


def _fit(request: FitRequest, crew: Crew, table: TrainingTable, model: Any, equation: Any) -> None:
    uses_the_blend = request.model == "auto" or request.max_columns is not None
    with (
        progress_bar("Fitting"),
        quietly(),  # Reading the table has given the notes, with the file's own row numbers.
        compiling(crew, both_learners=uses_the_blend),
        joblib.parallel_config(backend="sequential"),
    ):
        for estimator in dict.fromkeys([model, equation]):
            estimator.fit(table.features, table.y, table.groups)


def _evaluate(
    request: FitRequest,
    crew: Crew,
    table: TrainingTable,
    model: Any,
    equation: Any,
    interest: dict[str, Any],
) -> Evaluation:
    if request.scheduler or request.jobs == 1:
        crew.stop()  # One may have started, to compile.
    elif request.thorough or len(table.y) > _ROWS_OF_LONG_WORK:
        crew.grow_to(n_workers(request.jobs, long_work=True))
    with progress_bar("Cross-validating") as update:
        evaluation = evaluate(
            clone(model),
            table.features,
            table.y,
            table.groups,
            n_repeats=request.repeats,
            random_state=request.seed,
            compare=_rivals(table, model, equation),
            by=table.by if request.by else None,
            n_permutations=_THOROUGH_PERMUTATIONS * request.thorough,
            learning_curve=request.thorough,
            progress=update,
            **interest,
        )
    notes = tuple(note for note in evaluation.notes if note not in table.notes)
    return replace(evaluation, cautions=table.joined_cautions(evaluation.cautions), notes=notes)


def _rivals(table: TrainingTable, model: Any, equation: Any) -> dict[str, Any]:
    """A short equation and the blend are compared. The full equation is a baseline already."""
    rivals: dict[str, Any] = {}
    if equation.max_columns is not None and equation is model:
        seed = equation.random_state
        rivals["blend"] = make_model(table.outcome, "auto", order=table.order, random_state=seed)
    elif equation.max_columns is not None:
        rivals["equation"] = clone(equation)
    if table.added:
        rivals |= without(model, table.features, table.added)
    if table.versus is not None:
        rivals |= versus(equation, table.versus)
    return rivals


def _model_files(
    study: results.Study, interest: dict[str, Any], request: FitRequest
) -> results.Files:
    table, model, equation = study.table, study.model, study.equation
    origin = Origin(
        target=table.target,
        id_column=table.id_column,
        positive=table.positive,
        threshold=interest.get("threshold"),
        event_column=table.event_column,
        event_code=table.event_code,
        horizon=interest.get("horizon"),
        missing=tuple(request.missing or ()),
    )
    calculator = render_calculator(equation, target=table.target, event=study.event, **interest)
    with_equation = origin if equation is model else replace(origin, equation=equation)
    return {
        results.MODEL: partial(write_model_file, model, origin=with_equation),
        results.EQUATION: partial(write_model_file, equation, origin=origin),
        results.CALCULATOR: results.text(calculator),
    }


def _summarise(request: FitRequest, study: results.Study, written: list[str]) -> None:
    n_rows, n_columns = study.table.features.shape
    target = study.table.target if study.event is None else f"the time to {quoted(study.event)}"
    show(
        f"Learned to predict {target} from "
        f"{counted(n_rows, 'row')} and {counted(n_columns, 'column')}."
    )
    results.show_findings(study, request.out, written)
    if describe_model(study.model).holds_rows:
        show(
            f"{results.MODEL} holds the training rows, so sharing it shares your data. "
            "The equation and the calculator hold none."
        )
    show_next("fewrows", "predict", str(request.out / results.MODEL), "NEW_TABLE")

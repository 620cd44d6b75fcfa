"""``fewrows fit``: from a table to a model, an error estimate and a report."""

from contextlib import nullcontext

import joblib
import numpy as np
from sklearn.base import clone

from fewrows.auto.classifier import AutoClassifier
from fewrows.cli.console import command_line, note, progress_bar, reading, show
from fewrows.cli.cores import compiling, n_workers
from fewrows.cli.request import FitRequest
from fewrows.cli.results import MODEL, Run, check_destination, write_results
from fewrows.evaluation.crew import Crew
from fewrows.evaluation.workers import dask_scheduler
from fewrows.numerics.description import describe_model
from fewrows.report.verdict import verdict
from fewrows.study.cross_validation import evaluate
from fewrows.study.evaluation import Evaluation
from fewrows.table.labels import find_label
from fewrows.table.training import TrainingTable, read_training_table
from fewrows.table.wording import counted

_THOROUGH_PERMUTATIONS = 99  # The fewest that can give p = 0.01.
_ROWS_OF_LONG_WORK = 1000


def run_fit(request: FitRequest, crew: Crew) -> None:
    check_destination(request)
    with reading(request.table):
        table = read_training_table(request.table, request.roles, request.reading)
    classes, positive = np.unique(table.labels), request.positive
    if positive is not None:
        positive = classes[find_label(positive, classes, "--positive")]
    for text in table.notes:
        note(f"Note: {text}")
    model = AutoClassifier(random_state=request.seed)
    if request.model != "auto":
        model.set_params(members=(request.model,))

    with dask_scheduler(request.scheduler) if request.scheduler else nullcontext():
        # The model comes first, so that the workers find the compiled code on disk.
        with (
            progress_bar("Fitting"),
            compiling(crew, both_learners=request.model == "auto"),
            joblib.parallel_config(backend="sequential"),
        ):
            model.fit(table.features, table.labels, table.groups)
        if request.scheduler or request.jobs == 1:
            crew.stop()
        elif request.evaluate and (request.thorough or len(table.labels) > _ROWS_OF_LONG_WORK):
            crew.grow_to(n_workers(request.jobs, long_work=True))
        evaluation = _evaluate(model, table, positive, request) if request.evaluate else None
    run = Run(request, table, model, evaluation, positive)
    with progress_bar("Writing the report"):
        written = write_results(run)
    _summarise(run, written)


def _evaluate(
    model: AutoClassifier, table: TrainingTable, positive: str | None, request: FitRequest
) -> Evaluation:
    with progress_bar("Cross-validating") as update:
        return evaluate(
            clone(model),
            table.features,
            table.labels,
            table.groups,
            n_repeats=request.repeats,
            random_state=request.seed,
            positive=positive,
            n_permutations=_THOROUGH_PERMUTATIONS * request.thorough,
            learning_curve=request.thorough,
            progress=update,
        )


def _summarise(run: Run, written: list[str]) -> None:
    n_rows, n_columns = run.table.features.shape
    show(
        f"Learned to predict {run.table.target} ({len(run.model.classes_)} classes) from "
        f"{counted(n_rows, 'row')} and {counted(n_columns, 'column')}."
    )
    show()
    if run.evaluation is None:
        show("The model was not evaluated, so nothing is known of its accuracy.")
    else:
        for paragraph in (verdict(run.evaluation), *run.evaluation.notes):
            show(paragraph)
    show()
    show(f"Wrote to {run.request.out}: {', '.join(written)}.")
    if describe_model(run.model).holds_rows:
        show("The model file holds the training rows, so sharing it shares your data.")
    show(f"Next: fewrows predict {command_line([str(run.request.out / MODEL)])} NEW_TABLE")

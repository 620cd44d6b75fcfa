"""``fewrows validate``: a model file and a new cohort to a report."""

from dataclasses import replace
from functools import partial
from typing import Any

from fewrows.cli import results
from fewrows.cli.console import note_all, progress_bar, show, working_on
from fewrows.cli.requests import ValidateRequest
from fewrows.cli.saved import SavedModel
from fewrows.core.errors import InputError
from fewrows.core.wording import counted
from fewrows.equation.recalibration import recalibrate
from fewrows.evaluation.training import quietly
from fewrows.modelfile.archive import write_model_file
from fewrows.outcomes.choice import outcome_of
from fewrows.study.validation import validate, with_recalibration
from fewrows.table.cohort import read_cohort
from fewrows.table.roles import Roles
from fewrows.table.training import TrainingTable


def run_validate(request: ValidateRequest) -> None:
    models = [results.MODEL] if request.recalibrate else []
    folder = results.Folder(request.out, models, inputs=[request.model, request.table])
    saved = SavedModel(request.model)
    table = _read(request, saved)
    model, equation = saved.model, saved.origin.equation
    X, interest = saved.input_from(table.features, table.lines), _interest(request, saved, table)
    _, equation_name = outcome_of(model, **interest).baseline_names
    with progress_bar("Scoring"), quietly():  # Reading the table has given the notes.
        evaluation = validate(
            model,
            X,
            table.y,
            table.groups,
            table.by if request.by else None,
            compare={} if equation is None else {equation_name: equation},
            **interest,
        )
        evaluation = replace(evaluation, cautions=table.joined_cautions(evaluation.cautions))
        if request.recalibrate:
            evaluation = with_recalibration(evaluation)
        updated = recalibrate(model, X, table.y) if request.recalibrate else None
    command = request.command("validate")
    study = results.Study(
        table, evaluation, model, equation, command, request.table, updated=updated
    )
    with progress_bar("Writing the report"):
        files = results.findings(study, request.xlsx)
        if request.recalibrate:
            origin = replace(saved.origin, equation=None)  # That one was not updated.
            files[results.MODEL] = partial(write_model_file, updated, origin=origin)
        folder.write(files)
    show(f"Scored {request.model} on {counted(len(table.y), 'new row')}, with no refit.")
    results.show_findings(study, request.out, list(files))


def _read(request: ValidateRequest, saved: SavedModel) -> TrainingTable:
    origin = saved.origin
    if not (target := request.target or origin.target):
        raise InputError("This model was saved from Python, so name the outcome with --target.")
    roles = request.settings(
        Roles,
        target=target,
        event=request.event or origin.event_column,
        positive=request.positive or origin.event_code,
        id=origin.id_column,
    )
    options = saved.read_options(request)
    with working_on(request.table, "Reading the table"):
        table = read_cohort(request.table, saved.schema, roles, options, saved.classes)
    note_all(table.notes)
    return table


def _interest(request: ValidateRequest, saved: SavedModel, table: TrainingTable) -> dict[str, Any]:
    """Return what was chosen at ``fit``, wherever the request is silent."""
    origin, at_fit = saved.origin, saved.label(saved.origin.positive)
    named = None if table.event_column else saved.label(request.positive)
    return {
        "positive": at_fit if named is None else named,
        # A threshold belongs to its own class.
        "threshold": origin.threshold if named in (None, at_fit) else None,
        "horizon": origin.horizon if request.horizon is None else request.horizon,
    }

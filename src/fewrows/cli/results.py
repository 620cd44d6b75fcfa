"""The files that ``fewrows fit`` leaves in its folder."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from fewrows.auto.classifier import AutoClassifier
from fewrows.cli.console import note
from fewrows.cli.request import FitRequest
from fewrows.errors import InputError
from fewrows.files import refuse_to_overwrite, replacing_all
from fewrows.modelfile.archive import Origin, write_model_file
from fewrows.report.context import RunContext
from fewrows.report.export import as_plain_data
from fewrows.report.page import render_report
from fewrows.study.evaluation import Evaluation
from fewrows.table.names import numbered
from fewrows.table.training import TrainingTable
from fewrows.table.writing import Block, write_table

MODEL = "model.fewrows"
_REPORT, _PREDICTIONS, _EVALUATION = "report.html", "predictions.csv", "evaluation.json"
_WORKBOOK = "predictions.xlsx"


@dataclass(frozen=True)
class Run:
    request: FitRequest
    table: TrainingTable
    model: AutoClassifier
    evaluation: Evaluation | None
    positive: str | None


def check_destination(request: FitRequest) -> None:
    """Refuse, before any work is done, a folder that the results cannot or must not go to."""
    out = request.out
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"--out must be a folder, but {nearest} is a file.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"The folder {nearest} is not writable. Choose another --out.")
    names = [MODEL, _REPORT, _PREDICTIONS, _EVALUATION, _WORKBOOK]
    refuse_to_overwrite([Path(request.table)], [out / name for name in names])


def write_results(run: Run) -> list[str]:
    """Write every file or none, and return their names."""
    origin = Origin(run.table.target, run.table.id_column, run.positive)
    writers: dict[str, Callable[[Path], None]] = {
        _REPORT: partial(_write_report, run),
        MODEL: partial(write_model_file, run.model, origin=origin),
    }
    if run.evaluation is not None:
        blocks = [_held_out(run.evaluation, run.table)]
        writers[_PREDICTIONS] = partial(write_table, blocks=blocks)
        if run.request.xlsx:
            writers[_WORKBOOK] = partial(write_table, blocks=blocks, as_workbook=True)
        writers[_EVALUATION] = partial(_write_evaluation, run.evaluation)
    out = run.request.out
    out.mkdir(parents=True, exist_ok=True)
    stale = [out / name for name in (_PREDICTIONS, _WORKBOOK, _EVALUATION) if name not in writers]
    renaming = {path: _earlier_name(path) for path in stale if path.is_file()}
    with replacing_all([out / name for name in writers], renaming) as drafts:
        for write, draft in zip(writers.values(), drafts, strict=True):
            write(draft)
    for old, new in renaming.items():
        note(f"Note: {old.name} is older than this model, so it is now {new.name}.")
    return list(writers)


def _earlier_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.earlier{n if n > 1 else ''}") for n in count(1))
    return next(name for name in names if not name.exists())


def _write_report(run: Run, path: Path) -> None:
    table, source = run.table, run.request.table
    context = RunContext(
        table="standard input" if source == "-" else Path(source).name,
        target=table.target,
        group=table.group_column,
        rows_left_out={"no label": table.n_unlabelled} if table.n_unlabelled else {},
        notes=tuple(table.notes),
        command=run.request.command(),
    )
    page = render_report(
        table.features, table.labels, evaluation=run.evaluation, model=run.model, context=context
    )
    path.write_text(page, encoding="utf-8", errors="backslashreplace")


def _held_out(evaluation: Evaluation, table: TrainingTable) -> Block:
    """Return the held-out predictions, with each row under the number that it has in the file."""
    held_out = evaluation.predictions
    rows = held_out["row"].to_numpy()
    columns = held_out.assign(row=table.lines[rows]).to_dict("list")
    if table.id_column is None:
        return columns
    # Should the ID column share a name with one of ours, ours keeps it.
    name = numbered([*columns, table.id_column])[-1]
    return {name: np.array(table.ids, dtype=object)[rows].tolist(), **columns}


def _write_evaluation(evaluation: Evaluation, path: Path) -> None:
    text = json.dumps(as_plain_data(evaluation), indent=2, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")

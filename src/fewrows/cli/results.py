"""What ``fit`` and ``validate`` leave in their folder, and say at the end."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from fewrows.cli.console import note, show, show_paragraphs
from fewrows.core.errors import InputError
from fewrows.core.files import refuse_to_overwrite, replacing_all
from fewrows.outcomes.protocol import Outcome
from fewrows.report.context import RunContext
from fewrows.report.export import as_plain_data
from fewrows.report.findings import Findings
from fewrows.report.page import render_report
from fewrows.report.verdict import verdict_of
from fewrows.study.evaluation import Evaluation
from fewrows.table.training import TrainingTable
from fewrows.table.writing import Block, with_ids, write_table

MODEL, EQUATION, CALCULATOR = "model.fewrows", "equation.fewrows", "calculator.html"
_REPORT, _EVALUATION = "report.html", "evaluation.json"
_PREDICTIONS, _WORKBOOK = "predictions.csv", "predictions.xlsx"
_SCORES = (_PREDICTIONS, _WORKBOOK, _EVALUATION)

Files = dict[str, Callable[[Path], object]]
"""By name, what writes each file to a given path."""


@dataclass(frozen=True)
class Study:
    table: TrainingTable
    evaluation: Evaluation | None
    model: Any
    equation: Any
    command: str
    source: str
    outcome: Outcome | None = None
    updated: Any = None

    @property
    def event(self) -> str | None:
        column, code = self.table.event_column, self.table.event_code
        return column if code is None else f"{column} = {code}"


class Folder:
    """Refuses, before any work is done, a place that the results cannot or must not go to."""

    def __init__(self, path: Path, further_names: Sequence[str], inputs: Iterable[Any]) -> None:
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if not nearest.is_dir():
            raise InputError(f"--out must be a folder, but {nearest} is a file.")
        if not os.access(nearest, os.W_OK):
            raise InputError(f"The folder {nearest} is not writable. Choose another --out.")
        outputs = [path / name for name in (_REPORT, *_SCORES, *further_names)]
        refuse_to_overwrite(map(Path, inputs), outputs)
        self._path = path

    def write(self, files: Files) -> None:
        """Write every file or none, and set aside an earlier run's scores that would remain."""
        self._path.mkdir(parents=True, exist_ok=True)
        stale = [self._path / name for name in _SCORES if name not in files]
        renaming = {path: _earlier_name(path) for path in stale if path.is_file()}
        with replacing_all([self._path / name for name in files], renaming) as drafts:
            for write, draft in zip(files.values(), drafts, strict=True):
                write(draft)
        for old, new in renaming.items():
            note(f"Note: {old.name} is older than this model, so it is now {new.name}.")


def findings(study: Study, with_workbook: bool) -> Files:
    """Return the report and, if there was an evaluation, its scores and predictions."""
    table, evaluation = study.table, study.evaluation
    found = Findings(
        table.features,
        table.y,
        evaluation=evaluation,
        model=study.model,
        equation=study.equation,
        updated=study.updated,
        outcome=study.outcome,
        context=_context(study),
    )
    files = {_REPORT: text(render_report(found))}
    if evaluation is not None:
        write = partial(write_table, blocks=[_predictions(evaluation, table)])
        files[_PREDICTIONS] = write
        if with_workbook:
            files[_WORKBOOK] = partial(write, as_workbook=True)
        data = as_plain_data(found)
        files[_EVALUATION] = text(json.dumps(data, indent=2, allow_nan=False) + "\n")
    return files


def text(content: str) -> Callable[[Path], object]:
    return lambda path: path.write_text(content, encoding="utf-8", errors="backslashreplace")


def show_findings(study: Study, folder: Path, written: list[str]) -> None:
    show()
    if study.evaluation is None:
        show("The model was not evaluated, so nothing is known of its accuracy.")
    else:
        show_paragraphs(verdict_of(study.evaluation).in_full())
        for remark in study.evaluation.notes:
            show(remark)
    show()
    show(f"Wrote to {folder}: {', '.join(written)}.")


def _earlier_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.earlier{n if n > 1 else ''}") for n in count(1))
    return next(name for name in names if not name.exists())


def _context(study: Study) -> RunContext:
    table = study.table
    return RunContext(
        table="standard input" if study.source == "-" else Path(study.source).name,
        target=table.target,
        event=study.event,
        group=table.group_column,
        rows_left_out={"no outcome": table.n_unlabelled} if table.n_unlabelled else {},
        notes=tuple(table.notes),
        command=study.command,
    )


def _predictions(evaluation: Evaluation, table: TrainingTable) -> Block:
    """Return the predictions, with each row under the number that it has in the file."""
    predictions = evaluation.predictions
    rows = predictions["row"].to_numpy()
    ids = None if table.ids is None else np.array(table.ids, dtype=object)[rows].tolist()
    return with_ids(predictions.assign(row=table.lines[rows]).to_dict("list"), table.id_column, ids)

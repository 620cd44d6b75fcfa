"""From what a study found to the files that it writes."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewrows.core.wording import without_cells
from fewrows.evaluation.result import Result
from fewrows.modelfile.archive import write_model_file
from fewrows.modelfile.hints import is_saveable
from fewrows.report.calculator import render_calculator
from fewrows.report.context import RunContext
from fewrows.report.export import as_plain_data
from fewrows.report.findings import Findings
from fewrows.report.page import render_for_notebook, render_report
from fewrows.report.verdict import verdict_of
from fewrows.study import folder
from fewrows.study.kinds import KINDS
from fewrows.study.plan import Plan, RiskPlan, ValidationPlan
from fewrows.study.study import NOT_EVALUATED, Study
from fewrows.table.files.opening import Source
from fewrows.table.training import TrainingTable
from fewrows.table.writing import with_ids, write_table


def file_of(source: Source) -> Path | None:
    """Return None for a frame, and for standard input."""
    return Path(source) if isinstance(source, str | os.PathLike) and source != "-" else None


def context_of(table: TrainingTable, source: Source, command: str) -> RunContext:
    column, code, file = table.event_column, table.event_code, file_of(source)
    return RunContext(
        table=file.name if file else "standard input" if isinstance(source, str) else None,
        target=table.target,
        event=column if code is None else f"{column} = {code}",
        group=table.group_column,
        rows_left_out={"no outcome": table.n_unlabelled} if table.n_unlabelled else {},
        notes=tuple(table.notes),
        command=command,
    )


def study_of(
    found: Findings,
    table: TrainingTable,
    plan: Plan | ValidationPlan | RiskPlan,
    source: Source,
    model: Any,
    equation: Any,
) -> Study:
    """Return the study, with the files that every kind of run writes."""
    result, plots = found.evaluation, KINDS[found.outcome.name].main_plots
    associations = found.associations
    return Study(
        model=model,
        equation=equation,
        evaluation=result and replace(result, _found=found),  # type: ignore[call-arg]
        associations=associations and pd.DataFrame(associations.as_plain_data()["terms"]),
        plan=plan,
        paragraphs=_paragraphs(found),
        files=_files_of_findings(found, table, plan),
        verb=plan.verb,
        inputs=tuple(filter(None, map(file_of, [source, plan.join or "-"]))),
        as_html=partial(render_for_notebook, result, plots) if result else None,
    )


def _paragraphs(found: Findings) -> tuple[str, ...]:
    return tuple(verdict_of(found.evaluation).in_full()) if found.evaluation else (NOT_EVALUATED,)


def _files_of_findings(
    found: Findings, table: TrainingTable, plan: Plan | ValidationPlan | RiskPlan
) -> folder.Files:
    """Return the report and, if there was an evaluation, its scores and predictions."""
    files: folder.Files = {folder.REPORT: partial(_write_page, render_report, found)}
    if found.evaluation is not None:
        write = partial(_write_predictions, found.evaluation, table)
        files[folder.PREDICTIONS] = write
        if plan.xlsx:
            files[folder.WORKBOOK] = partial(write, as_workbook=True)
        files[folder.EVALUATION] = partial(_write_scores, found)
    if plan.docx:
        files |= _files_of_manuscript(found)
    return files | {folder.PLAN: partial(folder.write_plan, plan, found.context.table)}


def _files_of_manuscript(found: Findings) -> folder.Files:
    from fewrows.report.manuscript import Manuscript  # Only this needs python-docx.

    manuscript = Manuscript(found)
    return {folder.MANUSCRIPT: manuscript.write} | {
        f"{folder.FIGURES}/{file}": partial(manuscript.write_figure, file)
        for file in manuscript.figures
    }


def files_of_models(found: Findings, model: Any, equation: Any) -> folder.Files:
    """Return the equation, its calculator and, if it is one of ours, the model."""
    return (model_file(found.model) and model_file(model)) | {
        folder.EQUATION: partial(write_model_file, equation),
        folder.CALCULATOR: partial(_write_page, render_calculator, found),
    }


def model_file(model: Any) -> folder.Files:
    return {folder.MODEL: partial(write_model_file, model)} if is_saveable(type(model)) else {}


def _write_page(render: Callable[[Findings], str], found: Findings, path: Path) -> None:
    folder.write_text(render(found), path)


def _write_scores(found: Findings, path: Path) -> None:
    paragraphs = list(map(without_cells, _paragraphs(found)))
    choice = found.evaluation and found.evaluation.judgement.choice
    verdict = {"verdict_paragraphs": paragraphs, "recommended": choice}
    folder.write_json(as_plain_data(found) | verdict, path)


def _write_predictions(
    evaluation: Result, table: TrainingTable, path: Path, as_workbook: bool = False
) -> None:
    """Each row stands under the number that it has in the file."""
    predictions = evaluation.predictions
    rows = predictions["row"].to_numpy()
    ids = None if table.ids is None else np.array(table.ids, dtype=object)[rows].tolist()
    block = predictions.assign(row=table.lines[rows]).to_dict("list")
    write_table(path, [with_ids(block, table.id_column, ids)], as_workbook=as_workbook)

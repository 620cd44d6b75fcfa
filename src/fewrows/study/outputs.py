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
from fewrows.table.columns.schema import Schema
from fewrows.table.files.opening import Source
from fewrows.table.training import TrainingTable
from fewrows.table.writing import with_ids, write_table

ScoringPlan = Plan | ValidationPlan | RiskPlan


def context_of(
    plan: ScoringPlan, table: TrainingTable, source: Source, model_file: str | None = None
) -> RunContext:
    column, code, file = table.event_column, table.event_code, _file_of(source)
    return RunContext(
        table=file.name if file else "standard input" if isinstance(source, str) else None,
        target=table.target,
        event=column if code is None else f"{column} = {code}",
        group=table.group_column,
        rows_left_out={"no outcome": table.n_unlabelled} if table.n_unlabelled else {},
        notes=tuple(table.notes),
        command=_repeating(plan, source, model_file),
    )


def _repeating(plan: ScoringPlan, source: Source, model_file: str | None) -> str:
    """Return the command that repeats the run or, if none can, the Python."""
    file = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    if isinstance(plan, ValidationPlan) and model_file is None:
        return plan.call("study.validate", file)
    if isinstance(plan, Plan) and not (file and isinstance(plan.model, str)):
        return plan.call("run_study", file)
    return plan.command(*filter(None, [model_file, file or "TABLE"]))


def _file_of(source: Source) -> Path | None:
    """Return None for a frame, and for standard input."""
    return Path(source) if isinstance(source, str | os.PathLike) and source != "-" else None


def study_of(
    found: Findings,
    plan: ScoringPlan,
    table: TrainingTable,
    source: Source,
    files: folder.Files,
    *,
    headline: str,
    model: Any = None,
    equation: Any = None,
    schema: Schema | None = None,
    model_file: str | None = None,
) -> Study:
    """Return the study, which has these ``files`` beside those that every kind of run writes."""
    result, associations = found.evaluation, found.associations
    plots = KINDS[found.outcome.name].main_plots
    return Study(
        model=model,
        equation=equation,
        evaluation=result and replace(result, _found=found),  # type: ignore[call-arg]
        associations=associations and pd.DataFrame(associations.as_plain_data()["terms"]),
        plan=plan,
        headline=headline,
        paragraphs=_paragraphs(found),
        files=_files_of_findings(found, plan, table) | files,
        verb=plan.verb,
        inputs=tuple(filter(None, map(_file_of, [source, plan.join, model_file]))),
        schema=schema,
        as_html=partial(render_for_notebook, result, plots) if result else None,
    )


def model_files(model: Any, equation: Any) -> folder.Files:
    """Return a file for each that is not None."""
    models = {folder.MODEL: model, folder.EQUATION: equation}
    return {name: partial(write_model_file, m) for name, m in models.items() if m is not None}


def calculator(found: Findings) -> folder.Files:
    return {folder.CALCULATOR: partial(_write_page, render_calculator, found)}


def _files_of_findings(found: Findings, plan: ScoringPlan, table: TrainingTable) -> folder.Files:
    files: folder.Files = {folder.REPORT: partial(_write_page, render_report, found)}
    if found.evaluation is not None:
        write = partial(_write_predictions, found.evaluation, table)
        files[folder.PREDICTIONS] = write
        if plan.xlsx:
            files[folder.WORKBOOK] = partial(write, as_workbook=True)
        files[folder.EVALUATION] = partial(_write_scores, found)
    if plan.docx:
        files |= _files_of_manuscript(found)
    # The plan comes after the manuscript, so a manuscript that is newer has been edited.
    return files | {folder.PLAN: partial(folder.write_plan, plan, found.context.table)}


def _files_of_manuscript(found: Findings) -> folder.Files:
    from fewrows.report.manuscript import Manuscript  # Only this needs python-docx.

    manuscript = Manuscript(found)
    return {folder.MANUSCRIPT: manuscript.write} | {
        f"{folder.FIGURES}/{file}": partial(manuscript.write_figure, file)
        for file in manuscript.figures
    }


def _paragraphs(found: Findings) -> tuple[str, ...]:
    return tuple(verdict_of(found.evaluation).in_full()) if found.evaluation else (NOT_EVALUATED,)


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

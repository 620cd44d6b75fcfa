"""A study that runs or has finished: its progress, its verdict and its files."""

import csv
import io
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, send_file, url_for

from fewrows.app.context import current, entry_named
from fewrows.app.guard import STUDY_FILES
from fewrows.app.shelf import MODEL_COPY, Entry
from fewrows.core.errors import InputError
from fewrows.study import folder
from fewrows.study.opening import read_evaluation

pages = Blueprint("results", __name__, url_prefix="/studies/<name>")

_SHOWN_ROWS, _SHOWN_REASONS = 200, 3
_PART = "from_"


@pages.get("/")
def show(name: str) -> Any:
    entry = entry_named(name)
    if step := current().runner.step_of(entry):
        return render_template("running.html", entry=entry, step=step)
    entry = entry_named(name)  # The run may have ended just now.
    return show_study(entry) if entry.is_finished else redirect(url_for("setup.choose", name=name))


def show_study(entry: Entry, problem: str | None = None, verb: str | None = None) -> str:
    """``problem`` is why a file that was dropped for ``verb`` was refused."""
    is_writing = current().runner.is_at(entry)
    return render_template(
        "result.html",
        entry=entry,
        is_writing=is_writing,
        files=folder,
        evaluation=read_evaluation(entry.folder),
        predictions=_predictions(entry) if entry.record.verb == "predict" else None,
        tries=current().shelf.tries(entry),
        repeating=_repeating(entry),
        problem=problem,
        verb=verb,
    )


@pages.get("/progress")
def progress(name: str) -> dict[str, Any]:
    step = current().runner.step_of(entry_named(name))
    return step._asdict() if step else {}


@pages.post("/cancel")
def cancel(name: str) -> Any:
    current().runner.cancel(entry_named(name))
    return redirect(url_for(".show", name=name), 303)


@pages.post("/rename")
def rename(name: str) -> Any:
    if title := request.form.get("title", "").strip():
        entry_named(name).changed(title=title)
    return redirect(url_for(".show", name=name), 303)


@pages.route("/delete", methods=["GET", "POST"])
def delete(name: str) -> Any:
    entry = entry_named(name)
    if request.method != "POST":
        return render_template("delete.html", entry=entry)
    current().runner.cancel(entry)
    entry.delete()
    return redirect(url_for("start.home"), 303)


@pages.get("/files/<path:path>")
def file(name: str, path: str) -> Any:
    entry = _with_file(name, path)
    is_shown = path in (folder.REPORT, folder.CALCULATOR) and "download" not in request.args
    response = send_file(entry.folder / path, as_attachment=not is_shown)
    response.headers["Content-Security-Policy"] = STUDY_FILES
    return response


@pages.get("/figures.zip")
def figures(name: str) -> Any:
    entry, content = _with_file(name, folder.MANUSCRIPT), io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path in folder.names_in(entry.folder):
            if path.startswith(folder.FIGURES) and entry.has(path):
                archive.write(entry.folder / path, path)
    content.seek(0)
    return send_file(content, as_attachment=True, download_name="figures.zip")


def _with_file(name: str, path: str) -> Entry:
    entry = entry_named(name)
    if path == folder.MANUSCRIPT:
        current().runner.wait_for(entry)
    if not entry.has(path):
        abort(404, "The study has no such file.")
    return entry


def _repeating(entry: Entry) -> tuple[str, str] | None:
    """Return the command and the Python that repeat the study, from within its folder."""
    try:
        plan, table = folder.read_plan(entry.folder), entry.record.table
    except InputError:  # The results can be read without their plan.
        return None
    if plan is None or table is None:
        return None
    command = plan.command(*([MODEL_COPY, table] if plan.applies_model else [table]))
    if plan.applies_model:
        call = plan.call(f"fewrows.open_study({Path(MODEL_COPY).parent.name!r}).{plan.verb}", table)
        return command, f"import fewrows\n{call}"
    call = plan.call("fewrows.run_study", table)
    return command, f"import fewrows\n{call}" if plan.verb == "fit" else ""


def _predictions(entry: Entry) -> dict[str, Any]:
    """Return the first rows, each with the few columns that moved its prediction most."""
    with (entry.folder / folder.PREDICTIONS).open(encoding="utf-8", newline="") as stream:
        reader = csv.reader(stream)
        header, rows = next(reader), list(islice(reader, _SHOWN_ROWS))
        n_rows = len(rows) + sum(1 for _ in reader)
    end = header.index("warnings") + 1
    first = min(header.index(name) for name in ("prediction", "risk_score") if name in header)
    is_class = any(name.startswith("p_") for name in header[first:end])
    lines = []
    for row in rows:
        numbers = range(first + is_class, end - 1)
        cells = [_rounded(cell) if at in numbers else cell for at, cell in enumerate(row[:end])]
        parts = [
            (name.removeprefix(_PART), float(cell))
            for name, cell in zip(header[end + 1 :], row[end + 1 :], strict=True)
        ]
        largest = sorted(parts, key=lambda part: -abs(part[1]))[:_SHOWN_REASONS]
        lines.append((cells, [(name, _rounded(str(size), "+")) for name, size in largest]))
    return {
        "header": header[:end],
        "lines": lines,
        "n_rows": n_rows,
        "is_explained": len(header) > end,
    }


def _rounded(cell: str, sign: str = "") -> str:
    if not cell:
        return cell
    size = abs(number := float(cell))
    style = ".2g" if 0 < size < 0.01 else ".3f" if size < 10 else ".1f" if size < 1000 else ",.0f"
    return format(number, sign + style)

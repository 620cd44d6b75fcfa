"""The first page: a new table, an example, or an earlier study."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, make_response, redirect, render_template, request, url_for

from fewrows.app.context import current, entry_named
from fewrows.app.form import Form, in_plain_terms
from fewrows.app.results import show_study
from fewrows.app.shelf import Entry, Model
from fewrows.core.errors import InputError
from fewrows.study import folder
from fewrows.study.examples import EXAMPLES
from fewrows.study.opening import read_evaluation

pages = Blueprint("start", __name__)


@pages.get("/")
def home(problem: str | None = None, verb: str | None = None) -> str:
    shelf, runner, _ = current()
    listed = [(entry, _standing(entry, bool(runner.step_of(entry)))) for entry in shelf.entries()]
    return render_template(
        "start.html", listed=listed, examples=EXAMPLES, root=shelf.root, problem=problem, verb=verb
    )


@pages.post("/upload")
def upload() -> Any:
    """Start a study of a file. ``of`` names the study whose model is to be applied to it."""
    file, verb = request.files.get("table"), request.form.get("verb", "fit")
    of = entry_named(request.form["of"]) if "of" in request.form else None
    if verb not in folder.PLAN_TYPES or folder.PLAN_TYPES[verb].applies_model != (of is not None):
        abort(400)
    problem = "Choose a file first."
    if file and file.filename:
        entry = _add(file.filename, file.save, verb, _model(of) if of else None)
        form = Form(entry, {})
        if form.table or form.problem_at:  # The next page can settle whatever an option can.
            return redirect(url_for("setup.choose", name=entry.name))
        problem = in_plain_terms(str(form.problem), entry)
        entry.delete()
    return home(problem, verb) if of is None else show_study(of, problem, verb), 400


@pages.post("/example/<name>")
def example(name: str) -> Any:
    chosen = EXAMPLES.get(name) or abort(404)
    entry = _add(chosen.file_name, lambda path: chosen.write(path.parent), "fit", None)
    entry.changed(options={key: str(value) for key, value in chosen.options.items()})
    return redirect(url_for("setup.choose", name=entry.name))


@pages.post("/quit")
def quit_app() -> Any:
    text = "Your studies are saved. You can close this tab."
    page = render_template("message.html", title="fewrows has closed", text=text, is_closed=True)
    response = make_response(page)
    response.call_on_close(current().on_quit)
    return response


def _model(of: Entry) -> Model:
    is_equation = request.form.get("model") == "equation"
    name, which = (folder.EQUATION, "equation") if is_equation else (folder.MODEL, "model")
    if not of.has(name):
        abort(404, f"The study has no {which}.")
    return Model(of.folder / name, f"the {which} of “{of.record.title}”")


def _add(name: str, write: Callable[[Path], object], verb: str, model: Model | None) -> Entry:
    current().runner.get_ready()
    entry = current().shelf.add(name, write, verb, model)
    return entry.changed(options={"explain": True}) if verb == "predict" else entry


def _standing(entry: Entry, is_running: bool) -> str:
    if is_running:
        return "Running."
    if not entry.is_finished:
        return "Not finished." if entry.record.problem else "Not run yet."
    try:
        evaluation = read_evaluation(entry.folder)
    except InputError as error:
        return str(error)
    return in_plain_terms(evaluation.paragraphs[0], entry) if evaluation else "Finished."

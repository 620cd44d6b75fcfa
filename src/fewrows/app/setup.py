"""Seeing how a table was read, asking the question, and starting the run."""

import json
from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for

from fewrows.app.context import current, entry_named
from fewrows.app.form import DEFINING, Form, Options, options_from, plan_of, with_remedy
from fewrows.app.shelf import Entry
from fewrows.core.errors import InputError
from fewrows.study.opening import read_evaluation
from fewrows.study.options import Question, fields_of

pages = Blueprint("setup", __name__, url_prefix="/studies/<name>")


@pages.route("/plan", methods=["GET", "POST"])
def choose(name: str) -> Any:
    """Every change is saved, so a reload or a closed tab loses nothing."""
    entry = entry_named(name)
    if entry.is_finished or current().runner.step_of(entry):
        return redirect(url_for("results.show", name=name))
    if request.method == "POST":
        entry = entry.changed(options=_sent_options(entry), problem=None)
        if "run" in request.form:
            return _start(entry)
        return redirect(url_for(".choose", name=name), 303)
    form = Form(entry, entry.record.options, entry.record.problem)
    return render_template(
        "setup.html", entry=entry, form=form, Question=Question, defining=DEFINING
    )


@pages.post("/again")
def again(name: str) -> Any:
    """Keep the study, and start another from its options or, at once, from a caution's remedy."""
    earlier = entry_named(name)
    if not earlier.has(earlier.record.table):
        abort(404, "This study's folder has no copy of its table.")
    if (index := request.form.get("caution", type=int)) is None:
        current().runner.get_ready()
        return redirect(url_for(".choose", name=current().shelf.copy(earlier).name))
    evaluation = read_evaluation(earlier.folder)
    if evaluation is None or index not in range(len(evaluation.cautions)):
        abort(404)
    options = with_remedy(
        earlier.record.options, evaluation.cautions[index].remedy, earlier.plan_type
    )
    return _start(current().shelf.copy(earlier).changed(options=options))


def _sent_options(entry: Entry) -> Options:
    options = options_from(request.form, entry.plan_type)
    for option in fields_of(entry.plan_type):
        if (file := request.files.get(option.name)) and file.filename:
            options[option.name] = entry.add_file(file.filename, file.save)
    options.pop(request.form.get("clear", ""), None)
    return with_remedy(options, json.loads(request.form.get("remedy", "{}")), entry.plan_type)


def _start(entry: Entry) -> Any:
    shelf, runner, _ = current()
    try:
        plan = plan_of(entry, entry.record.options)
    except InputError as error:
        entry.changed(problem=str(error))
        return redirect(url_for(".choose", name=entry.name), 303)
    if getattr(plan, "evaluate", True):
        downloads = [field.name for field in fields_of(type(plan)) if field.option.is_download]
        plan = replace(plan, **dict.fromkeys(downloads, True))
    runner.submit(entry.changed(attempt=entry.record.attempt or shelf.tries(entry) + 1), plan)
    return redirect(url_for("results.show", name=entry.name), 303)

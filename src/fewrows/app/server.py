"""The application factory, and what every page shares."""

from collections.abc import Callable
from pathlib import Path

from flask import Flask, render_template, request
from werkzeug.exceptions import HTTPException

from fewrows.app import results, setup, start
from fewrows.app.context import Context
from fewrows.app.form import in_plain_terms, remedy_title
from fewrows.app.guard import guard
from fewrows.app.runner import Runner
from fewrows.app.shelf import Shelf
from fewrows.core.errors import InputError
from fewrows.core.wording import counted
from fewrows.study.preview import MAX_BYTES


def create_app(
    root: Path, runner: Runner, token: str, port: int, on_quit: Callable[[], None]
) -> Flask:
    app = Flask(__name__)
    # A form names each of a wide table's ticked columns.
    app.config.update(MAX_CONTENT_LENGTH=MAX_BYTES, MAX_FORM_PARTS=5000)
    app.extensions["fewrows"] = Context(Shelf(root), runner, on_quit)
    app.jinja_env.filters["counted"] = counted
    app.jinja_env.globals.update(plain=in_plain_terms, remedy_title=remedy_title)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    guard(app, token, port)
    for area in (start, setup, results):
        app.register_blueprint(area.pages)

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[str, int]:
        page = render_template("message.html", title=error.name, text=error.description)
        return page, error.code or 500

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> tuple[str, int]:
        study = request.blueprint != "start" and (request.view_args or {}).get("name")
        page = render_template("message.html", title="That did not work", text=error, study=study)
        return page, 400

    return app

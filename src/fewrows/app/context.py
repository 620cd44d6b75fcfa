"""What the pages of a running app work with."""

from collections.abc import Callable
from typing import NamedTuple

from flask import abort, current_app

from fewrows.app.runner import Runner
from fewrows.app.shelf import Entry, Shelf


class Context(NamedTuple):
    shelf: Shelf
    runner: Runner
    on_quit: Callable[[], None]


def current() -> Context:
    return current_app.extensions["fewrows"]


def entry_named(name: str) -> Entry:
    return current().shelf.find(name) or abort(404, "There is no such study. Was it deleted?")

"""Results go to standard output; progress and notes to standard error."""

import io
import shutil
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

_MAX_WIDTH = 100


def show(text: str = "") -> None:
    """Print a paragraph of a result."""
    print(_wrapped(text, sys.stdout.isatty()))


def note(text: str) -> None:
    """Print something that is no part of the result."""
    print(_wrapped(text, sys.stderr.isatty()), file=sys.stderr)


def printable(text: str) -> str:
    """Spell out the control characters that a table's text could send to the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _wrapped(text: str, for_terminal: bool) -> str:
    if not for_terminal:
        return printable(text)
    width = min(shutil.get_terminal_size().columns, _MAX_WIDTH)
    return textwrap.fill(printable(text), width, break_long_words=False, break_on_hyphens=False)


@contextmanager
def plain_messages() -> Iterator[None]:
    """Show each warning once, as a note, and let no character stop a message."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    note_once = cache(note)

    def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
        note_once(f"Note: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = show_warning
        yield


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield ``update(done, total)``. Away from a terminal there is one line in place of the bar."""
    console = Console(stderr=True)
    if not console.is_terminal:
        note(f"{description}...")
        yield lambda done, total: None
        return
    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)

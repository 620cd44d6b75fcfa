"""Results go to standard output; progress and notes to standard error."""

import io
import os
import shutil
import sys
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from fewrows.core.command_line import command_line
from fewrows.study.observer import Observer, Progress

_MAX_WIDTH = 100
_LARGE_FILE = 10**6


def show(text: str = "") -> None:
    """Print a paragraph of a result."""
    print(_wrapped(text, sys.stdout.isatty()))


def show_paragraphs(paragraphs: Iterable[str]) -> None:
    """Set them apart for a reader. A log gets them as one line, which can be searched for."""
    is_read = sys.stdout.isatty()
    print(("\n\n" if is_read else " ").join(_wrapped(text, is_read) for text in paragraphs))


def note(text: str) -> None:
    """Print something that is no part of the result."""
    print(_wrapped(text, sys.stderr.isatty()), file=sys.stderr)


def show_next(*words: str) -> None:
    """Print the command to run next, on one line so that it can be copied."""
    print("Next:", printable(command_line(words)))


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
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # As under pythonw on Windows.
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    note_once = cache(note)

    def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
        note_once(f"Note: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = show_warning
        yield


@contextmanager
def progress_bar(description: str, *, logged: bool = True) -> Iterator[Progress]:
    """Yield ``update(done, total)``. Away from a terminal, a ``logged`` step gets one line."""
    if not sys.stderr.isatty():
        if logged:
            note(f"{description}...")
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar
    from rich.progress import TimeElapsedColumn

    columns = (*Bar.get_default_columns()[:-1], TimeElapsedColumn())
    console = Console(stderr=True)
    with Bar(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


class Terminal(Observer):
    def step(self, title: str) -> AbstractContextManager[Progress]:
        return progress_bar(title)

    def reading(
        self, table: object, title: str = "Reading the table"
    ) -> AbstractContextManager[object]:
        """A log gets a line only if the file is large."""
        file = Path(str(table))
        return progress_bar(title, logged=file.is_file() and file.stat().st_size > _LARGE_FILE)

    def notes(self, texts: Iterable[str]) -> None:
        for text in texts:
            note(f"Note: {text}")

    def compiling(self) -> None:
        note("Compiling the learners for this computer. Later runs skip this step.")

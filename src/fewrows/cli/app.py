"""The commands. Each imports its work when called, so that --help is instant."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from fewrows import __version__
from fewrows.cli.console import note, plain_messages, progress_bar, show
from fewrows.cli.options import GroupedCommand, argument, only_one, out_option, with_flags
from fewrows.core.errors import InputError, explaining_want_of_memory
from fewrows.study.plan import Plan, PredictionPlan, Reading, RiskPlan, ValidationPlan

_Table = Annotated[
    str, argument("A CSV, Excel, ods, Stata, SPSS, SAS or Parquet file; - for stdin.", "TABLE")
]
_ModelFile = Annotated[Path, argument("A model file.", "MODEL")]
_Folder = Annotated[list[Path] | None, out_option("The folder to write to.", "DIR")]
_File = Annotated[
    list[Path] | None, out_option("A .csv or .xlsx file, in place of standard output.", "FILE")
]


class Demo(StrEnum):
    CLASSES = "classes"
    NUMBER = "number"
    SURVIVAL = "survival"


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A mistake of the user's ends in one message and exit status 2."""
    words = sys.argv[1:] if arguments is None else arguments
    if sys.platform == "win32":  # Its shells leave ~ to us. Typer would expand s[1].csv as well.
        words = [str(Path(w).expanduser()) if w.startswith(("~/", "~\\")) else w for w in words]
    try:
        with plain_messages(), _ending_cleanly(), explaining_want_of_memory():
            app(words, prog_name="fewrows", windows_expand_args=False)
    except (InputError, OSError) as error:
        note(f"Error: {_explained(error) if isinstance(error, OSError) else error}")
        sys.exit(2)


def _explained(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    sentences = [f"{place}{str(error.strerror or error).rstrip('.')}."]
    if isinstance(error, PermissionError):
        sentences.append("If the file is open in another program, such as Excel, close it.")
    return " ".join(sentences + getattr(error, "__notes__", []))


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """Let SIGTERM unwind as Ctrl-C does, so that workers are stopped and drafts removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _commands() -> Any:
    with progress_bar("Starting", logged=False):
        from fewrows.cli import commands
    return commands


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fewrows {__version__}")
        raise typer.Exit


def _command(run: Callable[..., None]) -> None:
    name = run.__name__.replace("_", "-")
    app.command(name, cls=GroupedCommand, help=run.__doc__)(with_flags(run))


@app.callback()
def _fewrows(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """From a small table to an accurate model, an honest error estimate and a report.

    Start with: fewrows app. In a terminal, most studies need only: fewrows fit TABLE --target COL
    """


@app.command("app", cls=GroupedCommand)
def _app(
    folder: Annotated[
        list[Path] | None,
        typer.Option("--dir", help="Keep studies here, not in Documents/fewrows.", metavar="DIR"),
    ] = None,
    port: Annotated[
        list[int] | None,
        typer.Option(help="The port, if not any free one.", metavar="N", min=1, max=65535),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the browser.")] = True,
    shortcut: Annotated[
        bool, typer.Option("--shortcut", help="Only put the app on the desktop.")
    ] = False,
) -> None:
    """Do the whole study in your browser. No data leaves this computer."""
    from fewrows.app import launch

    chosen = only_one("--dir", folder)
    if shortcut:
        show(f"Made the shortcut {launch.make_shortcut(chosen)}.")
    else:
        launch.serve(chosen, only_one("--port", port), browser, announce=show)


@_command
def fit(table: _Table, *, plan: Plan, out: _Folder = None) -> None:
    """Fit a model, estimate its error, and write a report."""
    from fewrows.study.cores import n_processes, workers_starting

    folder = only_one("--out", out) or Path("fewrows-run")
    with workers_starting(n_processes(plan)):
        _commands().fit(plan, table, folder)


@_command
def predict(model: _ModelFile, table: _Table, *, plan: PredictionPlan, out: _File = None) -> None:
    """Write a prediction, and any warnings, for each new row."""
    _commands().predict(plan, model, table, only_one("--out", out))


@_command
def validate(
    model: _ModelFile, table: _Table, *, plan: ValidationPlan, out: _Folder = None
) -> None:
    """Score a saved model on a new cohort, with no refit."""
    _commands().validate(plan, model, table, only_one("--out", out) or Path("fewrows-validation"))


@_command
def validate_risk(table: _Table, *, plan: RiskPlan, out: _Folder = None) -> None:
    """Score someone else's predicted risks, which a column holds."""
    _commands().validate_risk(plan, table, only_one("--out", out) or Path("fewrows-validation"))


@_command
def inspect(
    file: Annotated[str, argument("A table or a model file.", "TABLE|MODEL")], *, plan: Reading
) -> None:
    """Show how a table is read, or what a model file holds."""
    from fewrows.cli.inspect import inspect

    inspect(plan, file)


@_command
def demo(
    outcome: Annotated[Demo, argument("The kind of outcome.", "[classes|number|survival]")] = (
        Demo.CLASSES
    ),
    out: _Folder = None,
) -> None:
    """Write an example table to a CSV file, and run fit on it."""
    from fewrows.study.cores import n_processes, workers_starting

    folder = only_one("--out", out) or Path("fewrows-demo")
    with workers_starting(n_processes(Plan(target=""))):
        _commands().demo(outcome.value, folder)

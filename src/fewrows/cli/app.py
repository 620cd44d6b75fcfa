"""The commands. Each imports its work when called, so that --help is instant."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import typer

import fewrows
from fewrows.cli import requests
from fewrows.cli.console import note, plain_messages, progress_bar
from fewrows.cli.options import GroupedCommand
from fewrows.cli.process import ending_cleanly, importing_quickly
from fewrows.core.errors import InputError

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
        with plain_messages(), ending_cleanly():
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
def _starting() -> Iterator[None]:
    with progress_bar("Starting", logged=False), importing_quickly():
        yield


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fewrows {fewrows.__version__}")
        raise typer.Exit


def _command(run: Callable[[Any], None]) -> None:
    """Add a command whose arguments and options are the fields of its request."""
    kind = get_type_hints(run)["request"]

    def parsed(**values: Any) -> None:
        run(kind(**values))

    parsed.__signature__ = signature(kind)  # type: ignore[attr-defined]
    parsed.__annotations__ = get_type_hints(kind.__init__, include_extras=True)
    app.command(run.__name__, cls=GroupedCommand, help=run.__doc__)(parsed)


@app.callback()
def _fewrows(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """From a small table to an accurate model, an honest error estimate and a report.

    Most studies need only: fewrows fit TABLE --target COL
    """


@_command
def fit(request: requests.FitRequest) -> None:
    """Fit a model, estimate its error, and write a report."""
    from fewrows.cli.cores import early_crew

    with early_crew(request.jobs, wanted=request.evaluate and not request.scheduler) as crew:
        with _starting():
            from fewrows.cli.fit import run_fit
        run_fit(request, crew)


@_command
def predict(request: requests.PredictRequest) -> None:
    """Write a prediction, and any warnings, for each new row."""
    with _starting():
        from fewrows.cli.predict import run_predict
    run_predict(request)


@_command
def validate(request: requests.ValidateRequest) -> None:
    """Score a saved model on a new cohort, with no refit."""
    with _starting():
        from fewrows.cli.validate import run_validate
    run_validate(request)


@_command
def inspect(request: requests.InspectRequest) -> None:
    """Show how a table is read, or what a model file holds."""
    with _starting():
        from fewrows.cli.inspect import run_inspect
    run_inspect(request)


@_command
def demo(request: requests.DemoRequest) -> None:
    """Write an example table to a CSV file, and run fit on it."""
    from fewrows.cli.cores import early_crew

    with early_crew(None, wanted=True) as crew:
        with _starting():
            from fewrows.cli.demo import run_demo
        run_demo(request, crew)

"""The commands and their arguments. Each imports its work when called, so --help is instant."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fewrows
from fewrows.cli import options
from fewrows.cli.console import note, plain_messages, progress_bar
from fewrows.cli.options import option
from fewrows.cli.process import ending_cleanly, importing_quickly
from fewrows.errors import InputError

if TYPE_CHECKING:
    from fewrows.table.files.options import ReadOptions

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Model(StrEnum):
    AUTO = "auto"
    DEEPBOOST = "deepboost"
    VMATRIX = "vmatrix"
    MIXTURE = "mixture"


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


def _read_options(context: typer.Context) -> "ReadOptions":
    from fewrows.table.files.options import ReadOptions

    return ReadOptions(**{field.name: context.params[field.name] for field in fields(ReadOptions)})


@app.callback()
def _fewrows(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """An accurate classifier, and an honest error estimate, from a small labelled table."""


@app.command()
def demo(
    out: Annotated[Path, option("The folder to write to.", "DIR")] = Path("fewrows-demo"),
) -> None:
    """Write a real table to a CSV file, and run fit on it."""
    from fewrows.cli.cores import early_crew

    with early_crew(None, wanted=True) as crew:
        with _starting():
            from fewrows.cli.demo import run_demo
        run_demo(out, crew)


@app.command()
def fit(
    context: typer.Context,
    table: options.Table,
    target: Annotated[str, option("The column to predict.", "COL")],
    out: Annotated[Path, option("The folder to write to.", "DIR")] = Path("fewrows-run"),
    group: Annotated[str | None, option("Keeps each subject's rows together.", "COL")] = None,
    id_: Annotated[str | None, option("Names the rows in predictions.", "COL", "--id")] = None,
    ignore: Annotated[list[str] | None, option("Leave it out. Repeatable.", "COL")] = None,
    categorical: Annotated[
        list[str] | None, option("Its numbers are codes. Repeatable.", "COL")
    ] = None,
    positive: Annotated[str | None, option("The class of interest.", "LABEL")] = None,
    model: Annotated[
        Model, typer.Option(help="The blend, or one learner.", case_sensitive=False)
    ] = Model.AUTO,
    repeats: Annotated[int, option("Of the 5-fold cross-validation.", "N", min=1, max=100)] = 3,
    evaluate: Annotated[bool, typer.Option(help="Estimate the error.")] = True,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Add a permutation test and a learning curve.")
    ] = False,
    seed: Annotated[int, option("Seeds the folds and the fits.", "N", min=0, max=2**32 - 1)] = 0,
    jobs: Annotated[int | None, option("Processes; -1 for one per core.", "N", min=-1)] = None,
    scheduler: Annotated[str | None, option("Evaluate on this Dask cluster.", "ADDRESS")] = None,
    xlsx: Annotated[bool, typer.Option("--xlsx", help="Also write predictions.xlsx.")] = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
) -> None:
    """Fit a classifier, estimate its error, and write the model and a report."""
    from fewrows.cli.cores import early_crew

    with early_crew(jobs, wanted=evaluate and not scheduler) as crew:
        with _starting():
            from fewrows.cli.fit import run_fit
            from fewrows.cli.request import FitRequest
            from fewrows.table.training import Roles
        roles = Roles(
            target=target, id=id_, group=group, ignore=ignore or (), categorical=categorical or ()
        )
        request = FitRequest(
            table=table,
            roles=roles,
            out=out,
            reading=_read_options(context),
            positive=positive,
            model=model.value,
            repeats=repeats,
            evaluate=evaluate,
            thorough=thorough,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            xlsx=xlsx,
        )
        run_fit(request, crew)


@app.command()
def predict(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")],
    table: options.Table,
    out: Annotated[Path | None, option("Write here, not to standard output.", "FILE")] = None,
    threshold: Annotated[
        float | None, option("Of two classes, say the positive one from this probability.", "P")
    ] = None,
    positive: Annotated[
        str | None, option("The class for --threshold, if not the one at fit.", "LABEL")
    ] = None,
    id_: Annotated[
        str | None, option("The column to copy, if not the one at fit.", "COL", "--id")
    ] = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
) -> None:
    """Write a prediction, class probabilities and warnings for each row, as CSV."""
    with _starting():
        from fewrows.cli.predict import run_predict

    run_predict(model, table, out, _read_options(context), threshold, positive, id_)


@app.command()
def inspect(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="TABLE|MODEL", help="A table or a model file.")],
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
) -> None:
    """Show how a table is read, or what a model file holds."""
    with _starting():
        from fewrows.cli.inspect import run_inspect

    run_inspect(file, _read_options(context))

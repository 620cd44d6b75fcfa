"""Options under the questions that they answer, and those of every command that reads a table."""

from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Annotated, Any, ClassVar, TypeVar

import typer
from typer.core import TyperCommand

from fewrows.cli.console import command_line

Settings = TypeVar("Settings")


class Question(StrEnum):
    """The headings of --help, in order."""

    OUTCOME = "What is to be predicted?"
    COLUMNS = "Which columns are not plain measurements?"
    MODEL = "Which model?"
    STUDY = "What else should the study answer?"
    EFFORT = "How thoroughly, and on which cores?"
    OUTPUT = "What is written, and where?"
    READING = "Is the file misread? (`fewrows inspect TABLE` shows)"

    def option(self, text: str, metavar: str | None = None, *names: str, **settings: Any) -> Any:
        return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=self, **settings)

    def flag(self, text: str, name: str) -> Any:
        return self.option(text, None, name)


class GroupedCommand(TyperCommand):
    """Groups the options in plain text, which Typer does only in boxes."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = {title: [] for title in ("Arguments", *Question, "Help")}
        for parameter in self.get_params(ctx):
            fallback = "Arguments" if parameter.param_type_name == "argument" else "Help"
            title = getattr(parameter, "rich_help_panel", None) or fallback
            sections[title].append(parameter.get_help_record(ctx))
        for title, records in sections.items():
            if records:
                formatter.write_paragraph()
                formatter.write_text(title)
                with formatter.indentation():
                    formatter.write_dl(records)


def argument(text: str, metavar: str) -> Any:
    return typer.Argument(help=text, metavar=metavar, show_default=False)


_reading = Question.READING.option


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a command was asked to do. Each field is an option, or an argument, of that name."""

    sheet: Annotated[str | None, _reading("A workbook's sheet, by name or number.", "SHEET")] = None
    encoding: Annotated[str | None, _reading("The text encoding, such as cp1250.", "NAME")] = None
    separator: Annotated[str | None, _reading("The character between cells, or 'tab'.", "CHAR")] = (
        None
    )
    header_row: Annotated[int | None, _reading("The row of column names; 0 for none.", "N")] = None
    decimal: Annotated[str | None, _reading("The decimal mark: '.' or ','.", "MARK")] = None
    date_order: Annotated[str | None, _reading("dmy, mdy or ymd, for 01/02/24.", "ORDER")] = None
    transpose: Annotated[bool, Question.READING.flag("Each column is a sample.", "--transpose")] = (
        False
    )

    missing: Annotated[
        list[str] | None, _reading("Means missing, as 999 or age=99 may. Repeatable.", "CODE")
    ] = None

    positional: ClassVar[tuple[str, ...]]
    incidental: ClassVar = ("out", "xlsx", "jobs", "scheduler")
    """The options that cannot change a result."""
    always_stated: ClassVar = ("model", "repeats", "seed")
    """Those whose defaults a later release might change."""

    def settings(self, kind: type[Settings], **others: Any) -> Settings:
        """Return a dataclass filled from the options that are given and share its fields' names."""
        given = {field.name: getattr(self, field.name, None) for field in fields(kind)}  # type: ignore[arg-type]
        return kind(**{name: value for name, value in given.items() if value is not None} | others)

    def command(self, name: str) -> str:
        """Return the command that repeats the run, less what cannot change its results."""
        words = ["fewrows", name, *(str(getattr(self, field)) for field in self.positional)]
        own_first = sorted(fields(self), key=lambda field: field.name in Request.__annotations__)
        for field in own_first:
            value = getattr(self, field.name)
            stated = value != field.default or field.name in self.always_stated
            if stated and field.name not in (*self.positional, *self.incidental):
                words += _words(field.name.replace("_", "-"), value)
        return command_line(words)


def _words(option: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [f"--{option}" if value else f"--no-{option}"]
    values = value if isinstance(value, list) else [value]
    texts = (str(v).removesuffix(".0") if isinstance(v, float) else str(v) for v in values)
    return [word for text in texts for word in (f"--{option}", text)]

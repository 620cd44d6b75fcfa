"""A plan's options as a command's flags, under the questions that they answer."""

from collections.abc import Callable
from dataclasses import MISSING
from inspect import Parameter, signature
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from fewrows.core.errors import InputError
from fewrows.study.options import Field, Question, fields_of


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


def out_option(text: str, metavar: str) -> Any:
    """``--out`` is no part of a plan. It arrives as a list, for `only_one` to check."""
    return typer.Option("--out", help=text, metavar=metavar, rich_help_panel=Question.OUTPUT)


def only_one(flag: str, values: list[Any] | None) -> Any:
    """Return an option's value, or None. A parser would let a second one silently win."""
    if values and len(values) > 1:
        given = " and ".join(repr(str(value)) for value in values)
        raise InputError(f"{flag} takes one value, but was given {given}.")
    return values[0] if values else None


def with_flags(run: Callable[..., None]) -> Callable[..., None]:
    """Return a command that has a flag for each option of its parameter ``plan``."""
    own = dict(signature(run).parameters)
    if "plan" not in own:
        return run
    plan_type = own.pop("plan").annotation
    options = fields_of(plan_type)

    def command(**values: Any) -> None:
        given = {field.name: _value(field, values.pop(field.name)) for field in options}
        run(plan=plan_type(**given), **values)

    parameters = [*own.values(), *map(_parameter, options)]
    command.__signature__ = signature(run).replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _value(field: Field, parsed: Any) -> Any:
    is_whole = field.type is bool or (field.is_repeatable and not field.option.is_listed)
    return parsed if is_whole else only_one(field.flag, parsed)


def _parameter(field: Field) -> Parameter:
    """Values arrive as lists of text, which the plan reads."""
    option, text, flag = field.option, field.option.help, field.flag
    default = Parameter.empty if field.default is MISSING else None
    if field.type is bool:
        default = field.default
        flag = f"{flag.replace('no-', '', 1)}/{flag}" if default else flag
    elif field.is_repeatable and not option.is_listed:
        text += " Repeatable."
    elif field.default not in (None, (), MISSING):
        text += f" By default {field.default}."
    declared = typer.Option(
        flag, help=text, metavar=option.takes, rich_help_panel=option.question, show_default=False
    )
    hint = bool if field.type is bool else list[str] | None
    return Parameter(
        field.name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[hint, declared]
    )

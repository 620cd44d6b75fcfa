"""What an option is, and what every plan can do with its options.

A plan declares each option once, as a field annotated with an `Option`. The command line's flag,
Python's keyword and the app's form all come from that field. Nothing here imports a scientific
library, so that ``--help`` is instant.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, MISSING, dataclass, fields
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from fewrows.core.command_line import command_line
from fewrows.core.errors import InputError

Settings = TypeVar("Settings")


class Question(StrEnum):
    """The headings of ``--help`` and of the app's form, in order."""

    OUTCOME = "What is to be predicted?"
    COLUMNS = "Which columns are not plain measurements?"
    MODEL = "Which model?"
    STUDY = "What else should the study answer?"
    EFFORT = "How thoroughly, and how fast?"
    OUTPUT = "What is written, and where?"
    READING = "Is the file misread?"


@dataclass(frozen=True)
class Option:
    question: Question
    label: str
    """Its name on a form."""
    help: str
    takes: str | None = None
    """What the value is, such as COL for a column's name. A yes-or-no option takes none."""
    _: KW_ONLY
    asks: str = ""
    """A question in plain words, for the few options that a form shows unfolded."""
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None
    outcomes: tuple[str, ...] = ()
    """The kinds of outcome for which a form offers it, if not all."""
    is_listed: bool = False
    """Whether its values are typed as one list with commas, and not by repeating the flag."""
    takes_estimator: bool = False
    needs_evaluation: bool = False
    changes_result: bool = True
    is_download: bool = False
    """Whether it only asks for a further file, which the app then always offers."""
    always_stated: bool = False
    """Whether a repeating command states even the default, which a later release might change."""


class Field(NamedTuple):
    """One option of a plan."""

    name: str
    option: Option
    type: type
    """Of one value: str, int, float or bool."""
    is_repeatable: bool
    default: Any
    """``dataclasses.MISSING`` if a value is required."""

    @property
    def is_required(self) -> bool:
        return self.default is MISSING

    @property
    def flag(self) -> str:
        return f"--{'no-' if self.default is True else ''}{self.name.replace('_', '-')}"

    def read(self, value: Any) -> Any:
        """Return a value from Python, a shell or a form as the field's type."""
        if value is None:
            if self.is_required:
                raise InputError(f"{self.flag} is needed. {self.option.help}")
            return self.default
        if not self.is_repeatable:
            return self._read_one(value)
        if isinstance(value, Mapping):
            value = [f"{key}={item}" for key, item in value.items()]
        elif isinstance(value, str) and self.option.is_listed:
            value = next(csv.reader([value], skipinitialspace=True))
        elif isinstance(value, str) or not isinstance(value, Iterable):
            value = [value]
        return tuple(map(self._read_one, value))

    def _read_one(self, value: Any) -> Any:
        option = self.option
        if option.takes_estimator and hasattr(value, "fit"):
            return value
        if isinstance(value, Iterable) and not isinstance(value, str):
            raise InputError(f"{self.flag} takes one value, not a {type(value).__name__}.")
        if self.type is bool:
            self._require(value in (True, False), value, "True or False")
            return bool(value)
        if option.choices:
            known = ", ".join(map(repr, option.choices))
            self._require(str(value).lower() in option.choices, value, f"one of {known}")
            return str(value).lower()
        return str(value) if self.type is str else self._read_number(value)

    def _read_number(self, value: Any) -> Any:
        try:
            number = self.type(str(value))
        except ValueError:
            number = None
        self._require(
            number is not None, value, "a whole number" if self.type is int else "a number"
        )
        if self.option.bounds:
            least, most = self.option.bounds
            expected = f"{least:,} or more" if most == float("inf") else f"from {least} to {most:,}"
            self._require(least <= number <= most, value, expected)
        return number

    def _require(self, holds: bool, value: Any, expected: str) -> None:
        if not holds:
            raise InputError(f"{self.flag} must be {expected}, not {value!r}.")

    def words(self, value: Any) -> list[str]:
        """Return the words that give this value on a command line."""
        if self.type is bool:
            return [self.flag]
        if self.option.is_listed:
            csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
            return [self.flag, line.getvalue()]
        values = value if self.is_repeatable else [value]
        texts = (str(v).removesuffix(".0") if self.type is float else str(v) for v in values)
        return [word for text in texts for word in (self.flag, text)]


def fields_of(plan_type: type["BasePlan"]) -> tuple[Field, ...]:
    """Return a plan's options, in the order of their questions."""
    hints, found = get_type_hints(plan_type, include_extras=True), []
    for field in fields(plan_type):
        hint, option = get_args(hints[field.name])
        value_type = next(iter(get_args(hint)), hint)
        found.append(
            Field(field.name, option, value_type, get_origin(hint) is tuple, field.default)
        )
    return tuple(sorted(found, key=lambda field: list(Question).index(field.option.question)))


@dataclass(frozen=True, kw_only=True)
class BasePlan:
    """Values may be given as text, a repeatable one alone or in a list, and a default as None."""

    verb: ClassVar[str]
    """The command that carries it out."""
    applies_model: ClassVar[bool] = False
    """Whether that takes a model file, before the table."""

    def __post_init__(self) -> None:
        for field in fields_of(type(self)):
            object.__setattr__(self, field.name, field.read(getattr(self, field.name)))

    def settings(self, kind: type[Settings], **others: Any) -> Settings:
        """Return a dataclass filled from the options that are given and share its fields' names."""
        given = {field.name: getattr(self, field.name, None) for field in fields(kind)}  # type: ignore[arg-type]
        return kind(**{name: value for name, value in given.items() if value is not None} | others)

    def stated(self) -> dict[Field, Any]:
        """Return the options that must be given to get the same result again."""
        values = {field: getattr(self, field.name) for field in fields_of(type(self))}
        return {
            field: value
            for field, value in values.items()
            if field.option.changes_result
            and (value != field.default or field.option.always_stated)
        }

    def command(self, *arguments: str) -> str:
        """Return the command that repeats the run on these files."""
        options = (word for field, value in self.stated().items() for word in field.words(value))
        return command_line(["fewrows", self.verb, *arguments, *options])

    def call(self, function: str, table: str | None) -> str:
        """Return the same in Python, for a file or else a frame."""
        stated = {f.name: list(v) if f.is_repeatable else v for f, v in self.stated().items()}
        keywords = (f"{name}={value!r}" for name, value in stated.items())
        return f"{function}({', '.join(['table' if table is None else repr(table), *keywords])})"


# Quoted text is the user's own, and is passed over.
_FLAG = re.compile(
    r"""(?<!\w)(?:'[^']*'|"[^"]*")|(--[a-z][a-z-]*[a-z])(?: \([^()]*in Python[^()]*\))?"""
)


def fields_named(message: str, plan_type: type[BasePlan]) -> list[Field]:
    """Return the options that a message speaks of. Every message spells one as its flag."""
    by_flag = {field.flag: field for field in fields_of(plan_type)}
    return [by_flag[flag] for flag in dict.fromkeys(_FLAG.findall(message)) if flag in by_flag]


def reworded(message: str, plan_type: type[BasePlan], name_of: Callable[[Field], str]) -> str:
    """Return a message with each flag in the terms of another way in, such as a form's label."""
    names = {field.flag: name_of(field) for field in fields_named(message, plan_type)}
    return _FLAG.sub(lambda found: names.get(found[1], found[0]), message)


def as_keywords(message: str, plan_type: type[BasePlan]) -> str:
    """Return a message in Python's terms, in which ``--jobs 1`` is ``jobs=1``."""
    text = reworded(message, plan_type, _keyword)
    for field in fields_named(message, plan_type):
        text = re.sub(rf"""\b{field.name}= (?=['"\d])""", f"{field.name}=", text)
        for choice in field.option.choices:
            text = text.replace(f"{field.name}= {choice}", f"{field.name}={choice!r}")
    return text


def _keyword(field: Field) -> str:
    return f"{field.name}={not field.default if field.type is bool else ''}"

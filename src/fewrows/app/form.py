"""A plan's options as a form. Each control follows from what its option says of itself."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from werkzeug.datastructures import MultiDict

from fewrows.app.shelf import DATA, MODEL_COPY, Entry
from fewrows.core.errors import InputError
from fewrows.study import preview
from fewrows.study.options import BasePlan, Field, Question, fields_named, fields_of, reworded
from fewrows.study.plan import EQUATION_NAMES, Plan, Reading
from fewrows.study.preview import Outlook, Preview

Options = dict[str, Any]

_MOST_COLUMNS = 60
DEFINING = ("target", "outcome", "event")
"""The options that say what the outcome is. A form also sends their values as it showed them."""


def options_from(form: "MultiDict[str, str]", plan_type: type[BasePlan]) -> Options:
    """Read what a form sent. Of several controls for one value, the last that is filled counts."""
    options: Options = {}
    for option in _offered(plan_type):
        given = [line for text in form.getlist(option.name) for line in text.splitlines() if line]
        if given and option.type is bool:
            options[option.name] = given[-1] == "yes"
        elif given:
            options[option.name] = list(dict.fromkeys(given)) if option.is_repeatable else given[-1]
    shown = {name: form.get(f"{name}_before", options.get(name)) or None for name in DEFINING}
    return _without_stale(options, shown, plan_type)


def _without_stale(options: Options, before: Options, plan_type: type[BasePlan]) -> Options:
    """What was said of one outcome, such as which value is the event, does not hold for another."""
    changed = {name for name in DEFINING if options.get(name) != before.get(name)}
    stale = {o.name for o in _offered(plan_type) if changed and o.option.outcomes} - changed
    return {name: value for name, value in options.items() if name not in stale}


def with_remedy(options: Options, remedy: Mapping[str, Any], plan_type: type[BasePlan]) -> Options:
    """Apply a remedy to the options. A list extends the option, and others replace it."""
    added = {k: [*options.get(k, ()), *v] for k, v in remedy.items() if isinstance(v, list | tuple)}
    if "keep" in options and "ignore" in remedy:  # A column cannot be both kept and left out.
        added["keep"] = [name for name in options["keep"] if name not in remedy["ignore"]]
    return _without_stale(options | dict(remedy) | added, options, plan_type)


def remedy_title(remedy: Mapping[str, Any], plan_type: type[BasePlan]) -> str:
    """Return nothing for a remedy that this kind of plan cannot take."""
    labels = {option.name: option.option.label for option in _offered(plan_type)}
    if not remedy.keys() <= labels.keys():
        return ""
    values = {k: ", ".join(v) if isinstance(v, list | tuple) else v for k, v in remedy.items()}
    return "; ".join(labels[k] if v is True else f"{labels[k]}: {v}" for k, v in values.items())


def in_plain_terms(message: str, entry: Entry) -> str:
    """Name options as the form does, and files as the user does."""
    for file in (entry.folder / DATA).glob("*"):
        message = message.replace(str(file), file.name).replace(f"{DATA}/{file.name}", file.name)
    for plan_type in (entry.plan_type, Plan):  # Notes on any table may name a study's options.
        message = reworded(message, plan_type, _on_the_form)
    return re.sub(r" \(\w+ in Python\)", "", message)


def _on_the_form(option: Field) -> str:
    return f"{'unticking ' if option.default is True else ''}“{option.option.label}”"


def plan_of(entry: Entry, options: Options, plan_type: Any = None, *, within: Path = Path()) -> Any:
    """Return the plan, with its files under ``within``. They must be the study's own."""
    plan_type, given = plan_type or entry.plan_type, {}
    for option in _offered(plan_type):
        given[option.name] = value = options.get(option.name)
        if option.option.takes == "FILE" and value is not None:
            if not entry.has(value):
                raise InputError(f"Choose the file for {option.flag} again.")
            given[option.name] = (within / value).as_posix()
    return plan_type(**given)


def _offered(plan_type: type[BasePlan]) -> list[Field]:
    """Where the work is done, and which files are written, is the app's own business."""
    return [option for option in fields_of(plan_type) if option.option.changes_result]


@lru_cache(maxsize=2)
def _preview_table(table: Path, reading: Reading, created: str) -> Preview:
    """The time is part of the cache's key, since a deleted study's path may be reused."""
    return preview.preview_table(table, reading)


@dataclass(frozen=True)
class Control:
    option: Field
    widget: str
    """The name of its macro in the templates."""
    values: list[str]
    choices: dict[str, str]
    """What each value is called."""
    takes_others: bool
    """Whether a value may be typed that is not among the choices."""
    is_wrong: bool
    is_set: bool


@dataclass
class Form:
    """A study before it runs: how its table reads with these options, and what is still wrong."""

    entry: Entry
    options: Options
    problem: str | None = None
    table: Preview | None = field(default=None, init=False)
    outlook: Outlook | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if not self.entry.has(self.entry.record.table):
            raise InputError("The study's copy of its table is gone. Start again from the file.")
        try:
            self.table = _preview_table(self._path, self._plan(Reading), self.entry.record.created)
            if self.entry.has(MODEL_COPY):
                self.outlook = preview.preview_model(self.entry.folder / MODEL_COPY)
            elif self.entry.plan_type is Plan and "target" in self.options:
                self.outlook = preview.preview_plan(self._path, self._plan(Plan))
        except InputError as error:
            self.problem = str(error)

    @cached_property
    def wrong(self) -> list[Field]:
        """The options that the problem speaks of."""
        return fields_named(self.problem or "", self.entry.plan_type)

    @property
    def problem_at(self) -> Field | None:
        """The option beside which to show the problem, unless that part of the form is hidden."""
        shown = (o for o in self.wrong if self.table or o.option.question == Question.READING)
        return next((option for option in shown if option.option.changes_result), None)

    @cached_property
    def columns(self) -> list[Any]:
        return self.table.notable_columns(_MOST_COLUMNS) if self.table else []

    @cached_property
    def first_lines(self) -> list[Any]:
        try:
            return preview.first_lines(self._path, self._plan(Reading))
        except InputError:
            return []

    @cached_property
    def controls(self) -> list[Control]:
        return [self._control(o) for o in _offered(self.entry.plan_type) if self._fits(o)]

    @property
    def _path(self) -> Path:
        return self.entry.folder / str(self.entry.record.table)

    def _plan(self, plan_type: type[BasePlan]) -> Any:
        return plan_of(self.entry, self.options, plan_type, within=self.entry.folder)

    def _fits(self, option: Field) -> bool:
        if option.name in self.options or option in self.wrong:
            return True
        if option.option.takes == "SHEET":
            return len(self._sheets(option)) > 1
        return not option.option.outcomes or not self._kinds.isdisjoint(option.option.outcomes)

    @property
    def _kinds(self) -> set[str]:
        """What the outcome may be, as far as is known."""
        if self.outlook:
            labels = self.outlook.labels  # Visits at 3, 6 and 12 months read as classes.
            may_be_time = len(labels) > 2 and all(re.fullmatch(r"[\d.]+", v) for v in labels)
            return {self.outlook.kind, *(["number"] if may_be_time else [])}
        if "event" in self.options:
            return {"time"}
        return {"classes", "number"} if "target" in self.options else set()

    def _sheets(self, option: Field) -> list[str]:
        """List the sheets of the file that the option is named after, or else the table's."""
        file = self.options.get(option.name.removesuffix("_sheet"))
        is_other = option.name != "sheet" and self.entry.has(file)
        return preview.sheet_titles(self.entry.folder / str(file) if is_other else self._path)

    def _control(self, option: Field) -> Control:
        value = self.options.get(option.name, option.default if option.type is bool else None)
        values = [] if value is None else list(value) if option.is_repeatable else [str(value)]
        widget, choices = self._widget(option)
        if not values and self.outlook and option.name == "positive":
            values = [label for label in choices if label == self.outlook.positive]
        if widget == "ranks" and not values and self.outlook:
            values = self.outlook.labels
        choices |= {value: value for value in values if choices and value not in choices}
        is_wide = self.table is not None and len(self.table.table.columns) > len(self.columns)
        is_set = self.options.get(option.name, option.default) != option.default
        takes_others = option.option.takes == "COL" and is_wide
        return Control(option, widget, values, choices, takes_others, option in self.wrong, is_set)

    def _widget(self, option: Field) -> tuple[str, dict[str, str]]:
        about = option.option
        choices = [choice for choice in about.choices if choice not in EQUATION_NAMES[1:]]
        if option.type is bool:
            return "tick", {}
        if about.takes == "FILE":
            return "file", {}
        if option.name == "header_row" and self.first_lines:
            return "header_row", {}
        if about.takes == "COL" and self.columns:
            titles = {column.name: column.title for _, column in self.columns}
            if option.name != "target":
                titles.pop(self.options.get("target", ""), None)
            is_needed = about.asks and option.is_required
            return "chips" if option.is_repeatable or is_needed else "menu", titles
        if about.question == Question.OUTCOME and about.takes in ("LABEL", "CODE", "A,B,C"):
            if labels := self._labels(with_blank=about.takes == "CODE"):
                return "ranks" if about.is_listed else "chips", {label: label for label in labels}
        elif about.takes == "SHEET":
            choices = self._sheets(option)
        if choices:
            return "menu", {choice: choice for choice in choices}
        return "lines" if option.is_repeatable else "text", {}

    def _labels(self, with_blank: bool) -> list[str]:
        if self.outlook and self.outlook.labels:
            return self.outlook.labels
        column = self.options.get("event", self.options.get("target"))
        return self.table.values_of(column, with_blank) if self.table else []

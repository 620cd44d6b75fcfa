"""A table's outcome: classes, ordered classes, a number, or a time to an event."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from fewrows.core.arrays import Bools, Floats, Labels
from fewrows.core.errors import InputError
from fewrows.core.wording import quoted, some
from fewrows.table.cells.levels import UNSEEN, find_levels, match_levels, spelling_key
from fewrows.table.cells.raw import RawTable
from fewrows.table.columns.doubts import find_odd_targets
from fewrows.table.columns.measurements import read_measurements
from fewrows.table.labels import (
    find_label,
    find_order,
    look_continuous,
    other_outcome_notes,
    without_placeholders,
)
from fewrows.table.limits import MAX_CLASSES, check_limit
from fewrows.table.roles import Roles

OutcomeName = Literal["classes", "ordered", "number", "time"]

_TARGET, _EVENT = 0, 1
_YES, _NO = {"1", "true", "yes"}, {"0", "false", "no"}


@dataclass(frozen=True)
class Target:
    outcome: OutcomeName
    y: Any
    """Of the rows that are ``known``: labels, floats, or a frame of ``time`` and ``event``."""
    known: Bools
    order: tuple[str, ...] | None = None
    positive: str | None = None
    event_code: str | None = None


def read_target(roles: Roles, table: RawTable, is_category: bool) -> Target:
    """Read a table of the target and, for a time, the event. What is worth saying joins its notes.

    ``is_category`` says that the user vouches for the values being classes.
    """
    if roles.event is not None:
        return read_times(table, roles.positive)
    if not is_category:
        table.cells[_TARGET] = without_placeholders(table.column(_TARGET))
    outcome = roles.outcome or ("ordered" if roles.order else "classes" if is_category else None)
    if outcome == "number" or (outcome is None and _is_continuous(table)):
        if roles.positive is not None:
            raise InputError(
                f"{_title(table)} is read as a number, so leave out --positive. For classes add "
                "--outcome classes, and for a time to an event, --event."
            )
        return read_number(table)
    labels, classes = _read_classes(table, is_vouched_for=outcome is not None)
    if outcome is None:
        table.notes += other_outcome_notes(_title(table), classes)
    order = find_order(_title(table), classes, roles.order) if outcome == "ordered" else None
    positive = roles.positive and classes[find_label(roles.positive, classes, "--positive")]
    known = table.column(_TARGET).codes >= 0
    return Target(outcome or "classes", labels, known, order, positive)


def read_known_classes(table: RawTable, classes: Labels) -> Target:
    """Read a new cohort's target as a model's own labels."""
    names = [str(label) for label in classes.tolist()]
    cells = table.column(_TARGET)
    if (match_levels(cells.texts, names) == UNSEEN).any():
        cells = table.cells[_TARGET] = without_placeholders(cells)
    _require_values(table)
    found = match_levels(cells.texts, names)
    if unknown := np.flatnonzero(found == UNSEEN).tolist():
        raise InputError(
            f"{_title(table)} has labels that the model does not know: "
            f"{table.cite(_TARGET, unknown)}. Its classes are "
            f"{some([quoted(name) for name in names], shown=12)}. Recode those rows, or empty "
            "their labels to leave them out."
        )
    known = cells.codes >= 0
    return Target("classes", classes[found[cells.codes[known]]], known)


def read_number(table: RawTable) -> Target:
    values = _numbers(table, "a number to predict")
    known = np.isfinite(values)
    return Target("number", values[known], known)


def read_times(table: RawTable, positive: str | None) -> Target:
    times = _numbers(table, "a length of time, such as days from entry to the end of follow-up")
    if (negative := times < 0).any():
        raise InputError(
            f"{_title(table)} has times below zero: {table.cite_rows(_TARGET, negative)}. Correct "
            "them, or empty those cells to leave the rows out."
        )
    events, positive = _events(table, positive)
    known = np.isfinite(times + events)
    if not events[known].any():
        raise InputError(
            f"No row with a time has an event in column {quoted(table.names[_EVENT])}, so there "
            "is nothing to learn or to score."
        )
    y = pd.DataFrame({"time": times[known], "event": events[known] == 1})
    return Target("time", y, known, event_code=positive)


def _title(table: RawTable) -> str:
    return f"The target column {quoted(table.names[_TARGET])}"


def _require_values(table: RawTable) -> None:
    if not table.column(_TARGET).values:
        raise InputError(f"{_title(table)} is empty. Fill it in, or choose another --target.")


def _is_continuous(table: RawTable) -> bool:
    cells = table.column(_TARGET)
    # Merging spellings is slow, and cannot bring so many values down to a few.
    is_many = len(cells.values) > 10 * MAX_CLASSES
    return look_continuous(cells.texts if is_many else find_levels(cells).names, cells.counts.sum())


def _read_classes(table: RawTable, is_vouched_for: bool) -> tuple[Labels, tuple[str, ...]]:
    _require_values(table)
    cells, title = table.column(_TARGET), _title(table)
    levels = find_levels(cells)
    classes, codes = levels.names, levels.of_value[cells.codes[cells.codes >= 0]]
    if len(classes) == 1:
        raise InputError(
            f"{title} has one class only ({quoted(classes[0])}), so there is nothing to predict."
        )
    if not is_vouched_for and len(classes) > max(9, len(codes) / 2):
        raise InputError(
            f"{title} has {len(classes):,} different values in {len(codes):,} rows, like an "
            "identifier. Choose another --target. If they really are classes, add --outcome "
            "classes; if they are numbers with a unit or with words among them, --outcome number."
        )
    check_limit(len(classes), MAX_CLASSES, "classes", title, "Merge some of them.")
    table.notes += levels.notes(table.names[_TARGET])
    if lone := np.flatnonzero(np.bincount(codes)[levels.of_value] == 1).tolist():
        table.notes.append(
            f"Only one row has the label {table.cite(_TARGET, lone)}. Check for a typing mistake."
        )
    if "-" in classes and len(classes) > 2 and not any("+" in name for name in classes):
        table.notes.append(f"{title} has '-' as a class. If it means no label, empty those cells.")
    return np.array(classes, dtype=object)[codes], classes


def _numbers(table: RawTable, meaning: str) -> Floats:
    """Return the target by row, with NaN where there is no number."""
    _require_values(table)
    cells, title = table.column(_TARGET), _title(table)
    per_value = read_measurements(table, _TARGET)
    values, unread = cells.by_row(per_value), np.flatnonzero(~np.isfinite(per_value)).tolist()
    rows = np.flatnonzero(np.isfinite(values))
    if 2 * len(rows) <= cells.counts.sum():
        raise InputError(
            f"{title} must hold {meaning}, but has cells such as {table.cite(_TARGET, unread)}."
        )
    if np.ptp(values[rows]) == 0:
        raise InputError(
            f"{title} is {values[rows[0]]:g} in every row, so there is nothing to predict."
        )
    if unread:
        table.notes.append(
            f"{title} holds numbers, so the rows of these cells were left out: "
            f"{table.cite(_TARGET, unread)}."
        )
    if len(outliers := rows[find_odd_targets(values[rows])]):
        others = values[np.setdiff1d(rows, outliers)]
        table.notes.append(
            f"{title} has {table.cite_rows(_TARGET, outliers)}, far from its other values "
            f"({others.min():g} to {others.max():g}). Check for a typing mistake, or a code for a "
            "missing value."
        )
    return values


def _events(table: RawTable, positive: str | None) -> tuple[Floats, str | None]:
    """Return 1, 0 or NaN by row, and the event's code unless the column speaks for itself."""
    cells = without_placeholders(table.column(_EVENT))
    levels, title = find_levels(cells), f"The --event column {quoted(table.names[_EVENT])}"
    codes = levels.names
    listed = some([quoted(code) for code in codes], shown=8)
    if not codes:
        raise InputError(f"{title} is empty. Put 1 where the event happened, and 0 elsewhere.")
    keys = [spelling_key(code) for code in codes]
    if set(keys) <= _YES | _NO and (positive is None or spelling_key(positive) in _YES):
        return cells.by_row(np.isin(keys, list(_YES))[levels.of_value]), None
    if len(codes) > MAX_CLASSES or look_continuous(codes, cells.counts.sum()):
        raise InputError(
            f"{title} has {len(codes):,} different values, like times. Give the times as --target, "
            "and as --event the column that says whether the event happened."
        )
    if positive is None:
        raise InputError(
            f"{title} has the codes {listed}. Say which one is the event with --positive, or "
            "recode the column as 1 for an event and 0 for none."
        )
    if (event := int(match_levels([positive.strip()], codes)[0])) == UNSEEN:
        raise InputError(
            f"{title} has the codes {listed}, so no row has the event {quoted(positive)}. Name "
            "this file's code for the event with --positive."
        )
    if len(codes) > 2:
        others = some([quoted(code) for code in codes if code != codes[event]])
        table.notes.append(
            f"{title} has {len(codes)} codes. {quoted(codes[event])} is the event, and {others} "
            "count as censored. Competing risks are not modelled, so if one of those rules the "
            "event out, the risks are too high."
        )
    return cells.by_row(levels.of_value == event), codes[event]

"""A table's outcome: classes, ordered classes, a number, or a time to an event."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from fewrows.core.arrays import Bools, Floats, Labels
from fewrows.core.errors import InputError
from fewrows.core.wording import counted, quoted, some
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.levels import UNSEEN, find_levels, match_levels
from fewrows.table.cells.no_answer import means_no_answer
from fewrows.table.cells.raw import RawTable
from fewrows.table.columns.doubts import find_odd_targets
from fewrows.table.columns.measurements import read_measurements
from fewrows.table.events import read_events
from fewrows.table.labels import (
    declared_order,
    declared_positive,
    find_label,
    find_order,
    other_outcome_notes,
    without_placeholders,
)
from fewrows.table.limits import MAX_CLASSES, check_limit
from fewrows.table.roles import Roles
from fewrows.table.scales import look_like_amounts

OutcomeName = Literal["classes", "ordered", "number", "time"]

_TARGET, _EVENT = 0, 1
_PLUS = re.compile(r"(?<=\d) ?\+$")
_LEAST_CENSORED, _MOST_CLASSES_UNSAID = 3, 20


@dataclass(frozen=True)
class Target:
    outcome: OutcomeName
    y: Any
    """Of the rows that are ``known``: labels, floats, or a frame of ``time`` and ``event``."""
    known: Bools
    order: tuple[str, ...] | None = None
    positive: str | None = None
    event_code: str | None = None
    censored_codes: tuple[str, ...] = ()


def read_target(roles: Roles, table: RawTable, is_category: bool) -> Target:
    """Read a table of the target and, for a time, the event. What is worth saying joins its notes.

    ``is_category`` says that the user vouches for the values being classes.
    """
    if roles.event is not None:
        return read_times(table, roles.positive, roles.censored)
    declared = table.declaration(_TARGET)
    if not is_category:
        is_graded = not roles.order and (roles.outcome == "ordered" or declared.is_ordinal)
        table.cells[_TARGET] = _labelled(table.column(_TARGET), is_graded)
    outcome = roles.outcome or ("ordered" if roles.order else "classes" if is_category else None)
    if outcome == "number" or (outcome is None and _is_amount(table)):
        if roles.positive is not None:
            raise InputError(
                f"{_title(table)} is read as a number, so leave out --positive. For classes add "
                "--outcome classes, and for a time to an event, --event."
            )
        if outcome is None and len(table.column(_TARGET).values) <= _MOST_CLASSES_UNSAID:
            table.notes.append(
                f"{_title(table)} was read as a number. If its values are codes, add --outcome "
                "classes; if grades, --outcome ordered."
            )
        return read_number(table)
    labels, classes = _read_classes(table, is_vouched_for=outcome is not None)
    if outcome is None and declared.is_ordinal and len(declared_order(declared, classes)) > 2:
        outcome = "ordered"
    if outcome is None:
        table.notes += other_outcome_notes(_title(table), classes)
    order, positive = None, None if roles.order else declared_positive(declared, classes)
    if outcome == "ordered":
        order = find_order(_title(table), classes, roles.order, declared)
        table.notes.append(f"The order of the classes is {' < '.join(map(quoted, order))}.")
    if roles.positive:
        positive = classes[find_label(_as_label(table, roles.positive), classes, "--positive")]
    known = table.column(_TARGET).codes >= 0
    return Target(outcome or "classes", labels, known, order, positive)


def read_known_classes(table: RawTable, classes: Labels) -> Target:
    """Read a new cohort's target as a model's own labels."""
    names = [str(label) for label in classes.tolist()]
    cells = table.column(_TARGET)
    if (match_levels(cells.texts, names) == UNSEEN).any():
        cells = table.cells[_TARGET] = _labelled(cells, not any(map(means_no_answer, names)))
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
    has_plus = _take_plus_signs(table)
    values = _numbers(table, "a number to predict")
    if len(np.unique(values[has_plus])) >= _LEAST_CENSORED:
        raise InputError(
            f"{_title(table)} has a + in {counted(has_plus.sum(), 'row')}, as censored times do. "
            "Add a column with 0 in those rows and 1 in the others, and name it with --event."
        )
    known = np.isfinite(values)
    if (
        "%" in table.column(_TARGET).written
        and 0 <= values[known].min() <= values[known].max() <= 1
    ):
        table.declared[table.names[_TARGET]] = replace(table.declaration(_TARGET), is_share=True)
    return Target("number", values[known], known)


def read_times(table: RawTable, positive: str | None, censored: Sequence[str] = ()) -> Target:
    has_plus = _take_plus_signs(table)
    times = _numbers(table, "a length of time, such as days from entry to the end of follow-up")
    if (negative := times < 0).any():
        raise InputError(
            f"{_title(table)} has times below zero: {table.cite_rows(_TARGET, negative)}. Correct "
            "them, or empty those cells to leave the rows out."
        )
    events, positive, censored = read_events(table, times, has_plus, positive, censored)
    if (clash := has_plus & (events > 0)).any():
        raise InputError(
            f"{_title(table)} marks {table.cite_rows(_TARGET, clash)} as censored with a +, but "
            "there is an event there. Correct those rows, or name the event's code with --positive."
        )
    known = np.isfinite(times + events)
    if not (events[known] == 1).any():
        raise InputError(
            f"No row with a time has an event in column {quoted(table.names[_EVENT])}, so there "
            "is nothing to learn or to score."
        )
    y = pd.DataFrame(
        {"time": times[known], "event": events[known].astype(int if censored else bool)}
    )
    return Target("time", y, known, event_code=positive, censored_codes=censored)


def _title(table: RawTable) -> str:
    return f"The target column {quoted(table.names[_TARGET])}"


def _as_label(table: RawTable, text: str) -> str:
    """A class may be named by its code in the file."""
    labels = table.declaration(_TARGET).value_labels
    is_code = text in labels and labels[text] in table.column(_TARGET).texts
    return labels[text] if is_code and text not in labels.values() else text


def _require_values(table: RawTable) -> None:
    if not table.column(_TARGET).values:
        raise InputError(f"{_title(table)} is empty. Fill it in, or choose another --target.")


def _labelled(cells: Cells, is_strict: bool) -> Cells:
    """A bare "Unknown" may be a class, but is no grade. In brackets it always means a gap."""
    gaps = {t for t in cells.texts if (is_strict or t[0] in "[(<") and means_no_answer(t)}
    return without_placeholders(cells.without(gaps))


def _without_plus_signs(cells: Cells) -> Cells:
    values = [_PLUS.sub("", value) if isinstance(value, str) else value for value in cells.values]
    return Cells(values, cells.codes)


def _take_plus_signs(table: RawTable) -> Bools:
    """Leave 114.9 in place of 114.9+, and mark the rows that had the sign."""
    cells = table.column(_TARGET)
    has_plus = cells.by_row([bool(_PLUS.search(text)) for text in cells.texts]) == 1
    if has_plus.any():
        table.notes.append(
            f"{_title(table)} has {table.cite_rows(_TARGET, has_plus)}, read without the +."
        )
        table.cells[_TARGET] = _without_plus_signs(cells)
    return has_plus


def _is_amount(table: RawTable) -> bool:
    return _TARGET not in table.labelled and look_like_amounts(
        _without_plus_signs(table.column(_TARGET))
    )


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

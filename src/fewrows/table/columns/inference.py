"""Deciding what each column of a training table is. Files and frames share these rules."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from fewrows.numerics.arrays import Floats
from fewrows.table.cells.dates import from_serial, parse_dates, seems_to_lead_with_year
from fewrows.table.cells.distinct import PLACEHOLDERS, Cells
from fewrows.table.cells.levels import find_levels
from fewrows.table.cells.notation import DATE_ORDER, DECIMAL
from fewrows.table.cells.numbers import find_bounds, parse_numbers
from fewrows.table.cells.raw import RawTable
from fewrows.table.columns.schema import WHY_LEFT_OUT, Kind, Schema
from fewrows.table.limits import MAX_LEVELS, check_limit
from fewrows.table.wording import option, quoted

_NUMBER_OF = r"[ _.]?(?:no\.?|nr\.?|number|code|#)?"
ID_NAME = re.compile(
    r"[a-z](?:ID|Id)$|(?i:(?:^|[\W_])(?:id|uuid|identifier|mrn)$|^id[\W_]"
    rf"|^(?:patient|subject|participant|animal|donor){_NUMBER_OF}$)"
)
"""Whole numbers under such a name are codes, even where they repeat."""
_SERIAL_NAME = re.compile(
    rf"(?:sample|specimen|case|record|row|serial)?{_NUMBER_OF}|index|unnamed: 0|column 1",
    re.IGNORECASE,
)
"""Whole numbers under such a name are codes if they all differ."""
_DATE_NAME = re.compile(r"(?<![a-z])(?:date|datum|dob)(?![a-z])", re.IGNORECASE)
ZERO_PADDED = re.compile(r"^0\d+$", re.MULTILINE)
_WITH_UNIT = re.compile(r"-?[\d.,]+ ?([^\d\s.,-]\S*)")
_MANY = 10
"""With fewer distinct values than this, a column is not taken for identifiers or free text."""


@dataclass(frozen=True)
class TypedColumn:
    kind: Kind
    values: Floats
    levels: tuple[str, ...] = ()


def infer_schema(
    table: RawTable, categorical: Collection[int] = (), named: bool = True
) -> tuple[Schema, Floats]:
    """Return the schema and the typed cells, adding what is worth saying to the table's notes."""
    forced = table.declared_categories.union(categorical)
    values = table.numbers.copy()
    kinds: list[Kind] = ["number"] * len(table.names)
    levels: list[tuple[str, ...]] = [()] * len(table.names)
    for index in sorted(forced.union(needing_a_closer_look(table))):
        column = infer_column(table, index, index in forced)
        kinds[index], levels[index], values[:, index] = column.kind, column.levels, column.values
    missing = np.isnan(values).sum(axis=0)
    low, high = (np.nan_to_num(extreme.reduce(values)) for extreme in (np.fmin, np.fmax))
    for index in np.flatnonzero((low == high) & (missing == 0)).tolist():
        kinds[index] = "constant"
    for index in np.flatnonzero(missing == len(values)).tolist():
        kinds[index] = "empty"
    decimal, date_order = map(table.notation.shown, (DECIMAL, DATE_ORDER))
    names = tuple(table.names)
    schema = Schema(
        names, named, tuple(kinds), tuple(levels), low, high, missing, decimal, date_order
    )
    return schema, values


def left_out_notes(schema: Schema, *kinds: Kind) -> list[str]:
    """Say which columns of these kinds a model will not see, and why."""
    notes = []
    for kind in kinds:
        names = [quoted(schema.names[index]) for index in schema.columns_of(kind)]
        fix = f" To use it, name it in {option('categorical')}."
        fix = fix if kind in ("identifier", "free text") else ""
        notes += [f"Left out column {name}: {WHY_LEFT_OUT[kind]}.{fix}" for name in names[:5]]
        if names[5:]:
            notes.append(f"Left out {len(names) - 5:,} more of the same kind ({kind}).")
    return notes


def needing_a_closer_look(table: RawTable) -> set[int]:
    """Return the columns of text, and those of numbers that may be codes, dates or infinite."""
    numbers = table.numbers
    whole = ~(numbers > np.floor(numbers)).any(axis=0)
    suspects = [
        index
        for index in np.flatnonzero(whole | (table.lines is not None)).tolist()
        if ID_NAME.search(name := table.names[index])
        or _SERIAL_NAME.fullmatch(name)
        or _DATE_NAME.search(name)
        or _counts_rows(table, index, numbers[:, index])
    ]
    return {*table.cells, *suspects, *np.flatnonzero(np.isinf(numbers).any(axis=0)).tolist()}


def infer_column(table: RawTable, index: int, is_category: bool = False) -> TypedColumn:
    """Type one column, whatever its length: a constant one is still a number or a category."""
    if is_category:
        return _category(table, index, forced=True)
    cells = table.column(index)
    # Whether a text is a number or a date does not depend on the notation; only its value does.
    numbers = parse_numbers(cells.values, ".")
    if _are_measurements(cells, numbers):
        if _are_codes(table.names[index], cells, numbers) or _counts_rows(
            table, index, cells.by_row(numbers)
        ):
            return _category(table, index, coded=True)
        if "," in cells.written or "." in cells.written:
            numbers = table.read_numbers(index)
        if _DATE_NAME.search(table.names[index]) and np.isfinite(from_serial(numbers)).all():
            return TypedColumn("date", cells.by_row(from_serial(numbers)))
        _note_number_forms(table, index, numbers)
        return TypedColumn("number", _finite(table, index, numbers, "numbers"))
    order = "ymd" if seems_to_lead_with_year(cells.written) else "dmy"
    if cells.counts @ np.isfinite(parse_dates(cells.values, order)) > cells.counts.sum() / 2:
        return TypedColumn("date", _finite(table, index, table.read_dates(index), "dates"))
    return _category(table, index)


def _are_measurements(cells: Cells, numbers: Floats) -> bool:
    """Tell numbers with a few words among them from categories that include a few numbers."""
    bounds = find_bounds(cells)
    exact = ~np.isnan(numbers) & ~bounds
    if exact.all() or not exact.any():
        return bool(exact.any())
    words = np.isnan(numbers) & [text not in PLACEHOLDERS for text in cells.texts]
    if cells.counts @ (words | bounds) <= 0.1 * cells.counts.sum():
        return True
    distinct = np.unique(numbers[exact])
    varied = len(distinct) >= 5 or (distinct != np.floor(distinct)).any()
    return bool(varied and len(distinct) >= 2 * (words.sum() + bounds.any()))


def _are_codes(name: str, cells: Cells, numbers: Floats) -> bool:
    """Tell whole numbers that name things from those that count them."""
    if (numbers > np.floor(numbers)).any():
        return False
    if ID_NAME.search(name):
        return True
    all_differ = len(numbers) >= _MANY and cells.counts.max() == 1
    return all_differ and bool(_SERIAL_NAME.fullmatch(name) or ZERO_PADDED.search(cells.written))


def _counts_rows(table: RawTable, index: int, numbers: Floats) -> bool:
    """Recognise a file's first column that runs 1, 2, 3, which gives away any sorting by class.

    A frame is not judged by this, since a fold of it has gaps and would be typed differently.
    """
    if table.lines is None or index > 0 or len(table.names) < 3 or len(numbers) < 2 * _MANY:
        return False
    steps = np.diff(numbers)
    return bool(numbers[0] in (0, 1) and (steps > 0).all() and (steps == 1).mean() > 0.9)


def _category(
    table: RawTable, index: int, forced: bool = False, coded: bool = False
) -> TypedColumn:
    name, cells = table.names[index], table.column(index)
    levels = find_levels(cells)
    count = len(levels.names)
    values = cells.by_row(levels.of_value)
    if forced:
        check_limit(count, MAX_LEVELS, "levels", f"Column {quoted(name)}", "Leave it out.")
    elif count >= _MANY:
        _note_units(table, name, levels.names)
        if coded or ID_NAME.search(name) or count > min(0.75 * cells.counts.sum(), MAX_LEVELS):
            wordy = sum(level.count(" ") for level in levels.names) >= 2 * count
            return TypedColumn("free text" if wordy else "identifier", values)
    table.notes += levels.notes(name)
    return TypedColumn("category", values, levels.names)


def _finite(table: RawTable, index: int, parsed: Floats, what: str) -> Floats:
    """Return a column's values by row, naming those that could not be read."""
    unread = ~np.isfinite(parsed)
    if unread.any():
        table.notes.append(
            f"Column {quoted(table.names[index])} holds {what}, so these cells were read as "
            f"missing: {table.cite(index, np.flatnonzero(unread).tolist())}. Correct them or, "
            f"if the column holds categories, name it in {option('categorical')}."
        )
    return table.column(index).by_row(np.where(unread, np.nan, parsed))


def _note_number_forms(table: RawTable, index: int, numbers: Floats) -> None:
    name, cells = quoted(table.names[index]), table.column(index)
    if bounds := np.flatnonzero(find_bounds(cells)).tolist():
        table.notes.append(
            f"In column {name}, each of these limits was read as the limit itself: "
            f"{table.cite(index, bounds)}. To use another value, put it in the cell."
        )
    if "%" in cells.written:
        bare = np.flatnonzero((np.abs(numbers) > 0) & ["%" not in text for text in cells.texts])
        if len(bare):
            table.notes.append(
                f"In column {name}, 50% was read as 0.5, but these cells have no percent sign "
                f"and were read as they stand: {table.cite(index, bare.tolist())}."
            )


def _note_units(table: RawTable, name: str, levels: tuple[str, ...]) -> None:
    measured = [level for level in levels if _WITH_UNIT.fullmatch(level)]
    if len(measured) > 0.9 * len(levels):
        table.notes.append(
            f"Column {quoted(name)} was read as text because of cells such as "
            f"{quoted(measured[0])}. To use it as numbers, move the unit to the column's name."
        )

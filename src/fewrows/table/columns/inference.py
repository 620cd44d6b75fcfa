"""Deciding what each column of a training table is. Files and frames share these rules."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from itertools import chain, compress

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.wording import option, quoted
from fewrows.table.cells.codebook import Codebook
from fewrows.table.cells.dates import from_digits, parse_dates, seems_to_lead_with_year
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.levels import find_levels
from fewrows.table.cells.notation import DATE_ORDER, DECIMAL
from fewrows.table.cells.numbers import parse_numbers
from fewrows.table.cells.raw import RawTable
from fewrows.table.columns.measurements import are_measurements, read_measurements
from fewrows.table.columns.schema import WHY_LEFT_OUT, Kind, Schema, extents
from fewrows.table.limits import MAX_LEVELS, check_limit

_NUMBER_OF = r"[ _.]?(?:no\.?|nr\.?|number|code|#)?"
ID_NAME = re.compile(
    r"[a-z](?:ID|Id)$|(?i:(?:^|[\W_])(?:id|uuid|identifier|mrn)$|^id[\W_]"
    rf"|^(?:patient|subject|participant|animal|donor){_NUMBER_OF}$)"
)
"""Whole numbers under such a name are codes, even where they repeat."""
SERIAL_NAME = re.compile(
    rf"(?:sample|specimen|case|record|row|serial)?{_NUMBER_OF}|index|unnamed: 0|column 1",
    re.IGNORECASE,
)
"""Whole numbers under such a name are codes if they all differ."""
_DATE_NAME = re.compile(r"(?<![a-z])(?:date|datum|dob)(?![a-z])", re.IGNORECASE)
ZERO_PADDED = re.compile(r"^0\d+$", re.MULTILINE)
_WITH_UNIT = re.compile(r"-?[\d.,]+ ?(?:/?[^\W\d]|[%‰°$€£])[^\s\d]*\d?")
_CHOICES = re.compile(r"[1-9]\d?(?:,[1-9]\d?)*")
_MAY_BE_A_FIGURE = re.compile(
    r"^(?:[^a-z]|inf|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)",
    re.IGNORECASE | re.MULTILINE,
)
"""How every number and date starts."""
_PAIR = re.compile(r"(?!(?:19|20)\d\d)[\d.,]+ ?[/x×] ?(?!(?:19|20)\d\d)[\d.,]+(?: ?[^\d\s]+)?")
_NEAR_DAYS = 3_650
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
    low, high, missing = extents(values)
    for index in np.flatnonzero((low == high) & (missing == 0)).tolist():
        kinds[index] = "constant"
    for index in np.flatnonzero(missing == len(values)).tolist():
        kinds[index] = "empty"
    decimal, date_order = map(table.notation.shown, (DECIMAL, DATE_ORDER))
    names, codebook = tuple(table.names), Codebook.of_declared(table.declared)
    schema = Schema(
        names, named, tuple(kinds), tuple(levels), low, high, missing, decimal, date_order, codebook
    )
    return schema, values


def left_out_notes(schema: Schema, *kinds: Kind) -> list[str]:
    """Say which columns of these kinds a model will not see, and why."""
    notes = []
    for kind in kinds:
        names = [quoted(schema.names[index]) for index in schema.columns_of(kind)]
        fix = f" To use it, name it in {option('categorical')}"
        counts = " or, if it is a measurement, in --keep (in Python, make it floats)"
        fix = {"identifier": f"{fix}{counts}.", "free text": f"{fix}."}.get(kind, "")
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
        or SERIAL_NAME.fullmatch(name)
        or _DATE_NAME.search(name)
    ]
    return {
        *table.cells,
        *table.labelled,
        *suspects,
        *table.counters,
        *np.flatnonzero(whole & (np.fmax.reduce(numbers) > 19e6)).tolist(),
        *np.flatnonzero(np.isinf(numbers).any(axis=0)).tolist(),
    }


def infer_column(table: RawTable, index: int, is_category: bool = False) -> TypedColumn:
    """Type one column, whatever its length: a constant one is still a number or a category."""
    if is_category:
        return _category(table, index, forced=True)
    cells = table.column(index)
    if index in table.labelled or not _MAY_BE_A_FIGURE.search("\n".join(cells.texts)):
        return _category(table, index)
    # Whether a text is a number or a date does not depend on the notation; only its value does.
    numbers = parse_numbers(cells.values, ".")
    if _are_dates(table, index, numbers):
        _note_swapped_dates(table, index)
        return TypedColumn("date", _finite(table, index, table.read_dates(index), "dates"))
    if _are_choices(table, index):
        table.notes.append(
            f"Column {quoted(table.names[index])} was read as categories, as its cells look like "
            f"lists of ticked choices. If they are numbers, set {option('decimal')} to ','."
        )
        return _category(table, index)
    if not are_measurements(cells, numbers):
        return _category(table, index)
    is_code = _are_codes(table.names[index], cells, numbers) or index in table.counters
    if is_code and index not in table.measured:
        return _category(table, index, coded=True)
    return TypedColumn("number", _finite(table, index, read_measurements(table, index), "numbers"))


def _are_dates(table: RawTable, index: int, numbers: Floats) -> bool:
    """Day numbers count under a name that says so, or among written dates of the same years."""
    cells, is_word = table.column(index), np.isnan(numbers)
    name, is_packed = table.names[index], np.isfinite(from_digits(numbers))
    if cells.counts @ is_packed > cells.counts.sum() / 2 and not ID_NAME.search(name):
        example = table.cite_rows(index, np.flatnonzero(cells.by_row(is_packed) == 1)[:1])
        table.notes.append(
            f"Column {quoted(name)} was read as dates: {example} is year, month, day."
        )
        return True
    if not (is_word.any() or _DATE_NAME.search(name)):
        return False
    order = "ymd" if seems_to_lead_with_year(cells.written) else "dmy"
    written = np.full(len(numbers), np.nan)
    written[is_word] = parse_dates(list(compress(cells.values, is_word)), order)
    is_date, serials = np.isfinite(written), table.days_of(numbers)
    if _DATE_NAME.search(name) and (is_date.any() or np.isfinite(serials[~is_word]).all()):
        is_date |= np.isfinite(serials)
    elif is_date.any():
        near = np.abs(serials - np.median(written[is_date])) < _NEAR_DAYS + np.ptp(written[is_date])
        is_date |= near & (near.sum() >= 0.9 * (~is_word).sum())
    return bool(cells.counts @ is_date > cells.counts.sum() / 2)


def _are_choices(table: RawTable, index: int) -> bool:
    """Tell ticked choices, such as 1,3, from numbers with a decimal comma."""
    cells = table.column(index)
    if "," not in cells.written or not all(map(_CHOICES.fullmatch, cells.texts)):
        return False
    answers = [list(map(int, text.split(","))) for text in cells.texts]
    lists, alone = [a for a in answers if a[1:]], {a[0] for a in answers if not a[1:]}
    if any(len(set(choices)) < len(choices) for choices in lists):
        return False
    is_sorted = all(choices == sorted(choices) for choices in lists)
    is_likely = alone.issuperset(chain(*lists)) or (is_sorted and len({a[-1] for a in lists}) > 1)
    return max(map(len, lists)) > 2 or (is_likely and table.notation.uses_points())


def _are_codes(name: str, cells: Cells, numbers: Floats) -> bool:
    """Tell whole numbers that name things from those that count them."""
    if (numbers > np.floor(numbers)).any() or np.isnan(numbers).all():
        return False
    if ID_NAME.search(name):
        return True
    all_differ = len(numbers) >= _MANY and cells.counts.max() == 1
    return all_differ and bool(SERIAL_NAME.fullmatch(name) or ZERO_PADDED.search(cells.written))


def _category(
    table: RawTable, index: int, forced: bool = False, coded: bool = False
) -> TypedColumn:
    name, cells = table.names[index], table.column(index)
    levels = find_levels(cells)
    if table.declaration(index).value_labels:
        levels = levels.reordered(table.declaration(index).in_order(levels.names))
    count = len(levels.names)
    values = cells.by_row(levels.of_value)
    if forced:
        check_limit(count, MAX_LEVELS, "levels", f"Column {quoted(name)}", "Leave it out.")
    elif count >= _MANY:
        _note_text_that_could_be_numbers(table, name, levels.names)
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


def _note_swapped_dates(table: RawTable, index: int) -> None:
    """A spreadsheet in the wrong locale converts 03/01/2024 wrongly, and leaves 13/01/2024."""
    cells = table.column(index)
    stored = [value for value in cells.values if isinstance(value, date)]
    if stored and all(value.day <= 12 for value in stored) and DATE_ORDER.answers_in(cells):
        first = next(i for i, value in enumerate(cells.values) if isinstance(value, date))
        table.notes.append(
            f"In column {quoted(table.names[index])}, some dates are text and the rest all fall on "
            "days 1 to 12. A spreadsheet has probably swapped their day and month: check "
            f"{table.cite(index, [first])} against the source. They were read as they are stored."
        )


def _note_text_that_could_be_numbers(table: RawTable, name: str, levels: tuple[str, ...]) -> None:
    for form, fix in (
        (_PAIR, "split it into two columns"),
        (_WITH_UNIT, "move the unit to the column's name"),
    ):
        alike = list(filter(form.fullmatch, levels))
        if len(alike) > 0.9 * len(levels):
            table.notes.append(
                f"Column {quoted(name)} was read as text because of cells such as "
                f"{quoted(alike[0])}. To use it as numbers, {fix}."
            )
            return

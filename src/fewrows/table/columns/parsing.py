"""Reading new rows by a saved schema, and saying what is odd about each."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.wording import cite_rows, counted, quoted, some
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.levels import POOLED, UNSEEN, match_levels, spelling_key
from fewrows.table.cells.notation import Notation
from fewrows.table.cells.numbers import (
    find_bounds,
    find_unstated_bounds,
    parse_number,
    parse_numbers,
)
from fewrows.table.cells.raw import RawTable
from fewrows.table.columns.description import contents
from fewrows.table.columns.schema import UNKNOWN_RANGE, Schema
from fewrows.table.columns.typed_frames import typed_frame

_FAR = 0.5
"""A value is far outside the training range when it is this many ranges beyond either end."""
_FAR_OUTSIDE = "is far outside the training range"


@dataclass(frozen=True)
class ParsedRows:
    """New rows. ``table`` and ``values`` hold the schema's used columns, in its order."""

    schema: Schema
    table: RawTable
    values: Floats
    unread: Bools
    """Cells that held something other than the number or date that was due."""

    @classmethod
    def of_values(cls, schema: Schema, values: Floats) -> Self:
        """Return rows that are typed already."""
        names = [schema.names[column] for column in schema.used]
        table = RawTable(names, values, {}, Notation(list, {}))
        return cls(schema, table, values, np.zeros(values.shape, dtype=bool))

    def all_columns(self) -> Floats:
        """Return the typed cells, with NaN in the columns that are left out."""
        if self.values.shape[1] == len(self.schema.names):
            return self.values
        values = np.full((len(self.values), len(self.schema.names)), np.nan)
        values[:, self.schema.used] = self.values
        return values

    def remoteness(self) -> Floats:
        """Return by how much each row's prediction interval must widen; see `Domain`."""
        if (domain := self.schema.domain) is None:
            return np.ones(len(self.values))
        return domain.remoteness(self.all_columns())

    def frame(self) -> pd.DataFrame:
        """Return a typed frame that the schema can read again, with unseen levels as written."""
        schema, values = self.schema, self.all_columns().copy()
        levels = list(schema.levels)
        for index, column in enumerate(schema.used):
            if schema.kinds[column] == "category" and (unseen := values[:, column] == UNSEEN).any():
                cells = self.table.column(index)
                texts = np.array(cells.texts, dtype=object)[cells.codes[unseen]]
                extra, codes = np.unique(texts, return_inverse=True)
                values[unseen, column] = len(levels[column]) + codes
                levels[column] += tuple(extra)
        columns = schema.used if schema.named else range(len(levels))
        return typed_frame(replace(schema, levels=tuple(levels)), values, columns)

    def unread_notes(self) -> list[str]:
        notes = []
        for index in np.flatnonzero(self.unread.any(axis=0)).tolist():
            values = self.table.column(index).codes[self.unread[:, index]].tolist()
            notes.append(
                f"In column {quoted(self.table.names[index])}, these cells could not be read "
                f"and count as missing: {self.table.cite(index, values)}."
            )
        return notes

    def odd_row_notes(self) -> list[str]:
        """Sum up `row_warnings`, but for the cells that `unread_notes` names."""
        warnings = self.row_warnings()
        n_problems = np.array([text.count("; column ") + bool(text) for text in warnings])
        odd = np.flatnonzero(n_problems > self.unread.sum(axis=1))
        if not len(odd):
            return []
        return [
            f"{counted(len(odd), 'row')} had values unlike those in training, so trust their "
            f"predictions less ({cite_rows(odd, self.table.lines)}). "
            f"In the first, {warnings[odd[0]]}."
        ]

    def row_warnings(self) -> list[str]:
        """Return one text a row, empty where there is nothing to say."""
        found: dict[int, list[str]] = defaultdict(list)
        used = self.schema.used
        for index in self._columns_with_problems():
            column = used[index]
            name = quoted(self.schema.names[column])
            for rows, problem in self._problems(index, column):
                if len(rows):
                    cells = self.table.column(index)
                    for row, code in zip(rows.tolist(), cells.codes[rows].tolist(), strict=True):
                        value = f" = {quoted(cells.texts[code])}" if code >= 0 else ""
                        found[row].append(f"column {name}{value} {problem}")
        for row, problem in self._unlike_training():
            if not any(_FAR_OUTSIDE in text for text in found[row]):
                found[row].insert(0, problem)
        warnings = [""] * len(self.values)
        for row, problems in found.items():
            warnings[row] = "; ".join(problems) if len(problems) <= 10 else some(problems, shown=10)
        return warnings

    def _unlike_training(self) -> Iterator[tuple[int, str]]:
        """Yield the rows outside the domain, each with the columns that put it there."""
        if (domain := self.schema.domain) is None:
            return
        parts = domain.parts(self.all_columns())
        for row in np.flatnonzero(parts.sum(axis=1) > domain.far**2).tolist():
            worst = np.argsort(-parts[row])[:3]
            columns = domain.columns[worst[parts[row, worst] >= parts[row].max() / 4]]
            names = some([quoted(self.schema.names[column]) for column in columns])
            yield row, f"the row as a whole is unlike those in training, most of all in {names}"

    def _columns_with_problems(self) -> list[int]:
        """Pass over the columns of plain numbers in the training range, as most are."""
        low, high = self.schema.low[self.schema.used], self.schema.high[self.schema.used]
        margin = _FAR * (high - low)
        usual = ((self.values >= low - margin) & (self.values <= high + margin)).all(axis=0)
        has_levels = np.array([bool(self.schema.levels[j]) for j in self.schema.used], dtype=bool)
        return sorted({*np.flatnonzero(~usual | has_levels).tolist(), *self.table.cells})

    def _problems(self, index: int, column: int) -> Iterator[tuple[Ints, str]]:
        schema, values, unread = self.schema, self.values[:, index], self.unread[:, index]
        kind = schema.kinds[column]
        if not schema.missing[column]:
            yield (
                np.flatnonzero(np.isnan(values) & ~unread),
                "is missing, as it never was in training",
            )
        if kind == "category":
            is_new, levels = values == UNSEEN, schema.levels[column]
            if POOLED in levels and (values == levels.index(POOLED)).any():
                written = self.table.column(index)
                is_new = written.by_row(match_levels(written.texts, levels)) == UNSEEN
            yield np.flatnonzero(is_new), "was rare or not seen in training"
            return
        yield np.flatnonzero(unread), f"is not a {kind} and was read as missing"
        low, high = float(schema.low[column]), float(schema.high[column])
        margin = _FAR * (high - low)
        far = (values < low - margin) | (values > high + margin)
        yield np.flatnonzero(far), f"{_FAR_OUTSIDE} ({contents(schema, column)})"
        if cells := self.table.cells.get(index):
            bounded = cells.by_row(find_bounds(cells)) == 1
            yield np.flatnonzero(bounded & ~unread), "was read as the limit itself"
            beyond = cells.by_row(np.abs(find_unstated_bounds(cells))) == 1
            yield np.flatnonzero(beyond & ~unread), "was read as that end of the training range"
            if "%" in cells.written:
                percent = cells.by_row(["%" in text for text in cells.texts]) == 1
                bare = 100 * values
                looks_bare = (high > 1) & (bare >= low - margin) & (bare <= high + margin)
                yield np.flatnonzero(percent & looks_bare), "was divided by 100; check its unit"


def parse_rows(table: RawTable, schema: Schema) -> ParsedRows:
    """Read a table that holds the schema's used columns. No column's type is guessed again."""
    table.declared = schema.codebook.columns
    for index, column in enumerate(schema.used if table.declared else ()):
        apply_declaration(table, index, schema.levels[column])
    values = table.numbers.copy()
    filled = ~np.isnan(values)
    as_text = {*table.cells, *_perhaps_thousands(table, schema)}
    for index, column in enumerate(schema.used):
        kind = schema.kinds[column]
        if kind == "number" and index not in as_text:
            continue
        cells = table.column(index)
        if kind == "category":
            parsed = match_levels(cells.texts, schema.levels[column]).astype(np.float64)
            if POOLED in schema.levels[column]:
                parsed[parsed == UNSEEN] = schema.levels[column].index(POOLED)
        elif kind == "number":
            parsed = _read_numbers(table, index, schema.low[column], schema.high[column])
        else:
            parsed = table.read_dates(index)
        values[:, index], filled[:, index] = cells.by_row(parsed), cells.codes >= 0
    unread = filled & ~np.isfinite(values)
    values[unread] = np.nan
    return ParsedRows(schema, table, values, unread)


def apply_declaration(table: RawTable, index: int, levels: tuple[str, ...]) -> None:
    """Take the training file's codes for its labels, or the reverse, and its missing codes."""
    declared = table.declaration(index)
    if not (declared.value_labels or declared.missing_codes or declared.missing_range):
        return
    cells, labels = table.column(index), declared.value_labels
    if levels:
        is_new = match_levels(cells.texts, levels) == UNSEEN
        meanings = {spelling_key(code): label for code, label in labels.items()}
    else:
        is_new = np.isnan(parse_numbers(cells.values, "."))
        meanings = {spelling_key(label): code for code, label in labels.items()}
    low, high = declared.missing_range or (np.nan, np.nan)
    gaps, values = set(map(spelling_key, declared.missing_codes)), []
    for value, text, unknown in zip(cells.values, cells.texts, is_new, strict=True):
        key = spelling_key(text)
        is_gap = (key in gaps or low <= parse_number(value) <= high) and (unknown or not levels)
        values.append("" if is_gap else meanings.get(key, value) if unknown else value)
    if values != cells.values:
        table.cells[index] = Cells(values, cells.codes).without({""})
        table.numbers[:, index] = np.nan


def _perhaps_thousands(table: RawTable, schema: Schema) -> list[int]:
    """Return a file's columns with a number such as 1.900 that fits training only as 1,900."""
    if table.lines is None:
        return []
    low, high, numbers = schema.low[schema.used], schema.high[schema.used], table.numbers
    outside = (numbers < low) | (numbers > high)
    return np.flatnonzero(
        (outside & (numbers >= low / 1000) & (numbers <= high / 1000)).any(axis=0)
    ).tolist()


def _read_numbers(table: RawTable, index: int, low: float, high: float) -> Floats:
    numbers = table.read_numbers(index, (low, high))
    if high < UNKNOWN_RANGE and np.isnan(numbers).any():
        sides = find_unstated_bounds(table.column(index))
        return np.select([sides < 0, sides > 0], [low, high], numbers)
    return numbers

"""The table of characteristics by outcome, with which a paper's results begin.

It describes the `shareable` table, with rounded quartiles, so that it may be published.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from fewrows.core.arrays import Bools, Floats
from fewrows.numerics.disclosure import MIN_ROWS
from fewrows.table.cells.dates import date_text
from fewrows.table.cells.levels import POOLED
from fewrows.table.columns.model import TypedTable
from fewrows.table.columns.sharing import shareable
from fewrows.table.columns.summaries import ROWS_FOR_QUARTILES, blur_column

_MAX_COLUMNS, _OF_A_WIDE_TABLE, _MAX_LEVELS = 60, 20, 10
TOO_RARE = "too few to show"


@dataclass(frozen=True)
class Quartiles:
    median: float | str
    q1: float | str
    q3: float | str


@dataclass(frozen=True)
class Count:
    n_rows: int
    share: float
    """Of the rows in which the column is known or, for the missing ones, of all."""


@dataclass(frozen=True)
class Characteristic:
    """A number's quartiles, or the rows of one level, or those where the column is missing."""

    column: str
    level: str | None
    is_missing: bool
    cells: list[Quartiles | Count | None]
    """For all the rows, and then for each set. None where too few cells are known."""


def characteristics(
    table: TypedTable, sets: Mapping[str, Bools], ranked: Sequence[str] = ()
) -> list[Characteristic]:
    """Describe every column in use or, of a wide table, the first few that are ``ranked``."""
    columns, names = table.schema.used, table.schema.names
    if len(columns) > _MAX_COLUMNS:
        rank = {name: place for place, name in enumerate(ranked)}
        columns = sorted(columns, key=lambda j: rank.get(names[j], len(rank)))[:_OF_A_WIDE_TABLE]
    shared = shareable(table)
    return [line for j in columns for line in _lines(shared, j, list(sets.values()))]


def as_printed(
    lines: Sequence[Characteristic], title_of: Callable[[str], str]
) -> Iterator[tuple[str, bool, list[Quartiles | Count | None]]]:
    """Yield each row's label, whether it is indented, and its cells; a heading has none.

    Of two levels only the second is printed, as papers do.
    """
    for column, group in groupby(lines, lambda line: line.column):
        own, title = list(group), title_of(column)
        known = [line for line in own if not line.is_missing]
        if len(known) == 1 or (len(known) == 2 and known[1].level != POOLED):
            line = known[-1]
            yield title if line.level is None else f"{title}: {line.level}", False, line.cells
        else:
            yield title, False, []
            yield from ((str(line.level), True, line.cells) for line in known)
        yield from (("missing", True, line.cells) for line in own if line.is_missing)


def _lines(table: TypedTable, j: int, sets: list[Bools]) -> Iterator[Characteristic]:
    name, kind, cells = table.schema.names[j], table.schema.kinds[j], table.values[:, j]
    if kind == "too rare":
        yield Characteristic(name, f"({TOO_RARE})", False, [None] * (1 + len(sets)))
        return
    parts = [cells, *(cells[rows] for rows in sets)]
    known = [part[~np.isnan(part)] for part in parts]
    levels = _levels(table, j, known[0])
    for level, codes in levels.items():
        yield Characteristic(name, level, False, [_count(np.isin(part, codes)) for part in known])
    if not levels:
        yield Characteristic(name, None, False, [_quartiles(part, cells, kind) for part in known])
    if len(known[0]) < len(cells):
        yield Characteristic(name, None, True, [_count(np.isnan(part)) for part in parts])


def _levels(table: TypedTable, j: int, known: Floats) -> dict[str, Floats]:
    """Return the values that each line counts. A number with only two is counted too."""
    values, counts = np.unique(known, return_counts=True)
    if table.schema.kinds[j] != "category":
        is_two = table.schema.kinds[j] == "number" and len(values) == 2 and counts.min() >= MIN_ROWS
        return {f"{value:g}": value[None] for value in values} if is_two else {}
    labels = table.schema.levels[j]
    common = np.sort(values[np.argsort(-counts, kind="stable")[:_MAX_LEVELS]])
    named = [code for code in common if code >= 0 and labels[int(code)] != POOLED]
    levels, others = {labels[int(code)]: code[None] for code in named}, np.setdiff1d(values, named)
    return levels | ({POOLED: others} if np.isin(known, others).sum() >= MIN_ROWS else {})


def _count(is_so: Bools) -> Count | None:
    return Count(int(is_so.sum()), float(is_so.mean())) if len(is_so) else None


def _quartiles(known: Floats, column: Floats, kind: str) -> Quartiles | None:
    if len(known) < MIN_ROWS or np.isfinite(column).sum() < ROWS_FOR_QUARTILES:
        return None
    q1, median, q3 = np.sort(blur_column(np.quantile(known, [0.25, 0.5, 0.75]), column, kind))
    values = [float(median), float(q1), float(q3)]
    return Quartiles(*(map(date_text, np.floor(values)) if kind == "date" else values))

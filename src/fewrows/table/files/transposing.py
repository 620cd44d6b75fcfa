"""Tables whose samples are in columns: reading them, and noticing them when nobody says so."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, zip_longest
from typing import Any

from fewrows.core.errors import InputError
from fewrows.core.wording import option, quoted, row_list
from fewrows.table.cells.distinct import text_of
from fewrows.table.files.grid import Grid, Row, numbered_rows
from fewrows.table.files.layout.likeness import form_of, likeness_of
from fewrows.table.limits import MAX_CELLS, check_limit
from fewrows.table.names import name_key

_FEWEST_SAMPLES = 8
_FIX = f"To read each column as a sample, set {option('transpose')}."


def transposed(grid: Grid) -> Grid:
    """Turn a grid about, less the titles above it and the notes below it."""
    rows: list[Row] = []
    width = 0
    for row in grid.rows():
        if row[1]:
            rows.append(row)
            width = max(width, len(row[1]))
            check_limit(len(rows) * width, MAX_CELLS, "cells", grid.name)
    # Rows of one or two cells, or of one merged cell, are titles and footnotes.
    fewest = 3 if width > 4 else 2
    filled = (_filled(cells) for _, cells in rows)
    wide = [at for at, texts in enumerate(filled) if len(texts) >= fewest and len(set(texts)) > 1]
    start, stop = (wide[0], wide[-1] + 1) if wide else (0, len(rows))
    table, notes = [cells for _, cells in rows[start:stop]], list(grid.notes)
    if skipped := [number for number, _ in rows[:start] + rows[stop:]]:
        notes.append(f"Skipped {row_list(skipped)} of the file, as a title or a note.")
    # R gives its column of row names no heading.
    if {len(cells) - len(table[0]) for cells in table[1:] if cells[-1] != ""} == {1}:
        table[0] = ["", *table[0]]
    notes.append("The table was transposed, so a row number here counts the file's columns.")
    turned = partial(numbered_rows, list(map(list, zip_longest(*table, fillvalue=""))))
    return replace(
        grid,
        description=f"{grid.description}, transposed",
        rows=turned,
        notes=notes,
        holds_only_data=False,
        declared={},
        categories=frozenset(),
    )


def refuse_samples_in_columns(grid: Grid, header: Sequence[str], wanted: Collection[str]) -> None:
    """Refuse a table in which the ``wanted`` columns are rows."""
    keys, names = set(map(name_key, wanted)), list(map(name_key, _filled(header)))
    if not keys or 2 * len(keys.intersection(names[1:])) >= len(keys):
        return
    firsts: dict[str, str] = {}
    repeats = len(set(names)) <= len(names) / 2
    for _, cells in grid.rows():
        if len(filled := _filled(cells[:3])) > 1:
            if name_key(filled[0]) in firsts:  # A first column with repeats holds data.
                return
            if firsts and name_key(filled[0]) in keys:  # Labels repeat, under the samples' names.
                repeats |= len(set(_filled(cells))) < len(_filled(cells))
            firsts[name_key(filled[0])] = filled[0]
    found = [text for key, text in firsts.items() if key in keys]
    # A target in the first column is ordinary, unless the cells under it are all names.
    all_named = len(names) > _FEWEST_SAMPLES and all(form_of(t) == "word" for t in firsts.values())
    if keys.issuperset(names[:1]) and len(found) == 1 and not (all_named or repeats):
        return
    if 2 * len(found) > len(keys) and len(firsts) > 2:
        raise InputError(
            f"The samples of {grid.name} seem to be in columns, as {quoted(found[0])} is in a "
            f"column of names. {_FIX}"
        )


def orientation_notes(rows: Sequence[Row]) -> list[str]:
    """Notice a row of labels under a row of sample names, with rows of numbers after it."""
    cells = [row for _, row in rows[:20]]
    for index, (above, row) in enumerate(pairwise(cells), 1):
        if len(row) > _FEWEST_SAMPLES and 1 < len(set(row[1:])) <= len(row) / 3:
            if form_of(text_of(row[-1])) != "word" or len(set(above)) < len(row):
                continue
            likeness = likeness_of(row, cells[index + 1 :] or cells[1:index])
            if len(likeness.words) >= _FEWEST_SAMPLES and not likeness.is_units:
                return [
                    f"Row {rows[index][0]} looks like labels, so the samples seem to be "
                    f"in columns. {_FIX}"
                ]
    return []


def _filled(cells: Sequence[Any]) -> list[str]:
    return list(filter(None, map(text_of, cells)))

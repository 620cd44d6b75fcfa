"""What may be shared of a table: no level or value that fewer than five rows have."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fewrows.core.arrays import Bools, Floats
from fewrows.core.errors import SharingWarning
from fewrows.core.wording import option, quoted, some, warn
from fewrows.numerics.disclosure import MIN_ROWS
from fewrows.table.cells.codebook import Codebook
from fewrows.table.cells.levels import POOLED, UNSEEN
from fewrows.table.cells.numbers import parse_number
from fewrows.table.columns.encoding import AS_NUMBER, fit_encoding
from fewrows.table.columns.model import TableModel, TypedTable
from fewrows.table.columns.schema import Schema
from fewrows.table.columns.summaries import blur_cells, outer_ranges, summarise


def shareable(table: TypedTable, keep: Collection[int] = ()) -> TypedTable:
    """Pool rare levels, round ranges outwards, and leave out columns that single out a few rows.

    Rare levels become the level `POOLED` or, if even together they are rare, `UNSEEN`. A column
    of numbers in ``keep`` stays if it has five values, however few of them differ.
    """
    schema, values, levels = table.schema, table.values.copy(), list(table.schema.levels)
    n_missing = np.isnan(values).sum(axis=0)
    is_rare = _singles_out_rows(values)
    is_rare[list(keep)] = False
    is_rare |= len(values) - n_missing < MIN_ROWS
    for j in schema.columns_of("category"):
        levels[j], values[:, j] = _pooled(levels[j], values[:, j])
        is_rare[j] = not levels[j] or (len(levels[j]) == 1 and n_missing[j] < MIN_ROWS)
    kinds = list(schema.kinds)
    for j in np.intersect1d(schema.used, np.flatnonzero(is_rare)).astype(np.int64):
        kinds[j] = "too rare"
    schema = replace(schema, kinds=tuple(kinds), domain=None)
    is_used = np.isin(np.arange(len(kinds)), schema.used)
    values[:, ~is_used] = np.nan
    low, high = outer_ranges(schema, values)
    kept = tuple(names if used else () for names, used in zip(levels, is_used, strict=True))
    schema = replace(schema, levels=kept, low=low, high=high)
    return TypedTable(replace(schema, codebook=_codebook(schema, values)), values)


def shareable_model(table: TypedTable) -> TableModel:
    """Return the model of a `shareable` table, whose missing cells get rounded medians."""
    schema, values = table
    encoding = fit_encoding(schema, values)
    is_number, medians = encoding.shows == AS_NUMBER, np.zeros((1, len(schema.names)))
    medians[0, encoding.source[is_number]] = encoding.fill[is_number]
    (medians,) = blur_cells(medians, schema, values)
    fill = np.where(is_number, medians[encoding.source], encoding.fill)
    return TableModel(schema, replace(encoding, fill=fill), summarise(schema, values))


def warn_of_losses(before: Schema, after: Schema) -> None:
    """Say what `shareable` took from an equation, without naming any level."""
    rare = [quoted(after.names[j]) for j in after.columns_of("too rare")]
    pooled = [quoted(after.names[j]) for j in after.used if before.levels[j] != after.levels[j]]
    notes = []
    if rare:
        notes.append(
            f"The equation leaves out {some(rare)}: its terms would describe fewer than five rows. "
            f"To use such a column of numbers all the same, name it in {option('keep')}."
        )
    if pooled:
        notes.append(
            f"The equation pools the levels of {some(pooled)} that fewer than five rows have, so "
            "that it can be shared."
        )
    warn(notes, SharingWarning)


def warn_if_too_small(n_rows: int, what: str) -> None:
    """Say so if the outcome itself singles out a few rows, which no pooling can hide."""
    note = (
        f"The table is too small for the equation to hide everyone: fewer than five rows {what}. "
        "Share the equation and its report only as you would the data."
    )
    if n_rows < MIN_ROWS:
        warn([note], SharingWarning)


def _pooled(levels: tuple[str, ...], codes: Floats) -> tuple[tuple[str, ...], Floats]:
    known = ~np.isnan(codes)
    given = np.where(codes[known] == UNSEEN, len(levels), codes[known]).astype(np.int64)
    counts = np.bincount(given, minlength=len(levels) + 1)
    is_common = (counts >= MIN_ROWS) & np.array([*(name != POOLED for name in levels), False])
    names = tuple(levels[code] for code in np.flatnonzero(is_common))
    has_pool = counts[~is_common].sum() >= MIN_ROWS
    recoded, pool = codes.copy(), len(names) if has_pool else UNSEEN
    recoded[known] = np.where(is_common, np.cumsum(is_common) - 1, pool)[given]
    return (*names, POOLED) if has_pool else names, recoded


def _singles_out_rows(values: Floats) -> Bools:
    """Mark the columns that hold one value but for one to four other values, or else gaps."""
    ordered, count = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    middle = ordered[np.maximum(count - 1, 0) // 2, np.arange(values.shape[1])]
    n_others = count - (values == middle).sum(axis=0)
    n_odd = np.where(n_others > 0, n_others, len(values) - count)
    return n_odd < np.minimum(MIN_ROWS, count - n_others)


def _codebook(schema: Schema, values: Floats) -> Codebook:
    """A file's value labels would name the rare levels again."""
    columns = dict(schema.codebook.columns)
    for j, name in enumerate(schema.names):
        if name in columns:
            labels = {
                code: label
                for code, label in columns[name].value_labels.items()
                if label in schema.levels[j]
                or (not schema.levels[j] and (values[:, j] == parse_number(code)).sum() >= MIN_ROWS)
            }
            columns[name] = replace(columns[name], value_labels=labels)
    return Codebook(columns)

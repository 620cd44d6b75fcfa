"""A cohort with its outcome and a column of someone else's predicted risks."""

import re
from functools import partial

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.errors import InputError
from fewrows.core.wording import counted, quoted, row_list
from fewrows.table.cells.raw import RawTable
from fewrows.table.columns.inference import infer_schema
from fewrows.table.columns.schema import Schema
from fewrows.table.columns.typed_frames import typed_frame
from fewrows.table.files.opening import Source
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.table_file import open_table
from fewrows.table.names import require_columns
from fewrows.table.roles import Roles
from fewrows.table.targets import read_target
from fewrows.table.training import LabelledRows, TrainingTable

_SAYS_PERCENT = re.compile(r"%|per ?cent|(?<![a-z])(?:pct|perc|pc)(?![a-z])", re.IGNORECASE)


def read_risks(
    source: Source, column: str, roles: Roles, options: ReadOptions
) -> tuple[TrainingTable, str]:
    """Return the rows that have a risk, and the name of the feature that holds it, from 0 to 1."""
    with open_table(source, options, [*roles.landmarks, column]) as file:
        rows = LabelledRows(file, roles, partial(read_target, roles))
    (position,) = require_columns([column], rows.names, "which --risk names")
    if position in rows.places.not_inputs:
        raise InputError(f"Column {quoted(column)} has another part to play, so cannot be --risk.")
    others = sorted({*rows.present} - rows.places.not_inputs - {position})
    raw = rows.raw([position, *others])
    raw.measured = frozenset([0])
    schema, values = infer_schema(raw, [])
    name, features = schema.names[0], typed_frame(schema, values, schema.used)
    features[name] = _unrounded(raw, _as_shares(raw, schema, values[:, 0]))
    table, known = rows.table(features, schema), ~np.isnan(values[:, 0])
    if missing := table.lines[~known].tolist():
        table.notes.append(
            f"Left out {counted(len(missing), 'row')} with no risk ({row_list(missing)})."
        )
    return table.take(np.flatnonzero(known)), name


def _as_shares(raw: RawTable, schema: Schema, risks: Floats) -> Floats:
    """Cells typed with % are shares already. Bare percentages could as well be points."""
    name, (low, high) = schema.names[0], (schema.low[0], schema.high[0])
    if schema.kinds[0] != "number":
        raise InputError(f"The --risk column {quoted(name)} must hold numbers that differ.")
    is_typed = any("%" in text for text in raw.column(0).texts)
    unit = schema.codebook[name].unit
    if _SAYS_PERCENT.search(unit or schema.codebook.title(name)) and not is_typed and high <= 100:
        if high <= 1 and not unit:
            raise InputError(
                f"The name {quoted(name)} suggests percentages, but none is above 1. If they are, "
                f"add --unit {quoted(f'{name}=%')}; if not, --unit {quoted(f'{name}=probability')}."
            )
        raw.notes.append(f"The risks in column {quoted(name)} were read as percentages.")
        risks, high = risks / 100, high / 100
    if low < 0 or high > 1:
        percent = f"If they are percentages, add --unit {quoted(f'{name}=%')}. "
        raise InputError(
            f"The --risk column {quoted(name)} runs from {low:g} to {high:g}, and a risk is from 0 "
            f"to 1. {percent if low >= 0 and high <= 100 else ''}A score in points has no "
            "calibration: convert it to risks, or compare it with a new model by --versus."
        )
    return risks


def _unrounded(raw: RawTable, risks: Floats) -> Floats:
    """A risk rounded to 0 or 1 has infinite log-odds, with which one row would set the slope."""
    gaps = np.minimum(risks, 1 - risks)
    least = gaps.min(where=gaps > 0, initial=0.01) / 2
    if n_rounded := int(np.sum(gaps == 0)):
        rows = counted(n_rounded, "row")
        raw.notes.append(f"A risk of 0 or 1 ({rows}) was taken as rounded, and moved by {least:g}.")
    return np.clip(risks, least, 1 - least)

"""A new cohort with its outcome, read as a saved model's training table was."""

from dataclasses import replace

import numpy as np

from fewrows.core.arrays import Labels
from fewrows.core.errors import Caution, InputError
from fewrows.core.wording import quoted
from fewrows.table.cells.raw import RawTable
from fewrows.table.columns.doubts import Doubts
from fewrows.table.columns.parsing import apply_declaration, parse_rows
from fewrows.table.columns.schema import Schema
from fewrows.table.files.opening import Source
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.table_file import open_table
from fewrows.table.names import locate, require_columns
from fewrows.table.new_rows import locate_inputs
from fewrows.table.roles import Roles
from fewrows.table.targets import Target, read_known_classes, read_number, read_times
from fewrows.table.training import LabelledRows, TrainingTable


def read_cohort(
    source: Source,
    schema: Schema,
    roles: Roles,
    options: ReadOptions,
    classes: Labels | None = None,
) -> TrainingTable:
    """Read a file by a model's ``schema`` and ``classes``, which are None for a number or a time.

    ``roles`` has the model's target, event, event code and ID, and the user's other columns.
    """

    def read(table: RawTable, is_category: bool) -> Target:
        if roles.event is not None:
            return read_times(table, roles.positive, roles.censored)
        apply_declaration(table, 0, () if classes is None else tuple(map(str, classes)))
        return read_number(table) if classes is None else read_known_classes(table, classes)

    with open_table(source, options, roles.landmarks, schema, whole=True) as file:
        file.check_orientation([roles.target])
        outcome = [name for name in (roles.target, roles.event) if name is not None]
        require_columns(outcome, file.names, "which holds the outcome to score the model on")
        if roles.id is not None and locate([roles.id], file.names) == [None]:
            roles = replace(roles, id=None)
        rows = LabelledRows(file, roles, read)
        taken = rows.places.not_inputs
        parsed = parse_rows(rows.raw(locate_inputs(file, schema, taken)), schema)
    if classes is not None and len(found := set(rows.target.y)) == 1:
        raise InputError(
            f"Every row of the cohort has the same outcome, {quoted(str(*found))}, so the model "
            "cannot be scored on it. A cohort needs rows of at least two classes."
        )
    values = parsed.all_columns()
    doubts = Doubts(schema.describing(values), values, rows.block.lines)
    as_trained = (doubts.schema.low >= schema.low) & (doubts.schema.high <= schema.high)
    doubts, cautions = doubts.without_plain_codes(np.flatnonzero(as_trained).tolist())
    parsed = replace(parsed, values=doubts.values[:, schema.used])
    rows.notes += parsed.unread_notes() + parsed.odd_row_notes()
    table = rows.table(parsed.frame(), replace(schema, missing=doubts.schema.missing))
    cautions += doubts.about_cells()
    if weight := table.codebook.weight:
        text = f"The file weights its rows by column {quoted(weight)}, but each was counted once."
        cautions.append(Caution("weights", text))
    table = replace(table, cautions=tuple(cautions))
    return replace(table, outcome="ordered", order=tuple(roles.order)) if roles.order else table

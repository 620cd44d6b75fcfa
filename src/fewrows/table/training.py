"""From a file and the user's choice of columns to what a classifier is fitted on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewrows.errors import InputError
from fewrows.numerics.arrays import Ints, Labels
from fewrows.table.cells.levels import find_levels
from fewrows.table.cells.raw import RawTable
from fewrows.table.columns.description import ColumnSummary, describe
from fewrows.table.columns.inference import ID_NAME, infer_schema, left_out_notes
from fewrows.table.columns.schema import WHY_LEFT_OUT
from fewrows.table.columns.typed_frames import typed_frame
from fewrows.table.files.opening import Source
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.table_file import open_table
from fewrows.table.labels import read_labels
from fewrows.table.names import numbered, require_columns
from fewrows.table.wording import counted, quoted, row_list


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The columns that the user named, in any case or spacing."""

    target: str
    id: str | None = None
    group: str | None = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()


@dataclass(frozen=True)
class TrainingTable:
    """The labelled rows of a file. Names are spelled as in the file."""

    features: Any
    """A frame of the usable columns, whose dtypes fix their kinds in every fold."""
    labels: Labels
    groups: Labels | None
    ids: list[str] | None
    lines: Ints
    """Each row's number in the file."""
    target: str
    id_column: str | None
    group_column: str | None
    n_unlabelled: int
    columns: list[ColumnSummary]
    """Every column without a role, whether it is used or not."""
    notes: list[str]


def read_training_table(source: Source, roles: Roles, options: ReadOptions) -> TrainingTable:
    expected = [name for name in (roles.target, roles.id, roles.group) if name is not None]
    with open_table(source, options, expected) as file:
        whole, present = file.whole()
    names = numbered(file.names)
    target, id_, group, ignored, categorical = _positions(roles, file.names)
    target_cells = whole.cells(target)
    labels, label_notes = read_labels(names[target], target_cells, target in categorical)
    labelled = target_cells.codes >= 0
    block = whole.take(labelled)

    positions = sorted(set(present) - {target, id_, group, *ignored})
    table = file.raw(block, positions)
    schema, values = infer_schema(table, [i for i, p in enumerate(positions) if p in categorical])
    notes = [*file.notes, *_unlabelled_note(whole.lines[~labelled]), *label_notes, *table.notes]
    notes += left_out_notes(schema, *WHY_LEFT_OUT)
    if not schema.used:
        raise InputError(" ".join([f"{file.grid.name} has no column to learn from.", *notes]))
    if group is None:
        notes += _group_advice(table if id_ is None else file.raw(block, [id_]), id_ is not None)
    groups, group_notes = (
        (None, []) if group is None else _groups(file.raw(block, [group]), block.lines)
    )
    return TrainingTable(
        features=typed_frame(schema, values, schema.used),
        labels=labels,
        groups=groups,
        ids=None if id_ is None else block.texts(id_),
        lines=block.lines,
        target=names[target],
        id_column=None if id_ is None else names[id_],
        group_column=None if group is None else names[group],
        n_unlabelled=int((~labelled).sum()),
        columns=describe(schema),
        notes=notes + group_notes,
    )


def _positions(
    roles: Roles, names: list[str]
) -> tuple[int, int | None, int | None, set[int], set[int]]:
    def one(name: str | None, option: str) -> int | None:
        return None if name is None else require_columns([name], names, f"which {option} names")[0]

    (target,) = require_columns([roles.target], names, "which --target names")
    id_, group = one(roles.id, "--id"), one(roles.group, "--group")
    ignored = set(require_columns(roles.ignore, numbered(names), "which --ignore names"))
    categorical = require_columns(roles.categorical, numbered(names), "which --categorical names")
    for option, taken in (("--id", {id_}), ("--group", {group}), ("--ignore", ignored)):
        if target in taken:
            raise InputError(
                f"Column {quoted(names[target])} cannot be both --target and {option}."
            )
    return target, id_, group, ignored, set(categorical)


def _unlabelled_note(lines: Ints) -> list[str]:
    if not len(lines):
        return []
    return [f"Left out {counted(len(lines), 'row')} with no label ({row_list(lines.tolist())})."]


def _groups(table: RawTable, lines: Ints) -> tuple[Labels, list[str]]:
    cells = table.column(0)
    if (cells.codes < 0).any():
        raise InputError(
            f"The --group column {quoted(table.names[0])} is empty in "
            f"{row_list(lines[cells.codes < 0].tolist())}. Give every row a group."
        )
    levels = find_levels(cells)
    return np.array(levels.names, dtype=object)[levels.of_value[cells.codes]], levels.notes(
        table.names[0]
    )


def _group_advice(table: RawTable, is_id: bool) -> list[str]:
    """Suggest --group for the first ID column that repeats."""
    for index, name in enumerate(table.names):
        if is_id or ID_NAME.search(name):
            cells = table.column(index)
            levels = find_levels(cells)
            rows = Counter(levels.of_value[cells.codes[cells.codes >= 0]].tolist())
            for level, count in rows.most_common(1):
                if count > 1 and (is_id or len(rows) > 2):
                    return [
                        f"Column {quoted(name)} repeats: {quoted(levels.names[level])} is on "
                        f"{count:,} rows. If such rows are from one subject, add --group "
                        f"{quoted(name)}, or the error estimate will be too hopeful."
                    ]
    return []

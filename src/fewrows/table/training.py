"""From a file and the user's choice of columns to what a model is fitted or scored on."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fewrows.core.arrays import Ints, Labels
from fewrows.core.errors import Caution, InputError
from fewrows.core.wording import counted, quoted, row_list
from fewrows.table.cells.codebook import Codebook
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.levels import find_levels
from fewrows.table.cells.raw import RawTable
from fewrows.table.columns.description import ColumnSummary, describe
from fewrows.table.columns.doubts import Doubts
from fewrows.table.columns.inference import infer_schema, left_out_notes
from fewrows.table.columns.schema import WHY_LEFT_OUT, Schema
from fewrows.table.columns.typed_frames import typed_frame
from fewrows.table.files.block import Block
from fewrows.table.files.opening import Source
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.table_file import TableFile, open_table
from fewrows.table.frames import take_rows
from fewrows.table.names import numbered
from fewrows.table.roles import Places
from fewrows.table.roles import Roles as Roles
from fewrows.table.split_records import refuse_split_records
from fewrows.table.targets import OutcomeName, Target, read_target


@dataclass(frozen=True)
class TrainingTable:
    """The rows of a file whose outcome is known. Names are spelled as in the file."""

    features: pd.DataFrame
    """The usable columns, whose dtypes fix their kinds in every fold."""
    y: Any
    """Labels, floats, or a frame of ``time`` and ``event``."""
    outcome: OutcomeName
    order: tuple[str, ...] | None
    """Ordered classes, from lowest to highest."""
    positive: str | None
    """The class that the user named."""
    event_code: str | None
    """None if it is 1, true or yes."""
    censored_codes: tuple[str, ...]
    groups: Labels | None
    ids: list[str] | None
    versus: pd.Series | None
    by: pd.DataFrame
    """Each row's subgroups, as text or None."""
    added: list[str]
    keep: list[str]
    lines: Ints
    """Each row's number in the file."""
    target: str
    event_column: str | None
    id_column: str | None
    group_column: str | None
    n_unlabelled: int
    columns: list[ColumnSummary]
    """Every column that could be an input, whether it is used or not."""
    codebook: Codebook
    """What the file declares about any of its columns. ``codebook.title(name)`` is for pages."""
    notes: list[str]
    cautions: tuple[Caution, ...] = ()
    """What would undermine an estimate, with the file's own row numbers."""
    codes: Mapping[str, Cells] = field(default_factory=dict)
    """The columns that are no inputs, but may name subjects."""

    def take(self, rows: Ints) -> "TrainingTable":
        """Return some rows of a cohort."""
        return replace(
            self,
            features=take_rows(self.features, rows),
            y=take_rows(self.y, rows),
            groups=None if self.groups is None else self.groups[rows],
            ids=self.ids and [self.ids[row] for row in rows],
            by=take_rows(self.by, rows) if len(self.by.columns) else self.by,
            lines=self.lines[rows],
        )

    def joined_cautions(self, others: Iterable[Caution]) -> tuple[Caution, ...]:
        """Return one of each kind. The file's own know its row numbers, so they prevail."""
        return tuple({(c.kind, c.handled): c for c in (*others, *self.cautions)}.values())


class LabelledRows:
    """A file's rows of known outcome, from which the columns of each role are then read."""

    def __init__(
        self, file: TableFile, roles: Roles, read: Callable[[RawTable, bool], Target]
    ) -> None:
        self.file, self.names = file, numbered(file.names)
        file.check_orientation([roles.target])
        whole, self.present = file.whole()
        with file.explaining():
            self.places: Places = roles.locate(file.names)
            outcome = file.raw(whole, self.places.target + self.places.event)
            self.target = read(outcome, self.places.target[0] in self.places.categorical)
        self.whole = whole
        self.block: Block = whole.take(self.target.known)
        self.notes = [*file.notes, *outcome.notes]
        if unknown := whole.lines[~self.target.known].tolist():
            what = {"number": "number to predict", "time": "time or no event code"}
            self.notes.append(
                f"Left out {counted(len(unknown), 'row')} with no "
                f"{what.get(self.target.outcome, 'label')} ({row_list(unknown)})."
            )

    def raw(self, positions: list[int]) -> RawTable:
        """Return some columns, whose notes join those of the file."""
        table = self.file.raw(self.block, positions)
        self.notes += table.notes
        table.notes = self.notes
        return table

    def table(self, features: pd.DataFrame, schema: Schema) -> TrainingTable:
        places, target = self.places, self.target
        return TrainingTable(
            features=features,
            y=target.y,
            outcome=target.outcome,
            order=target.order,
            positive=target.positive,
            event_code=target.event_code,
            censored_codes=target.censored_codes,
            groups=self._groups(*places.group) if places.group else None,
            ids=self.block.texts(*places.id) if places.id else None,
            versus=self._rival(*places.versus) if places.versus else None,
            by=pd.DataFrame({self.names[at]: self._levels(at) for at in places.by}),
            added=self._inputs(places.added, schema, "--added"),
            keep=self._inputs(places.keep, schema, "--keep"),
            lines=self.block.lines,
            target=self.names[places.target[0]],
            event_column=self._name(places.event),
            id_column=self._name(places.id),
            group_column=self._name(places.group),
            n_unlabelled=int((~target.known).sum()),
            columns=describe(schema),
            codebook=Codebook.of_declared(self.file.declared),
            notes=list(dict.fromkeys(self.notes)),
        )

    def _name(self, positions: list[int]) -> str | None:
        return self.names[positions[0]] if positions else None

    def _levels(self, position: int) -> Labels:
        """Return a column as text with its spellings merged, and None in a missing cell."""
        cells = self.block.cells(position)
        levels = find_levels(cells)
        self.notes += levels.notes(self.names[position])
        return np.array([*levels.names, None], object)[np.append(levels.of_value, -1)[cells.codes]]

    def _groups(self, position: int) -> Labels:
        groups = self._levels(position)
        if empty := self.block.lines[pd.isna(groups)].tolist():
            raise InputError(
                f"The --group column {quoted(self.names[position])} is empty in "
                f"{row_list(empty)}. Give every row a group."
            )
        return groups

    def _rival(self, position: int) -> pd.Series:
        categorical = [0] if position in self.places.categorical else []
        schema, values = infer_schema(self.raw([position]), categorical)
        _require_used(schema, 0, "--versus")
        return typed_frame(schema, values, [0]).iloc[:, 0]

    def _inputs(self, positions: list[int], schema: Schema, option: str) -> list[str]:
        names = [self.names[position] for position in positions]
        for name in names:
            _require_used(schema, schema.names.index(name), option)
        return names


def read_training_table(source: Source, roles: Roles, options: ReadOptions) -> TrainingTable:
    with open_table(source, options, roles.landmarks) as file:
        roles = replace(roles, id=roles.id or file.grid.key)
        rows = LabelledRows(file, roles, partial(read_target, roles))
    places, weight = rows.places, Codebook(file.declared).weight
    if weight in rows.names and rows.names.index(weight) not in places.ignore:
        raise InputError(
            f"The file weights its rows by column {quoted(weight)}, and a study cannot use "
            "weights. If they are counts, repeat each row that many times. To count each row "
            f"once, add --ignore {quoted(weight)}."
        )
    positions = sorted({*rows.present, *places.added, *places.keep} - places.not_inputs)
    inputs = rows.raw(positions)
    vouched, forced = {*places.keep, *places.added}, set(places.categorical)
    inputs.measured = frozenset(i for i, at in enumerate(positions) if at in vouched)
    schema, values = infer_schema(inputs, [i for i, at in enumerate(positions) if at in forced])
    empty = [positions[column] for column in schema.columns_of("empty")]
    keys = [*places.id, *places.group, rows.present[0]]
    refuse_split_records(rows.whole, rows.target.known, rows.names, empty, keys)
    rows.notes += left_out_notes(schema, *WHY_LEFT_OUT)
    if not schema.used:
        raise InputError(" ".join([f"{file.grid.name} has no column to learn from.", *rows.notes]))
    doubts, cautions = Doubts(schema, values, rows.block.lines).without_plain_codes(inputs.measured)
    schema, values = doubts.schema, doubts.values
    rows.notes += doubts.about_codes()
    # Other columns' value labels may be people's names, which must not reach the model file.
    modelled = [positions[column] for column in schema.used] + places.target + places.event
    others = set(rows.names).difference(rows.names[position] for position in modelled)
    saved = replace(schema, codebook=schema.codebook.without(others))
    table = rows.table(typed_frame(saved, values, schema.used), schema)
    if len(table.added) == len(schema.used):
        raise InputError("--added names every column, which leaves no model to compare with.")
    codes = {
        schema.names[j]: inputs.column(j) for j in schema.columns_of("identifier", "free text")
    }
    codes |= {rows.names[at]: rows.block.cells(at) for at in places.id}
    return replace(table, cautions=(*cautions, *doubts.about_cells()), codes=codes)


def _require_used(schema: Schema, column: int, option: str) -> None:
    if reason := WHY_LEFT_OUT.get(schema.kinds[column]):
        name = quoted(schema.names[column])
        raise InputError(f"Column {name}, which {option} names, cannot be used: {reason}.")

"""What is known before anything is fitted: how a file reads, and what a plan would ask of it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.errors import Caution
from fewrows.modelfile.archive import load
from fewrows.outcomes.choice import outcome_of
from fewrows.study.kinds import KINDS
from fewrows.study.plan import Plan, Reading
from fewrows.table.columns.description import ColumnSummary
from fewrows.table.events import BLANK
from fewrows.table.files.grid import Row
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.workbook import sheet_titles as sheet_titles
from fewrows.table.inspection import TableSummary, inspect_table, top_of_file
from fewrows.table.limits import MAX_BYTES as MAX_BYTES
from fewrows.table.roles import Roles
from fewrows.table.training import read_training_table

_BINS = 16
_MOST_VALUES = 30


@dataclass(frozen=True)
class Preview:
    table: TableSummary

    def spread(self, column: int) -> list[float]:
        """Return the heights of a column's histogram, as shares of the highest."""
        cells, levels = self._known(column), self.table.columns[column].levels
        if not len(cells) or self.table.columns[column].left_out:
            return []
        counts = np.bincount(cells.astype(int))[:_BINS] if levels else np.histogram(cells, _BINS)[0]
        return (counts / max(counts.max(), 1)).round(2).tolist()

    def values_of(self, name: str | None, with_blank: bool) -> list[str]:
        """Return a column's distinct values, if they are few enough to choose among."""
        for at, column in enumerate(self.table.columns):
            if column.name == name:
                values = column.levels or [f"{v:.10g}" for v in np.unique(self._known(at))]
                blank = [BLANK] if with_blank and column.missing else []
                return [*values, *blank] if len(values) <= _MOST_VALUES else []
        return []

    def notable_columns(self, most: int) -> list[tuple[int, ColumnSummary]]:
        """Of a wide table, return those that are no numbers, and then those nearest its ends."""
        columns, last = self.table.columns, len(self.table.columns) - 1
        ranked = sorted(
            range(len(columns)), key=lambda at: (columns[at].kind == "number", min(at, last - at))
        )
        return [(at, columns[at]) for at in sorted(ranked[:most])]

    def _known(self, column: int) -> Floats:
        cells = self.table.values[:, column]
        return cells[np.isfinite(cells)]


def preview_table(table: Path, reading: Reading) -> Preview:
    return Preview(inspect_table(table, reading.settings(ReadOptions)))


def first_lines(table: Path, reading: Reading) -> list[Row]:
    """Return the rows among which the header is."""
    return top_of_file(table, reading.settings(ReadOptions))


@dataclass(frozen=True)
class Outlook:
    """What a run would take the outcome for, and what it would say of the table."""

    kind: str
    labels: list[str] = field(default_factory=list)
    """The classes, in their order if they have one."""
    positive: str | None = None
    notes: list[str] = field(default_factory=list)
    cautions: tuple[Caution, ...] = ()

    @property
    def title(self) -> str:
        return KINDS[self.kind].title


def preview_plan(table: Path, plan: Plan) -> Outlook:
    """Raise the InputError that would stop the study as it read its table."""
    read = read_training_table(table, plan.settings(Roles), plan.settings(ReadOptions))
    equation = KINDS[read.outcome].estimator("equation", order=read.order)
    outcome = outcome_of(
        equation, read.y, positive=read.positive, threshold=plan.threshold, horizon=plan.horizon
    )
    labels = [line["label"] for line in outcome.facts(outcome.encode(read.y)).get("classes", ())]
    positive = outcome.settings().get("positive", read.event_code)
    return Outlook(read.outcome, labels, positive, read.notes, read.cautions)


def preview_model(model_file: Path) -> Outlook:
    model = load(model_file)
    return Outlook(outcome_of(model).name, list(map(str, getattr(model, "classes_", ()))))

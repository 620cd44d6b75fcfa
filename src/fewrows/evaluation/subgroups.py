"""Each subgroup's scores and calibration, from the predictions that were already made."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats, Ints
from fewrows.core.errors import InputError, as_input_error
from fewrows.core.wording import quoted
from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.scoring import COLUMNS, Scores
from fewrows.numerics.disclosure import MIN_ROWS
from fewrows.table.cells.levels import POOLED
from fewrows.table.columns.model import TypedTable, pick_columns, type_table
from fewrows.table.columns.summaries import blur_column
from fewrows.table.frames import Table, column_labels, column_names, to_pandas
from fewrows.table.limits import MAX_SUBGROUPS

Subgroups = dict[str, dict[str, Ints]]
"""The rows of each level of each column."""

_MAX_DISTINCT_NUMBERS = 10
_LEAST_UNITS = 5
_MISSING = "(missing)"


def read_subgroups(by: Any, X: Table) -> Subgroups:
    """Read ``by``: names of columns of X, or values as one column or as a table of several."""
    if by is None:
        return {}
    names = [by] if isinstance(by, str | Integral) else by
    if isinstance(names, list | tuple) and len(names) != X.shape[0]:
        present = tuple(map(str, column_names(X)))
        with as_input_error():
            positions = pick_columns(names, column_labels(X), present, "by")
        frame = to_pandas(X).iloc[:, positions].set_axis([present[j] for j in positions], axis=1)
    elif isinstance(by, Mapping) or np.ndim(by) == 2:
        frame = pd.DataFrame(by) if isinstance(by, Mapping) else to_pandas(by)
    else:
        frame = pd.Series(by).to_frame(getattr(by, "name", None) or "subgroup")
    if not frame.shape[1]:
        return {}
    if len(frame) != X.shape[0]:
        raise InputError(f"by has {len(frame)} values; expected one for each of {X.shape[0]} rows.")
    table, _ = type_table(frame)
    # What a model would leave out, such as a centre's code, still names subgroups.
    if left_out := table.schema.columns_of("identifier", "free text", "constant"):
        table, _ = type_table(frame, [j in left_out for j in range(frame.shape[1])])
    return {name: _levels(table, j) for j, name in enumerate(table.schema.names)}


def score_subgroups(held_out: Floats, plan: FoldPlan, subgroups: Subgroups) -> pd.DataFrame | None:
    """Return column, level, n_rows, metric, estimate, low, high and n_events, which a number lacks.

    A repeat's folds are pooled, since few of a small subgroup's rows share a fold. A level that is
    too small to score has one line, with no metric.
    """
    lines, plan = [], plan.within_centres
    asked = plan.outcome.risks(plan.y, held_out)
    for column, levels in subgroups.items():
        for level, rows in _pooled(levels).items():
            rows = rows[plan.assessed[rows]]
            inside = np.isin(np.arange(len(plan.y)), rows)
            pooled = replace(plan, folds=np.zeros_like(plan.folds), is_fixed=True, scorable=inside)
            found = [(None, np.nan, np.nan, np.nan)]
            if len(np.unique(plan.units[rows])) >= _LEAST_UNITS:
                found = list(_summary(held_out, pooled).itertuples(name=None)) or found
            n_events = asked[0].happened[rows].sum() if asked else np.nan
            lines += [(column, level, len(rows), *line, n_events) for line in found]
    names = ["column", "level", "n_rows", "metric", *COLUMNS, "n_events"]
    return pd.DataFrame(lines, columns=names) if lines else None


def _pooled(levels: dict[str, Ints]) -> dict[str, Ints]:
    """Join the levels that are too rare to be named in a report."""
    common = {k: rows for k, rows in levels.items() if len(rows) >= MIN_ROWS or k == _MISSING}
    rare = [rows for k, rows in levels.items() if k not in common or k == POOLED]
    return common | {POOLED: np.sort(np.concatenate(rare))} if rare else common


def _summary(held_out: Floats, plan: FoldPlan) -> pd.DataFrame:
    metrics = {**plan.outcome.metrics, **plan.outcome.calibration}
    y = plan.y[plan.assessed]
    if (y == y[0]).all():
        metrics = {name: m for name, m in metrics.items() if not m.needs_variation}
    return Scores.of(held_out, plan, metrics).summary()


def _levels(table: TypedTable, column: int) -> dict[str, Ints]:
    """Return the rows of each level. A measurement is cut at its rounded median."""
    schema, cells = table.schema, table.values[:, column]
    name, kind, levels = schema.names[column], schema.kinds[column], schema.levels[column]
    values = np.unique(cells[~np.isnan(cells)])
    if not len(values) or (kind == "category" and len(values) > MAX_SUBGROUPS):
        raise InputError(
            f"Column {quoted(name)} gives no subgroups: that takes a measurement, or 2 to "
            f"{MAX_SUBGROUPS} levels that repeat."
        )

    def shown(value: float) -> str:
        if kind == "date":
            return str(np.datetime64(int(value), "D"))
        return levels[int(value)] if levels else f"{value:.10g}"

    masks = {shown(value): cells == value for value in values[:MAX_SUBGROUPS]}
    if kind != "category" and len(values) > _MAX_DISTINCT_NUMBERS:
        median = min(np.nanquantile(cells, 0.5, method="lower"), values[-2])
        cut = float(blur_column(np.array(median), cells, kind))
        cut = cut if values[0] <= cut < values[-1] else median
        masks = {f"up to {shown(cut)}": cells <= cut, f"over {shown(cut)}": cells > cut}
    masks[_MISSING] = np.isnan(cells)
    return {level: np.flatnonzero(mask) for level, mask in masks.items() if mask.any()}

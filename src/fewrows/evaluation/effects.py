"""How the estimates move with a column: accumulated local effects (Apley and Zhu, 2020).

A row's number moves only between the edges of its own bin, so the model is asked about plausible
rows. A category's levels have no order, so every row tries each of the commonest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline

from fewrows.core.arrays import Floats, Ints
from fewrows.evaluation.importance import estimate_swapped
from fewrows.evaluation.result import Effect
from fewrows.numerics.disclosure import MIN_ROWS
from fewrows.outcomes.protocol import Outcome
from fewrows.table.columns.model import TypedTable
from fewrows.table.columns.summaries import blur_column
from fewrows.table.frames import Table

N_MEASURED = 8  # Each fold measures this many of its most important columns.
N_SHOWN = 6
_ROWS_PER_BIN, _MAX_BINS, _MAX_LEVELS = 8, 8, 8
_TRIALS_OF_LEVELS = 200  # Predictions for a category, shared among its levels.
_MIN_ROWS, _MAX_CELLS = 32, 500_000  # Wide tables predict slowly, so they use fewer rows.
_TAIL = 0.02  # Left out at each end, so that one outlier does not stretch the curve.


@dataclass(frozen=True, eq=False)
class EffectGrid:
    """The values to try in a column, and which rows try which."""

    points: Floats
    rows: Ints
    donors: Ints
    """Rows to copy those values from, which keeps the cells in the table's own types."""
    bins: Ints | None
    """For a number, each row's bin. ``rows`` lists them at its lower edge, then at its upper."""

    def curve(self, estimates: Floats) -> Floats:
        """Return the mean estimates (points, k) from those of the trials."""
        if self.bins is None:
            return estimates.reshape(len(self.points), -1, estimates.shape[1]).mean(axis=1)
        low, high = np.split(estimates, 2)
        members = self.bins == np.arange(len(self.points) - 1)[:, None]
        steps = members @ (high - low) / np.maximum(members.sum(axis=1, keepdims=True), 1)
        curve = np.insert(np.cumsum(steps, axis=0), 0, 0.0, axis=0)
        middles = (curve[self.bins] + curve[self.bins + 1]) / 2
        return curve - middles.mean(axis=0) + estimates.mean(axis=0)


def grid_of(table: TypedTable, column: int, rows: Ints) -> EffectGrid | None:
    """Return the trials for ``rows``, or None if the column has no two values to try."""
    cells = table.values[:, column]
    rows = rows[: max(_MIN_ROWS, _MAX_CELLS // table.values.shape[1])]
    known = np.flatnonzero(~np.isnan(cells))
    values, first, counts = np.unique(cells[known], return_index=True, return_counts=True)
    if len(values) < 2:
        return None
    if table.schema.kinds[column] == "category":
        n_levels = min(int(np.sum(counts >= MIN_ROWS)), _MAX_LEVELS)
        if n_levels < 2:
            return None
        levels = np.sort(np.argsort(-counts, kind="stable")[:n_levels])
        rows = rows[: _TRIALS_OF_LEVELS // len(levels)]
        donors = np.repeat(known[first[levels]], len(rows))
        return EffectGrid(values[levels], np.tile(rows, len(levels)), donors, None)
    rows = np.intersect1d(rows, known)
    n_bins = int(np.clip(len(rows) // _ROWS_PER_BIN, 1, _MAX_BINS))
    shares = np.linspace(_TAIL, 1 - _TAIL, n_bins + 1)
    edges = np.unique(np.searchsorted(np.cumsum(counts) / len(known), shares))
    edges = edges if len(edges) > 1 else np.array([0, len(values) - 1])
    bins = np.searchsorted(values[edges[1:-1]], cells[rows])
    donors = known[first[edges]][np.r_[bins, bins + 1]]
    return EffectGrid(values[edges], np.tile(rows, 2), donors, bins) if len(rows) else None


def measure_effects(
    model: Any, X: Table, table: TypedTable, outcome: Outcome, rows: Ints, columns: Ints
) -> dict[int, Floats]:
    """Return one model's curve for each column that has one. No target is used."""
    grids = {j: grid for j in columns.tolist() if (grid := grid_of(table, j, rows))}
    if not grids:
        return {}
    swaps = [(j, grid.rows, grid.donors) for j, grid in grids.items()]
    estimates = estimate_swapped(partial(outcome.estimate, model), X, swaps)
    estimates = estimates[:, list(outcome.explained.values())]
    parts = np.split(estimates, np.cumsum([len(grid.rows) for grid in grids.values()])[:-1])
    return {j: grid.curve(part) for (j, grid), part in zip(grids.items(), parts, strict=True)}


def join_effects(
    by_fold: Sequence[dict[int, Floats]], table: TypedTable, rows: Ints, ranked: Sequence[int]
) -> dict[int, Effect]:
    """Return the effects of the first of the ``ranked`` columns that any fold measured."""
    effects = {}
    for j in ranked[:N_SHOWN]:
        curves = np.array([fold[j] for fold in by_fold if j in fold])
        if len(curves) and (grid := grid_of(table, j, rows)):
            kind, cells = table.schema.kinds[j], table.values[:, j]
            if kind == "category":
                levels = tuple(table.schema.levels[j][int(code)] for code in grid.points)
                effects[j] = Effect(kind, levels, (cells == grid.points[:, None]).sum(1), curves)
            else:
                # The grid's points are single rows' values, so round them before they are shared.
                points = np.unique(blur_column(grid.points, cells, kind))
                if len(points) > 1:
                    along = make_interp_spline(grid.points, curves, k=1, axis=1)
                    effects[j] = Effect(kind, points, cells[~np.isnan(cells)], along(points))
    return effects

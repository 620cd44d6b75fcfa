"""Permutation importance by original column, on held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats, Ints
from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.scoring import COLUMNS, sampling_of
from fewrows.numerics.ranks import rank_test
from fewrows.outcomes.intervals import UNBOUNDED, Score
from fewrows.table.columns.model import fit_table
from fewrows.table.frames import Table, take_mixed, take_rows

_MAX_ROWS = 2_000  # over all folds
_SHUFFLED_ROWS = 600  # Each column of a smaller table is shuffled several times to reach this.
_MAX_SHUFFLES = 10
_MIN_COLUMNS = 50
_TOTAL_CELLS = 20_000_000  # The budget of cells to predict; _MIN_COLUMNS overrides it.
_BATCH_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class ShuffleLosses:
    """What shuffling each column adds to each row's loss, of shape (rows, columns), in one fold."""

    rows: Ints
    columns: Ints
    values: Floats


def affordable_columns(shape: tuple[int, int]) -> int:
    """Return how many columns each fold shuffles; each costs a prediction of the whole table."""
    n_rows, n_columns = shape
    return min(n_columns, max(_MIN_COLUMNS, _TOTAL_CELLS // (min(n_rows, _MAX_ROWS) * n_columns)))


def columns_to_shuffle(X: Table, plan: FoldPlan, train: Ints, categorical: Any) -> Ints:
    """Return every column or, of too many, those best by a rank test against the target.

    This sees training rows only: choosing by the held-out rows would make noise look important.
    """
    if (count := affordable_columns(X.shape)) == X.shape[1]:
        return np.arange(count)
    model, encoded = fit_table(take_rows(X, train), categorical)
    explained, _ = rank_test(encoded, plan.outcome.rankable(plan.y[train]))
    return pd.unique(model.encoding.source[np.argsort(-explained, kind="stable")])[:count]


def measure_importance(
    model: Any, X: Table, plan: FoldPlan, test: Ints, columns: Ints, seed: int
) -> ShuffleLosses:
    """Shuffle each of ``columns`` among the held-out rows, predicting many shuffles at once."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(test[plan.assessed[test]])[: _MAX_ROWS // plan.n_folds + 2]
    if len(rows) < 2 or not len(columns):
        return ShuffleLosses(rows, columns, np.zeros((len(rows), len(columns))))
    # The rows are in random order, so a rotation gives each the cell of a random other row.
    cells = X.shape[0] * X.shape[1] * len(columns)
    wanted = min(-(-_SHUFFLED_ROWS // X.shape[0]), _MAX_SHUFFLES, max(1, _TOTAL_CELLS // cells))
    shifts = 1 + np.arange(min(wanted, len(rows) - 1))
    donors = rows[(np.arange(len(rows)) + shifts[:, None]) % len(rows)]

    estimate = partial(plan.outcome.estimate, model)
    loss = partial(plan.outcome.row_loss, plan.y[rows])
    swaps = [(column, np.tile(rows, len(donors)), donors.ravel()) for column in columns.tolist()]
    estimates = estimate_swapped(estimate, X, swaps).reshape(len(columns), *donors.shape, -1)
    intact = loss(estimate(take_rows(X, rows)))
    return ShuffleLosses(rows, columns, (loss(estimates).mean(axis=1) - intact).T)


def join_importance(by_fold: list[ShuffleLosses], plan: FoldPlan) -> pd.DataFrame:
    """Average over rows, by position. A column counts as zero in a fold that screened it out."""
    rows = np.concatenate([fold.rows for fold in by_fold])
    columns = np.unique(np.concatenate([fold.columns for fold in by_fold]))
    rises = np.zeros((len(rows), len(columns)))
    start = 0
    for fold in by_fold:
        rises[start : start + len(fold.rows), np.searchsorted(columns, fold.columns)] = fold.values
        start += len(fold.rows)
    means = rises.mean(axis=0)
    influences = ((rises - means) / len(rows)).T
    sampling = sampling_of(plan, rows)
    scores = [Score.of(*pair) for pair in zip(means, influences, strict=True)]
    lines = [(score.estimate, *UNBOUNDED.interval(score, sampling)) for score in scores]
    table = pd.DataFrame(lines, index=columns, columns=COLUMNS)
    return table.sort_values("estimate", ascending=False, kind="stable")


def estimate_swapped(
    estimate: Callable[[Table], Floats], X: Table, swaps: Sequence[tuple[int, Ints, Ints]]
) -> Floats:
    """Return the estimates of the rows that `swap_cells` gives, made in batches to save memory."""
    step = max(1, _BATCH_CELLS // (X.shape[1] * max(len(rows) for _, rows, _ in swaps)))
    batches = (swaps[first : first + step] for first in range(0, len(swaps), step))
    return np.concatenate([estimate(swap_cells(X, batch)) for batch in batches])


def swap_cells(X: Table, swaps: Sequence[tuple[int, Ints, Ints]]) -> Table:
    """Stack, for each (column, rows, donors), those rows with the donors' cells in that column."""
    copies = np.concatenate([rows for _, rows, _ in swaps])
    other_rows, start = {}, 0
    for column, rows, donors in swaps:
        other_rows[column] = copies.copy()
        other_rows[column][start : start + len(rows)] = donors
        start += len(rows)
    return take_mixed(X, copies, other_rows)

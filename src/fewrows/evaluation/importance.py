"""Permutation importance by original column, on held-out rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from fewrows.evaluation.design import Design
from fewrows.evaluation.fitting import Fitted
from fewrows.evaluation.frames import Table, take, take_mixed
from fewrows.evaluation.intervals import COLUMNS, Sample
from fewrows.evaluation.metrics import brier_by_row
from fewrows.numerics.arrays import Floats, Ints

_MAX_ROWS = 2_000  # over all folds
_SHUFFLED_ROWS = 600  # Each column of a smaller table is shuffled several times to reach this.
_MAX_SHUFFLES = 10
_MIN_COLUMNS = 50
_TOTAL_CELLS = 20_000_000  # What may be predicted in all, unless that is under _MIN_COLUMNS.
_BATCH_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Rises:
    """The rise in each row's Brier score, of shape (rows, columns), in one fold."""

    rows: Ints
    columns: Ints
    values: Floats


def affordable_columns(shape: tuple[int, int]) -> int:
    """Return how many columns each fold shuffles; each costs a prediction of the whole table."""
    n_rows, n_columns = shape
    return min(n_columns, max(_MIN_COLUMNS, _TOTAL_CELLS // (min(n_rows, _MAX_ROWS) * n_columns)))


def screen_columns(encoded: Floats, sources: Ints, y: Ints, count: int) -> Ints:
    """Return the ``count`` source columns whose ranks differ most between classes.

    This sees training rows only: choosing by the held-out rows would make noise look important.
    """
    ranks = rankdata(encoded, axis=0)
    ranks -= ranks.mean(axis=0)
    members = (y == np.unique(y)[:, None]).astype(np.float64)
    between = ((members @ ranks) ** 2 / members.sum(axis=1, keepdims=True)).sum(axis=0)
    explained = between / np.maximum((ranks**2).sum(axis=0), 1e-12)
    return pd.unique(sources[np.argsort(-explained, kind="stable")])[:count]


def measure_rises(
    fitted: Fitted, X: Table, design: Design, test: Ints, columns: Ints, seed: int
) -> Rises:
    """Shuffle each of ``columns`` among the held-out rows, predicting many shuffles at once."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(test[design.assessed[test]])[: _MAX_ROWS // design.n_folds + 2]
    if len(rows) < 2 or not len(columns):
        return Rises(rows, columns, np.zeros((len(rows), len(columns))))
    # The rows are in random order, so a rotation gives each the cell of a random other row.
    cells = X.shape[0] * X.shape[1] * len(columns)
    wanted = min(-(-_SHUFFLED_ROWS // X.shape[0]), _MAX_SHUFFLES, max(1, _TOTAL_CELLS // cells))
    shifts = 1 + np.arange(min(wanted, len(rows) - 1))
    donors = rows[(np.arange(len(rows)) + shifts[:, None]) % len(rows)]

    n_batches = min(len(columns), -(-donors.size * len(columns) * X.shape[1] // _BATCH_CELLS))
    shuffled = [
        brier_by_row(_shuffled_proba(fitted, X, rows, donors, batch), design.y[rows]).mean(axis=1)
        for batch in np.array_split(columns, n_batches)
    ]
    intact = brier_by_row(fitted.proba(take(X, rows)), design.y[rows])
    return Rises(rows, columns, (np.concatenate(shuffled) - intact).T)


def join_rises(by_fold: list[Rises], names: list[Any], design: Design) -> pd.DataFrame:
    """Average over rows. A column counts as zero in a fold that screened it out."""
    rows = np.concatenate([fold.rows for fold in by_fold])
    columns = np.unique(np.concatenate([fold.columns for fold in by_fold]))
    rises = np.zeros((len(rows), len(columns)))
    start = 0
    for fold in by_fold:
        rises[start : start + len(fold.rows), np.searchsorted(columns, fold.columns)] = fold.values
        start += len(fold.rows)
    means = rises.mean(axis=0)
    influences = ((rises - means) / len(rows)).T
    sample = Sample.of(design, rows)
    half = np.array([sample.row_half_width(influence) for influence in influences])
    table = pd.DataFrame(
        np.column_stack([means, means - half, means + half]),
        index=pd.Index([names[j] for j in columns], name="column", tupleize_cols=False),
        columns=COLUMNS,
    )
    return table.sort_values("estimate", ascending=False, kind="stable")


def _shuffled_proba(fitted: Fitted, X: Table, rows: Ints, donors: Ints, columns: Ints) -> Floats:
    """Return probabilities of shape (columns, shuffles, rows, classes)."""
    copies = np.tile(rows, (len(columns), len(donors), 1))
    other_rows = {}
    for block, column in enumerate(columns.tolist()):
        sources = copies.copy()
        sources[block] = donors
        other_rows[column] = sources.ravel()
    return fitted.proba(take_mixed(X, copies.ravel(), other_rows)).reshape(*copies.shape, -1)

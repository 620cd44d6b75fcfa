"""Columns that give the outcome away, or that merely follow the order of the rows."""

from collections.abc import Iterator

import numpy as np

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.errors import Caution
from fewrows.core.wording import quoted
from fewrows.numerics.ranks import correlations, rank_test
from fewrows.outcomes.protocol import Targets
from fewrows.table.columns.model import TypedTable

_MOST_CHANGES = 0.08  # Of those that chance would give: about 98% of the rows are right.
_MOST_RANK_ERROR = 0.004  # 1 - Spearman's correlation, between neighbours.
_LEAST_R2, _TREND, _LEAST_NUMBERS = 0.99, 0.5, 12
_LEAST_KNOWN = 0.5
_LOG_ODDS_AGAINST_CHANCE = 5.0
_SHARE_OF_EQUAL_STEPS, _LEAST_RUN, _RELATED = 0.7, 10, 1e-3


def find_giveaways(table: TypedTable, y: Ints | Floats, columns: list[int]) -> dict[int, str]:
    """Return the columns that all but fix the outcome, each with words for the part that does.

    Each is judged with its gaps as a value, and then in the rows where it is known.
    """
    shuffled = np.random.default_rng(0).permutation(len(y))  # Ties must not keep the file's order.
    cells, outcomes = table.values[:, columns][shuffled], y[shuffled]
    found, is_known = _fix_the_outcome(cells, outcomes, len(columns)), ~np.isnan(cells)
    shares = is_known.mean(axis=0)
    for at in np.flatnonzero(~found & (shares >= _LEAST_KNOWN) & (shares < 1)):
        rows = is_known[:, at]
        found[at] = _fix_the_outcome(cells[rows, at, None], outcomes[rows], len(columns))[0]
    return {columns[at]: _with_gaps(table, y, columns[at]) for at in np.flatnonzero(found)}


def _fix_the_outcome(cells: Floats, y: Ints | Floats, n_tried: int) -> Bools:
    """Sort the rows by each column, gaps last, and see whether neighbours share their outcome."""
    filled = np.nan_to_num(cells, nan=np.inf, posinf=np.inf)
    order = np.argsort(filled, axis=0, kind="stable")
    ordered = np.take_along_axis(filled, order, axis=0)
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    if y.dtype.kind == "i" or len(counts) <= 3:
        return _sorts_labels(codes[order], counts / len(y), ordered[1:] == ordered[:-1], n_tried)
    if len(y) < _LEAST_NUMBERS:
        return np.zeros(cells.shape[1], dtype=bool)
    ranks = (np.cumsum(counts) - counts / 2)[codes]
    # A few rows that are far out in both make a line too, but leave the others unsorted.
    is_trend = np.abs(correlations(ranks[order], np.arange(len(y), dtype=float))) > _TREND
    return _sorts_numbers(ranks[order]) | (is_trend & _lie_on_a_line(cells, y.astype(np.float64)))


def _sorts_labels(labels: Ints, shares: Floats, is_tied: Bools, n_tried: int) -> Bools:
    """Between a category's levels the label may change freely, and elsewhere once a class."""
    n_rows, changes = len(labels), labels[1:] != labels[:-1]
    total, n_tied = changes.sum(axis=0), is_tied.sum(axis=0)
    rate = (total - len(shares) + 1) / n_rows
    within_levels = (changes & is_tied).sum(axis=0) / np.maximum(n_tied, 1)
    rate = np.where(n_tied > 2 / 3 * n_rows, np.minimum(rate, within_levels), rate)
    # The log of the number of orders of the labels, and of those with so few changes.
    all_orders = -n_rows * shares @ np.log(shares)
    as_sorted = total * (1 + np.log(n_rows * max(len(shares) - 1, 1) / np.maximum(total, 1)))
    is_no_luck = all_orders - as_sorted > np.log(n_tried) + _LOG_ODDS_AGAINST_CHANCE
    return (rate <= _MOST_CHANGES * (1 - shares @ shares)) & is_no_luck


def _sorts_numbers(ranks: Floats) -> Bools:
    error = (np.diff(ranks, axis=0) ** 2).mean(axis=0)
    perfect = (np.diff(np.sort(ranks[:, 0])) ** 2).mean()
    return error - perfect <= _MOST_RANK_ERROR * 2 * ranks[:, 0].var()


def _lie_on_a_line(cells: Floats, y: Floats) -> Bools:
    """Find the copy whose rounding or one typing error upsets the ranks.

    The row farthest out in the column is passed over, so that it cannot make the line either.
    """
    farthest = np.abs(cells - np.median(cells, axis=0)).argmax(axis=0)
    kept = np.where(np.arange(len(y))[:, None] == farthest, np.nan, cells)
    return (correlations(kept, y) ** 2 > _LEAST_R2) & ~np.isnan(cells).any(axis=0)


def _with_gaps(table: TypedTable, y: Ints | Floats, j: int) -> str:
    name, gaps = quoted(table.schema.names[j]), np.isnan(table.values[:, j])
    is_pattern = gaps.sum() > 2 and np.mean((y == np.median(y[gaps])) == gaps) > 0.95
    return f"the missing cells of column {name}" if is_pattern else f"column {name}"


def running_numbers(table: TypedTable, rankable: Targets, columns: list[int]) -> Iterator[Caution]:
    """Name the used columns that step evenly down the rows, where the outcome follows them."""
    for j in columns:
        if table.schema.kinds[j] == "category":
            continue
        cells = table.values[:, j]
        steps = np.diff(cells)
        usual = np.sort(steps)[len(steps) // 2]
        if usual and np.mean(np.abs(steps - usual) < 1e-6 * abs(usual)) >= _SHARE_OF_EQUAL_STEPS:
            known = ~np.isnan(cells)
            is_long = len(np.unique(cells[known])) >= max(_LEAST_RUN, len(cells) / 6)  # Not a dose.
            if is_long and rank_test(cells[known, None], rankable[known])[1][0] < _RELATED:
                yield Caution(
                    "counter",
                    f"Column {quoted(table.schema.names[j])} counts along the rows, and the "
                    "outcome follows it. Unless it is a real measurement, the model has learned "
                    "how the table was sorted: leave it out with --ignore.",
                    {"ignore": [table.schema.names[j]]},
                )

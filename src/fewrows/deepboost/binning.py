"""Columns as small integers, cut at weighted quantiles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewrows.core.arrays import Floats, Ints
from fewrows.core.jit import jit

Codes = NDArray[np.uint8]

_BLOCK_CELLS = 1 << 16
_ROWS_PER_BIN = 3  # The least mean number of rows in a bin of several values, as in LightGBM.


class Bins(NamedTuple):
    """The columns that can be split. A code above b means a value above ``thresholds[:, b]``.

    A feature with missing values gives two columns, with those values first in one and last in
    the other, so the search tries both sides for them without knowing of them. In a complete
    feature, ``missing_bin`` is the median's.
    """

    codes: Codes  # (rows, columns)
    feature: Ints
    n_bins: Ints
    missing_bin: Ints
    thresholds: Floats  # (columns, cuts)


def bin_columns(X: Floats, weights: Floats, max_bins: int) -> Bins:
    """Give each feature up to ``max_bins`` bins, and one more for its missing values."""
    n_rows, n_features = X.shape
    incomplete = np.flatnonzero(np.isnan(X).any(axis=0))
    feature = np.concatenate([np.arange(n_features), incomplete])
    stand_in = np.where(np.arange(len(feature)) < n_features, -np.inf, np.inf)
    codes = np.empty((len(feature), n_rows), np.uint8)
    thresholds = np.empty((len(feature), min(max_bins, n_rows)))
    missing_bin = np.empty(len(feature), np.int64)
    width = max(8, _BLOCK_CELLS // n_rows)
    for start in range(0, len(feature), width):
        block = slice(start, start + width)
        values = np.ascontiguousarray(X.T[feature[block]])
        np.copyto(values, stand_in[block, None], where=np.isnan(values))
        order = values.argsort(axis=1)
        _cut(values, order, weights, max_bins, codes[block], thresholds[block], missing_bin[block])
    n_bins = codes.max(axis=1).astype(np.int64) + 1
    kept = np.flatnonzero(n_bins > 1)
    by_row = np.ascontiguousarray(codes[kept].T)
    return Bins(by_row, feature[kept], n_bins[kept], missing_bin[kept], thresholds[kept])


@jit
def _cut(
    values: Floats,
    order: Ints,
    weights: Floats,
    max_bins: int,
    codes: Codes,
    thresholds: Floats,
    missing_bin: Ints,
) -> None:
    """Walk each column upwards, closing a bin once it holds its share of the weight left."""
    n_columns, n_rows = values.shape
    for column in range(n_columns):
        x, rows = values[column], order[column]
        total, gaps_left = 0.0, -1
        for rank in range(n_rows):
            if abs(x[rows[rank]]) < np.inf:
                total += weights[rows[rank]]
                gaps_left += rank == 0 or x[rows[rank]] != x[rows[rank - 1]]
        code, bins_left, held, weight_left = 0, max_bins, 0.0, total
        if gaps_left >= max_bins and total < _ROWS_PER_BIN * max_bins:
            bins_left = int(total / _ROWS_PER_BIN) + 1
        missing_bin[column] = 0
        for rank in range(n_rows):
            row = rows[rank]
            codes[column, row] = code
            below, above = x[row], x[rows[rank + 1 if rank + 1 < n_rows else rank]]
            if below == np.inf or (weight_left - held > total / 2 and x[rows[0]] > -np.inf):
                missing_bin[column] = code
            if abs(below) < np.inf:
                held += weights[row]
            if below == above:
                continue
            middle = below / 2 + above / 2
            if abs(middle) < np.inf:
                gaps_left -= 1
                is_full = held * bins_left >= weight_left or gaps_left < bins_left - 1
                if bins_left == 1 or not is_full:
                    continue
                bins_left, weight_left, held = bins_left - 1, weight_left - held, 0.0
                middle = middle if middle < above else below  # Adjacent floats have no middle.
            thresholds[column, code] = middle
            code += 1

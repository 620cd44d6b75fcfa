"""Telling rows that were copied from rows that repeat by nature."""

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats, Ints

_LEAST_SHARE = 0.02  # Fewer copies than this cannot move a score.
_OVER_INDEPENDENCE, _UNLIKELY = 10.0, 0.1
_LEAST_PATTERNS = 12
_COARSE = 0.15


def find_copies(X: Floats, y: Floats | Ints) -> Ints | None:
    """Number the sets of copied rows from 0, or return None if chance explains the repeats.

    A row that recurs by chance has others that match it in all columns but one. So most of the
    rows that repeat in X and y must lack such near misses, and they must be far more than
    independent columns would give. Failing that, a table is a copy if each row occurs k times over.

    Rows that differ only in y share a set, or a pattern's positives would be held out while its
    negatives trained.
    """
    cells = _hashes(X)
    targets = _hashes(y.reshape(len(y), -1).astype(np.float64)).sum(axis=1) * np.uint64(3)
    rows = cells.sum(axis=1) + targets
    _, sets, sizes = np.unique(rows, return_inverse=True, return_counts=True)
    if len(X) - len(sizes) < max(2, _LEAST_SHARE * len(X)):
        return None
    if _exceed_chance(cells[:, without_twins(X)], targets):
        return pd.factorize(cells.sum(axis=1))[0]
    times = np.gcd.reduce(sizes)
    if times == 1 or len(sizes) < _LEAST_PATTERNS:
        return None
    return np.argsort(np.argsort(sets, kind="stable")) // times


def fine_columns(X: Floats) -> list[int]:
    """Return the columns in which rows are seldom equal, less any that recode another."""
    return [j for j in sorted(without_twins(X)) if chance_of_a_tie(X[:, j]) <= _COARSE]


def chance_of_a_tie(column: Floats) -> float:
    """Return the chance that two rows are equal, taking missing cells as equal."""
    counts = np.unique(column, return_counts=True)[1]
    return float((counts @ (counts - 1) + 2) / (len(column) * (len(column) - 1) + 2))


def without_twins(X: Floats) -> list[int]:
    """Keep one of the columns that recode each other, since they can only differ together.

    Any two fine measurements tell the same rows apart, so those must also be in the same order.
    """
    by_pattern = {}
    for j, column in enumerate(X.T):
        ranks = np.unique(column, return_inverse=True)[1]
        is_fine = ranks.max() >= _LEAST_PATTERNS
        forms = (ranks, ranks.max() - ranks) if is_fine else pd.factorize(ranks)[:1]
        by_pattern[min(form.tobytes() for form in forms)] = j
    return list(by_pattern.values())


def _exceed_chance(cells: Ints, targets: Ints) -> bool:
    """Whether rows have more copies than either of two models of chance gives them.

    Let s_ij be the share of the other rows that match row i in column j. Independent columns give
    a row (n - 1) Π_j mean_i s_ij copies. Its m_ij near misses in column j suggest that it has
    Σ_j m_ij s_ij / (1 - s_ij).
    """
    rows = cells.sum(axis=1) + targets
    n_rows, copies = len(rows), _times_seen(rows) - 1
    shares = np.column_stack([_times_seen(column) - 1 for column in cells.T]) / (n_rows - 1)
    if copies.mean() <= _OVER_INDEPENDENCE * (n_rows - 1) * shares.mean(axis=0).prod():
        return False
    expected = np.zeros(n_rows)
    for j in np.flatnonzero(shares.min(axis=0) < 1):
        near = _times_seen(rows - cells[:, j]) - 1 - copies
        expected += near * shares[:, j] / (1 - shares[:, j])
    return bool(np.mean(expected[copies > 0] < _UNLIKELY * copies[copies > 0]) > 0.5)


def _times_seen(keys: Ints) -> Ints:
    _, sets, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[sets]


def _hashes(values: Floats | Ints) -> Ints:
    """Return 64 well-mixed bits for each cell, which differ from column to column."""
    bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
    bits = bits + np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64)
    for multiplier in np.array([0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93], dtype=np.uint64):
        bits = (bits ^ (bits >> np.uint64(32))) * multiplier
    return bits ^ (bits >> np.uint64(32))

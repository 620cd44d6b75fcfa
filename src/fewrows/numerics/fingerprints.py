"""Recognising the training rows by a hash of each one's inputs.

Whoever has the hashes can test a guess at a row, so a model that is meant to be shared has none.
"""

from typing import Annotated
from zlib import crc32

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.records import Record, require
from fewrows.numerics.copies import chance_of_a_tie, fine_columns, without_twins

_MOST_COLUMNS, _LEAST_SUBJECTS, _UNLIKELY = 40, 15, 1e-3
_COARSE = 0.1  # From this chance on, the rows may be a design that a new experiment repeats.


class Fingerprints(Record):
    columns: Annotated[Ints, "columns"]
    codes: Annotated[Ints, "codes"]
    """Sorted, so that they say nothing of the order of the rows."""
    chance: float
    """The chance that a new row equals a training row, as with few and coarse columns."""

    def check(self) -> None:
        require(0 <= self.chance <= 1 and (self.columns >= 0).all(), "codes must fit")

    def matches(self, X: Floats) -> Bools:
        """Mark the rows that match, or none if chance, with a margin, explains how many do."""
        codes = _codes(X[:, self.columns])
        n_matches, n_distinct = len(np.intersect1d(codes, self.codes)), len(np.unique(codes))
        p_value = bdtrc(n_matches - 1, n_distinct, min(2 * self.chance + 1e-5, 1))
        return np.isin(codes, self.codes) & (p_value < _UNLIKELY) & (self.chance < _COARSE)


def take_fingerprints(X: Floats, groups: Ints | None) -> Fingerprints:
    """Hash the first set of columns that tells rows apart, or else all.

    Those that are constant within subjects also tell a subject's other rows. Measurements alone
    also tell a row whose categories were recoded.
    """
    every = np.arange(X.shape[1])[:: 1 + X.shape[1] // _MOST_COLUMNS]
    choices = [(X, every[fine_columns(X[:, every])])]
    if groups is not None and _LEAST_SUBJECTS <= len(np.unique(groups)) < len(X):
        is_constant = (pd.DataFrame(X[:, every]).groupby(groups).nunique() == 1).all()
        choices.insert(0, (X[np.unique(groups, return_index=True)[1]], every[is_constant]))
    taken = (_fingerprints(rows, columns) for rows, columns in choices if len(columns))
    return next((one for one in taken if one.chance < _UNLIKELY), _fingerprints(X, every))


def _fingerprints(X: Floats, columns: Ints) -> Fingerprints:
    cells = X[:, columns]
    codes, counts = np.unique(_codes(cells), return_counts=True)
    if_independent = len(X) * np.prod([chance_of_a_tie(cells[:, j]) for j in without_twins(cells)])
    chance = max(-np.expm1(-if_independent), counts[counts > 1].sum() / len(X))
    return Fingerprints(columns, codes, float(chance))


def _codes(X: Floats) -> Ints:
    """Single precision forgives the last digits, which a file's writer may have changed."""
    rows = (np.clip(X, -1e38, 1e38) + 0.0).astype("<f4", order="C")
    return np.array([crc32(row.tobytes()) for row in rows], dtype=np.int64)

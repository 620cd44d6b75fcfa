"""Recognising the training rows, from codes too short to give a row away.

Each row leaves a hash of its inputs, and nothing of its outcome. The hashes are cut so short that
a search through all possible rows finds many false matches for each true one. A cohort that
matches more often than that must hold training rows.
"""

from hashlib import blake2b
from typing import Annotated

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.records import Record, require
from fewrows.numerics.copies import chance_of_a_tie, fine_columns, without_twins

_FALSE_PER_TRUE = 20
_LOWEST_RATE, _LOW_RATE, _HIGHEST_RATE = 1e-4, 0.01, 0.25  # Of false matches.
_MOST_COLUMNS, _LEAST_SUBJECTS, _UNLIKELY = 40, 15, 1e-3


class Fingerprints(Record):
    columns: Annotated[Ints, "columns"]
    modulus: int
    codes: Annotated[Ints, "codes"]
    """Sorted, so that they say nothing of the order of the rows."""
    repeats: float
    """The share of training rows that equal another, as a new row then may by nature."""

    def check(self) -> None:
        require(self.modulus > len(self.codes) and (self.columns >= 0).all(), "codes must fit")

    @property
    def false_rate(self) -> float:
        return len(self.codes) / self.modulus

    def matches(self, X: Floats) -> Bools:
        """Mark the rows that match, or none if chance explains how many do."""
        codes = _codes(X[:, self.columns], self.modulus)
        is_match, distinct = np.isin(codes, self.codes), np.unique(codes)
        n_matches = np.isin(distinct, self.codes).sum()
        by_chance = min(1.1 * self.false_rate + 1.5 * self.repeats, 0.9)
        return is_match & (bdtrc(n_matches - 1, len(distinct), by_chance) < _UNLIKELY)


def take_fingerprints(X: Floats, groups: Ints | None) -> tuple[Fingerprints, ...]:
    """Return none if the rows are so coarse that a search could list them.

    Columns that are constant within subjects come first, since they also tell a subject's other
    rows. Categories come last, so that knowing the rest of a row does not reveal one.
    """
    every = np.arange(X.shape[1])[:: 1 + X.shape[1] // _MOST_COLUMNS]
    choices = [(X, every)]
    if groups is not None and _LEAST_SUBJECTS <= len(np.unique(groups)) < len(X):
        by_subject = pd.DataFrame(X[:, every]).groupby(groups)
        firsts = X[np.unique(groups, return_index=True)[1]]
        choices.insert(0, (firsts, every[(by_subject.nunique() == 1).all()]))
    for rows, columns in choices:
        for chosen in filter(len, (columns[fine_columns(rows[:, columns])], columns)):
            cells = rows[:, chosen]
            counts = np.unique(cells, axis=0, return_counts=True)[1]
            # The share of the possible rows that were in training, if columns are independent.
            taken = len(counts) * np.prod(
                [chance_of_a_tie(cells[:, j]) for j in without_twins(cells)]
            )
            rate, repeats = (
                max(_FALSE_PER_TRUE * taken, _LOWEST_RATE),
                counts[counts > 1].sum() / len(rows),
            )
            if rate <= _HIGHEST_RATE if chosen is every else max(rate, repeats) <= _LOW_RATE:
                modulus = int(len(counts) / rate)
                return (
                    Fingerprints(
                        chosen, modulus, np.unique(_codes(cells, modulus)), float(repeats)
                    ),
                )
    return ()


def _codes(X: Floats, modulus: int) -> Ints:
    """Single precision forgives the last digits, which a file's writer may have changed."""
    rows = (np.clip(X, -1e38, 1e38) + 0.0).astype("<f4", order="C")
    digests = (blake2b(row.tobytes(), digest_size=8).digest() for row in rows)
    return np.array([int.from_bytes(digest) % modulus for digest in digests], dtype=np.int64)

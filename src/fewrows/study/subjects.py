"""Which rows are one subject's: repeated visits, replicates or stacked imputations.

Columns, names, positions and values each propose sets of rows. A proposal is accepted if the rows
of a set are more alike than a real category or a measurement would make them.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.core.wording import quoted
from fewrows.numerics.replicates import find_replicates, likeness, standard_ranks
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.levels import find_levels
from fewrows.table.columns.doubts import NAME_OF_CODES
from fewrows.table.columns.inference import ID_NAME
from fewrows.table.columns.model import TypedTable

_LEAST_SETS, _SURELY_MANY = 10, 15
_FEW_ROWS, _SOME_ROWS, _MANY_ROWS = 5, 12, 100
_RELATED, _ALIKE, _THE_SAME = 0.25, 0.6, 0.9  # Intraclass correlations.
_UNLIKELY, _MOST_COLUMNS, _LEAST_LONG_CODE = 1e-4, 50, 10_000
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_ID_SUFFIX = re.compile(r"(?i)[\W_]?id$")


class Subjects(NamedTuple):
    sets: Ints
    """Each row's subject, numbered from 0."""
    sign: str
    """How they were known, to follow "The rows form 20 sets"."""
    columns: tuple[str, ...] = ()
    """Those that only label the rows, and so are no predictors."""
    is_plain: bool = True
    """False for a few sets that only a column's name speaks for, which may be categories."""


@dataclass(frozen=True, eq=False)
class SubjectSearch:
    table: TypedTable
    y: Ints | Floats
    """One code or one number for each row."""
    codes: Mapping[str, Cells]
    """The columns that the table holds no text of: identifiers, and the ``id``."""
    id: str | None = None
    groups: Ints | None = None

    def find(self, vouched: Collection[str] = ()) -> Subjects | None:
        """Return the plainest answer, or None. A column that is ``vouched`` for is a predictor."""
        labelled = sorted(self._by_columns(), key=lambda found: -self._strength(found.sets))
        proposals = chain(labelled, self._by_stems(), self._by_position(), self._by_values())
        found = next((one for one in proposals if one.is_plain), next(iter(labelled), None))
        if found is None:
            return None
        twins = [other.columns[0] for other in labelled if _are_the_same(other.sets, found.sets)]
        columns = tuple(twins) or found.columns
        return None if set(columns) & set(vouched) else found._replace(columns=columns)

    def _by_columns(self) -> Iterator[Subjects]:
        for name, labels in self._labels():
            sets = _sets_of(labels)
            is_named = name == self.id or (ID_NAME.search(name) and not _names_a_category(name))
            if self._is_new(sets) and (
                (is_named and sets.max() > 1) or self._are_subjects(name, labels)
            ):
                is_plain = bool(sets.max() >= _LEAST_SETS - 1)
                yield Subjects(sets, f"by column {quoted(name)}", (name,), is_plain)

    def _labels(self) -> Iterator[tuple[str, Labels]]:
        """Yield the columns of text, and those of whole numbers that may be codes."""
        schema, values = self.table
        for name, cells in self.codes.items():
            levels = find_levels(cells)
            yield name, np.array([*levels.names, ""])[np.append(levels.of_value, -1)[cells.codes]]
        for j in schema.used:
            if len(schema.levels[j]) >= _LEAST_SETS or (
                schema.levels[j] and ID_NAME.search(schema.names[j])
            ):
                codes = np.nan_to_num(values[:, j], nan=-1).astype(int)
                yield schema.names[j], np.array([*schema.levels[j], ""])[codes]
            elif schema.kinds[j] == "number" and _may_be_codes(values[:, j]):
                yield (
                    schema.names[j],
                    np.where(np.isnan(values[:, j]), "", values[:, j].astype(str)),
                )

    def _by_stems(self) -> Iterator[Subjects]:
        """Names such as S01_rep2 share a beginning or an end."""
        for name, cells in self.codes.items():
            tokens = [_TOKEN.findall(text.casefold()) for text in cells.texts]
            for part in (*(slice(-cut) for cut in (1, 2, 3)), slice(1, None), slice(2, None)):
                stems = np.array([*(" ".join(words[part]) for words in tokens), ""])[cells.codes]
                if self._is_new(sets := _sets_of(stems)) and self._are_subjects(name, stems):
                    yield Subjects(sets, f"by the common part of their names in {quoted(name)}")

    def _by_position(self) -> Iterator[Subjects]:
        """Replicates are typed one below the other, and imputed tables are stacked whole."""
        (schema, values), rows = self.table, np.arange(len(self.y))
        for size in range(min(len(rows) // _LEAST_SETS, _MANY_ROWS), 1, -1):
            if len(rows) % size:
                continue
            layers, stacked = np.divmod(rows, len(rows) // size)
            for sets, layer in ((rows // size, rows % size), (stacked, layers)):
                if self._outcome(sets)[0] < _THE_SAME or self._inputs(sets) < _RELATED + 0.15:
                    continue
                first = values[np.unique(layer, return_index=True)[1]]
                numbering = [
                    schema.names[j]
                    for j in np.flatnonzero((values == first[layer]).all(axis=0))
                    if j in schema.used and len(set(first[:, j])) == size
                ][:1]
                # Beside neighbouring rows it may be a real visit or dose.
                if sets is stacked and numbering:
                    sign = f"as one table is stacked for each value of {quoted(numbering[0])}"
                    yield Subjects(sets, sign, tuple(numbering))
                yield Subjects(sets, "by their like values and their places in the table")

    def _by_values(self) -> Iterator[Subjects]:
        """Near neighbours abound in real tables, so they need one outcome or a regular design."""
        schema, values = self.table
        for sets in find_replicates(values[:, schema.columns_of("number", "date")]):
            sizes = np.bincount(sets)
            is_regular = np.mean(sizes[sets] > 1) > 0.7 and sizes.max() <= 3 * np.median(sizes)
            if self._outcome(sets)[0] >= (_RELATED if is_regular else 0.97):
                yield Subjects(sets, "by values that agree too well for chance")

    def _are_subjects(self, name: str, labels: Labels) -> bool:
        sets = _sets_of(labels)
        sizes = np.bincount(sets)
        if (sizes > 1).sum() < _LEAST_SETS or np.mean(sizes[sets] > 1) < 0.3:
            return False
        size, (overall, local) = sizes[sets].mean(), self._outcome(sets)
        is_even = sizes.var() < sizes.mean() / 4
        is_regular = is_even or (size <= _SOME_ROWS and _are_runs(sets))
        if self._inputs(sets) >= _ALIKE and (is_regular or size <= _FEW_ROWS):
            return True
        if _names_a_category(name):
            return False
        known = labels[labels != ""]
        if np.mean([label[0].isdecimal() for label in known]) > 0.5:
            overall = local  # Rows of one dose are alike, but so are those of the next dose.
        elif overall < 0.99 and all(re.search(r"\d", label) for label in known):
            overall = local
        is_many = len(sizes) >= _SURELY_MANY and (is_regular or size <= _FEW_ROWS)
        return overall >= (_RELATED if is_many else _THE_SAME)

    def _is_new(self, sets: Ints) -> bool:
        """Whether the sets join any rows, and are not mere unions of the user's own groups."""
        if self.groups is None or not 0 < sets.max() < self.groups.max():
            return bool(sets.max() < len(sets) - 1)
        return bool(pd.Series(sets).groupby(self.groups).nunique().max() > 1)

    def _outcome(self, sets: Ints) -> tuple[float, float]:
        """Return the outcome's overall and local likeness, or zeros if chance explains it."""
        found = likeness(self._outcomes, sets)
        if not found.p_value.min() * self._outcomes.shape[1] < _UNLIKELY:
            return 0.0, 0.0
        return found.overall.mean(), found.local.mean()

    def _inputs(self, sets: Ints) -> float:
        """Return the likeness of the typical input, other than one that labels these sets."""
        found = likeness(self._columns, sets)
        alike = np.sort(found.local * (found.p_value < 0.01))
        return float(np.median(alike[:-1])) if len(alike) > 2 else 0.0

    def _strength(self, sets: Ints) -> float:
        return self._outcome(sets)[0] + self._inputs(sets) if _can_be_judged(sets) else 0.0

    @cached_property
    def _outcomes(self) -> Floats:
        y = self.y[:, None]
        return standard_ranks(1.0 * y) if y.dtype.kind == "f" else 1.0 * (y == np.unique(y))

    @cached_property
    def _columns(self) -> Floats:
        used = self.table.schema.used
        return standard_ranks(self.table.values[:, used[:: 1 + len(used) // _MOST_COLUMNS]])


def _sets_of(labels: Labels) -> Ints:
    """Number the labels in the order of the numbers in them. A row with none is its own set."""
    distinct, sets = np.unique(labels, return_inverse=True)
    numbers = [[float(n) for n in re.findall(r"\d+(?:\.\d+)?", label)] for label in distinct]
    ranks = np.argsort(sorted(range(len(distinct)), key=numbers.__getitem__))
    alone = len(distinct) + np.arange(len(labels))
    return np.unique(np.where(labels == "", alone, ranks[sets]), return_inverse=True)[1]


def _may_be_codes(numbers: Floats) -> bool:
    """Whole numbers name subjects by counting them, by rising with them, or in many digits."""
    known = numbers[~np.isnan(numbers)]
    if (known % 1).any() or not _LEAST_SETS <= len(distinct := np.unique(known)) < len(known):
        return False
    sets = np.searchsorted(distinct, known)
    sizes = np.bincount(sets)
    counts_them = len(distinct) > 0.9 * np.ptp(distinct) and distinct[0] >= 0
    is_long = distinct[0] >= _LEAST_LONG_CODE
    return bool(counts_them or is_long or (np.diff(sets) >= 0).all() or np.ptp(sizes) == 0)


def _can_be_judged(sets: Ints) -> bool:
    return bool((np.bincount(sets) > 1).sum() > 2)


def _are_runs(sets: Ints) -> bool:
    return bool(np.count_nonzero(np.diff(sets)) < 1.1 * sets.max())


def _are_the_same(sets: Ints, others: Ints) -> bool:
    return np.array_equal(pd.factorize(sets)[0], pd.factorize(others)[0])


def _names_a_category(name: str) -> bool:
    return bool(NAME_OF_CODES.search(_ID_SUFFIX.sub("", name)))

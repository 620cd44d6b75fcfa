"""Which rows are one subject's: repeated visits, replicates or stacked imputations.

Columns, names, layers and values each propose sets of rows. A proposal is accepted if the rows
of a set are more alike than a real category or a measurement would make them.
"""

import re
from collections.abc import Iterator, Mapping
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

_LEAST_SETS, _SURELY_MANY, _CROWD = 10, 15, 25
_FEW_ROWS, _SOME_ROWS, _MANY_ROWS = 5, 12, 100
_RELATED, _SIMILAR, _ALIKE, _THE_SAME = 0.25, 0.4, 0.6, 0.9  # Intraclass correlations.
_UNLIKELY, _MOST_COLUMNS, _MOST_CODES, _LEAST_LONG_CODE = 1e-4, 50, 10, 100
_MOST_ROWS, _MANY_COLUMNS = 5000, 500
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_ID_SUFFIX = re.compile(r"(?i)[\W_]?id$")


class Subjects(NamedTuple):
    sets: Ints
    """Each row's subject, numbered from 0."""
    sign: str
    """How they were known, as words that follow a count of the sets."""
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

    def find(self) -> Subjects | None:
        """Return the plainest answer, or None."""
        labelled = sorted(self._by_columns(), key=lambda found: -self._strength(found.sets))
        # Numbers that do not count the subjects may be a measurement of theirs, so they come last.
        surest = [found for found in labelled if not self._may_be_measured(found.columns[0])]
        labelled = labelled if self.groups is None else surest
        proposals = chain(surest, self._by_stems(), self._by_layers(), self._by_values(), labelled)
        found = next((one for one in proposals if one.is_plain), next(iter(labelled), None))
        if found is None:
            return None
        aliases = [other.columns[0] for other in surest if _are_the_same(other.sets, found.sets)]
        return found._replace(columns=tuple(aliases) or found.columns)

    def _by_columns(self) -> Iterator[Subjects]:
        for name, labels in self._labels():
            sets = _sets_of(labels)
            is_id = name == self.id or (ID_NAME.search(name) and not _names_a_category(name))
            is_named = is_id and sets.max() > 1
            if self._is_new(sets) and (is_named or self._are_subjects(name, labels, sets)):
                is_plain = bool(sets.max() >= _LEAST_SETS - 1)
                yield Subjects(sets, f"by column {quoted(name)}", (name,), is_plain)

    def _labels(self) -> Iterator[tuple[str, Labels]]:
        """Yield the columns of text, and those of whole numbers that may be codes."""
        schema, values = self.table
        for name, cells in self.codes.items():
            levels = find_levels(cells)
            yield name, np.array([*levels.names, ""])[np.append(levels.of_value, -1)[cells.codes]]
        for j in schema.columns_of("category"):
            if len(schema.levels[j]) >= _LEAST_SETS or ID_NAME.search(schema.names[j]):
                codes = np.nan_to_num(values[:, j], nan=-1).astype(int)
                yield schema.names[j], np.array([*schema.levels[j], ""])[codes]
        numbers = [j for j in schema.columns_of("number") if _may_be_codes(values[:, j])]
        if len(numbers) > _MOST_CODES:  # So many whole-number columns are counts, and not codes.
            numbers = [j for j in numbers if _are_runs(values[:, j])][:_MOST_CODES]
        for j in numbers:
            yield schema.names[j], np.where(np.isnan(values[:, j]), "", values[:, j].astype(str))

    def _by_stems(self) -> Iterator[Subjects]:
        """Names such as S01_rep2 share a beginning or an end."""
        for name, cells in self.codes.items():
            tokens = [_TOKEN.findall(text.casefold()) for text in cells.texts]
            for part in (*(slice(-cut) for cut in (1, 2, 3)), slice(1, None), slice(2, None)):
                stems = np.array([*(" ".join(words[part]) for words in tokens), ""])[cells.codes]
                if self._is_new(sets := _sets_of(stems)) and self._are_subjects(name, stems, sets):
                    yield Subjects(sets, f"by the common part of their names in {quoted(name)}")

    def _by_layers(self) -> Iterator[Subjects]:
        """Imputed tables are stacked under a number, and their rows match one to one.

        The first may lack rows, as where the outcome was imputed too.
        """
        (schema, values), n_rows = self.table, len(self.y)
        used = schema.used if n_rows <= _MOST_ROWS and len(schema.used) <= _MANY_COLUMNS else []
        for j in used:
            _, layers, sizes = np.unique(values[:, j], return_inverse=True, return_counts=True)
            if len(sizes) < 2 or sizes[-1] < _LEAST_SETS or np.ptp(sizes[len(sizes) > 2 :]):
                continue
            last = layers == layers.max()
            place = pd.Series(layers).groupby(layers).rank("first", pct=True).to_numpy()
            apart = np.abs(place[:, None] - place[last])
            n_equal = sum(values[:, k, None] == values[last, k] for k in used if k != j)
            for sets in (apart.argmin(axis=1), (n_equal - apart).argmax(axis=1)):
                is_one_to_one = len(set(zip(layers, sets, strict=True))) > 0.9 * n_rows
                is_equal = np.mean((self.y == self.y[last][sets])[~last]) > 0.8
                if is_one_to_one and is_equal and self._are_replicates(sets, _ALIKE):
                    sign = f"across the tables stacked under {quoted(schema.names[j])}"
                    yield Subjects(np.unique_inverse(sets)[1], sign, (schema.names[j],))

    def _by_values(self) -> Iterator[Subjects]:
        """Near neighbours abound in real tables, so they need one outcome or a regular design."""
        (schema, values), rows = self.table, np.arange(len(self.y))
        sizes = range(min(len(rows) // _LEAST_SETS, _MANY_ROWS), 1, -1)
        for sets in (rows // size for size in sizes if not len(rows) % size):
            if self._are_replicates(sets, _THE_SAME):
                yield Subjects(sets, "by their like values and their places in the table")
        for sets in find_replicates(values[:, schema.columns_of("number", "date")]):
            counts = np.bincount(sets)
            is_even = np.bincount(counts[sets]).max() >= 0.4 * len(sets)
            is_regular = _are_many(sets, 0.7) and (is_even or counts.max() <= 3 * np.median(counts))
            if self._outcome(sets) >= (_RELATED if is_regular else 0.97):
                yield Subjects(sets, "by values that agree too well for chance")
        if self.y.dtype.kind == "f" and self._are_replicates(
            sets := np.unique_inverse(self.y)[1], 0
        ):
            yield Subjects(sets, "by their one outcome and their like values")

    def _are_replicates(self, sets: Ints, least: float) -> bool:
        is_alike = _are_many(sets, 0.5) and self._outcome(sets) >= least
        return is_alike and self._inputs(sets) >= _SIMILAR

    def _may_be_measured(self, name: str) -> bool:
        schema, values = self.table
        if name in self.codes or schema.levels[j := schema.names.index(name)]:
            return False
        return not _count_up(values[:, j])

    def _are_subjects(self, name: str, labels: Labels, sets: Ints) -> bool:
        """Subjects are many and small, and evenly sized or listed together. Categories are not."""
        sizes = np.bincount(sets)
        if not _are_many(sets, 0.3):
            return False
        size, alike = sizes[sets].mean(), self._outcome(sets)
        is_even = sizes.var() < sizes.mean() / 4
        is_regular = is_even or (size <= _SOME_ROWS and _are_runs(sets))
        if self._inputs(sets) >= _ALIKE and (is_regular or size <= _FEW_ROWS):
            return True
        if _names_a_category(name):
            return False
        known = np.unique(labels[labels != ""])
        is_numbered = all(re.search(r"\d", label) for label in known)
        is_quantity = np.mean([label[0].isdecimal() for label in known]) > 0.5
        if is_quantity or (is_numbered and alike < 0.99):
            # Rows of one dose are alike, but so are those of the next dose.
            alike = alike and self._outcome(sets, among_neighbours=True)
        if len(sizes) < _SURELY_MANY or not (is_regular or size <= _FEW_ROWS):
            is_crowd = len(sizes) >= _CROWD and size <= _SOME_ROWS
            return alike >= (0.5 if is_crowd else _THE_SAME)
        return bool(alike >= _RELATED or (is_regular and not is_numbered and sizes.min() > 1))

    def _is_new(self, sets: Ints) -> bool:
        """Whether the sets join any rows, and are not mere unions of the user's own groups."""
        if self.groups is None or not 0 < sets.max() < self.groups.max():
            return bool(sets.max() < len(sets) - 1)
        return bool(pd.Series(sets).groupby(self.groups).nunique().max() > 1)

    def _outcome(self, sets: Ints, among_neighbours: bool = False) -> float:
        """Return the outcome's likeness within the sets, or 0 if chance explains it."""
        alike, p_values = likeness(self._outcomes, sets, among_neighbours)
        level = _UNLIKELY * (10 if among_neighbours else 1) / len(p_values)
        return float(alike.mean()) if p_values.min() < level else 0.0

    def _inputs(self, sets: Ints) -> float:
        """Return the likeness of the typical input, other than one that labels these sets."""
        alike, p_values = likeness(self._columns, sets, among_neighbours=True)
        alike = np.sort(alike * (p_values < 10 * _UNLIKELY))[:-1]
        return float(np.median(alike)) if len(alike) > 1 else 0.0

    def _strength(self, sets: Ints) -> float:
        can_be_judged = (np.bincount(sets) > 1).sum() > 2
        return self._outcome(sets) + self._inputs(sets) if can_be_judged else 0.0

    @cached_property
    def _outcomes(self) -> Floats:
        y = self.y[:, None]
        return (
            standard_ranks(y.astype(np.float64))
            if y.dtype.kind == "f"
            else 1.0 * (y == np.unique(y))
        )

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
    """Whole numbers name subjects by counting them, in runs of rows, or in many digits."""
    known = numbers[~np.isnan(numbers)]
    if (known % 1).any() or not _LEAST_SETS <= len(np.unique(known)) < len(known):
        return False
    return _count_up(known) or _are_runs(known) or bool(known.min() >= _LEAST_LONG_CODE)


def _count_up(numbers: Floats) -> bool:
    distinct = np.unique(numbers[~np.isnan(numbers)])
    return bool(len(distinct) > 0.9 * np.ptp(distinct) or (np.diff(numbers) >= 0).all())


def _are_many(sets: Ints, share: float) -> bool:
    """Whether many sets have several rows, and hold this share of them."""
    is_shared = np.bincount(sets) > 1
    return bool(is_shared.sum() >= _LEAST_SETS and is_shared[sets].mean() >= share)


def _are_runs(codes: Ints | Floats) -> bool:
    return bool(np.count_nonzero(np.diff(codes)) < 1.1 * len(np.unique(codes)))


def _are_the_same(sets: Ints, others: Ints) -> bool:
    return np.array_equal(pd.factorize(sets)[0], pd.factorize(others)[0])


def _names_a_category(name: str) -> bool:
    return bool(NAME_OF_CODES.search(_ID_SUFFIX.sub("", name)))

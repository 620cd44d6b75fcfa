"""What looks wrong in a table's cells, whatever the outcome: codes, outliers and subjects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.core.errors import Caution
from fewrows.core.wording import cite_rows, option, quoted, some
from fewrows.numerics.outliers import find_outliers
from fewrows.table.columns.inference import ID_NAME
from fewrows.table.columns.schema import Schema

_NINES = [10**digits - less for digits in range(2, 9) for less in (1, 2, 3)]
_CODES = np.array([9, 88, 888, 8888, 777, 7777, 99.9, 99.99, 999.9, 999.99, 9999.9, *_NINES])
_CODES = np.r_[_CODES, -_CODES, -1]
_OUTLIER_GAP = 30.0  # Inputs have longer natural tails than a target does.
_NAME_OF_CODES = re.compile(
    r"(?i)(?:^|[\W_])(?:site|cent(?:re|er)|hospital|clinic|ward|batch|plate|operator|region|"
    r"country|race|ethnicity|type|code|category|arm|group|treatment|method)$"
)
_ID_SUFFIX = re.compile(r"(?i)[\W_]?id$")
_LEAST_SUBJECTS, _MOST_ROWS_OF_A_SUBJECT, _ALIKE = 10, 12, 0.6
_MOST_COLUMNS_COMPARED, _LEAST_LONG_CODE = 50, 10_000
_MOST_ROWS_SORTED = 10_000


@dataclass(frozen=True, eq=False)
class Doubts:
    """Questions about typed cells. ``lines`` are the rows' numbers in their file, if any."""

    schema: Schema
    values: Floats
    lines: Ints | None = None

    def about_cells(self) -> list[Caution]:
        codes, outliers = [], []
        for j in self._with_a_far_end():
            cells = self.values[:, j]
            found = find_missing_codes(cells[~np.isnan(cells)])
            codes += [self._cite(j, np.flatnonzero(cells == code)) for code in found]
            rest = np.flatnonzero(~np.isnan(cells) & ~np.isin(cells, found))
            outliers += [
                self._cite(j, rest[[at]]) for at in find_outliers(cells[rest], _OUTLIER_GAP)
            ]
        cautions = {
            "missing_codes": codes
            and f"These were read as measurements, but look like codes for a missing value: "
            f"{some(codes)}. If they are, declare them with {option('missing')}.",
            "wild_cells": outliers
            and f"These lie far from every other value of their column: {some(outliers)}. "
            "If they are "
            "typing errors, correct them.",
        }
        return [Caution(kind, text) for kind, text in cautions.items() if text]

    def about_codes(self) -> list[str]:
        """Ask about a column that numbers a few things, under a name that suggests it."""
        notes = []
        for j in self.schema.columns_of("number"):
            low, high, name = self.schema.low[j], self.schema.high[j], self.schema.names[j]
            if low >= 0 and 2 <= high - low <= 30 and _NAME_OF_CODES.search(name):
                cells = self.values[~np.isnan(self.values[:, j]), j]
                if not (cells % 1).any() and 3 <= len(np.unique(cells)) <= len(cells) / 3:
                    notes.append(
                        f"Column {quoted(name)} holds {low:g} to {high:g}, and was read as a "
                        f"measurement. If those are codes, name it in {option('categorical')}."
                    )
        return notes

    def about_subjects(self, groups: Labels | None) -> list[Caution]:
        """Name the first column that repeats, and names subjects or holds rows that are alike."""
        for j, name in enumerate(self.schema.names):
            if self._is_id(j) and (found := repeated_subjects(name, self.values[:, j], groups, 3)):
                return found
        return []

    def _with_a_far_end(self) -> Iterator[int]:
        """Pass over the columns whose ends are neither codes nor far from the quartiles."""
        columns = np.array(self.schema.columns_of("number"), dtype=int)
        low, high = self.schema.low[columns], self.schema.high[columns]
        ordered = np.sort(self.values[:: 1 + len(self.values) // _MOST_ROWS_SORTED].T[columns])
        count = np.count_nonzero(~np.isnan(ordered), axis=1)
        inner = ordered[np.arange(len(columns)), np.array([count // 10, count - 1 - count // 10])]
        is_far = high - low > _OUTLIER_GAP / 2 * np.nan_to_num(inner[1] - inner[0])
        yield from columns[is_far | np.isin(low, _CODES) | np.isin(high, _CODES)].tolist()

    def _is_id(self, j: int) -> bool:
        kind, name = self.schema.kinds[j], self.schema.names[j]
        if _NAME_OF_CODES.search(_ID_SUFFIX.sub("", name)):  # A site's rows are not one subject's.
            return kind in ("identifier", "number", "category") and self._clusters(j)
        if kind == "identifier" or (kind == "category" and ID_NAME.search(name)):
            return True
        return kind in ("number", "category") and self._clusters(j)

    def _clusters(self, j: int) -> bool:
        """Whether the column holds many small sets of rows, alike in most of the measurements."""
        cells, levels = self.values[:, j], self.schema.levels[j]
        if not levels and not _may_be_codes(cells):
            return False
        _, sets, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        others = [k for k in self.schema.columns_of("number") if k != j][:_MOST_COLUMNS_COMPARED]
        is_even = (
            2 <= np.median(sizes) <= _MOST_ROWS_OF_A_SUBJECT and sizes.std() < sizes.mean() / 2
        )
        if len(sizes) < _LEAST_SUBJECTS or not is_even or len(others) < 2:
            return False
        order = np.argsort(sets, kind="stable")
        steps = np.diff(self.values[:, others][order], axis=0)[np.diff(sets[order]) == 0]
        within = np.nan_to_num(steps**2).mean(axis=0) / 2
        return bool(
            np.median(within / np.maximum(np.nanvar(self.values[:, others], axis=0), 1e-300))
            < 1 - _ALIKE
        )

    def _cite(self, j: int, rows: Ints) -> str:
        value, name = self.values[rows[0], j], quoted(self.schema.names[j])
        return f"{value:.10g} in {name} ({cite_rows(rows, self.lines)})"


def _may_be_codes(numbers: Floats) -> bool:
    """Whole numbers name subjects by counting them, or in many digits as hospital numbers do."""
    if (numbers != np.floor(numbers)).any():
        return False
    return bool(np.ptp(numbers) <= 2 * len(numbers) or numbers.min() >= _LEAST_LONG_CODE)


def find_odd_targets(values: Floats) -> Ints:
    """Return the positions of outliers, and of codes for a missing one."""
    is_odd = np.isin(values, find_missing_codes(values))
    rest = np.flatnonzero(~is_odd)
    is_odd[rest[find_outliers(values[rest])]] = True
    return np.flatnonzero(is_odd)


def find_missing_codes(cells: Floats) -> list[float]:
    """Return the customary codes that stand apart, at either end, from the other values."""
    values, counts = np.unique(cells, return_counts=True)
    plain = np.flatnonzero(~np.isin(values, _CODES))
    if len(plain) < 2:
        return []
    low, high = values[plain[0]], values[plain[-1]]
    found = []
    for value, count in zip(values.tolist(), counts.tolist(), strict=True):
        gap = max(low - value, value - high) / (high - low)
        if abs(value) < 10:  # As likely to be meant, so they must recur and be out of place.
            is_scale = value > 0 and low >= 0 and high <= 5 and not (values % 1).any()
            is_code = count > 1 and (is_scale or (value < 0 < low and len(plain) > 4))
        else:
            least_gap = (0.25 if abs(value) > 100 else 1.0) / min(count, 4) ** 0.5
            is_code = value < 0 <= low or gap > least_gap
        if gap > 0 and is_code:
            found.append(value)
    return found


def repeated_subjects(
    name: str, codes: Floats, groups: Labels | None, least: int = 1
) -> list[Caution]:
    """Return a caution if one of ``least`` or more subjects is in several rows, or groups."""
    units = pd.Series(np.arange(len(codes)) if groups is None else groups).groupby(codes)
    sizes, is_split = units.size(), units.nunique() > 1
    if len(sizes) < least or not is_split.any():
        return []
    elsewhere = "another" if groups is None else "a row of another group"
    text = (
        f"Column {quoted(name)} repeats: {sizes[is_split].sum():,} rows share their value with "
        f"{elsewhere}. If such rows are from one subject, the scores are too good, since the model "
        f"was tested on subjects that it had seen. Use --group {quoted(name)} (groups= in Python)."
    )
    return [Caution("repeated_subjects", text)]

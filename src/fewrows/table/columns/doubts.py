"""What looks wrong in a table's cells, whatever the outcome: codes and outliers."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.errors import Caution
from fewrows.core.wording import cite_rows, option, quoted, some
from fewrows.numerics.outliers import find_outliers
from fewrows.table.cells.codebook import Codebook
from fewrows.table.columns.schema import Schema

_NINES = [10**digits - less for digits in range(2, 9) for less in (1, 2, 3)]
_CODES = np.array([9, 88, 888, 8888, 777, 7777, 99.9, 99.99, 999.9, 999.99, 9999.9, *_NINES])
_CODES = np.r_[_CODES, -_CODES, -1]
_OUTLIER_GAP = 30.0  # Inputs have longer natural tails than a target does.
NAME_OF_CODES = re.compile(
    r"(?i)(?:^|[\W_])(?:site|cent(?:re|er)|hospital|clinic|ward|batch|plate|operator|region|"
    r"country|race|ethnicity|type|code|category|arm|group|treatment|method)$"
)
_MOST_ROWS_SORTED = 10_000


@dataclass(frozen=True, eq=False)
class Doubts:
    """Questions about typed cells. ``lines`` are the rows' numbers in their file, if any."""

    schema: Schema
    values: Floats
    lines: Ints | None = None

    def without_plain_codes(self, spared: Collection[int]) -> tuple["Doubts", list[Caution]]:
        """Make missing, and declare so for new rows, the codes that cannot be measurements."""
        values, declared, cited = self.values.copy(), {}, []
        for j in self._with_a_far_end():
            found, name = find_missing_codes(values[:, j]), self.schema.names[j]
            if j not in spared and (
                codes := [code for code, is_plain in found.items() if is_plain]
            ):
                cited += [self._cite(j, values[:, j] == code) for code in codes]
                values[np.isin(values[:, j], codes), j] = np.nan
                column, texts = self.schema.codebook[name], (f"{code:.10g}" for code in codes)
                declared[name] = replace(column, missing_codes=(*column.missing_codes, *texts))
        if not declared:
            return self, []
        codebook = Codebook({**self.schema.codebook.columns, **declared})
        schema = replace(self.schema.describing(values), codebook=codebook)
        text = f"These lie too far out to be measurements, and were read as missing: {some(cited)}."
        caution = Caution("missing_codes", text, {"keep": list(declared)}, handled=True)
        return Doubts(schema, values, self.lines), [caution]

    def about_cells(self) -> list[Caution]:
        codes, outliers, declared = [], [], []
        for j in self._with_a_far_end():
            cells = self.values[:, j]
            found = list(find_missing_codes(cells))
            codes += [self._cite(j, cells == code) for code in found]
            declared += [f"{self.schema.names[j]}={code:.10g}" for code in found]
            rest = np.flatnonzero(~np.isnan(cells) & ~np.isin(cells, found))
            far = np.unique(cells[rest][find_outliers(cells[rest], _OUTLIER_GAP)])
            outliers += [self._cite(j, cells == value) for value in far]
        cautions = []
        if codes:
            text = (
                "These were read as measurements, but look like codes for a missing value: "
                f"{some(codes)}. If they are, declare them with {option('missing')}."
            )
            cautions.append(Caution("missing_codes", text, {"missing": declared}))
        if outliers:
            text = (
                f"These lie far from every other value of their column: {some(outliers)}. If they "
                "are typing errors, correct them."
            )
            cautions.append(Caution("wild_cells", text))
        return cautions

    def about_codes(self) -> list[str]:
        """Ask about a column that numbers a few things, under a name that suggests it."""
        notes = []
        for j in self.schema.columns_of("number"):
            low, high, name = self.schema.low[j], self.schema.high[j], self.schema.names[j]
            if low >= 0 and 2 <= high - low <= 30 and NAME_OF_CODES.search(name):
                cells = self.values[~np.isnan(self.values[:, j]), j]
                if not (cells % 1).any() and 3 <= len(np.unique(cells)) <= len(cells) / 3:
                    notes.append(
                        f"Column {quoted(name)} holds {low:g} to {high:g}, and was read as a "
                        f"measurement. If those are codes, name it in {option('categorical')}."
                    )
        return notes

    def _with_a_far_end(self) -> Iterator[int]:
        """Pass over the columns whose ends are neither codes nor far from the quartiles."""
        columns = np.array(self.schema.columns_of("number"), dtype=int)
        low, high = self.schema.low[columns], self.schema.high[columns]
        ordered = np.sort(self.values[:: 1 + len(self.values) // _MOST_ROWS_SORTED].T[columns])
        count = np.count_nonzero(~np.isnan(ordered), axis=1)
        inner = ordered[np.arange(len(columns)), np.array([count // 10, count - 1 - count // 10])]
        is_far = high - low > _OUTLIER_GAP / 2 * np.nan_to_num(inner[1] - inner[0])
        yield from columns[is_far | np.isin(low, _CODES) | np.isin(high, _CODES)].tolist()

    def _cite(self, j: int, marked: Bools) -> str:
        rows, name = np.flatnonzero(marked), quoted(self.schema.names[j])
        return f"{self.values[rows[0], j]:.10g} in {name} ({cite_rows(rows, self.lines)})"


def find_odd_targets(values: Floats, X: Floats | None = None) -> Ints:
    """Return the positions of outliers that ``X`` does not explain, and of missing-value codes."""
    is_odd = np.isin(values, list(find_missing_codes(values)))
    rest = np.flatnonzero(~is_odd)
    is_odd[rest[find_outliers(values[rest], X=None if X is None else X[rest])]] = True
    return np.flatnonzero(is_odd)


def find_missing_codes(cells: Floats) -> dict[float, bool]:
    """Return the customary codes that stand apart from the other values, and if they plainly do."""
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    others = values[~np.isin(values, _CODES)]
    if len(others) < 2:
        return {}
    low, high, found = others[0], others[-1], {}
    for value, count in zip(values.tolist(), counts.tolist(), strict=True):
        gap = max(low - value, value - high) / (high - low)
        if abs(value) < 10:  # As likely to be meant, so they must recur and be out of place.
            is_scale = value > 0 and low >= 0 and high <= 5 and not (values % 1).any()
            is_code = count > 1 and (is_scale or (value < 0 < low and len(others) > 4))
        else:
            least_gap = (0.25 if abs(value) > 100 else 1.0) / min(count, 4) ** 0.5
            is_code = value < 0 <= low or gap > least_gap
        if gap > 0 and is_code:
            is_far = gap * min(count, 3) >= 3 or (value <= -9 and low >= 0 and count > 1)
            # A top dose of 99 is about as common as the other doses.
            found[value] = bool(is_far and (count < counts.sum() / 6 or gap > 5))
    return found

"""Typed cells to the finite matrix that the learners take."""

from typing import Annotated

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.records import Record, require
from fewrows.table.columns.schema import Schema

AS_NUMBER = -2
IS_MISSING = -3
_MAX_INDICATORS = 100
"""For one column. Its rarer levels are all zeros, like a level that training never saw."""
_MIN_GAPS, _MIN_GAP_SHARE = 5, 0.05
"""With this many missing cells, a numeric column also gets an indicator of them."""
_LARGEST = 1e100
"""The learners square their input, which must not overflow."""


class Encoding(Record):
    """For each output: the column it comes from, what it shows, and its value in a missing cell."""

    source: Annotated[Ints, "outputs"]
    shows: Annotated[Ints, "outputs"]
    """``AS_NUMBER``, ``IS_MISSING``, or the level of which it is the 0/1 indicator."""
    fill: Annotated[Floats, "outputs"]

    def check(self) -> None:
        require(len(self.source) > 0, "an encoding needs an output")
        require((self.source >= 0).all(), "sources must be columns")
        require(np.isfinite(self.fill).all(), "fill values must be finite")

    def __call__(self, values: Floats) -> Floats:
        cells = values.take(self.source, axis=1)
        missing = np.isnan(cells)
        np.copyto(cells, cells == self.shows, where=self.shows != AS_NUMBER)
        np.copyto(cells, self.fill, where=missing)
        return np.clip(cells, -_LARGEST, _LARGEST, out=cells)

    def names(self, schema: Schema, columns: list[str]) -> list[str]:
        """Name the outputs, given the names of the columns."""
        return [
            columns[source]
            if shows == AS_NUMBER
            else f"{columns[source]} is missing"
            if shows == IS_MISSING
            else f"{columns[source]}={schema.levels[source][shows]}"
            for source, shows in zip(self.source.tolist(), self.shows.tolist(), strict=True)
        ]


def fit_encoding(schema: Schema, values: Floats) -> Encoding:
    """Keep numbers unscaled with medians for missing cells, and give each level an indicator."""
    outputs = []
    often_missing = np.isnan(values).sum(axis=0) >= max(_MIN_GAPS, _MIN_GAP_SHARE * len(values))
    for column in schema.columns_of("number", "date"):
        # Where a column has one value or none, as under a tick box, only the gaps say anything.
        varies = schema.low[column] != schema.high[column]
        if varies:
            outputs.append((column, AS_NUMBER))
        if often_missing[column] or not varies:
            outputs.append((column, IS_MISSING))
    for column in schema.columns_of("category"):
        outputs += [(column, level) for level in _indicated_levels(values[:, column])]
    outputs.sort(key=lambda output: output[0])
    # With nothing to learn from, one constant output lets a learner predict the class shares.
    source, shows = np.array(outputs or [(0, IS_MISSING)], dtype=np.int64).T
    fill = (shows == IS_MISSING).astype(np.float64)
    fill[shows == AS_NUMBER] = _medians(values[:, source[shows == AS_NUMBER]])
    return Encoding(source, shows, fill)


def _indicated_levels(codes: Floats) -> list[int]:
    missing = np.isnan(codes)
    counts = np.bincount(codes[codes >= 0].astype(np.int64))
    commonest = np.argsort(-counts, kind="stable")[:_MAX_INDICATORS]
    levels = sorted(commonest.tolist())
    return [*levels, IS_MISSING] if missing.any() else levels


def _medians(columns: Floats) -> Floats:
    """Return each column's median. One sort, which puts NaN last, is far quicker than nanmedian."""
    ordered = np.sort(columns, axis=0)
    count = (~np.isnan(columns)).sum(axis=0)
    each = np.arange(columns.shape[1])
    return ordered[(count - 1) // 2, each] / 2 + ordered[count // 2, each] / 2

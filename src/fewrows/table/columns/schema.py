"""What was learned about a table's columns, by which new rows are read."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.records import Record, require
from fewrows.numerics.domain import Domain
from fewrows.table.cells.codebook import Codebook

Kind = Literal[
    "number",
    "date",
    "category",
    "identifier",
    "free text",
    "constant",
    "empty",
    "not chosen",
    "too rare",
]

WHY_LEFT_OUT: dict[Kind, str] = {
    "identifier": "it looks like an identifier",
    "free text": "it looks like free text",
    "constant": "it has the same value in every row",
    "empty": "it has no values",
    "not chosen": "it is not among the few that were chosen",
    "too rare": "its terms would describe fewer than five rows",
}
UNKNOWN_RANGE = 1e300
"""Stands for the highest value, and its negative for the lowest, where a model kept neither."""


class Schema(Record):
    """Each column's kind, levels and range.

    Typed cells travel as one float matrix beside their schema: a number as it is, a date in days
    since 1970, a category as its index in ``levels``, and a missing cell as NaN.
    """

    names: tuple[str, ...]
    named: bool
    """False if the columns came without names, and so are matched by position."""
    kinds: tuple[Kind, ...]
    levels: tuple[tuple[str, ...], ...]
    low: Annotated[Floats, "columns"]
    high: Annotated[Floats, "columns"]
    missing: Annotated[Ints, "columns"]
    """How many training cells were missing."""
    decimal: str | None
    date_order: str | None
    codebook: Codebook = Codebook()
    """What the training file declared about these columns, and about the outcome's."""
    domain: Domain | None = None

    def check(self) -> None:
        lengths = {len(self.kinds), len(self.levels), len(self.low), len(set(self.names))}
        require(lengths == {len(self.names)}, "each column needs its own name, a kind and levels")
        require(np.isfinite([self.low, self.high]).all(), "ranges must be finite")
        require(self.decimal in (None, ".", ","), "decimal must be a point or a comma")
        require(self.date_order in (None, "dmy", "mdy"), "date_order must be dmy or mdy")
        days = np.array([self.low, self.high])[:, self.columns_of("date")]
        require((np.abs(days) < 1e7).all(), "dates must be within the calendar")
        if self.domain is not None:
            require(np.isin(self.domain.columns, self.used).all(), "the domain needs used columns")

    def describing(self, values: Floats) -> Self:
        """Return these kinds and levels, with the ranges and gaps of other rows."""
        low, high, missing = extents(values)
        return replace(self, low=low, high=high, missing=missing)

    def columns_of(self, *kinds: Kind) -> list[int]:
        return [index for index, kind in enumerate(self.kinds) if kind in kinds]

    @property
    def used(self) -> list[int]:
        """The columns that a model sees, and that new rows must have."""
        return self.columns_of("number", "date", "category")


def extents(values: Floats) -> tuple[Floats, Floats, Ints]:
    """Return each column's lowest and highest value, or 0 if it has none, and its gaps."""
    low, high = (np.nan_to_num(extreme.reduce(values)) for extreme in (np.fmin, np.fmax))
    return low, high, np.isnan(values).sum(axis=0)

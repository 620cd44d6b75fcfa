"""Each column's distribution in the training rows, from which no row can be rebuilt."""

from typing import Annotated

import numpy as np

from fewrows.core.arrays import Bools, Floats
from fewrows.core.records import Record, require
from fewrows.numerics.disclosure import MIN_ROWS, blur, outer_range
from fewrows.table.columns.schema import Schema

SHARES = np.arange(1, 16) / 16
ROWS_FOR_QUARTILES = 3 * MIN_ROWS
"""With fewer, rounded quartiles are too coarse to print."""
_YEARS = np.arange(-1969, 8031)  # The years 1 to 10000, counted from NumPy's 1970.
_NEW_YEARS_DAYS = _YEARS.astype("datetime64[Y]").astype("datetime64[D]").astype(np.float64)
_LONG_SPAN = 3 * 365


class Summaries(Record):
    """Of the cells that are not missing. A column with none has zeros."""

    n_rows: int
    mean: Annotated[Floats, "columns"]
    sd: Annotated[Floats, "columns"]
    quantiles: Annotated[Floats, "shares columns"]
    """At each of ``SHARES``, and rounded by `blur_cells`."""
    level_counts: tuple[tuple[int, ...], ...]

    def check(self) -> None:
        require(self.n_rows > 0 and len(self.quantiles) == len(SHARES), "summaries are incomplete")
        require(len(self.level_counts) == len(self.mean), "each column needs its counts")

    def without(self, dropped: Bools) -> "Summaries":
        mean, sd, quantiles = (
            np.where(dropped, 0.0, v) for v in (self.mean, self.sd, self.quantiles)
        )
        counts = tuple(() if d else c for d, c in zip(dropped, self.level_counts, strict=True))
        return Summaries(self.n_rows, mean, sd, quantiles, counts)

    def quantile(self, shares: Floats, column: int) -> Floats:
        return np.interp(shares, SHARES, self.quantiles[:, column])


def summarise(schema: Schema, values: Floats) -> Summaries:
    """One sort, which puts NaN last, is far quicker than nanquantile."""
    ordered = np.sort(np.clip(values, -1e100, 1e100), axis=0)
    known = ~np.isnan(ordered)
    count = np.maximum(known.sum(axis=0), 1)
    ordered[~known] = 0.0
    mean = ordered.sum(axis=0) / count
    sd = np.sqrt((known * (ordered - mean) ** 2).sum(axis=0) / np.maximum(count - 1, 1))
    places = SHARES[:, None] * (count - 1)
    below, above = (
        np.take_along_axis(ordered, f(places).astype(int), 0) for f in (np.floor, np.ceil)
    )
    level_counts = tuple(
        tuple((values[:, j] == np.arange(len(levels))[:, None]).sum(axis=1).tolist())
        if levels
        else ()
        for j, levels in enumerate(schema.levels)
    )
    quantiles = np.sort(blur_cells(below + (places % 1) * (above - below), schema, values), axis=0)
    quantiles = np.where(np.isnan(quantiles), mean, quantiles)
    return Summaries(len(values), mean, sd, quantiles, level_counts)


def blur_cells(statistics: Floats, schema: Schema, values: Floats) -> Floats:
    """Return `blur` of a few statistics of each column, with dates rounded by the calendar."""
    blurred = blur(statistics, values)
    for j in schema.columns_of("date"):
        blurred[:, j] = blur_column(statistics[:, j], values[:, j], "date")
    return blurred


def blur_column(statistics: Floats, cells: Floats, kind: str) -> Floats:
    """Return the same for one column."""
    if kind == "date" and _spans_years(cells):
        return _days(blur(_years(statistics), _years(cells)))
    return blur(statistics, cells)


def outer_ranges(schema: Schema, values: Floats) -> tuple[Floats, Floats]:
    """Return each column's `outer_range` likewise, or zeros for a column with no values."""
    ends = np.nan_to_num(outer_range(values))
    for j in schema.columns_of("date"):
        if _spans_years(values[:, j]):
            ends[:, j] = _days(np.array(outer_range(_years(values[:, j]))))
    return ends[0], ends[1]


def _spans_years(days: Floats) -> bool:
    return bool(np.fmax.reduce(days) - np.fmin.reduce(days) > _LONG_SPAN)


def _years(days: Floats) -> Floats:
    return np.interp(days, _NEW_YEARS_DAYS, _YEARS)


def _days(years: Floats) -> Floats:
    return np.interp(years, _YEARS, _NEW_YEARS_DAYS).round()

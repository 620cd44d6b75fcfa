"""Each column's distribution in the training rows, from which no row can be rebuilt."""

from typing import Annotated

import numpy as np

from fewrows.core.arrays import Bools, Floats
from fewrows.core.records import Record, require
from fewrows.table.columns.schema import Schema

SHARES = np.arange(1, 16) / 16


class Summaries(Record):
    """Of the cells that are not missing. A column with none has zeros."""

    n_rows: int
    mean: Annotated[Floats, "columns"]
    sd: Annotated[Floats, "columns"]
    quantiles: Annotated[Floats, "shares columns"]
    """At each of ``SHARES``."""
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
    return Summaries(len(values), mean, sd, below + (places % 1) * (above - below), level_counts)

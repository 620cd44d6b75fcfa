"""A table's columns as a regression's terms: a number's slope, or a contrast for each level."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.errors import InputError
from fewrows.core.wording import quoted
from fewrows.equation.contrasts import Step, reference_level, round_step
from fewrows.table.columns.model import TypedTable
from fewrows.table.columns.summaries import SHARES

_LEAST_RECORDED = 1 / 3


@dataclass(frozen=True, eq=False)
class Predictor:
    name: str
    X: Floats
    """(rows, terms), standardised, and NaN in a row where the column is missing."""
    contrasts: Floats
    """How far each printed comparison moves its term. Any further term is adjusted for, unseen."""
    levels: dict[str, int]
    step: Step | None = None

    @property
    def recorded(self) -> Bools:
        return ~np.isnan(self.X[:, 0])

    @property
    def can_be_imputed(self) -> bool:
        return bool(self.recorded.mean() >= _LEAST_RECORDED)

    @classmethod
    def of(cls, table: TypedTable, column: int, reference: str | None = None) -> Self:
        schema, values = table.schema, table.values[:, column]
        name, levels = schema.names[column], schema.levels[column]
        seen = values[~np.isnan(values)]
        if levels:
            declared = tuple(schema.codebook[name].value_labels.values())
            return cls._of_levels(name, values, levels, reference, declared)
        distinct = np.unique(seen)
        if len(distinct) == 1:  # As under a tick box, only the gaps say anything.
            levels = ("blank", f"{distinct[0]:.10g}")
            return cls._of_levels(name, 1.0 - np.isnan(values), levels, reference, levels)
        if len(distinct) == 2 and schema.kinds[column] == "number":
            levels = tuple(f"{value:.10g}" for value in distinct)
            return cls._of_levels(name, np.sign(values - distinct[0]), levels, reference, levels)
        if reference is not None:
            raise InputError(
                f"--reference names {quoted(name)}, which is a number and has no levels. To "
                "compare its values with one of them, name it with --categorical too."
            )
        X, (sd,) = standardised(values[:, None])
        step = round_step(sd, np.quantile(seen, SHARES), schema.kinds[column] == "date")
        return cls(name, X, np.array([step.size / sd]), {}, step)

    @classmethod
    def _of_levels(
        cls,
        name: str,
        codes: Floats,
        levels: tuple[str, ...],
        reference: str | None,
        declared: tuple[str, ...],
    ) -> Self:
        """Rows of the code -1 have a level too rare to name."""
        counts = [int(np.sum(codes == code)) for code in range(len(levels))]
        first = reference_level(name, levels, counts, reference, declared)
        others = [code for code, count in enumerate(counts) if count and code != first]
        indicators = codes[:, None] == [*others, -1][: len(others) + (-1 in codes)]
        X, sds = standardised(np.where(np.isnan(codes)[:, None], np.nan, indicators))
        return cls(
            name, X, 1 / sds[: len(others)], {levels[c]: counts[c] for c in (first, *others)}
        )


def terms_of(predictors: list[Predictor]) -> list[Ints]:
    """Return where each predictor's terms stand when they are put side by side."""
    ends = np.cumsum([p.X.shape[1] for p in predictors])
    return np.split(np.arange(ends[-1]), ends[:-1])


def standardised(X: Floats) -> tuple[Floats, Floats]:
    """Return X with columns of mean 0 and spread 1, or else of zeros, and the spreads they had."""
    centred = (clipped := np.clip(X, -1e100, 1e100)) - np.nanmean(clipped, axis=0)
    sds = np.sqrt(np.nanmean(centred**2, axis=0))
    return centred / np.where(sds > 0, sds, 1.0), sds


def indicators(codes: Ints) -> Floats:
    """Return a standardised term for each code but the commonest."""
    others = np.argsort(-np.bincount(codes), kind="stable")[1:]
    return standardised(1.0 * (codes[:, None] == others))[0]

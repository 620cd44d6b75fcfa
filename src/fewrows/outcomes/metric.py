"""A metric: how one score is computed, bounded, compared and shown."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.outcomes.intervals import Scale, Score


@dataclass(frozen=True, kw_only=True)
class Metric:
    title: str
    name: str
    """As it stands in a sentence."""
    meaning: str
    scorer: Callable[[Any, Floats, Ints], Score]
    """Takes targets, predictions (repeats, rows, k) and folds (repeats, rows), all distinct."""
    scale: Scale
    bounds: tuple[float, float] = (0.0, 1.0)
    lower_is_better: bool = False
    ideal: float | None = None
    """The value to be near, for a metric that is neither better high nor better low."""
    has_units: bool = False
    """Whether it is in the target's units, so that it needs significant digits."""
    is_share: bool = False
    """Whether it is shown in percent."""
    shown_times: float = 1.0
    """What turns it into the scale that readers know, of which ``meaning`` speaks."""
    chance: Callable[[Score], float] | None = None
    """The score of the null model, where that is certain."""
    is_fitted: bool = False
    """Whether it is a coefficient of a regression of the targets on the predictions."""

    @property
    def needs_variation(self) -> bool:
        """Whether it means nothing for rows that all had the same outcome."""
        return self.is_fitted or self.chance is not None


def mean_score(values: Floats, strata: Ints | None = None) -> Score:
    """Average the known ``values`` (repeats, rows) in each stratum, and then over strata."""
    strata = np.zeros(values.shape[1], np.int64) if strata is None else np.unique_inverse(strata)[1]
    totals = np.bincount(strata, np.nansum(values, axis=0))
    counts = np.bincount(strata, (~np.isnan(values)).sum(axis=0))
    influence = shares_of_error(known_mean(values, axis=0), strata) / len(counts)
    return Score(totals / np.where(counts, counts, np.nan), np.bincount(strata), influence)


def shares_of_error(values: Floats, strata: Ints) -> Floats:
    """Return (value - its stratum's mean) / the stratum's size, and 0 for a NaN."""
    known = ~np.isnan(values)
    sizes = np.maximum(np.bincount(strata, known), 1.0)
    means = np.bincount(strata, np.where(known, values, 0.0)) / sizes
    return np.where(known, (values - means[strata]) / sizes[strata], 0.0)


def known_mean(values: Floats, axis: int) -> Floats:
    """Like ``np.nanmean``, without its warning where every value is NaN."""
    counts = (~np.isnan(values)).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(counts, counts, np.nan)

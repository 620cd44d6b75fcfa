"""A metric, the score that it gives, and how sure the scored rows can make that score."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import stdtrit

from fewrows.core.arrays import Floats, Ints

_GROUP_LEARNING = 0.3  # Chosen by simulation.


@dataclass(frozen=True, eq=False)
class Score:
    """One metric's value, with the two views of its spread that the intervals use.

    ``by_stratum`` has one value, or one for each stratum that counts equally; ``sizes`` are their
    rows. ``by_fold`` is NaN for a fold that cannot give the metric. ``influence`` holds each row's
    share of the estimate's error, to first order; it sums to zero. ``unseen_variance`` is what the
    sample is known to leave out.
    """

    by_stratum: Floats
    sizes: Ints
    by_fold: Floats
    influence: Floats
    unseen_variance: float = 0.0

    @property
    def estimate(self) -> float:
        return float(self.by_stratum.mean())

    def transformed(self, value: float, slope: float) -> Self:
        """Return the score of a function of this one, given its value and slope at the estimate."""
        by_fold = value + slope * (self.by_fold - self.estimate)
        influence, unseen = slope * self.influence, slope**2 * self.unseen_variance
        return type(self)(np.array([value]), self.sizes, by_fold, influence, unseen)

    def __sub__(self, other: Self) -> Self:
        return replace(
            self,
            by_stratum=self.by_stratum - other.by_stratum,
            by_fold=self.by_fold - other.by_fold,
            influence=self.influence - other.influence,
        )


@dataclass(frozen=True, eq=False)
class Sampling:
    """The independent unit, from 0, of each scored row, and the number K of folds behind them.

    One fold is a fixed model, which learned nothing from these rows.
    """

    units: Ints
    n_folds: int

    @property
    def overlap(self) -> float:
        """1 / (K - 1), the variance added by the training rows that the folds share."""
        return 1 / (self.n_folds - 1) if self.n_folds > 1 else 0.0

    @property
    def group_overlap(self) -> float:
        """The overlap where units average two rows or more, falling to 0 for single rows."""
        return self.overlap * min(2 * (1 - (self.units.max() + 1) / len(self.units)), 1.0)

    @cached_property
    def quantile(self) -> float:
        """Student's 97.5% point t, on one degree of freedom fewer than there are units.

        Cross-validated groups widen it: which groups were learned from also moves the score.
        """
        return stdtrit(self.units.max(), 0.975) * (1 + _GROUP_LEARNING * self.group_overlap)

    def variance(self, influence: Floats) -> float:
        """Return Σ U_g² · G / (G - 1), with U_g the sum of the influence in unit g of G."""
        by_unit = np.bincount(self.units, influence)
        return float(by_unit @ by_unit * len(by_unit) / (len(by_unit) - 1))

    def half_width(self, influence: Floats, unseen: float = 0.0) -> float:
        """Return t √(v (1 + overlap)).

        With U_g the sum of the influence in unit g of G, v = Σ U_g² · G / (G - 1) + ``unseen``.
        """
        by_unit = np.bincount(self.units, influence)
        variance = by_unit @ by_unit * len(by_unit) / (len(by_unit) - 1) + unseen
        return float(self.quantile * np.sqrt(variance * (1 + self.overlap)))

    def variance_factor(self, influence: Floats) -> float:
        """Return t² max(D, 1), for the design effect D by which groups raise a variance.

        D = (Σ_g U_g² + m / n²) / (Σ_i u_i² + 1 / n²), for the influences u of n rows and their sums
        U in units of sizes n_g. The added terms are one more wrong row, and m = Σ n_g² / n makes
        D that of wholly alike groups where no error was seen.
        """
        by_unit, sizes = np.bincount(self.units, influence), np.bincount(self.units)
        one_error, typical_size = len(influence) ** -2.0, sizes @ sizes / sizes.sum()
        effect = (by_unit @ by_unit + typical_size * one_error) / (
            influence @ influence + one_error
        )
        return self.quantile**2 * max(effect, 1.0)


@dataclass(frozen=True, kw_only=True)
class Metric:
    """How one score is computed, bounded, compared and shown."""

    title: str
    name: str
    """As it stands in a sentence."""
    meaning: str
    scorer: Callable[[Any, Floats, Ints], Score]
    """Takes targets, predictions (repeats, rows, k) and folds (repeats, rows), all distinct."""
    interval: Callable[[Score, Sampling], tuple[float, float]]
    """The 95% interval that the sampling of rows gives."""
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
    """The score of any guess, where that is certain."""
    is_fitted: bool = False
    """Whether it is a coefficient of a regression of the targets on the predictions."""
    unseen_disagreement: float = 0.5
    """Rows on which two models are taken to differ by 1, beyond those seen.

    That adds this / rows² to the variance of their difference.
    """
    paired_widening: float = 1.0
    """What the half-width of a difference is multiplied by."""

    @property
    def needs_variation(self) -> bool:
        """Whether it means nothing for rows that all had the same outcome."""
        return self.is_fitted or self.chance is not None


def mean_score(values: Floats, folds: Ints, strata: Ints | None = None) -> Score:
    """Average the known ``values`` (repeats, rows) in each stratum, and then over strata.

    So a fold counts by its rows, and may lack a stratum. Its own score is the estimate plus, on
    average over its strata, (its mean - the stratum's) · its rows / a fold's mean number of rows.
    """
    strata = np.zeros_like(folds[0]) if strata is None else np.unique_inverse(strata)[1]
    known, shape = ~np.isnan(values), (folds.max() + 1, strata.max() + 1)
    totals, counts = np.zeros(shape), np.zeros(shape)
    np.add.at(totals, (folds, strata), np.where(known, values, 0.0))
    np.add.at(counts, (folds, strata), known)
    with np.errstate(invalid="ignore"):  # NaN is the answer for a stratum or fold with no value.
        by_stratum = totals.sum(axis=0) / counts.sum(axis=0)
        even_share = counts.sum(axis=0) / (counts > 0).sum(axis=0)
        deviations = np.where(counts > 0, (totals - counts * by_stratum) / even_share, np.nan)
    by_fold = by_stratum.mean() + known_mean(deviations, axis=1)
    influence = shares_of_error(known_mean(values, axis=0), strata) / shape[1]
    return Score(by_stratum, np.bincount(strata), by_fold, influence)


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

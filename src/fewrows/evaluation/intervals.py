"""95% intervals for the score that the model fitted on all rows would get on new rows.

Each covers two intervals. The spread between folds sees how unstable the learner is, but not the
luck of the sample, because stratified folds all share its class counts. The spread between rows
sees that luck. docs/methods/evaluation.md has the formulas; benchmarks/coverage.py checks them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from fewrows.evaluation.design import Design
from fewrows.evaluation.metrics import CLASS_MEANS, LOSSES, Score
from fewrows.evaluation.result import Rival
from fewrows.numerics.arrays import Floats, Ints

COLUMNS = ["estimate", "low", "high"]

_UPPER_TAIL = 0.975
_CEILINGS = {"log_loss": np.inf, "brier": 2.0}

# These four were chosen by simulation.
_FOLD_SHARE = 0.8  # Of the interval between folds; at full width the span of two is too wide.
_PAIRED_LOG_LOSS = 1.25  # Rare, costly mistakes make a difference of log-losses heavy-tailed.
_UNSEEN_LOSS = 0.25  # The least variance of a row's loss, per unit of its mean.
_UNSEEN_DISAGREEMENT = 0.5  # Rows on which two models are taken to differ, beyond those seen.

_AUC_GRID = np.linspace(0.0, 1.0, 10_001)


@dataclass(frozen=True, eq=False)
class Sample:
    """The scored rows as evidence: how they cluster, and how far a standard error must reach."""

    units: Ints
    class_counts: Ints
    n_folds: int
    reach: float

    @classmethod
    def of(cls, design: Design, rows: Ints | None = None) -> Self:
        rows = np.flatnonzero(design.assessed) if rows is None else rows
        units = np.unique(design.units[rows], return_inverse=True)[1]
        _, counts = np.unique(design.y[rows], return_counts=True)
        return cls(units, counts, design.n_folds, stdtrit(units.max(), _UPPER_TAIL))

    def stratum_sizes(self, metric: str) -> Ints:
        return self.class_counts if metric in CLASS_MEANS else np.array([len(self.units)])

    def row_half_width(self, influence: Floats, unseen: float = 0.0) -> float:
        """Sum the influence within units, and allow 1 / (K - 1) more for shared training rows."""
        by_unit = np.bincount(self.units, influence)
        variance = by_unit @ by_unit * len(by_unit) / (len(by_unit) - 1) + unseen
        return float(self.reach * np.sqrt(variance * self.n_folds / (self.n_folds - 1)))

    def fold_half_width(self, by_fold: Floats) -> float:
        """Nadeau and Bengio's, with a normal quantile: the row interval guards a lucky spread."""
        known = by_fold[~np.isnan(by_fold)]
        if len(known) < 2:
            return 0.0
        variance = known.var(ddof=1) * (1 / len(known) + 1 / (self.n_folds - 1))
        return ndtri(_UPPER_TAIL) * np.sqrt(variance)

    def variance_factor(self, influence: Floats) -> float:
        """Return reach² times the design effect, the factor by which groups raise a variance.

        One imagined error, as alike within its group as can be, decides where none was seen.
        """
        by_unit, sizes = np.bincount(self.units, influence), np.bincount(self.units)
        one_error, typical_size = len(influence) ** -2.0, sizes @ sizes / sizes.sum()
        effect = (by_unit @ by_unit + typical_size * one_error) / (
            influence @ influence + one_error
        )
        return self.reach**2 * max(effect, 1.0)


def summarise(scores: dict[str, Score], design: Design) -> pd.DataFrame:
    """Return each metric's estimate and interval."""
    sample, rows = Sample.of(design), {}
    for metric, score in scores.items():
        low, high = _row_interval(metric, score, sample)
        half = _FOLD_SHARE * sample.fold_half_width(score.by_fold)
        ends = min(low, score.estimate - half), max(high, score.estimate + half)
        rows[metric] = score.estimate, *np.clip(ends, 0.0, _CEILINGS.get(metric, 1.0))
    return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)


def compare(ours: dict[str, Score], theirs: dict[str, Score], design: Design) -> pd.DataFrame:
    """Return each metric's difference, ours minus theirs, with a paired interval."""
    sample, rows = Sample.of(design), {}
    for metric in ours:
        gap = ours[metric] - theirs[metric]
        sizes = sample.stratum_sizes(metric)
        unseen = _UNSEEN_DISAGREEMENT * (np.mean(1 / sizes) / len(sizes)) ** 2
        half = max(
            sample.row_half_width(gap.influence, unseen), sample.fold_half_width(gap.by_fold)
        )
        if metric == "log_loss":
            half *= _PAIRED_LOG_LOSS
        rows[metric] = gap.estimate, gap.estimate - half, gap.estimate + half
    return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)


def against_guessing(
    ours: dict[str, Score], class_shares: dict[str, Score], design: Design
) -> Rival:
    """Compare with predicting the class shares, whose balanced accuracy and AUC are certain."""
    summary, difference = summarise(class_shares, design), compare(ours, class_shares, design)
    own = summarise(ours, design)
    for metric, chance in zip(CLASS_MEANS, (1 / len(ours["roc_auc"].by_stratum), 0.5), strict=True):
        summary.loc[metric], difference.loc[metric] = chance, own.loc[metric] - chance
    return Rival(summary, difference)


def _row_interval(metric: str, score: Score, sample: Sample) -> tuple[float, float]:
    factor, sizes = sample.variance_factor(score.influence), sample.stratum_sizes(metric)
    if metric in LOSSES:
        half = sample.row_half_width(score.influence)
        return loss_interval(score.estimate, half, _UNSEEN_LOSS * factor / sizes.sum())
    if metric == "roc_auc":
        return auc_interval(score.estimate, sizes, factor)
    return rates_interval(score.by_stratum, sizes, factor)


def rates_interval(rates: Floats, sizes: Ints, factor: float) -> tuple[float, float]:
    """An interval for the mean of independent rates, each side adding Wilson's in quadrature.

    Wilson's holds every θ with (rate - θ)² ≤ factor · θ(1 - θ) / size.
    """
    k = factor / sizes
    shift = k * (0.5 - rates) / (1 + k)
    half = np.sqrt(k * rates * (1 - rates) + k**2 / 4) / (1 + k)
    below, above = np.linalg.norm([half - shift, half + shift], axis=1) / len(rates)
    return rates.mean() - below, rates.mean() + above


def auc_interval(estimate: float, class_counts: Ints, factor: float) -> tuple[float, float]:
    """Span every θ with (estimate - θ)² ≤ factor · var(θ), by Hanley and McNeil's variance.

    Near chance that variance doubles: a pattern in the noise is both learned and scored.
    """
    theta, n = _AUC_GRID, class_counts.sum()
    per_pair = np.mean(1 / (class_counts * (n - class_counts))) * 2 / len(class_counts)
    shared_rows = (n / 2 - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta))
    near_chance = (4 * theta * (1 - theta)) ** 8
    variance = per_pair * theta * (1 - theta) * (1 + shared_rows) * (1 + near_chance)
    inside = theta[(estimate - theta) ** 2 <= factor * variance]
    return inside.min(initial=estimate), inside.max(initial=estimate)


def loss_interval(estimate: float, half: float, least_rate: float) -> tuple[float, float]:
    """Go down by ``half``, and up to the θ with (θ - estimate)² = rate · θ.

    A sample that missed the rare, costly mistakes has both a low mean and a low spread, so above
    the estimate the variance is taken to grow with θ.
    """
    rate = max(half**2 / estimate if estimate else 0.0, least_rate)
    return estimate - half, estimate + rate / 2 + np.sqrt(rate * estimate + rate**2 / 4)

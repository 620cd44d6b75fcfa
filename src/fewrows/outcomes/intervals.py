"""Every 95% interval: one variance, and the scale on which it is laid out.

docs/methods/evaluation.md states the method, and benchmarks/coverage.py derives the constants.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from fewrows.core.arrays import Floats, Ints

UNSEEN_LOSS = 1.5
"""The loss of one more row or group that the sample missed, in units of the mean loss."""
PESSIMISM = 0.5
"""How much better the delivered model may be than a fold's, in standard errors of learning."""
SKEW_VARIANCE = 10.0
"""What a squared error's relative variance is taken to gain from the target's squared skewness."""
MOST_UNSTABLE = 0.75
"""The instability above which a calibration slope gets no interval, as none would hold it."""

_WIDEST_LOG_RATIO = 5.0


@dataclass(frozen=True, eq=False)
class Score:
    """One metric's value, and what its interval needs."""

    by_stratum: Floats
    """One value, or one for each stratum that counts equally."""
    sizes: Ints
    """The rows of each stratum."""
    influence: Floats
    """Each row's share of the estimate's error, to first order. It sums to zero."""
    least_variance: float = 0.0
    """What theory gives for independent rows, for when their own spread shows too little."""
    null_influence: Floats | float = 0.0
    """The influence on the null model's score, which no training rows would change."""

    @classmethod
    def of(cls, estimate: float, influence: Floats, least_variance: float = 0.0) -> Self:
        return cls(np.array([estimate]), np.array([len(influence)]), influence, least_variance)

    @property
    def estimate(self) -> float:
        return float(self.by_stratum.mean())

    def __sub__(self, other: Self) -> Self:
        gap = self.by_stratum - other.by_stratum
        return type(self)(gap, self.sizes, self.influence - other.influence)


@dataclass(frozen=True, eq=False)
class Sampling:
    """What a score's error comes from: the rows or groups drawn, and what was learned from them."""

    units: Ints
    """The independent unit of each scored row, from 0."""
    instability: float = 0.0
    """As in `FoldPlan`. It is 0 for a model that was fitted elsewhere."""
    share: float = 1.0
    """The share of the table's rows that are scored. Only pairs of those add to the variance."""
    folds: Ints | None = None
    """(repeats, rows), where the folds are random parts of the rows."""

    @cached_property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def quantile(self) -> float:
        return float(stdtrit(self.n_units - 1, 0.975))

    def variance(self, influence: Floats) -> float:
        """Return Σ U² · G / (G - 1), for the sums U of the influence in each of G units."""
        by_unit = np.bincount(self.units, influence)
        return float(by_unit @ by_unit * self.n_units / (self.n_units - 1))

    def learning_variance(self, score: Score) -> float:
        """Return what the rows add by training each other's models (Bengio and Grandvalet, 2004).

        For a linear smoother, the unstable part of the predictions counts exactly twice.
        """
        return self.instability * self.share * self.variance(score.influence - score.null_influence)

    def between_models(self, values: Floats, weights: Floats) -> float:
        """Return the variance of the folds' weighted means, beyond what their rows explain.

        That excess is noisy, so it counts only as far as the models are known to be unstable.
        """
        if self.folds is None or not weights.any():
            return 0.0
        found = []
        for repeat, folds in zip(
            np.broadcast_to(values, self.folds.shape), self.folds, strict=True
        ):
            influence = weights * (repeat - np.average(repeat, weights=weights)) / weights.sum()
            n_folds = folds.max() + 1
            between = np.sum(np.bincount(folds, influence) ** 2) * n_folds / max(n_folds - 1, 1)
            found.append(n_folds * (between - self.variance(influence)))
        return self.instability * max(float(np.mean(found)), 0.0)

    def total_variance(self, score: Score) -> float:
        """Add the rows' variance, that of learning, and one more unit like the most influential."""
        influence, sampled = score.influence, self.variance(score.influence)
        design_effect = sampled / (influence @ influence) if influence.any() else 1.0
        sampled += np.max(np.bincount(self.units, influence) ** 2)
        least = score.least_variance * max(design_effect, 1.0)
        return float(max(sampled, least) + self.learning_variance(score))

    def half_width(self, score: Score, unseen: float = 0.0) -> float:
        """``unseen`` is how far a unit that the sample missed would move the estimate."""
        return self.quantile * float(np.sqrt(self.total_variance(score) + unseen**2))

    def pessimism(self, score: Score) -> float:
        """Return how far an interval reaches on its good side for the rows that a fold lacks."""
        return PESSIMISM * float(np.sqrt(self.learning_variance(score)))


class Scale(NamedTuple):
    """How a kind of score is distributed."""

    interval: Callable[[Score, Sampling], tuple[float, float]]
    unseen: Callable[[Score, Sampling], float]
    """How far one more badly predicted unit would move it."""


def _unseen_miss(score: Score, sampling: Sampling) -> float:
    """One row's or group's share of a rate, whose strata count equally."""
    return (
        float(np.mean(1 / score.sizes) / len(score.sizes)) * len(sampling.units) / sampling.n_units
    )


def rate_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    """Wilson's interval, on the number of rows at which a share would have this variance.

    Half an unseen miss keeps that number at the rows' own where the rate is 0 or 1.
    """
    rate, miss = min(max(score.estimate, 0.0), 1.0), _unseen_miss(score, sampling)
    size = (rate * (1 - rate) + miss / 2) / (sampling.total_variance(score) + miss**2 / 2)
    k = sampling.quantile**2 / size
    middle, half = rate + k / 2, np.sqrt(k * rate * (1 - rate) + k**2 / 4)
    return (middle - half) / (1 + k), (middle + half) / (1 + k) + sampling.pessimism(score)


def _unseen_loss(score: Score, sampling: Sampling) -> float:
    return UNSEEN_LOSS * score.estimate / sampling.n_units


def _loss_interval(score: Score, sampling: Sampling, power: int = 1) -> tuple[float, float]:
    """On the log scale. A missed heavy tail can only raise a loss, so only the top has a floor."""
    unseen = power * _unseen_loss(score, sampling)
    down = sampling.half_width(replace(score, least_variance=0.0), unseen)
    up = sampling.half_width(score, unseen)
    return _on_logs(score.estimate, down + sampling.pessimism(score), up)


def _miss_loss_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    """By the rule of three, even a perfect sample may hide 3 misses. Each costs about ½."""
    low, high = _loss_interval(score, sampling)
    return low, max(high, score.estimate + 3 / 2 / sampling.n_units)


def _unexplained(r2: Score) -> Score:
    """1 - R² is the square of a relative error, so an unseen unit moves it twice as far."""
    return replace(r2, by_stratum=1 - r2.by_stratum)


def _r2_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    low, high = _loss_interval(_unexplained(score), sampling, power=2)
    return 1 - high, 1 - low


def _ratio_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    half = sampling.half_width(score)
    return _on_logs(score.estimate, half, half) if score.estimate > 0 else (0.0, 2 * half)


def _symmetric_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    half = sampling.half_width(score)
    return score.estimate - half, score.estimate + half + sampling.pessimism(score)


def _slope_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    """How far a model of mostly noise is shrunk, and so its slope, is itself mostly luck.

    Each fold's intercept also takes a degree of freedom, which matters with few groups.
    """
    n_intercepts = 1 if sampling.folds is None else sampling.folds.max() + 1
    if sampling.instability > MOST_UNSTABLE or sampling.n_units <= n_intercepts:
        return np.nan, np.nan
    lost = np.sqrt((sampling.n_units - 1) / (sampling.n_units - n_intercepts))
    return _symmetric_interval(replace(score, influence=lost * score.influence), sampling)


def _on_logs(estimate: float, down: float, up: float) -> tuple[float, float]:
    if estimate <= 0:
        return 0.0, 0.0
    low, high = estimate * np.exp(np.minimum(np.array([-down, up]) / estimate, _WIDEST_LOG_RATIO))
    return low, high


RATE = Scale(rate_interval, lambda score, sampling: _unseen_miss(score, sampling) / 2)
LOSS = Scale(_loss_interval, _unseen_loss)
LOSS_OF_MISSES = Scale(_miss_loss_interval, _unseen_loss)
EXPLAINED = Scale(
    _r2_interval, lambda score, sampling: 2 * _unseen_loss(_unexplained(score), sampling)
)
RATIO = Scale(_ratio_interval, lambda score, sampling: 0.0)
UNBOUNDED = Scale(_symmetric_interval, lambda score, sampling: 0.0)
SLOPE = Scale(_slope_interval, lambda score, sampling: 0.0)

"""The 95% intervals that the sampling of rows gives a rate, an area under a curve and a loss."""

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.outcomes.metric import Sampling, Score

# These three were chosen by simulation.
_UNSEEN_LOSS = 0.25  # The least variance of a row's loss, per unit of its mean.
_LEARNING_GAIN = 0.7
_GROUP_RANKING_GAIN = 0.8

_WIDEST_LOG_RATIO = 5.0
_AUC_GRID = np.linspace(0.0, 1.0, 10_001)


def wilson(rates: Floats, sizes: Floats, factor: float = 1.96**2) -> tuple[Floats, Floats]:
    """Return the least and the greatest θ with (rate - θ)² ≤ factor · θ(1 - θ) / size."""
    k = factor / sizes
    center = (rates + k / 2) / (1 + k)
    half = np.sqrt(k * rates * (1 - rates) + k**2 / 4) / (1 + k)
    return center - half, center + half


def rates_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    """For the mean of k independent rates, each side is √Σ (Wilson's end - rate)² / k."""
    rates = score.by_stratum
    ends = wilson(rates, score.sizes.astype(np.float64), sampling.variance_factor(score.influence))
    below, above = np.linalg.norm(np.array(ends) - rates, axis=1) / len(rates)
    return score.estimate - below, score.estimate + above * _gain(sampling)


def auc_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    """Span every θ with (estimate - θ)² ≤ t² D var(θ), by Hanley and McNeil's variance.

    In cross-validation it doubles near chance: a pattern in the noise is both learned and scored.
    """
    theta, sizes, n = _AUC_GRID, score.sizes, score.sizes.sum()
    per_pair = np.mean(1 / (sizes * (n - sizes))) * 2 / len(sizes)
    shared_rows = (n / 2 - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta))
    near_chance = (4 * theta * (1 - theta)) ** 8 if sampling.overlap else 0.0
    variance = per_pair * theta * (1 - theta) * (1 + shared_rows) * (1 + near_chance)
    factor = sampling.variance_factor(score.influence)
    gain = _gain(sampling) + _GROUP_RANKING_GAIN * sampling.group_overlap
    gaps = np.where(theta > score.estimate, 1 / gain, 1.0) * (theta - score.estimate)
    inside = theta[gaps**2 <= factor * variance]
    return inside.min(initial=score.estimate), inside.max(initial=score.estimate)


def loss_interval(
    score: Score, sampling: Sampling, unseen: float = _UNSEEN_LOSS
) -> tuple[float, float]:
    """Go down by the half-width h, and up to the θ with (θ - estimate)² = h² θ / estimate.

    A sample that missed the rare, costly mistakes has both a low mean and a low spread, so above
    the estimate the variance is taken to grow with θ.
    """
    estimate, half = score.estimate, sampling.half_width(score.influence)
    least_rate = unseen * sampling.variance_factor(score.influence) / score.sizes.sum()
    rate = max(half**2 / estimate if estimate else 0.0, least_rate)
    return estimate - half, estimate + rate / 2 + np.sqrt(rate * estimate + rate**2 / 4)


def _gain(sampling: Sampling) -> float:
    """Stretch the upper side, as the delivered model learns from more rows than a fold's does."""
    return 1 + _LEARNING_GAIN * sampling.overlap


def skewed_interval(
    score: Score, sampling: Sampling, pessimism: float, share_below: float = 0.0
) -> tuple[float, float]:
    """An interval on the log scale, for the mean of errors that may have a heavy tail.

    With r the half-width over the estimate and w = t² D · unseen variance / estimate², it goes up
    by √(r² + w), for the large errors that the sample missed. It goes down by √(r² +
    ``share_below`` · w) + ``pessimism`` · overlap · t² D / rows, since the delivered model learns
    from more rows than a fold's does.
    """
    estimate = score.estimate
    if estimate <= 0:
        return 0.0, 0.0
    factor = sampling.variance_factor(score.influence / estimate)
    relative = sampling.half_width(score.influence) / estimate
    unseen = factor * score.unseen_variance / estimate**2
    learning = pessimism * sampling.overlap * factor / len(score.influence)
    down = np.sqrt(relative**2 + share_below * unseen) + learning
    up = np.sqrt(relative**2 + unseen)
    return estimate * np.exp(-down), estimate * np.exp(min(up, _WIDEST_LOG_RATIO))


def symmetric_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    half = sampling.half_width(score.influence, score.unseen_variance)
    return score.estimate - half, score.estimate + half


def ratio_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    """Return estimate · exp(± h / estimate) for the half-width h, or (0, 2h) from 0."""
    half = sampling.half_width(score.influence, score.unseen_variance)
    if score.estimate <= 0:
        return 0.0, 2 * half
    factor = np.exp(min(half / score.estimate, _WIDEST_LOG_RATIO))
    return score.estimate / factor, score.estimate * factor

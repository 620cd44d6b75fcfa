"""Whether each row had the event by the horizon, where censoring hides that for some."""

from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Bools, Floats
from fewrows.numerics.survival import FollowUp, censoring_curve, censoring_weights


def follow_up_of(y: Floats) -> FollowUp:
    """Read encoded targets, whose columns are the time and its code."""
    return FollowUp.of(y[:, 0], y[:, 1])


class AtHorizon(NamedTuple):
    """The rows whose state at the horizon is known, weighted to stand in for the others."""

    follow_up: FollowUp
    horizon: float
    happened: Bools
    weights: Floats

    @classmethod
    def of(cls, y: Floats, horizon: float) -> "AtHorizon":
        time, event, _ = follow_up = follow_up_of(y)
        weights = censoring_weights(follow_up, horizon)
        return cls(follow_up, horizon, event & (time <= horizon), weights)

    @property
    def is_reached(self) -> bool:
        """False if follow-up ends too soon, so that nobody can stand in for the last rows."""
        return bool(np.isclose(self.weights.mean(), 1.0))

    @property
    def has_both_sides(self) -> bool:
        return bool(self.happened.any() and self.weights[~self.happened].any())

    def through_the_weights(self, shares: Floats) -> Floats:
        """Return each row's influence on a weighted sum by way of the censoring curve.

        ``shares`` are the terms of the sum. A row censored at u hands its weight to the rows that
        remain, so its influence is the mean q(u) of their terms, less the q(u) that it could expect
        at each u that it was exposed to: ∫ q dM, for the martingale M of its censoring.
        """
        time, curve = self.follow_up.time, censoring_curve(self.follow_up)
        times = curve.times[curve.times < self.horizon]
        hazards = 1 - curve(times) / curve.just_before(times)
        order = np.argsort(time)
        first_later = np.searchsorted(time[order], times, side="right")
        remaining = np.r_[np.cumsum(shares[order][::-1])[::-1], 0.0][first_later]
        means = remaining / np.maximum(len(time) - first_later, 1)
        is_lost = self.follow_up.censored & (time < self.horizon)
        n_before = np.searchsorted(times, time)
        expected = np.r_[0.0, np.cumsum(means * hazards)][n_before + is_lost]
        return is_lost * np.r_[means, 0.0][n_before] - expected

"""Cox's partial likelihood, with Efron's rule for ties, and its baseline hazard.

With competing events it is Fine and Gray's; see `numerics.survival`.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.linear.likelihoods import Loss, LossFunction
from fewrows.linear.model import HazardLink
from fewrows.numerics.disclosure import time_grid
from fewrows.numerics.survival import (
    FollowUp,
    nelson_aalen,
    on_leaving,
    round_horizon,
    staying_weights,
)

_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Cox:
    """The likelihood of times to an event; see `likelihoods.Likelihood`."""

    follow_up: FollowUp
    expected_events: Floats | None = None
    """A teacher's fractions of an event, in place of each row's 0 or 1."""
    n_outputs = 1
    n_gaps = 0

    @property
    def strata(self) -> Ints:
        return self.follow_up.event.astype(np.int64)

    def loss(self, weights: Floats) -> LossFunction:
        return RiskSets(self.follow_up, weights, self.expected_events).loss

    def link(self, scores: Floats, log_gaps: Floats, weights: Floats) -> HazardLink:
        """Return Efron's baseline at a few round times, and so no row's own time."""
        time, event, competing = self.follow_up
        sets = RiskSets(self.follow_up, weights[None])
        hazard = np.cumsum(sets.hazard_steps(np.exp(np.clip(scores[:, sets.order], -300, 300)))[0])
        horizon = round_horizon(self.follow_up)
        knots = time_grid(time, event, horizon)
        reached = np.searchsorted(time[sets.order], knots, side="right")
        return HazardLink(knots, np.r_[0.0, hazard][reached], horizon, bool(competing.any()))

    def taught(self, predictions: Floats, share: float) -> Self:
        """Move each row's event towards the number that these log hazard ratios expect of it."""
        hazard = nelson_aalen(self.follow_up, scores=predictions)
        expected = on_leaving(hazard, self.follow_up) * np.exp(predictions)
        return replace(self, expected_events=share * expected + (1 - share) * self.follow_up.event)

    def take(self, rows: Bools) -> Self:
        expected = None if self.expected_events is None else self.expected_events[rows]
        return type(self)(self.follow_up.take(rows), expected)


def regression_name(fitted: Any) -> str:
    """Name the regression of an estimator, which before its fit is taken to be Cox's."""
    has_competing = hasattr(fitted, "n_features_in_") and fitted.model_.link.has_competing
    return "Fine-Gray" if has_competing else "Cox"


class RiskSets:
    """The rows in order of time, and what the loss needs of their ties under each model's weights.

    With r = weight · exp(score), the l-th of d events at one time (l from 0) adds to the loss
    their mean weight · log(Σ r over the rows at risk - l / d · Σ r over those events), less its
    own weight · score. With a teacher's ``fractions`` of events, l / d is left out, which is
    Breslow's rule.
    """

    def __init__(
        self, follow_up: FollowUp, weights: Floats, fractions: Floats | None = None
    ) -> None:
        self.order = np.argsort(follow_up.time, kind="stable")
        self.place = np.argsort(self.order)
        ordered = follow_up.take(self.order)
        _, self.starts, self.tie = np.unique(ordered.time, True, True)
        self.first = self.starts[self.tie]
        self.last = np.r_[self.starts[1:], len(self.order)][self.tie] - 1
        self.weights = weights[:, self.order]
        self.events = self.weights * (ordered.event if fractions is None else fractions[self.order])
        self.dies = (self.events > 0).astype(np.float64)
        count = np.maximum(self._within_ties(self.dies), 1.0)
        earlier = np.cumsum(self.dies, axis=1) - self.dies
        self.gone = (fractions is None) * self.dies * (earlier - earlier[:, self.first]) / count
        self.mean_weight = self.dies * self._within_ties(self.events) / count
        self.has_ties, self.has_competing = bool(self.gone.any()), bool(ordered.competing.any())
        if self.has_competing:
            by_model = [staying_weights(ordered, own) for own in self.weights]
            self.uncensored, self.staying = np.swapaxes(by_model, 0, 1)

    def loss(self, scores: Floats, log_gaps: Floats) -> Loss:
        scores = scores[:, 0].take(self.order, axis=1)
        scores -= scores.max(axis=1, keepdims=True)
        risks = self.weights * np.exp(scores)
        at_risk = np.maximum(self.over_rows_at_risk(risks), _TINY)
        expected = risks * self.while_at_risk(self.mean_weight / at_risk)
        value = np.vecdot(self.mean_weight, np.log(at_risk)) - np.vecdot(self.events, scores)
        slope = (expected - self.events).take(self.place, axis=1)
        return Loss(value, slope[:, None], expected.take(self.place, axis=1), log_gaps)

    def hazard_steps(self, ratios: Floats) -> Floats:
        """Return what each row's event adds to the baseline, given the rows' hazard ratios."""
        return self.mean_weight / np.maximum(self.over_rows_at_risk(self.weights * ratios), _TINY)

    def over_rows_at_risk(self, values: Floats) -> Floats:
        """Return, for each row's event, the sum of ``values`` over the rows then at risk."""
        total = _sums_from(values).take(self.first, axis=1)
        if self.has_ties:
            total -= self.gone * self._within_ties(self.dies * values)
        if self.has_competing:
            before = _sums_to(self.staying * values).take(self.first, axis=1)
            total += self.uncensored * before
        return total

    def while_at_risk(self, steps: Floats) -> Floats:
        """Return, for each row, the sum of ``steps`` over the events for which it was at risk."""
        total = _sums_to(steps).take(self.last + 1, axis=1)
        if self.has_ties:
            total -= self.dies * self._within_ties(steps * self.gone)
        if self.has_competing:
            total += self.staying * _sums_from(self.uncensored * steps).take(self.last + 1, axis=1)
        return total

    def _within_ties(self, values: Floats) -> Floats:
        """Return, for each row, the sum over the rows that share its time."""
        return np.add.reduceat(values, self.starts, axis=1).take(self.tie, axis=1)


def _sums_to(values: Floats) -> Floats:
    """Return values[:, :k].sum(axis=1) for each k from 0 to the number of rows."""
    sums = np.zeros((len(values), values.shape[1] + 1))
    np.cumsum(values, axis=1, out=sums[:, 1:])
    return sums


def _sums_from(values: Floats) -> Floats:
    """Return values[:, k:].sum(axis=1) for each such k."""
    return _sums_to(values[:, ::-1])[:, ::-1]

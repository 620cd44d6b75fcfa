"""Cox's partial likelihood, with Efron's rule for ties, and its baseline hazard."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.linear.likelihoods import Loss, LossFunction
from fewrows.linear.model import HazardLink
from fewrows.numerics.survival import FollowUp, nelson_aalen, round_horizon

_N_KNOTS = 25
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
        time, event = self.follow_up
        if self.expected_events is None:
            return _RiskSets(time, weights, weights * event, efron=True).loss
        return _RiskSets(time, weights, weights * self.expected_events, efron=False).loss

    def link(self, scores: Floats, log_gaps: Floats, weights: Floats) -> HazardLink:
        """Return Efron's baseline at a few quantiles of the event times, and so nothing per row."""
        time, event = self.follow_up
        sets = _RiskSets(time, weights[None], (weights * event)[None], efron=True)
        hazard = np.cumsum(sets.hazard_steps(np.exp(np.clip(scores[:, sets.order], -300, 300)))[0])
        seen = np.sort(time[event])
        picked = np.linspace(0, len(seen) - 1, min(len(seen), _N_KNOTS)).round().astype(np.int64)
        knots = np.unique(np.r_[0.0, seen[picked], time.max()])
        reached = np.searchsorted(time[sets.order], knots, side="right")
        return HazardLink(knots, np.r_[0.0, hazard][reached], round_horizon(time, event))

    def taught(self, predictions: Floats, share: float) -> Self:
        """Move each row's event towards the number that these log hazard ratios expect of it."""
        time, event = self.follow_up
        expected = nelson_aalen(time, event, scores=predictions)(time) * np.exp(predictions)
        return replace(self, expected_events=share * expected + (1 - share) * event)

    def take(self, rows: Bools) -> Self:
        expected = None if self.expected_events is None else self.expected_events[rows]
        return type(self)(self.follow_up.take(rows), expected)


class _RiskSets:
    """The rows in order of time, and what the loss needs of their ties under each model's weights.

    With r = weight · exp(score), the l-th of d events at one time (l from 0) adds to the loss
    their mean weight · log(Σ r over the rows at risk - l / d · Σ r over those events), less its
    own weight · score. Without ``efron``, l / d is left out, which is Breslow's rule.
    """

    def __init__(self, time: Floats, weights: Floats, events: Floats, efron: bool) -> None:
        self.order = np.argsort(time, kind="stable")
        self.place = np.argsort(self.order)
        _, self.starts, self.tie = np.unique(time[self.order], True, True)
        self.first = self.starts[self.tie]
        self.last = np.r_[self.starts[1:], len(time)][self.tie] - 1
        self.weights, self.events = weights[:, self.order], events[:, self.order]
        self.dies = (self.events > 0).astype(np.float64)
        count = np.maximum(self._within_ties(self.dies), 1.0)
        earlier = np.cumsum(self.dies, axis=1) - self.dies
        self.gone = efron * self.dies * (earlier - earlier[:, self.first]) / count
        self.mean_weight = self.dies * self._within_ties(self.events) / count
        self.has_ties = bool(self.gone.any())

    def loss(self, scores: Floats, log_gaps: Floats) -> Loss:
        scores = scores[:, 0].take(self.order, axis=1)
        scores -= scores.max(axis=1, keepdims=True)
        risks = self.weights * np.exp(scores)
        at_risk = self._at_risk(risks)
        steps = self.mean_weight / at_risk
        hazard = np.cumsum(steps, axis=1).take(self.last, axis=1)
        if self.has_ties:
            hazard -= self.dies * self._within_ties(steps * self.gone)
        expected = risks * hazard
        value = np.vecdot(self.mean_weight, np.log(at_risk)) - np.vecdot(self.events, scores)
        slope = (expected - self.events).take(self.place, axis=1)
        return Loss(value, slope[:, None], expected.take(self.place, axis=1), log_gaps)

    def hazard_steps(self, ratios: Floats) -> Floats:
        """Return what each row's event adds to the baseline, given the rows' hazard ratios."""
        return self.mean_weight / self._at_risk(self.weights * ratios)

    def _at_risk(self, risks: Floats) -> Floats:
        total = np.cumsum(risks[:, ::-1], axis=1)[:, ::-1].take(self.first, axis=1)
        if self.has_ties:
            total -= self.gone * self._within_ties(self.dies * risks)
        return np.maximum(total, _TINY)

    def _within_ties(self, values: Floats) -> Floats:
        """Return, for each row, the sum over the rows that share its time."""
        return np.add.reduceat(values, self.starts, axis=1).take(self.tie, axis=1)

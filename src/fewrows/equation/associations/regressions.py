"""The log-likelihood of each kind of outcome, with the derivatives that inference needs.

Parameters are the intercepts, then each term's slopes: one, or one for each class but the first.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.linear.cox import RiskSets
from fewrows.numerics.survival import log_rank_scores
from fewrows.outcomes.censoring import follow_up_of
from fewrows.outcomes.classes import Classes
from fewrows.outcomes.protocol import Outcome, Targets
from fewrows.outcomes.times import Times


class Derivatives(NamedTuple):
    log_likelihood: float
    scores: Floats
    """(rows, parameters): each row's part of the gradient."""
    information: Floats


@dataclass(frozen=True, eq=False)
class Regression(ABC):
    y: Any
    name: str
    measure: str
    labels: tuple[str, ...] = ()
    """The classes that ``y`` numbers from 0."""

    @abstractmethod
    def derivatives(self, X: Floats, parameters: Floats) -> Derivatives: ...

    @property
    @abstractmethod
    def n_events(self) -> float:
        """What limits the number of terms: events, rows of the rarest class, or rows."""

    @property
    def intercepts(self) -> Floats:
        """Where a fit starts."""
        return np.zeros(self.n_slopes)

    @property
    def n_slopes(self) -> int:
        return 1

    @property
    def signals(self) -> Floats:
        """(rows, k): the outcome as numbers with which an associated column would correlate."""
        return self.y[:, None].astype(np.float64)

    def reported(self, slopes: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(slopes)

    def take(self, rows: Bools) -> Self:
        return self if rows.all() else replace(self, y=self.y[rows])


class Linear(Regression):
    """Least squares of the standardised outcome, with the unbiased estimate of its variance."""

    @property
    def n_events(self) -> float:
        return len(self.y) if np.ptp(self.y) > 0 else 0

    def derivatives(self, X: Floats, parameters: Floats) -> Derivatives:
        Z = np.insert(X, 0, 1.0, axis=1)
        errors = (self.y - self.y.mean()) / self.y.std() - Z @ parameters
        squares = max(float(errors @ errors), 1e-20)
        variance = squares / (len(Z) - Z.shape[1])
        value = -len(Z) / 2 * np.log(squares)
        return Derivatives(value, Z * (errors / variance)[:, None], Z.T @ Z / variance)

    def reported(self, slopes: Floats) -> Floats:
        return slopes * self.y.std()


class Logistic(Regression):
    """The log-odds of each class against the first."""

    @property
    def n_events(self) -> float:
        return np.bincount(self.y, minlength=len(self.labels)).min()

    @property
    def n_slopes(self) -> int:
        return len(self.labels) - 1

    @cached_property
    def signals(self) -> Floats:
        return np.eye(len(self.labels))[self.y, 1:]

    def derivatives(self, X: Floats, parameters: Floats) -> Derivatives:
        Z = np.insert(X, 0, 1.0, axis=1)
        value, P = self._probabilities(Z, parameters)
        return Derivatives(value, _by_class(Z, self.signals - P), _information(Z, P))

    def _probabilities(self, Z: Floats, parameters: Floats) -> tuple[float, Floats]:
        log_odds = Z @ parameters.reshape(-1, self.n_slopes)
        totals = np.logaddexp.reduce(log_odds, axis=1, initial=0.0)
        value = np.vdot(log_odds, self.signals) - totals.sum()
        return float(value), np.exp(log_odds - totals[:, None])


class Firth(Logistic):
    """Adds log |information| / 2 (Firth, 1993; Bull, Mak and Greenwood, 2002).

    For two classes that is to give each row h / 2 more of each class, where h is its leverage.
    The information counts those too, as in R's logistf.
    """

    def derivatives(self, X: Floats, parameters: Floats) -> Derivatives:
        Z = np.insert(X, 0, 1.0, axis=1)
        value, P = self._probabilities(Z, parameters)
        plain, (n, k) = _information(Z, P) + 1e-10 * np.eye(len(parameters)), P.shape
        left = (Z @ np.linalg.inv(plain).reshape(Z.shape[1], -1)).reshape(n, k, -1, k)
        H = np.einsum("iajb,ij->iab", left, Z)  # The covariance of each row's log-odds.
        own, mixed = np.einsum("iaa->ia", H), np.einsum("iab,ib->ia", H, P)
        pull = own / 2 - mixed
        errors = self.signals - P + P * (pull - np.vecdot(P, pull)[:, None])
        counts = 1 + np.vecdot(P, own - mixed) / k
        return Derivatives(
            value + np.linalg.slogdet(plain)[1] / 2,
            _by_class(Z, errors),
            _information(Z * np.sqrt(counts)[:, None], P),
        )


class Ordinal(Regression):
    """Proportional odds: P(class k or above) = σ(intercept k + X · slopes)."""

    @property
    def n_events(self) -> float:
        """The rows outside the commonest class, as for two classes."""
        return len(self.y) - np.bincount(self.y).max()

    @cached_property
    def _ranks(self) -> Ints:
        return np.unique(self.y, return_inverse=True)[1]

    @property
    def intercepts(self) -> Floats:
        return -logit(np.cumsum(np.bincount(self._ranks))[:-1] / len(self.y))

    def derivatives(self, X: Floats, parameters: Floats) -> Derivatives:
        """A row's likelihood is σ(a) - σ(b), for the log-odds a of its class and b of the next."""
        ranks, top = self._ranks, self._ranks.max()
        cuts = np.eye(top + 2)[:, 1:-1]
        A, B = np.hstack([cuts[ranks], X]), np.hstack([cuts[ranks + 1], X])
        a, b = (
            np.where(ranks, A @ parameters, np.inf),
            np.where(ranks < top, B @ parameters, -np.inf),
        )
        gap = np.maximum(-np.expm1(np.minimum(b - a, 0.0)), 1e-100)
        value = np.sum(np.log(gap) - np.logaddexp(0, -a) - np.logaddexp(0, b))
        apart = 1 / gap - 1
        scores = A * (expit(-a) + apart)[:, None] - B * (expit(b) + apart)[:, None]
        parts = (A, expit(a) * expit(-a)), (B, expit(b) * expit(-b)), (A - B, apart / gap)
        return Derivatives(value, scores, np.sum([(M.T * w) @ M for M, w in parts], axis=0))


class Hazards(Regression):
    """Cox's partial likelihood, or Fine and Gray's, with Efron's rule for ties."""

    @property
    def n_events(self) -> float:
        return follow_up_of(self.y).event.sum()

    @property
    def intercepts(self) -> Floats:
        return np.empty(0)

    @property
    def signals(self) -> Floats:
        return log_rank_scores(follow_up_of(self.y))[:, None]

    @cached_property
    def _sets(self) -> RiskSets:
        return RiskSets(follow_up_of(self.y), np.ones((1, len(self.y))))

    def derivatives(self, X: Floats, parameters: Floats) -> Derivatives:
        sets, x = self._sets, X[self._sets.order].T
        value, risks, steps, means = self._at_events(x, parameters)
        expected = risks * sets.while_at_risk(steps)
        scores = self._from_the_mean(x, means) - expected * x
        scores += risks * sets.while_at_risk(steps * means)
        information = (expected * x) @ x.T - means @ means.T
        return Derivatives(value, scores.T[sets.place], information)

    def schoenfeld_residuals(self, X: Floats, parameters: Floats) -> Floats:
        """Return how far each event's terms lie from the mean of those at risk, and else 0."""
        x = X[self._sets.order].T
        return self._from_the_mean(x, self._at_events(x, parameters)[-1]).T[self._sets.place]

    def _from_the_mean(self, x: Floats, means: Floats) -> Floats:
        """Tied events share their means, so that the rows' order does not matter."""
        sets = self._sets
        total, count = (np.add.reduceat(v, sets.starts, axis=1) for v in (means, sets.dies))
        return sets.dies * (x - (total / np.maximum(count, 1))[:, sets.tie])

    def _at_events(self, x: Floats, parameters: Floats) -> tuple[float, Floats, Floats, Floats]:
        """Return the log-likelihood, the risks, the hazard's steps, and x's mean at each event."""
        sets, log_risks = self._sets, parameters[None] @ x
        log_risks -= log_risks.max()
        risks = np.exp(log_risks)
        steps = sets.hazard_steps(risks)
        value = np.vdot(sets.dies, log_risks) + np.log(steps[sets.dies > 0]).sum()
        return float(value), risks, steps, steps * sets.over_rows_at_risk(risks * x)


def regression_of(outcome: Outcome, y: Targets) -> Regression:
    """Of two classes the odds are the positive one's; of more, each one's against the commonest."""
    if isinstance(outcome, Times):
        if follow_up_of(y).competing.any():
            return Hazards(y, "Fine-Gray", "subdistribution hazard ratio")
        return Hazards(y, "Cox", "hazard ratio")
    if not isinstance(outcome, Classes):
        return Linear(y, "linear", "difference")
    order, counts = outcome.order, np.bincount(y, minlength=len(outcome.classes))
    if order is None:
        order = np.lexsort((-counts, outcome.classes == outcome.positive))
    ranks, labels = np.argsort(order)[y], tuple(map(str, outcome.classes[order]))
    if outcome.order is not None:
        return Ordinal(ranks, "proportional-odds", "odds ratio", labels)
    name = "logistic" if len(labels) == 2 else "multinomial logistic"
    return Logistic(ranks, name, "odds ratio", labels)


def _by_class(Z: Floats, values: Floats) -> Floats:
    return (Z[:, :, None] * values[:, None]).reshape(len(Z), -1)


def _information(Z: Floats, P: Floats) -> Floats:
    weighted, k = _by_class(Z, P), P.shape[1]
    information = -weighted.T @ weighted
    for own in range(k):
        information[own::k, own::k] += Z.T @ weighted[:, own::k]
    return information

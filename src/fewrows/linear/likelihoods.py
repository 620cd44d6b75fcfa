"""The losses of classes and numbers, for several models side by side.

The models differ in their row weights, of shape (models, rows). Scores are (models, outputs, rows).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol, Self

import numpy as np

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.linear.model import CumulativeLink, IdentityLink, OutcomeLink, SoftmaxLink
from fewrows.numerics.prediction_intervals import OutcomeRange


class Loss(NamedTuple):
    """A negative log-likelihood for each model, with its derivatives."""

    value: Floats
    slope: Floats
    """By each score."""
    curvature: Floats
    """By each row's score, roughly and on average over the outputs: (models, rows)."""
    gap_slope: Floats
    """By each log-gap: (models, gaps)."""


LossFunction = Callable[[Floats, Floats], Loss]
"""Takes the scores and the log-gaps, which only ordered classes have."""


class Likelihood(Protocol):
    """An outcome's values in the training rows, and all that a linear fit must know of its kind."""

    @property
    def n_outputs(self) -> int: ...

    @property
    def n_gaps(self) -> int: ...

    @property
    def strata(self) -> Ints:
        """What folds should share out evenly."""

    def loss(self, weights: Floats) -> LossFunction: ...

    def link(self, scores: Floats, log_gaps: Floats, weights: Floats) -> OutcomeLink:
        """Return the link of one fitted model, whose scores are (outputs, rows)."""

    def taught(self, predictions: Floats, share: float) -> Self:
        """Return this with the outcome moved by ``share`` towards another model's predictions."""

    def take(self, rows: Bools) -> Self:
        """Return the likelihood of some of the rows."""


@dataclass(frozen=True, eq=False)
class ClassLikelihood:
    """What the likelihoods of classes share: the labels, and the targets that stand for them."""

    strata: Ints
    targets: Floats
    """(classes, rows). Each row sums to 1."""

    @classmethod
    def of(cls, y: Ints, n_classes: int) -> Self:
        return cls(y, (y == np.arange(n_classes)[:, None]).astype(np.float64))

    def taught(self, predictions: Floats, share: float) -> Self:
        return type(self)(self.strata, share * predictions.T + (1 - share) * self.targets)

    def take(self, rows: Bools) -> Self:
        return type(self)(self.strata[rows], self.targets[:, rows])


class Multinomial(ClassLikelihood):
    """Cross-entropy of the softmax of one score for each class."""

    n_gaps = 0

    @property
    def n_outputs(self) -> int:
        return len(self.targets)

    def loss(self, weights: Floats) -> LossFunction:
        return partial(self._loss, weights, weights[:, None] * self.targets)

    def _loss(self, weights: Floats, targets: Floats, scores: Floats, log_gaps: Floats) -> Loss:
        scores = scores - scores.max(axis=1, keepdims=True)
        proba = np.exp(scores)
        total = proba.sum(axis=1)
        proba /= total[:, None]
        value = np.vecdot(weights, np.log(total)) - np.einsum("mki,mki->m", targets, scores)
        spread = (1 - np.einsum("mki,mki->mi", proba, proba)) / max(1, self.n_outputs - 1)
        return Loss(value, weights[:, None] * proba - targets, weights * spread, log_gaps)

    def link(self, scores: Floats, log_gaps: Floats, weights: Floats) -> OutcomeLink:
        return SoftmaxLink()


class ProportionalOdds(ClassLikelihood):
    """Cross-entropy of P(class k or above) = σ(score - c_k), for cuts c that rise from 0.

    As P(k) = σ(score - c_k) σ(c_{k+1} - score) (1 - exp(c_k - c_{k+1})), this is a logistic loss at
    each cut, between the two classes that meet there, plus a term in the gaps. For two classes it
    is plain logistic regression.
    """

    n_outputs = 1

    @property
    def n_gaps(self) -> int:
        return len(self.targets) - 2

    def loss(self, weights: Floats) -> LossFunction:
        targets = weights[:, None] * self.targets
        above = targets[:, 1:]
        return partial(self._loss, above, above + targets[:, :-1], targets[:, 1:-1].sum(axis=2))

    @staticmethod
    def _loss(above: Floats, meeting: Floats, inner: Floats, scores: Floats, logs: Floats) -> Loss:
        gaps = _gaps(logs)
        margins = scores - _cuts(gaps)[:, :, None]
        small = np.exp(-np.abs(margins))
        softplus = np.maximum(margins, 0.0) + np.log1p(small)
        proba = np.where(margins > 0, 1.0, small) / (1 + small)
        expected = meeting * proba
        slope, width = expected - above, -np.expm1(-gaps)
        value = (meeting * softplus - above * margins).sum(axis=(1, 2))
        by_later_cuts = np.cumsum(slope[:, :0:-1].sum(axis=2), axis=1)[:, ::-1]
        return Loss(
            value - np.vecdot(inner, np.log(width)),
            slope.sum(axis=1, keepdims=True),
            (expected * (1 - proba)).sum(axis=1),
            -gaps * (by_later_cuts + inner * np.exp(-gaps) / width),
        )

    def link(self, scores: Floats, log_gaps: Floats, weights: Floats) -> OutcomeLink:
        return CumulativeLink(_cuts(_gaps(log_gaps[None]))[0])


def _gaps(log_gaps: Floats) -> Floats:
    return np.exp(np.clip(log_gaps, -30.0, 30.0))  # A line search may try anything.


def _cuts(gaps: Floats) -> Floats:
    return np.cumsum(np.hstack([np.zeros((len(gaps), 1)), gaps]), axis=1)


def class_likelihood(y: Ints, n_classes: int, ordered: bool = False) -> Likelihood:
    """Return the likelihood of labels numbered from 0. A class may have no row."""
    has_one_score = n_classes == 2 or (ordered and n_classes > 2)
    return (ProportionalOdds if has_one_score else Multinomial).of(y, n_classes)


@dataclass(frozen=True, eq=False)
class Squared:
    """Half the squared error."""

    y: Floats
    possible: OutcomeRange
    n_outputs = 1
    n_gaps = 0

    @property
    def strata(self) -> Ints:
        return np.zeros(len(self.y), np.int64)

    def loss(self, weights: Floats) -> LossFunction:
        return partial(self._loss, weights)

    def _loss(self, weights: Floats, scores: Floats, log_gaps: Floats) -> Loss:
        errors = scores[:, 0] - self.y
        return Loss(
            np.vecdot(weights, errors**2) / 2, (weights * errors)[:, None], weights, log_gaps
        )

    def link(self, scores: Floats, log_gaps: Floats, weights: Floats) -> OutcomeLink:
        return IdentityLink(self.possible)

    def taught(self, predictions: Floats, share: float) -> Self:
        return type(self)(share * predictions + (1 - share) * self.y, self.possible)

    def take(self, rows: Bools) -> Self:
        return type(self)(self.y[rows], self.possible)

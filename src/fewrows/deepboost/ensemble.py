"""A fitted DeepBoost model: hypotheses, and the steps that gave them their weights."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.records import Record, require
from fewrows.deepboost.link import Link
from fewrows.deepboost.monomials import Monomials
from fewrows.deepboost.settings import MAX_DEPTH, Base
from fewrows.deepboost.trees import Trees
from fewrows.numerics.calibration import Calibration

Hypotheses = Trees | Monomials


class Ensemble(Record):
    """The mean of ``n_bags`` boosted models.

    A step adds ``step_size`` to the weight of one hypothesis in one round. Round 0 is the starting
    point, and ``objective`` begins there. ``max_size`` is the largest size that was allowed.
    ``cv_proba`` has no rows unless each bag left a fold out.
    """

    base: Base
    hypotheses: Trees | Monomials
    max_size: int
    n_bags: int
    step_round: Annotated[Ints, "steps"]
    step_hypothesis: Annotated[Ints, "steps"]
    step_size: Annotated[Floats, "steps"]
    objective: Annotated[Floats, "rounds"]
    class_shares: Annotated[Floats, "classes"]
    link: Link | Calibration
    cv_proba: Annotated[Floats, "rows classes"]

    def check(self) -> None:
        require(self.n_bags > 0 and len(self.objective) > 0, "there must be a bag and a round")
        require(0 < self.max_size < 2**MAX_DEPTH, "max_size is out of range")
        for name, indices, limit in (
            ("round", self.step_round, len(self.objective)),
            ("hypothesis", self.step_hypothesis, len(self.hypotheses)),
        ):
            require(((indices >= 0) & (indices < limit)).all(), f"a step's {name} is out of range")
        require(np.isfinite(self.step_size).all(), "steps must be finite")
        require((self.class_shares > 0).all(), "class shares must be positive")
        counts = {len(self.class_shares), self.hypotheses.n_classes}
        if isinstance(self.link, Calibration):
            counts.add(len(self.link.offsets))
        require(len(counts) == 1, "the parts differ in their number of classes")

    @property
    def alphas(self) -> Floats:
        """Each hypothesis's weight."""
        return np.bincount(self.step_hypothesis, self.step_size, len(self.hypotheses)) / self.n_bags

    @property
    def is_empty(self) -> bool:
        """Whether nothing but constants has any weight."""
        return not self.hypotheses.sizes()[self.alphas != 0].any()

    def scores(self, X: Floats) -> Floats:
        """Return f(x, class), of shape (rows, classes)."""
        alphas = self.alphas
        used = np.flatnonzero(alphas)
        return self.hypotheses.scores(X, used, alphas[used])

    def staged_scores(self, X: Floats) -> Iterator[Floats]:
        """Yield the scores after each round from the first."""
        scores = np.zeros((len(X), len(self.class_shares)))
        for round_ in range(len(self.objective)):
            steps = self.step_round == round_
            sizes = self.step_size[steps] / self.n_bags
            scores = scores + self.hypotheses.scores(X, self.step_hypothesis[steps], sizes)
            if round_ or len(self.objective) == 1:
                yield scores

    def log_proba(self, scores: Floats) -> Floats:
        """Apply the link. An empty model gives the class shares, whatever its loss."""
        if self.is_empty:
            return np.tile(np.log(self.class_shares), (len(scores), 1))
        return self.link.log_proba(scores)

    def weight_by_size(self) -> dict[int, float]:
        """Return the share of Σ|α| at each size that carries any."""
        return _shares_by_size(self.hypotheses.sizes(), self.alphas)

    def margins(self, X: Floats, y: Ints) -> Floats:
        """Return the lead of each row's own class over the best other, divided by Σ|α|."""
        scores, rows = self.scores(X), np.arange(len(y))
        own = scores[rows, y]
        scores[rows, y] = -np.inf
        return np.clip((own - scores.max(axis=1)) / (np.abs(self.alphas).sum() or 1.0), -1.0, 1.0)


class ValuedEnsemble(Record):
    """A regressor: f(x) = Σ_j alphas[j] leaf_values[j, the leaf of tree j that x reaches].

    ``cv_predictions`` has no rows unless each bag left a fold out.
    """

    hypotheses: Trees
    leaf_values: Annotated[Floats, "trees leaves"]
    alphas: Annotated[Floats, "trees"]
    objective: Annotated[Floats, "rounds"]
    cv_predictions: Annotated[Floats, "rows"]

    def check(self) -> None:
        shape = len(self.hypotheses), self.hypotheses.n_classes
        require(self.leaf_values.shape == shape, "every leaf must have one value")
        require(np.isfinite(self.leaf_values).all(), "leaf values must be finite")
        require(np.isfinite(self.alphas).all(), "weights must be finite")

    def predict(self, X: Floats) -> Floats:
        used = np.flatnonzero(self.alphas)
        amounts = self.alphas[used, None] * self.leaf_values[used]
        starts = amounts.shape[1] * np.arange(len(used))[:, None]
        blocks = self.hypotheses.labels(X, used)
        return np.concatenate([amounts.take(starts + leaves).sum(axis=0) for leaves in blocks])

    def weight_by_size(self) -> dict[int, float]:
        """Return the share of Σ|α| at each size from 1: a constant only places the mean."""
        sizes = self.hypotheses.sizes()
        return _shares_by_size(sizes, self.alphas * (sizes > 0))


def _shares_by_size(sizes: Ints, alphas: Floats) -> dict[int, float]:
    totals = np.bincount(sizes, np.abs(alphas))
    return {int(size): float(totals[size] / totals.sum()) for size in np.flatnonzero(totals)}

"""Fitted monomials."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.records import Record, require
from fewrows.deepboost.settings import MAX_CLASSES, MAX_DEPTH

_BLOCK_CELLS = 1 << 18


def to_unit_range(X: Floats, center: Floats, scale: Floats) -> Floats:
    """Scale and clip each feature to [-1, 1]; a missing value becomes 0, the mean."""
    return np.nan_to_num(np.clip((X - center) / scale, -1.0, 1.0), copy=False)


class Monomials(Record):
    """Products of scaled features, each added to the score of its class; -1 pads ``factors``."""

    n_classes: int
    center: Annotated[Floats, "features"]
    scale: Annotated[Floats, "features"]
    factors: Annotated[Ints, "monomials degree"]
    label: Annotated[Ints, "monomials"]

    def check(self) -> None:
        require(2 <= self.n_classes <= MAX_CLASSES, "the number of classes is out of range")
        require((self.scale > 0).all(), "scales must be positive")
        require(self.factors.shape[1] <= MAX_DEPTH, "the degree is too high")
        known = (self.factors >= -1) & (self.factors < self.n_features)
        require(known.all(), "a feature is out of range")
        require(((self.label >= 0) & (self.label < self.n_classes)).all(), "a class is unknown")

    @property
    def n_features(self) -> int:
        return len(self.center)

    def __len__(self) -> int:
        return len(self.label)

    def sizes(self) -> Ints:
        """Return each monomial's degree."""
        return (self.factors >= 0).sum(axis=1)

    def importances(self, alphas: Floats) -> Floats:
        """Return for each feature its equal share of the |α| of every monomial that holds it."""
        monomials, positions = np.nonzero(self.factors >= 0)
        shares = np.abs(alphas[monomials]) / self.sizes()[monomials]
        totals = np.zeros(self.n_features)
        np.add.at(totals, self.factors[monomials, positions], shares)
        return totals

    def typical_row(self) -> Floats:
        return self.center

    def scores(self, X: Floats, which: Ints, alphas: Floats) -> Floats:
        """Return the weighted sum (rows, classes) of the monomials ``which``."""
        by_class = np.zeros((len(which), self.n_classes))
        by_class[np.arange(len(which)), self.label[which]] = alphas
        scores = np.empty((len(X), self.n_classes))
        block = max(1, _BLOCK_CELLS // (len(which) + self.n_features))
        for start in range(0, len(X), block):
            scaled = to_unit_range(X[start : start + block], self.center, self.scale)
            features = np.vstack(
                [scaled.T, np.ones(len(scaled))]
            )  # A padded factor, -1, reads as 1.
            values = np.ones((len(which), len(scaled)))
            for factor in self.factors[which].T:
                values *= features[factor]
            scores[start : start + block] = values.T @ by_class
        return scores

    def describe(self, monomial: int, features: Sequence[str], classes: Sequence[str]) -> list[str]:
        """Return a monomial as one line."""
        powers = Counter(factor for factor in self.factors[monomial].tolist() if factor >= 0)
        parts = [features[j] + (f"^{power}" if power > 1 else "") for j, power in powers.items()]
        return [f"{' * '.join(parts) or 'always'}: {classes[self.label[monomial]]}"]

"""The search for monomials: one that is in use, times one more feature."""

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.deepboost.complexity import penalties_by_size
from fewrows.deepboost.monomials import Monomials, to_unit_range
from fewrows.deepboost.search import HypothesisSearch
from fewrows.deepboost.settings import BoostSettings
from fewrows.numerics.limits import fit_limits


class MonomialSearch(HypothesisSearch):
    """Caches the bag's monomials on the rows, so that a search is one matrix product a class."""

    def __init__(self, settings: BoostSettings, X: Floats, weights: Floats, n_rows: float) -> None:
        by_size = penalties_by_size(settings, settings.max_depth, n_rows, X.shape[1])
        super().__init__(settings, by_size)
        self._center, self._scale = _fit_unit_range(X, weights)
        self._features = to_unit_range(X, self._center, self._scale)
        n_slots, n_classes = len(self.penalties), settings.n_classes
        self._values = np.empty((n_slots, len(X)))
        self._values[:n_classes] = 1.0
        self._labels = np.arange(n_slots) % n_classes
        self._factors: list[tuple[int, ...]] = [()] * n_slots
        self._kept = [(label, self._factors[label]) for label in range(n_classes)]

    def start_bag(self, seed: int) -> None:
        super().start_bag(seed)
        self._rng = np.random.default_rng(seed)

    def propose(self, gradient: Floats, weights: Floats, alphas: Floats) -> None:
        settings, slot = self.settings, self.count
        n_rows, n_features = self._features.shape
        n_columns = max(1, round(settings.max_features * n_features))
        columns = np.sort(self._rng.choice(n_features, n_columns, replace=False))
        rows = np.less(self._rng.random(n_rows), settings.subsample)
        parents = self._parents(alphas)
        # With two classes, a monomial for the first is its negative for the second.
        labels = range(int(settings.n_classes == 2), settings.n_classes)
        sample, values = self._features[:, columns], self._values[parents]
        sampled = gradient * rows[:, None] / settings.subsample
        edges = np.stack([(values * sampled[:, label]) @ sample for label in labels])
        penalties = self.penalties_by_size[[len(self._factors[j]) + 1 for j in parents]]
        merits = np.abs(edges) - penalties[:, None]
        label, row, column = np.unravel_index(merits.argmax(), merits.shape)
        self._labels[slot], self.penalties[slot] = labels[label], penalties[row]
        self._factors[slot] = tuple(sorted((*self._factors[parents[row]], int(columns[column]))))
        self._values[slot] = values[row] * sample[:, column]

    def _parents(self, alphas: Floats) -> list[int]:
        """Return a slot for the constant and for each monomial in use that may still grow."""
        slots = {self._factors[j]: j for j in [0, *np.flatnonzero(alphas).tolist()]}
        return [j for factors, j in slots.items() if len(factors) < self.settings.max_depth]

    def edges(self, gradient: Floats) -> Floats:
        """Return the edge of each of the bag's hypotheses and of the candidate."""
        slots = np.arange(self.count + 1)
        return (self._values[: len(slots)] @ gradient)[slots, self._labels[slots]]

    def keep(self) -> None:
        self._kept.append((int(self._labels[self.count]), self._factors[self.count]))
        super().keep()

    def outputs(self, which: int | tuple[slice, Ints]) -> tuple[Ints, Floats]:
        classes = np.broadcast_to(self._labels[:, None], self._values.shape)
        return classes[which], self._values[which]

    def record(self) -> Monomials:
        padding = (-1,) * self.settings.max_depth
        return Monomials(
            n_classes=self.settings.n_classes,
            center=self._center,
            scale=self._scale,
            factors=np.array([(factors + padding)[: len(padding)] for _, factors in self._kept]),
            label=np.array([label for label, _ in self._kept]),
        )


def _fit_unit_range(X: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return each feature's mean, and its greatest deviation, at most two standard deviations.

    A constant feature gets an infinite scale, and so maps to zero.
    """
    medians = np.nanmedian(np.where(np.isnan(X).all(axis=0), 0.0, X), axis=0)
    X = fit_limits(np.where(np.isnan(X), medians, X), margin=0.0)(X)
    present = weights[:, None] * ~np.isnan(X)
    present /= np.maximum(present.sum(axis=0), np.finfo(float).tiny)
    center = (present * np.nan_to_num(X)).sum(axis=0)
    deviations = np.abs(np.nan_to_num(X - center))
    varies = np.fmax.reduce(X) > np.fmin.reduce(X)
    farthest = np.where(varies, deviations.max(axis=0), 1.0)
    spread = np.sqrt((present * (deviations / farthest) ** 2).sum(axis=0, where=varies))
    return center, np.where(varies, farthest * np.minimum(1.0, 2 * spread), np.inf)

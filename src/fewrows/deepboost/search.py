"""What the solvers need from a family of hypotheses."""

from abc import ABC, abstractmethod

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.deepboost.ensemble import Hypotheses
from fewrows.deepboost.settings import BoostSettings


class HypothesisSearch(ABC):
    """Finds hypotheses for one bag after another, and keeps those that a solver uses.

    The current bag's hypotheses fill the first ``count`` slots, and the candidate the next. The
    first slots hold the constants, one per class, which all bags share.
    """

    def __init__(self, settings: BoostSettings, penalties_by_size: Floats) -> None:
        self.settings, self.penalties_by_size = settings, penalties_by_size
        self.count = self.n_kept = settings.n_classes
        self.penalties = np.full(self.count + settings.n_rounds, penalties_by_size[0])
        self.ensemble_index = np.arange(len(self.penalties))
        """Each slot's index in the fitted ensemble."""

    def start_bag(self, seed: int) -> None:
        self.count, self._rival = self.settings.n_classes, 0

    def next_rival(self) -> int:
        """Return the next slot in rotation: the one older hypothesis that a candidate must beat."""
        self._rival = (self._rival - 1) % self.count
        return self._rival

    def keep(self) -> None:
        """Make the candidate one of the bag's hypotheses."""
        self.ensemble_index[self.count] = self.n_kept
        self.count += 1
        self.n_kept += 1

    def reject(self) -> bool:
        """Drop the candidate. Return whether a search under the same weights may find another."""
        return self.settings.is_random

    def scores(self, alphas: Floats, rows: Ints) -> Floats:
        """Return the bag's scores (rows, classes), also for rows without weight."""
        classes, values = self.outputs((slice(self.count), rows))
        cells = classes + self.settings.n_classes * np.arange(len(rows))
        amounts = alphas[: self.count, None] * values
        size = len(rows) * self.settings.n_classes
        totals = np.bincount(cells.ravel(), amounts.ravel(), size).astype(np.float64)
        return totals.reshape(len(rows), -1)

    @abstractmethod
    def propose(self, gradient: Floats, weights: Floats, alphas: Floats) -> None:
        """Find a candidate whose edge, less its penalty, is large. |gradient| <= weights by row."""

    @abstractmethod
    def outputs(self, which: int | tuple[slice, Ints]) -> tuple[Ints, Floats]:
        """Return the class whose score a hypothesis changes at a row, and by how much.

        ``which`` indexes the table of (slots, rows): one slot, or several slots at some rows.
        """

    @abstractmethod
    def record(self) -> Hypotheses:
        """Return every hypothesis kept so far."""

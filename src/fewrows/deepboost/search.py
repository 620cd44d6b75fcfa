"""What the solvers need from a family of hypotheses."""

from abc import ABC, abstractmethod

import numpy as np

from fewrows.deepboost.ensemble import Hypotheses
from fewrows.deepboost.settings import Settings
from fewrows.numerics.arrays import Floats, Ints


class Search(ABC):
    """Finds hypotheses for one bag after another, and keeps those that a solver uses.

    The current bag's hypotheses fill the first ``count`` slots, and the candidate the next. The
    first slots hold the constants, one per class, which all bags share.
    """

    def __init__(self, settings: Settings, y: Ints, penalties_by_size: Floats) -> None:
        self.settings, self.y, self.penalties_by_size = settings, y, penalties_by_size
        self.count = self.n_kept = settings.n_classes
        self.penalties = np.full(self.count + settings.n_rounds, penalties_by_size[0])
        self.names = np.arange(len(self.penalties))
        """Each slot's index in the final record."""

    def start_bag(self, seed: int) -> None:
        self.count = self.settings.n_classes

    def keep(self) -> None:
        """Make the candidate one of the bag's hypotheses."""
        self.names[self.count] = self.n_kept
        self.count += 1
        self.n_kept += 1

    def scores(self, alphas: Floats) -> Floats:
        """Return the bag's scores (rows, classes) for every row, also those without weight."""
        scores = np.zeros((len(self.y), self.settings.n_classes))
        rows = np.arange(len(self.y))
        for slot in np.flatnonzero(alphas).tolist():
            classes, values = self.outputs(slot)
            scores[rows, classes] += alphas[slot] * values
        return scores

    @abstractmethod
    def propose(self, gradient: Floats, alphas: Floats) -> None:
        """Find a candidate whose edge, less its penalty, is large."""

    @abstractmethod
    def outputs(self, slot: int) -> tuple[Ints, Floats]:
        """Return for each row the class whose score a hypothesis changes, and by how much."""

    @abstractmethod
    def record(self) -> Hypotheses:
        """Return every hypothesis kept so far."""

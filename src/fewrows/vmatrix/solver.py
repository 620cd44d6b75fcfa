"""The choice between the exact and the low-rank path, made for each family of kernels."""

from collections.abc import Iterator, Sequence

import numpy as np

from fewrows.numerics.arrays import Floats, Ints
from fewrows.vmatrix.exact_path import ExactSolver
from fewrows.vmatrix.kernels import Kernel, compare_rows
from fewrows.vmatrix.low_rank_path import LowRankSolver
from fewrows.vmatrix.paths import PenaltyPath


class PathSolver:
    """Holds what is the same for every kernel.

    A vector ``V`` stands for a diagonal. With ``landmarks``, which need such a V, f is expanded
    over those rows only.
    """

    def __init__(
        self,
        V: Floats,
        targets: Floats,
        groups: Ints | None,
        penalties: Floats,
        landmarks: Ints | None,
    ) -> None:
        self.landmarks = landmarks
        groups = np.arange(len(V)) if groups is None else groups
        self.exact = ExactSolver(V, targets, groups, penalties)
        self.low_rank = LowRankSolver(V, targets, groups, penalties) if V.ndim == 1 else None

    def paths(self, X: Floats, kernels: Sequence[Kernel]) -> tuple[Floats, Iterator[PenaltyPath]]:
        """Return the rows that f is expanded over, and the path of each kernel of one name."""
        name = kernels[0].name
        rows = X if self.landmarks is None else X[self.landmarks]
        if name == "linear" and self.low_rank and X.shape[1] < len(rows):
            rows = np.eye(X.shape[1])  # The unit vectors span every linear f: nothing is lost.
        comparisons = compare_rows(name, X, rows)
        if rows is X or self.low_rank is None:
            return rows, (self.exact.solve(k.of(comparisons)) for k in kernels)
        among_rows = compare_rows(name, rows, rows)
        return rows, (self.low_rank.solve(k.of(comparisons), k.of(among_rows)) for k in kernels)

"""The choice among the three ways to follow a kernel's path of penalties."""

from collections.abc import Iterator, Sequence

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.vmatrix.cholesky_path import CholeskySolver
from fewrows.vmatrix.exact_path import ExactSolver
from fewrows.vmatrix.kernels import Kernel, compare_rows
from fewrows.vmatrix.low_rank_path import LowRankSolver
from fewrows.vmatrix.paths import PenaltyPath

FEW_ROWS = 200
"""Up to this many rows, whole paths are cheap and V is worth its time."""

Stretches = Iterator[PenaltyPath]
"""A path in stretches of falling penalty, each solved only when it is asked for."""


class PathSolver:
    """Holds what is the same for every kernel.

    A vector ``V`` stands for a diagonal. With ``landmarks``, which need such a V, f is expanded
    over those rows only.
    """

    def __init__(
        self, V: Floats, targets: Floats, groups: Ints, landmarks: Ints | None = None
    ) -> None:
        self.V, self.targets, self.groups, self.landmarks = V, targets, groups, landmarks

    def paths(
        self, X: Floats, kernels: Sequence[Kernel], penalties: Floats
    ) -> tuple[Floats, Iterator[Stretches]]:
        """Return the rows that f is expanded over, and the path of each kernel of one name."""
        name, is_diagonal = kernels[0].name, self.V.ndim == 1
        rows = X if self.landmarks is None else X[self.landmarks]
        if name == "linear" and is_diagonal and X.shape[1] < len(rows):
            rows = np.eye(X.shape[1])  # The unit vectors span every linear f: nothing is lost.
        comparisons = compare_rows(name, X, rows)
        matrices = (kernel.of(comparisons) for kernel in kernels)
        if rows is not X:
            low_rank = LowRankSolver(self.V, self.targets, self.groups, penalties)
            among_rows = compare_rows(name, rows, rows)
            paths = (low_rank.solve(k.of(comparisons), k.of(among_rows)) for k in kernels)
        elif is_diagonal and name != "linear" and self.V.sum() > FEW_ROWS:
            return rows, (self._by_decades(K, penalties.min()) for K in matrices)
        else:
            exact = ExactSolver(self.V, self.targets, self.groups, penalties)
            paths = (exact.solve(K) for K in matrices)
        return rows, (iter([path]) for path in paths)

    def _by_decades(self, K: Floats, least_penalty: float) -> Stretches:
        """Start from 1: for a kernel with a unit diagonal, noise as large as the signal."""
        solver = CholeskySolver(self.V, self.targets, self.groups)
        for decade in range(1 - round(np.log10(least_penalty))):
            yield solver.solve(K, 0.1**decade)

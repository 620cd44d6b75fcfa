"""Kernels, each a comparison of two rows followed by a function of that one number."""

from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from fewrows.core.arrays import Floats
from fewrows.core.records import Record, require
from fewrows.numerics.kernels import squared_distances
from fewrows.numerics.scaling import is_indicator

KernelName = Literal["linear", "poly", "rbf", "laplacian", "matern"]

_EUCLIDEAN = ("rbf", "matern")


class Kernel(Record):
    """γ a·b, (γ a·b + coef0)^degree, exp(-γ |a - b|²), exp(-γ |a - b|₁), or Matérn's.

    The last is (1 + r) exp(-r), where r² = 3γ |a - b|².
    """

    name: KernelName
    gamma: float
    degree: int = 3
    coef0: float = 1.0

    def check(self) -> None:
        require(0 < self.gamma < np.inf, "gamma must be positive and finite")
        require(self.degree >= 1, "degree must be at least 1")
        require(0 <= self.coef0 < np.inf, "coef0 must be finite and not negative")

    def __call__(self, A: Floats, B: Floats) -> Floats:
        return self.of(compare_rows(self.name, A, B))

    def of(self, comparisons: Floats) -> Floats:
        """Return the kernel's values, as a new array, from what `compare_rows` gave."""
        if self.name == "linear":
            return self.gamma * comparisons
        if self.name == "poly":
            return (self.gamma * comparisons + self.coef0) ** self.degree
        if self.name == "matern":
            radii = np.sqrt(3 * self.gamma * comparisons)
            values = np.negative(radii)
            np.exp(values, out=values)
            radii += 1
            return np.multiply(values, radii, out=values)
        values = -self.gamma * comparisons
        return np.exp(values, out=values)


def compare_rows(name: KernelName, A: Floats, B: Floats) -> Floats:
    """Return the distances or inner products that all kernels of one name share."""
    if name in _EUCLIDEAN:
        return squared_distances(A, B)
    if name == "laplacian":
        return manhattan_distances(A, B)
    return A @ B.T


def unit_gamma(name: KernelName, rows: Floats, weights: Floats) -> float:
    """Return 1 over the mean distance between two rows or, for inner products, their variance."""
    shares = weights / weights.sum()
    if name == "laplacian":
        # The gap between two neighbouring values lies between 2 F (1 - F) of all pairs.
        order = np.argsort(rows, axis=0)
        below = np.cumsum(shares[order], axis=0)[:-1]
        gaps = np.diff(np.take_along_axis(rows, order, axis=0), axis=0)
        typical = 2 * np.sum(gaps * below * (1 - below))
    else:
        offsets = rows - rows[0]  # Exactly zero if all rows are alike.
        variance = np.sum(shares @ (offsets - shares @ offsets) ** 2)
        typical = 2 * variance if name in _EUCLIDEAN else variance
    return float(1 / typical) if typical > 0 else 1.0


def manhattan_distances(A: Floats, B: Floats) -> Floats:
    """Return |a - b|₁ for every row a of A and b of B.

    Where b is 0 or 1, |a - b| = |a| + b (|a - 1| - |a|), so one-hot columns cost a matrix product.
    """
    binary = is_indicator(B)
    # Unlike a mask, compress keeps rows contiguous, which cdist needs to be quick.
    distances = cdist(A.compress(~binary, axis=1), B.compress(~binary, axis=1), "cityblock")
    if binary.any():
        to_zero = np.abs(A[:, binary])
        distances += (np.abs(A[:, binary] - 1) - to_zero) @ B[:, binary].T
        distances += to_zero.sum(axis=1, keepdims=True)
    return distances

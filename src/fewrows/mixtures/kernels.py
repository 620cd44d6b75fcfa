"""Kernels: each maps a row to its similarity to some training rows, the landmarks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewrows.core.arrays import Floats, Ints
from fewrows.core.errors import InputError
from fewrows.core.records import Record, require
from fewrows.numerics.kernels import squared_distances

MAX_DEGREE = 10
KernelFunction = Callable[[Floats, Floats], ArrayLike]


class LandmarkKernel(Record):
    """A row's similarity to each landmark z: exp(-γ |x - z|²), or (1 + γ x·z) ** degree."""

    kind: Literal["rbf", "poly"]
    gamma: float
    degree: int
    landmarks: Annotated[Floats, "landmarks features"]

    def check(self) -> None:
        require(self.gamma > 0 and 1 <= self.degree <= MAX_DEGREE, "bad kernel parameters")

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of landmarks and of input columns."""
        return self.landmarks.shape

    def __call__(self, X: Floats) -> Floats:
        if self.kind == "rbf":
            return np.exp(-self.gamma * squared_distances(X, self.landmarks))
        return (1.0 + self.gamma * (X @ self.landmarks.T)) ** self.degree


class PrecomputedKernel(Record):
    """Picks the landmarks' columns out of a row's similarities to all the training rows."""

    kind: Literal["precomputed"]
    n_training_rows: int
    columns: Annotated[Ints, "landmarks"]

    def check(self) -> None:
        in_range = (self.columns >= 0) & (self.columns < self.n_training_rows)
        require(in_range.all(), "a landmark is not a training row")

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.columns), self.n_training_rows

    def __call__(self, X: Floats) -> Floats:
        return X[:, self.columns]


@dataclass(frozen=True, eq=False)
class CallableKernel:
    """The user's own function. It is no record, since a model file holds no code."""

    kind: KernelFunction
    landmarks: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return self.landmarks.shape

    def __call__(self, X: Floats) -> Floats:
        values = np.array(self.kind(X, self.landmarks), dtype=np.float64)
        if values.shape != (expected := (len(X), len(self.landmarks))):
            raise InputError(
                "kernel(A, B) must return a value for every row of A and row of B, in the shape "
                f"{expected}; got the shape {values.shape}."
            )
        if not np.isfinite(values).all():
            raise InputError("kernel(A, B) returned NaN or infinity.")
        return values


AnyKernel = LandmarkKernel | PrecomputedKernel | CallableKernel


class KernelChoice(NamedTuple):
    """A kernel, with ``gamma`` in units of one over the total variance of the scaled columns."""

    kind: Literal["rbf", "poly", "precomputed"] | KernelFunction
    gamma: float
    degree: int
    max_rank: int

    @property
    def is_built_in(self) -> bool:
        return self.kind in ("rbf", "poly")

    def fit(self, X: Floats, weights: Floats, positions: Ints, landmarks: Ints) -> AnyKernel:
        """Return the kernel to the rows ``X[landmarks]``; X's rows had ``positions`` in `fit`."""
        if callable(self.kind):
            return CallableKernel(self.kind, X[landmarks])
        if self.kind == "precomputed":
            return PrecomputedKernel(self.kind, X.shape[1], positions[landmarks])
        total_variance = float((weights @ X**2).sum()) or 1.0
        return LandmarkKernel(self.kind, self.gamma / total_variance, self.degree, X[landmarks])


def check_similarities(gram: Floats) -> None:
    """Refuse a matrix of the user's own kernel that is far from any inner product's."""
    if np.abs(gram - gram.T).max() > 1e-5 * np.abs(gram).max():
        raise InputError(
            "The kernel must be symmetric: row i is as similar to row j as row j is to row i. "
            "A precomputed matrix needs its rows and its columns in the same order."
        )
    eigenvalues = np.linalg.eigvalsh(gram)
    if eigenvalues.sum() < 0.5 * np.abs(eigenvalues).sum():
        raise InputError(
            "The kernel is far from positive semi-definite. It must give similarities; if it "
            "gives distances D, use exp(-D / D.mean()) instead."
        )

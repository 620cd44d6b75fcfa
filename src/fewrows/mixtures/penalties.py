"""Norms of a coefficient matrix that has one row per logit or task and one column per feature."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats


class Norm(NamedTuple):
    """A norm, its dual, and ``shrink(W, τ)`` = argmin_Z |Z - W|² / 2 + τ size(Z).

    Zero minimises a convex loss plus λ size(W) when λ is at least the dual of its gradient there.
    """

    size: Callable[[Floats], float]
    dual: Callable[[Floats], float]
    shrink: Callable[[Floats, float], Floats]


def _kept_share(sizes: Floats, threshold: float) -> Floats:
    """Return max(0, 1 - threshold / sizes)."""
    return np.divide(sizes - threshold, sizes, out=np.zeros_like(sizes), where=sizes > threshold)


def _shrink_singular_values(W: Floats, threshold: float) -> Floats:
    """The Gram matrix of the shorter side is cheaper to decompose than W itself."""
    if threshold == 0:
        return W
    if len(W) > W.shape[1]:
        return _shrink_singular_values(W.T, threshold).T
    squares, U = np.linalg.eigh(W @ W.T)
    return (U * _kept_share(np.sqrt(np.maximum(squares, 0.0)), threshold)) @ U.T @ W


NORMS = {
    "trace": Norm(
        size=lambda W: float(np.linalg.svdvals(W).sum()),
        dual=lambda G: float(np.linalg.svdvals(G)[0]),
        shrink=_shrink_singular_values,
    ),
    "l1": Norm(
        size=lambda W: float(np.abs(W).sum()),
        dual=lambda G: float(np.abs(G).max()),
        shrink=lambda W, threshold: W - np.clip(W, -threshold, threshold),
    ),
    "l21": Norm(
        size=lambda W: float(np.linalg.norm(W, axis=0).sum()),
        dual=lambda G: float(np.linalg.norm(G, axis=0).max()),
        shrink=lambda W, threshold: W * _kept_share(np.linalg.norm(W, axis=0), threshold),
    ),
}

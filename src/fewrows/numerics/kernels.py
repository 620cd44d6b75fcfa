"""Distances between rows, from which the kernels are made."""

import numpy as np

from fewrows.core.arrays import Floats


def squared_distances(A: Floats, B: Floats) -> Floats:
    """Return |a - b|² for every row a of A and b of B, by one matrix product."""
    distances = A @ B.T
    distances *= -2.0
    distances += np.einsum("ij,ij->i", A, A)[:, None]
    distances += np.einsum("ij,ij->i", B, B)
    return np.maximum(distances, 0.0, out=distances)

"""The same path in time and memory linear in the rows, for diagonal V, by Nyström's method.

f is expanded over m landmark rows only. With K_mm = RRᵀ that is ridge regression on the features
K_nm R⁻ᵀ. Centre and weight them, and rotate them into orthogonal columns Z, of squared lengths Λ,
one of which is the unpenalised intercept. The hat matrix is then T = Z (Λ + γ)⁻¹ Zᵀ, and a held-out
block's residuals are (I - T_FF)⁻¹ times its fitted ones. The landmarks, which use no labels, stay.
"""

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular

from fewrows.core.arrays import Floats, Ints
from fewrows.vmatrix.paths import (
    PenaltyPath,
    apply_to_each,
    batch_groups,
    diagonal_blocks,
    solve_blocks,
)

_JITTER = 1e-9  # Landmarks may repeat, and a kernel may be of low rank.
_BLOCK_ROWS = 2048


class LowRankSolver:
    """Fits f over the landmarks, for V = diag(weights)."""

    def __init__(self, weights: Floats, targets: Floats, groups: Ints, penalties: Floats) -> None:
        self.targets, self.penalties = targets, penalties
        self.shares, self.roots = weights / weights.sum(), np.sqrt(weights)[:, None]
        self.batches = batch_groups(groups)

    def solve(self, K: Floats, among_landmarks: Floats) -> PenaltyPath:
        """Fit to the kernel K between all rows and the landmarks, which is overwritten."""
        mean_kernel, mean_target = self.shares @ K, self.shares @ self.targets
        K -= mean_kernel
        K *= self.roots
        Z, eigenvalues, to_coefficients = _orthogonal_features(K, among_landmarks)
        centred = self.roots * (self.targets - mean_target)
        D = 1 / (eigenvalues + self.penalties[:, None])
        spectral = D[:, :, None] * (Z.T @ centred)
        residuals = centred - apply_to_each(Z, spectral)
        gains = np.column_stack([D, np.ones(len(D))])
        for batch in self.batches:
            with_intercept = np.dstack([Z[batch], np.sqrt(self.shares[batch])])
            residuals[:, batch] = _hold_out(with_intercept, gains, residuals[:, batch])
        A = apply_to_each(to_coefficients, spectral)
        return PenaltyPath(A, mean_target - mean_kernel @ A, self.targets - residuals / self.roots)


def _orthogonal_features(K: Floats, among_landmarks: Floats) -> tuple[Floats, Floats, Floats]:
    """Return Z, written over K; Λ; and the map from Z's weights to the landmarks'."""
    jitter = _JITTER * (among_landmarks.diagonal().mean() or 1.0)
    R = cholesky(among_landmarks + jitter * np.eye(K.shape[1]), lower=True)
    Z = solve_triangular(R, K.T, lower=True, overwrite_b=True, check_finite=False).T
    eigenvalues, U = eigh(Z.T @ Z, driver="evd", check_finite=False)
    for start in range(0, len(Z), _BLOCK_ROWS):
        block = Z[start : start + _BLOCK_ROWS]
        block[:] = block @ U
    return Z, np.maximum(eigenvalues, 0.0), solve_triangular(R, U, trans="T", lower=True)


def _hold_out(Z: Floats, gains: Floats, residuals: Floats) -> Floats:
    """Return (I - Z diag(g) Zᵀ)⁻¹ residuals for each group, and each row g of ``gains``."""
    _, size, rank = Z.shape
    if 2 * size <= rank:
        return solve_blocks(np.eye(size) - diagonal_blocks(Z, gains), residuals)
    # Woodbury's identity keeps a large group's system to the size of the rank.
    gram = Z.mT @ Z
    corrections = [
        np.linalg.solve(np.diag(1 / g) - gram, side)
        for g, side in zip(gains, Z.mT @ residuals, strict=True)
    ]
    return residuals + Z @ np.stack(corrections)

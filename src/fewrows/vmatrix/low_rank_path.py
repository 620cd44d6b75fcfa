"""The same path in time and memory linear in the rows, for diagonal V, by Nyström's method.

f is expanded over m landmark rows only. With K_mm = RRᵀ that is ridge regression on the features
K_nm R⁻ᵀ. Centre and weight them, and rotate them into orthogonal columns Z, of squared lengths Λ,
one of which is the unpenalised intercept. The hat matrix is then T = Z (Λ + γ)⁻¹ Zᵀ, and a held-out
block's residuals are (I - T_FF)⁻¹ times its fitted ones. The landmarks, which use no labels, stay.
"""

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular
from sklearn.utils import gen_batches

from fewrows.numerics.arrays import Floats, Ints
from fewrows.vmatrix.paths import Path, apply_to_each, batch_groups, diagonal_blocks, solve_blocks

_JITTER = 1e-9  # Landmarks may repeat, and a kernel may be of low rank.
_BLOCK_ROWS = 2048


class LowRankSolver:
    """A `PathSolver` over the landmark rows ``basis``, for V = diag(weights)."""

    def __init__(
        self, basis: Ints, weights: Floats, targets: Floats, groups: Ints, penalties: Floats
    ) -> None:
        self.basis, self.targets, self.penalties = basis, targets, penalties
        self.shares, self.roots = weights / weights.sum(), np.sqrt(weights)[:, None]
        self.batches = batch_groups(groups)

    def solve(self, K: Floats) -> Path:
        mean_kernel, mean_target = self.shares @ K, self.shares @ self.targets
        Z, eigenvalues, to_coefficients = self._orthogonal_features(K, mean_kernel)
        centred = self.roots * (self.targets - mean_target)
        D = 1 / (eigenvalues + self.penalties[:, None])
        spectral = D[:, :, None] * (Z.T @ centred)
        residuals = centred - apply_to_each(Z, spectral)
        gains = np.column_stack([D, np.ones(len(D))])
        for batch in self.batches:
            with_intercept = np.dstack([Z[batch], np.sqrt(self.shares[batch])])
            residuals[:, batch] = _hold_out(with_intercept, gains, residuals[:, batch])
        A = apply_to_each(to_coefficients, spectral)
        return Path(A, mean_target - mean_kernel @ A, self.targets - residuals / self.roots)

    def _orthogonal_features(self, K: Floats, mean_kernel: Floats) -> tuple[Floats, Floats, Floats]:
        """Return Z, written over K; Λ; and the map from Z's weights to the landmarks'."""
        among_landmarks = K[self.basis]
        jitter = _JITTER * (1 + among_landmarks.diagonal().mean())
        R = cholesky(among_landmarks + jitter * np.eye(len(self.basis)), lower=True)
        K -= mean_kernel
        K *= self.roots
        Z = solve_triangular(R, K.T, lower=True, overwrite_b=True, check_finite=False).T
        eigenvalues, U = eigh(Z.T @ Z, driver="evd", check_finite=False)
        for block in gen_batches(len(Z), _BLOCK_ROWS):
            Z[block] = Z[block] @ U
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

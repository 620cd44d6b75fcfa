"""Every penalty's fit, and its exact held-out scores, from one eigendecomposition.

The problem is min rᵀVr + γ AᵀKA over A and c, where r = KA + c - Y. Write V = LLᵀ and decompose
LᵀKL = UΛUᵀ with the direction Lᵀ1 split off as an eigenvector of infinite eigenvalue: that is
the intercept, which no penalty shrinks. With B = LU, C = L⁻ᵀU and D = (Λ + γ)⁻¹,

    A = B D BᵀY,    r = -γ C D BᵀY.

Holding out a block F deletes its rows and columns of V. The same fit comes from shifting Y_F by δ
and adding a force λ to F's equations, both chosen so that A_F = 0 and r_F = 0:

    P δ + Q λ = -A_F,    -γ Qᵀδ + H λ = -r_F,

where P, Q and H are the F-by-F blocks of BDBᵀ, BDCᵀ and C(I - γD)Cᵀ. The held-out score is Y_F + δ.
If V is diagonal, δ = -P⁻¹A_F; for any other V that familiar shortcut is wrong.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular
from scipy.linalg.blas import dtrmm

from fewrows.core.arrays import Floats, Ints
from fewrows.vmatrix.paths import (
    PenaltyPath,
    apply_to_each,
    batch_groups,
    diagonal_blocks,
    solve_blocks,
)

# Past this share of the rows, it is cheaper to hold a group out by decomposing what remains.
_REFIT_SHARE = 0.3


class _SpectralFits(NamedTuple):
    U: Floats
    B: Floats
    D: Floats  # (penalties, rows)
    spectral: Floats  # D BᵀY
    coefficients: Floats
    intercepts: Floats


class ExactSolver:
    """Fits f over all rows. ``V`` is positive definite; a vector stands for a diagonal."""

    def __init__(self, V: Floats, targets: Floats, groups: Ints, penalties: Floats) -> None:
        self.V, self.targets, self.penalties = V, targets, penalties
        self.batches = batch_groups(groups)
        self.root = _root(V)

    def solve(self, K: Floats) -> PenaltyPath:
        fits = _fit(K, self.root, self.targets, self.penalties)
        if self.V.ndim == 1:
            shift_of = partial(_diagonal_shifts, fits)
        else:
            C = solve_triangular(self.root, fits.U, trans="T", lower=True, check_finite=False)
            shift_of = partial(_shifts, fits, C, self.penalties)
        held_out = np.empty(fits.coefficients.shape)
        for batch in self.batches:
            if batch.shape[1] > max(1, _REFIT_SHARE * len(K)):
                for group in batch:
                    held_out[:, group] = self._refit_without(group, K)
            else:
                held_out[:, batch] = self.targets[batch] + shift_of(batch)
        return PenaltyPath(fits.coefficients, fits.intercepts, held_out)

    def _refit_without(self, group: Ints, K: Floats) -> Floats:
        rest = np.delete(np.arange(len(K)), group)
        root = _root(self.V[np.ix_(*[rest] * self.V.ndim)])
        fits = _fit(K[np.ix_(rest, rest)], root, self.targets[rest], self.penalties)
        return apply_to_each(K[np.ix_(group, rest)], fits.coefficients) + fits.intercepts[:, None]


def _root(V: Floats) -> Floats:
    return np.sqrt(V) if V.ndim == 1 else cholesky(V, lower=True, check_finite=False)


def _times(L: Floats, M: Floats, *, transposed: bool = False) -> Floats:
    """Return LM, or LᵀM."""
    return L[:, None] * M if L.ndim == 1 else dtrmm(1.0, L, M, lower=True, trans_a=transposed)


def _fit(K: Floats, L: Floats, Y: Floats, penalties: Floats) -> _SpectralFits:
    constant = _times(L, np.ones((len(K), 1)), transposed=True)
    whitened = _times(L, _times(L, K, transposed=True).T, transposed=True)
    eigenvalues, U = _decompose_around(whitened, constant[:, 0] / np.linalg.norm(constant))
    B = _times(L, U)
    D = 1 / (eigenvalues + penalties[:, None])
    spectral = D[:, :, None] * (B.T @ Y)
    A = apply_to_each(B, spectral)
    shares = _times(L, constant)[:, 0] / np.sum(constant**2)  # V1 / 1ᵀV1
    return _SpectralFits(U, B, D, spectral, A, shares @ Y - (shares @ K) @ A)


def _decompose_around(M: Floats, u: Floats) -> tuple[Floats, Floats]:
    """Return the eigenpairs of M with the unit vector u projected out, and first of all (∞, u)."""
    # Subtracting u hᵀ + h uᵀ projects u out and gives it an eigenvalue far below all the others.
    Mu = M @ u
    h = Mu - (u @ Mu - np.trace(M) - 1) / 2 * u
    M -= np.column_stack([u, h]) @ np.vstack([h, u])
    in_place = M if M.flags.f_contiguous else M.T
    eigenvalues, U = eigh(in_place, driver="evd", overwrite_a=True, check_finite=False)
    eigenvalues[0] = np.inf
    return np.maximum(eigenvalues, 0.0), U


def _diagonal_shifts(fits: _SpectralFits, batch: Ints) -> Floats:
    """Return δ for a batch of groups, when V is diagonal."""
    return -solve_blocks(diagonal_blocks(fits.B[batch], fits.D), fits.coefficients[:, batch])


def _shifts(fits: _SpectralFits, C: Floats, penalties: Floats, batch: Ints) -> Floats:
    """Return δ for a batch of groups, for any V."""
    gamma, size = penalties[:, None, None, None], batch.shape[1]
    B, C, A = fits.B[batch], C[batch], fits.coefficients[:, batch]
    r = -gamma * apply_to_each(C.reshape(batch.size, -1), fits.spectral).reshape(A.shape)
    P, Q = diagonal_blocks(B, fits.D), diagonal_blocks(B, fits.D, C)
    H = diagonal_blocks(C, 1 - penalties[:, None] * fits.D)
    if size == 1:
        return (Q * r - H * A) / (P * H + gamma * Q**2)
    system = np.block([[P, Q], [-gamma * Q.mT, H]])
    return -np.linalg.solve(system, np.concatenate([A, r], axis=2))[:, :, :size]

"""One penalty's fit and exact held-out scores, for a sixth of the cost of every penalty's.

For V = diag(w), factorise K + γ V⁻¹ = LLᵀ and write R = L⁻¹. With o = R1 and g = Rᵀo / |o|, the
matrix P = RᵀR - ggᵀ is that inverse with the intercept projected out. Then A = PY, and a held-out
block's scores are Y_F - P_FF⁻¹ A_F.
"""

import numpy as np
from scipy.linalg import cholesky, get_lapack_funcs

from fewrows.core.arrays import Floats, Ints
from fewrows.vmatrix.paths import PenaltyPath, batch_groups, solve_blocks

# Single precision halves the time. With a unit diagonal, the condition number is at most Σw / γ.
_MANY_ROWS, _MAX_CONDITION = 500, 1.6e5
_FLOOR = 1e-3  # Added to K to avoid slow subnormal numbers. The intercept absorbs it.


class CholeskySolver:
    """Fits f over all rows, for V = diag(weights)."""

    def __init__(self, weights: Floats, targets: Floats, groups: Ints) -> None:
        self.weights, self.targets = weights, targets
        self.batches = batch_groups(groups)

    def solve(self, K: Floats, penalty: float) -> PenaltyPath:
        """Return the path that holds this one penalty."""
        is_single = len(K) >= _MANY_ROWS and self.weights.sum() / penalty <= _MAX_CONDITION
        system = np.add(K, _FLOOR, dtype=np.float32 if is_single else np.float64)
        system[np.diag_indices_from(K)] += penalty / self.weights
        L = cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
        R, _ = get_lapack_funcs("trtri", [L])(L, lower=True, overwrite_c=True)
        R = R.astype(np.float64, copy=False)
        whitened = R @ np.column_stack([np.ones(len(K)), self.targets])
        solved, length = R.T @ whitened, np.linalg.norm(whitened[:, 0])
        intercept = whitened[:, 0] @ whitened[:, 1:] / length**2
        A, g = solved[:, 1:] - solved[:, :1] * intercept, solved[:, :1] / length
        held_out = self.targets.copy()
        for batch in self.batches:
            columns = R.T[batch, batch.min() :]  # R is zero above its diagonal.
            P = columns @ columns.mT - g[batch] @ g[batch].mT
            held_out[batch] -= solve_blocks(P, A[batch])
        return PenaltyPath(A[None], intercept[None], held_out[None])

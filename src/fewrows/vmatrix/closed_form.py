"""The V-matrix machine for one kernel and one penalty, with exact invariants."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from fewrows.core.arrays import Floats

_RANK_TOLERANCE = 1e-10


class ClosedForm(NamedTuple):
    coefficients: Floats  # (rows, classes)
    intercept: Floats  # (classes,)
    invariant_gap: float  # The largest entry of Oᵀr: zero unless the kernel cannot meet them.


def solve_closed_form(K: Floats, V: Floats, Y: Floats, penalty: float, basis: Floats) -> ClosedForm:
    """Minimise rᵀVr + γ AᵀKA subject to Oᵀr = 0, where r = KA + c - Y and O is ``basis``.

    With multipliers ν, the minimum has (VK + γI) A + c V1 = VY - Oν and 1ᵀA = 0. That is solved
    for VY and for each column of O, and ν is the combination that meets the invariants. V may be
    singular, and O may have no columns.
    """
    system = V @ K
    system[np.diag_indices_from(system)] += penalty
    factors = lu_factor(system.T, overwrite_a=True, check_finite=False)
    solved = lu_solve(factors, np.column_stack([V.sum(axis=1), V @ Y, basis]), trans=1)
    for_constant, A = solved[:, :1], solved[:, 1:]
    c = A.sum(axis=0) / for_constant.sum()
    A = A - for_constant * c

    k = Y.shape[1]
    moments = basis.T @ (K @ A + c)
    excess, response = moments[:, :k] - basis.T @ Y, moments[:, k:]
    multipliers = np.linalg.lstsq(response, excess, rcond=_RANK_TOLERANCE)[0]
    gap = np.abs(excess - response @ multipliers).max(initial=0.0)
    return ClosedForm(A[:, :k] - A[:, k:] @ multipliers, c[:k] - c[k:] @ multipliers, float(gap))

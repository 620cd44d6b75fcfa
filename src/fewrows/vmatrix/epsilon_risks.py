"""The two ε-insensitive risks, each recast as a support vector regression for libsvm.

Both fit f = KA + c to each column of Y, with r = f - y and ℓ(u) = max(0, |u| - ε).
"""

from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.vmatrix.measures import Empirical

# Given a precomputed kernel, scikit-learn drops rows of zero weight but not their columns, and
# silently solves another problem. So such rows never reach it.
_NEGLIGIBLE_WEIGHT = 1e-12


class Tube(NamedTuple):
    cost: float
    epsilon: float
    tolerance: float


def solve_weighted(K: Floats, Y: Floats, v: Floats, tube: Tube) -> tuple[Floats, Floats]:
    """Return the A and c that minimise AᵀKA / 2 + C Σ_i v_i ℓ(r_i)."""
    from sklearn.svm import SVR  # Slow to import, and not needed to predict.

    kept = np.flatnonzero(v > _NEGLIGIBLE_WEIGHT * v.max())
    A, c = np.zeros(Y.shape), Y.mean(axis=0)
    if len(kept) == 0:
        return A, c
    among_kept = K if len(kept) == len(K) else K[np.ix_(kept, kept)]
    svr = SVR(kernel="precomputed", C=tube.cost, epsilon=tube.epsilon, tol=tube.tolerance)
    for column, y in enumerate(Y[kept].T):
        svr.fit(among_kept, y, sample_weight=v[kept])
        A[kept[svr.support_], column], c[column] = svr.dual_coef_[0], svr.intercept_[0]
    return A, c


def solve_fredholm(K: Floats, Y: Floats, smoother: Empirical, tube: Tube) -> tuple[Floats, Floats]:
    """Return the A and c that minimise AᵀKA / 2 + C Σ_s μ_s ℓ((Γr)_s), for ``smoother`` = (Γ, μ).

    Dividing row s of Γ by its sum m_s leaves a regression on local averages, with an ordinary
    intercept, the weight μ_s m_s and a tube ε / m_s of its own. libsvm has one tube for all rows,
    but max(0, |u| - e) = (|u - e| + |u + e|) / 2 - e, so each row is listed twice with no tube.
    """
    masses = smoother.rows.sum(axis=1)
    kept = masses > _NEGLIGIBLE_WEIGHT * masses.max()
    if not kept.any():
        return np.zeros(Y.shape), Y.mean(axis=0)
    masses = masses[kept, None]
    averages = smoother.rows[kept] / masses
    targets, margins = averages @ Y, tube.epsilon / masses
    doubled, c = solve_weighted(
        np.tile(averages @ K @ averages.T, (2, 2)),
        np.vstack([targets - margins, targets + margins]),
        np.tile(smoother.weights[kept] * masses[:, 0] / 2, 2),
        tube._replace(epsilon=0.0),
    )
    return averages.T @ (doubled[: len(masses)] + doubled[len(masses) :]), c

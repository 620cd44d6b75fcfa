"""Statistical invariants: predicates ψ for which Σ ψ(x_i) f(x_i) must equal Σ ψ(x_i) y_i."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import orth

from fewrows.core.arrays import Floats
from fewrows.numerics.scaling import fit_scaling

Predicate = str | Callable[[Floats], ArrayLike]
Invariants = Predicate | Sequence[Predicate] | None

_MOMENTS = ("first_moments", "second_moments")
_ROWS_PER_MOMENT = 4  # As many predicates as rows would force f to interpolate the labels.
_RANK_TOLERANCE = 1e-9


def invariant_basis(invariants: Invariants, X: Floats, weights: Floats) -> Floats:
    """Return O, of shape (rows, rank), such that the invariants say Oᵀ(f - y) = 0.

    O is W times a W-orthonormal basis of the predicates and the constant, so that a row of
    weight 2 counts as two rows.
    """
    if invariants is None:
        return np.empty((len(X), 0))
    predicates = invariants if isinstance(invariants, list | tuple) else [invariants]
    columns = np.column_stack([np.ones(len(X)), *(_evaluate(p, X, weights) for p in predicates)])
    scaled = np.column_stack([columns[:, 0], fit_scaling(columns, weights)(columns)])
    roots = np.sqrt(weights)[:, None]
    return roots * orth(roots * scaled, _RANK_TOLERANCE)


def _evaluate(predicate: object, X: Floats, weights: Floats) -> Floats:
    if isinstance(predicate, str) and predicate in _MOMENTS:
        return _moments(X, weights, second=predicate == "second_moments")
    if not callable(predicate):
        raise ValueError(
            f"invariants must be {', '.join(map(repr, _MOMENTS))}, a function of X or a list of "
            f"those; got {predicate!r}."
        )
    values = np.asarray(predicate(X.copy()), dtype=np.float64)
    if values.ndim not in (1, 2) or len(values) != len(X) or not np.isfinite(values).all():
        raise ValueError(
            f"A function in invariants must return finite values of shape ({len(X)},) or "
            f"({len(X)}, k); got shape {values.shape}."
        )
    return values


def _moments(X: Floats, weights: Floats, *, second: bool) -> Floats:
    """Return the leading principal components and, if ``second``, their products in pairs."""
    scaled = fit_scaling(X, weights)(X)
    scaled -= np.average(scaled, axis=0, weights=weights)
    _, spreads, axes = np.linalg.svd(np.sqrt(weights)[:, None] * scaled, full_matrices=False)
    components = scaled @ axes[spreads > _RANK_TOLERANCE * spreads[0]].T
    budget = int(weights.sum() / _ROWS_PER_MOMENT)
    if not second:
        return components[:, :budget]
    # q components and their products make q (q + 3) / 2 predicates.
    components = components[:, : int((np.sqrt(9 + 8 * min(budget, len(X))) - 3) / 2)]
    left, right = np.triu_indices(components.shape[1])
    return np.hstack([components, components[:, left] * components[:, right]])

"""One bag under the hinge loss, by column generation.

Coordinate descent can stall far from this loss's minimum. Instead each round solves the linear
programme over the hypotheses found so far, and adds one whose dual constraint is violated.
"""

import numpy as np
from scipy.optimize import linprog

from fewrows.core.arrays import Floats, Ints
from fewrows.deepboost.bags import Bag
from fewrows.deepboost.boosting import margin_changes
from fewrows.deepboost.search import HypothesisSearch

_TOLERANCE = 1e-7  # HiGHS's own, on a problem scaled to a mean weight of 1.


def generate_columns(search: HypothesisSearch, y: Ints, weights: Floats) -> Bag:
    """Minimise Σ p max(0, 1 - margin) + Σ Λ_j |α_j| over all the terms."""
    settings, signed = search.settings, search.settings.task != "maxsum"
    shares = _term_shares(search, y, weights)
    columns = [margin_changes(search, y, slot).ravel() for slot in range(search.count)]
    bag = Bag(np.zeros(len(search.penalties)), [], [])
    duals = _reoptimise(bag, np.array(columns), shares, search.penalties, signed)
    for _ in range(settings.n_rounds):
        search.propose(_gradient(search, y, duals), duals.sum(axis=1), bag.alphas)
        column = margin_changes(search, y, search.count).ravel()
        edge = column @ duals.ravel()
        if (abs(edge) if signed else edge) > search.penalties[search.count] + _TOLERANCE:
            search.keep()
            columns.append(column)
            duals = _reoptimise(bag, np.array(columns), shares, search.penalties, signed)
        elif search.reject():
            bag.objective.append(bag.objective[-1])
        else:
            break
    return bag


def _term_shares(search: HypothesisSearch, y: Ints, weights: Floats) -> Floats:
    shares = (weights / weights.sum())[:, None]
    if search.settings.task == "sum":
        return shares * (y[:, None] != np.arange(search.settings.n_classes))
    return shares


def _gradient(search: HypothesisSearch, y: Ints, duals: Floats) -> Floats:
    """Arrange the terms' dual weights as ``descent`` arranges a gradient."""
    gradient = np.zeros((len(duals), search.settings.n_classes)) - duals
    gradient[np.arange(len(duals)), y] = duals.sum(axis=1)
    return np.asfortranarray(gradient)


def _reoptimise(
    bag: Bag, columns: Floats, shares: Floats, penalties: Floats, signed: bool
) -> Floats:
    """Add a round to the bag that moves it to the optimum over ``columns``; return the duals."""
    count = len(columns)
    optimum, duals = _solve_dual(columns, shares.ravel(), penalties[:count], signed)
    changes = optimum - bag.alphas[:count]
    bag.alphas[:count] += changes
    round_ = len(bag.objective)
    bag.steps.extend((round_, slot, changes[slot]) for slot in np.flatnonzero(changes).tolist())
    loss = shares.ravel() @ np.maximum(0.0, 1.0 - optimum @ columns)
    bag.objective.append(float(loss + penalties[:count] @ np.abs(optimum)))
    return duals.reshape(shares.shape)


def _solve_dual(
    columns: Floats, shares: Floats, penalties: Floats, signed: bool
) -> tuple[Floats, Floats]:
    """Maximise Σ μ over 0 ≤ μ ≤ p with each edge Δ_j·μ within ±Λ_j; return α and μ.

    An edge is a bounded variable, so that a hypothesis costs one equation, whose multiplier is α.
    """
    count, n_terms = columns.shape
    limits = n_terms * np.minimum(penalties, 2 * shares.sum())  # No edge exceeds Σ p.
    lower = np.concatenate([np.zeros(n_terms), -limits if signed else np.full(count, -np.inf)])
    result = linprog(
        np.concatenate([np.full(n_terms, -1.0), np.zeros(count)]),
        A_eq=np.hstack([columns, -np.eye(count)]),
        b_eq=np.zeros(count),
        bounds=np.column_stack([lower, np.concatenate([n_terms * shares, limits])]),
        method="highs-ds",
        options={"presolve": False},
    )
    if not result.success:
        raise RuntimeError(f"The hinge loss's linear programme failed: {result.message}")
    alphas = -result.eqlin.marginals
    alphas[np.abs(alphas) < 1e-10] = 0.0
    return alphas, np.clip(result.x[:n_terms] / n_terms, 0.0, shares)

"""Choosing a few columns, one at a time."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.weights import as_counts
from fewrows.linear.likelihoods import Likelihood, Loss
from fewrows.linear.solver import Solution, principal_design, ridge_solver
from fewrows.linear.tuning import standardize

TEACHER_SHARE = 0.6
"""How far the outcome is moved towards the teacher's held-out predictions."""
_PENALTY = 3.0  # While choosing. It was chosen on the development tables.


def forward_selection(
    X: Floats,
    sources: Ints,
    likelihood: Likelihood,
    weights: Floats,
    keep: Sequence[int],
    count: int,
) -> list[int]:
    """Return up to ``count`` of the ``sources`` of X's columns: ``keep``, then the best in turn.

    A source's columns, such as the levels of a category, enter together. An early choice can be
    made needless by later ones, so each is then made once more, given all the others.
    """
    weights = as_counts(weights, max_mean=1.0)
    values = standardize(X, weights).values
    grow = partial(_grow, likelihood, weights, count=min(count, len(np.unique(sources))))
    chosen = grow(values, sources, keep)
    for doubted in chosen[len(keep) : -1]:
        chosen = grow(values, sources, [source for source in chosen if source != doubted])
    final = np.isin(sources, chosen)
    return grow(values[:, final], sources[final], keep)  # Puts the most useful first.


def _grow(
    likelihood: Likelihood,
    weights: Floats,
    values: Floats,
    sources: Ints,
    start: Sequence[int],
    count: int,
) -> list[int]:
    """Add the source whose entry lowers the penalised loss most in one Newton step, and so on."""
    names, owners = np.unique(sources, return_inverse=True)
    chosen = list(start)
    while len(chosen) < count:
        Z = principal_design(values[:, np.isin(sources, chosen)])[0]
        solve = ridge_solver(likelihood, Z, weights[None])
        solution = solve(_PENALTY, Solution.zero(likelihood, 1, Z.shape[1]))
        loss = likelihood.loss(weights[None])(solution.scores(Z), solution.log_gaps)
        gains = score_statistics(values, owners, Z, loss)
        gains[np.isin(names, chosen)] = -np.inf
        chosen.append(int(names[gains.argmax()]))
    return chosen


def score_statistics(values: Floats, owners: Ints, Z: Floats, loss: Loss) -> Floats:
    """Return each source's score statistic gᵀ H⁻¹ g, less what noise would give its terms.

    g is the gradient in the source's coefficients, and H their penalised curvature once the
    columns Z of the present model have adjusted.
    """
    slope, curvature = loss.slope[0], loss.curvature[0]
    ridge = np.diag(np.r_[1e-9, np.full(Z.shape[1] - 1, _PENALTY)])
    overlap = (Z.T * curvature) @ values
    adjusted = np.linalg.solve((Z.T * curvature) @ Z + ridge, overlap)
    gradient = slope @ values
    own = np.einsum("i,ij,ij->j", curvature, values, values) - np.vecdot(overlap.T, adjusted.T)
    gains = np.bincount(owners, (gradient**2).sum(axis=0) / (own + _PENALTY))
    n_terms = np.bincount(owners, own / (own + _PENALTY))
    for source in np.flatnonzero(np.bincount(owners) > 1):
        terms = owners == source
        block, g = values[:, terms], gradient[:, terms]
        within = (block.T * curvature) @ block - overlap[:, terms].T @ adjusted[:, terms]
        inverse = np.linalg.inv(within + _PENALTY * np.eye(len(within)))
        gains[source], n_terms[source] = np.vdot(g @ inverse, g), np.vdot(inverse, within)
    noise = np.vdot(slope, slope) / max(curvature.sum(), 1e-12)
    return gains - noise * n_terms

"""Choosing the ridge penalty by cross-validation, in one way for every likelihood."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fewrows.core.arrays import Floats, Ints
from fewrows.core.folds import assign_folds, count_by_class, tuning_groups
from fewrows.core.weights import MAX_MEAN_COUNT, as_counts
from fewrows.linear.likelihoods import Likelihood, Squared
from fewrows.linear.model import LinearModel
from fewrows.linear.solver import Solution, principal_design, ridge_solver
from fewrows.numerics.limits import Limits, fit_limits
from fewrows.numerics.scaling import fit_scaling

PENALTIES = np.logspace(5, -4, 19)
_LARGEST, _NEGLIGIBLE = 10.0, 0.03
"""Penalties, over the sum of squares of the widest and of the narrowest principal axis."""
_N_FOLDS = 5
_HOPELESS = 6.0
"""A penalty whose held-out log-likelihood is this far below the best one's has no say."""


class RidgeFit(NamedTuple):
    model: LinearModel
    held_out: Floats
    """Each row's prediction by a model that was neither fitted nor tuned on its fold."""


class Standardized(NamedTuple):
    """Columns as the penalty sees them: ``values`` = (limits(X) - means) / scales."""

    values: Floats
    limits: Limits
    means: Floats
    scales: Floats


def standardize(X: Floats, weights: Floats) -> Standardized:
    """Winsorize outliers, centre every column, and scale all but the 0/1 ones."""
    limits = fit_limits(X)
    X = limits(X)
    means, scales = np.average(X, axis=0, weights=weights), fit_scaling(X, weights).scale
    return Standardized((X - means) / scales, limits, means, scales)


def tuning_folds(likelihood: Likelihood, groups: Ints | None, seed: int) -> Ints:
    """Return each row's fold, with groups kept whole."""
    units = None if groups is None else tuning_groups(likelihood.strata, groups)
    return assign_folds(likelihood.strata, _N_FOLDS, units, seed)


def fit_ridge(
    X: Floats,
    likelihood: Likelihood,
    weights: Floats,
    groups: Ints | None,
    seed: int,
    *,
    average: bool = False,
) -> RidgeFit:
    """Fit at the penalty that cross-validation favours, or ``average`` the fits of all penalties.

    Either way a penalty counts in proportion to its held-out likelihood. The weights must be
    positive.
    """
    weights = as_counts(weights, MAX_MEAN_COUNT)
    columns = standardize(X, weights)
    Z, axes = principal_design(columns.values)
    path = _walk(likelihood, Z, weights, tuning_folds(likelihood, groups, seed))
    shares = path.shares()
    penalty = float(np.exp(shares @ np.log(path.penalties)))
    solution = path.mix(shares, model=-1)
    if not average:
        solution = ridge_solver(likelihood, Z, weights[None], exact=True)(penalty, solution)
    coefficients = solution.weights[0, :, 1:] @ axes.T / columns.scales
    intercepts = solution.weights[0, :, 0] - coefficients @ columns.means
    link = likelihood.link(solution.scores(Z)[0], solution.log_gaps[0], weights)
    model = LinearModel(columns.limits, columns.means, coefficients, intercepts, link, penalty)
    return RidgeFit(model, _held_out(path, likelihood, Z, weights))


@dataclass(frozen=True, eq=False)
class _RidgePath:
    """At each penalty: a model without each fold, then one of all rows, and each fold's loss."""

    folds: Ints
    penalties: Floats
    solutions: list[Solution]
    losses: Floats
    """(penalties, folds), as negative log-likelihoods."""

    def shares(self, without: int | None = None) -> Floats:
        """Return how much each penalty counts, on the evidence of all folds or of all but one."""
        counted = np.arange(self.losses.shape[1]) != without
        return softmax(-self.losses[:, counted].sum(axis=1))

    def mix(self, shares: Floats, model: int) -> Solution:
        """Return one model's solution, averaged over the penalties."""
        weights = np.tensordot(shares, [found.weights[model] for found in self.solutions], 1)
        log_gaps = shares @ np.array([found.log_gaps[model] for found in self.solutions])
        return Solution(weights[None], log_gaps[None])


def _walk(likelihood: Likelihood, Z: Floats, weights: Floats, folds: Ints) -> _RidgePath:
    """Go down ``PENALTIES``, each fit starting from the last, until the held-out loss has turned.

    A fold's loss is what its rows add to the loss of the rows that its model was fitted on, which
    holds for Cox's likelihood too (Verweij and van Houwelingen, 1993).
    """
    held_out = folds == np.arange(folds.max() + 2)[:, None]
    learnable = count_by_class(likelihood.strata, folds)[likelihood.strata] > 1
    solve = ridge_solver(likelihood, Z, weights * ~held_out)
    before = likelihood.loss(weights * ~held_out)
    after = likelihood.loss(weights * (~held_out | learnable))
    squares = weights @ Z[:, 1:] ** 2
    penalties = PENALTIES[_LARGEST * squares.max(initial=1.0) >= PENALTIES]
    solution = Solution.zero(likelihood, len(held_out), Z.shape[1])
    solutions, losses = [], []
    for penalty in penalties:
        solution = solve(penalty, solution)
        point = solution.scores(Z), solution.log_gaps
        solutions.append(solution)
        losses.append((after(*point).value - before(*point).value)[:-1])
        in_nats = np.array(losses) / _dispersion(likelihood, losses, weights.sum())
        if _has_turned(in_nats.sum(axis=1), penalty / squares.min(initial=np.inf)):
            break
    return _RidgePath(folds, penalties[: len(losses)], solutions, in_nats)


def _has_turned(losses: Floats, relative_penalty: float) -> bool:
    """Whether smaller penalties would do far worse, or would no longer change the fit."""
    behind = losses[-1] - losses[:-1].min(initial=np.inf)
    return bool(behind > _HOPELESS or (behind > -0.1 and relative_penalty < _NEGLIGIBLE))


def _dispersion(likelihood: Likelihood, losses: list[Floats], n_rows: float) -> float:
    """Squared errors become a likelihood once they are divided by the variance of the noise."""
    if not isinstance(likelihood, Squared):
        return 1.0
    return max(2 * float(np.sum(losses, axis=1).min()) / n_rows, 1e-12 * np.max(losses), 1e-300)


def _held_out(path: _RidgePath, likelihood: Likelihood, Z: Floats, weights: Floats) -> Floats:
    """Predict each fold with penalties weighed by the other folds alone."""
    parts = []
    for fold in range(path.losses.shape[1]):
        solution, own = path.mix(path.shares(without=fold), fold), path.folds == fold
        scores = solution.scores(Z)[0]
        parts.append(likelihood.link(scores, solution.log_gaps[0], weights * ~own)(scores.T[own]))
    return np.concatenate(parts)[np.argsort(np.argsort(path.folds, kind="stable"))]

"""Choosing the ridge penalty by cross-validation, in one way for every likelihood."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fewrows.core.arrays import Floats, Ints
from fewrows.core.folds import assign_folds, count_by_class, tuning_groups
from fewrows.core.weights import MAX_MEAN_COUNT, as_counts
from fewrows.linear.cox import Cox
from fewrows.linear.likelihoods import Likelihood, Squared
from fewrows.linear.model import CurveTerms, LinearModel, OutcomeLink
from fewrows.linear.solver import Solution, principal_design, ridge_solver
from fewrows.numerics.limits import Limits, fit_limits
from fewrows.numerics.scaling import fit_scaling

PENALTIES = np.logspace(5, -4, 19)
_LARGEST, _NEGLIGIBLE = 10.0, 0.03
"""Penalties, over the sum of squares of the widest and of the narrowest principal axis."""
_N_FOLDS = 5
_MOST_EXPECTED = 1.5  # Events, in a held-out row.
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
    limits = fit_limits(X).rounded()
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
    folds = tuning_folds(likelihood, groups, seed)
    fit = fit_standardized(columns.values, likelihood, weights, folds, average=average)
    return fit.in_units(columns.limits, columns.means, fit.slopes / columns.scales)


class StandardizedFit(NamedTuple):
    slopes: Floats
    at_mean: Floats
    """The scores of the average row."""
    link: OutcomeLink
    penalty: float
    held_out: Floats

    def in_units(
        self, limits: Limits, means: Floats, coefficients: Floats, curves: CurveTerms | None = None
    ) -> RidgeFit:
        intercepts = self.at_mean - coefficients @ means
        model = LinearModel(
            limits, means, coefficients, intercepts, self.link, self.penalty, curves
        )
        return RidgeFit(model, self.held_out)


def fit_standardized(
    values: Floats, likelihood: Likelihood, weights: Floats, folds: Ints, *, average: bool = False
) -> StandardizedFit:
    """Do the work of `fit_ridge`, on centred values."""
    Z, axes = principal_design(values)
    path = _walk(likelihood, Z, weights, folds)
    shares = path.shares()
    penalty = float(np.exp(shares @ np.log(path.penalties)))
    solution = path.mix(shares, model=-1)
    if not average:
        solution = ridge_solver(likelihood, Z, weights[None], exact=True)(penalty, solution)
    link = likelihood.link(solution.scores(Z)[0], solution.log_gaps[0], weights)
    slopes, at_mean = solution.weights[0, :, 1:] @ axes.T, solution.weights[0, :, 0]
    return StandardizedFit(slopes, at_mean, link, penalty, _held_out(path, likelihood, Z, weights))


class FoldLosses:
    """Scores a model without each fold. ``row_weights`` are theirs, and then those of all rows.

    A fold's loss is what its rows add to the loss of the rows that its model was fitted on, which
    holds for Cox's likelihood too (Verweij and van Houwelingen, 1993).
    """

    def __init__(self, likelihood: Likelihood, weights: Floats, folds: Ints) -> None:
        held_out = folds == np.arange(folds.max() + 2)[:, None]
        learnable = count_by_class(likelihood.strata, folds)[likelihood.strata] > 1
        self.row_weights = weights * ~held_out
        self._weights = weights
        self._held_out_times = held_out if isinstance(likelihood, Cox) else None
        self._before = likelihood.loss(self.row_weights)
        self._after = likelihood.loss(weights * (~held_out | learnable))

    def __call__(self, solution: Solution, Z: Floats) -> Floats:
        point = solution.scores(Z), solution.log_gaps
        after = self._after(*point)
        losses = after.value - self._before(*point).value
        if self._held_out_times is not None:
            # A survivor's loss is its expected events, which grow exponentially with its score, so
            # one row could set the penalty. Past a few they count linearly, as log-odds do.
            most = _MOST_EXPECTED * self._weights
            excess = np.maximum(after.curvature / most, 1.0)
            losses -= np.vecdot(self._held_out_times * most, excess - 1 - np.log(excess))
        return losses[:-1]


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
    """Go down ``PENALTIES``, each fit starting from the last, until the held-out loss turns."""
    fold_losses = FoldLosses(likelihood, weights, folds)
    solve = ridge_solver(likelihood, Z, fold_losses.row_weights)
    squares = weights @ Z[:, 1:] ** 2
    penalties = PENALTIES[_LARGEST * squares.max(initial=1.0) >= PENALTIES]
    solution = Solution.zero(likelihood, len(fold_losses.row_weights), Z.shape[1])
    solutions, losses = [], []
    for penalty in penalties:
        solution = solve(penalty, solution)
        solutions.append(solution)
        losses.append(fold_losses(solution, Z))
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

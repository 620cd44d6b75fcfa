"""Giving a column a curve, where held-out rows clearly favour one over a straight line.

A curve is the column's logarithm, or a restricted cubic spline at Harrell's quantiles.
"""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from fewrows.core.arrays import Floats, Ints
from fewrows.core.weights import MAX_MEAN_COUNT, as_counts
from fewrows.linear.likelihoods import Likelihood, Squared
from fewrows.linear.logarithms import log_terms
from fewrows.linear.model import CurveTerms
from fewrows.linear.selection import score_statistics
from fewrows.linear.solver import Solution, principal_design, ridge_solver
from fewrows.linear.tuning import FoldLosses, RidgeFit, fit_standardized, standardize
from fewrows.numerics.disclosure import blur
from fewrows.numerics.limits import Limits

_KNOT_QUANTILES = (0.1, 0.5, 0.9), (0.05, 0.275, 0.5, 0.725, 0.95)
_ROWS_PER_KNOT = 15
_FEWEST_VALUES = 5
_MAX_TERMS = 200
_MAX_CURVES = 8
_MAX_FAILURES = 2
_BEND_PENALTY = 4.0
"""A spline's bends are penalised this many times as much as its straight part."""
_CLEAR = {1: 3.0, 2: 6.0, 3: 6.5, 4: 7.0}
"""By its number of coefficients, what a curve must add to the held-out log-likelihood."""


class Curve(NamedTuple):
    """Its ``values`` take the column's place: (the column and its terms - means) @ mapping."""

    column: int
    terms: CurveTerms
    lowest: float
    """The lower limit that keeps a logarithm finite."""
    means: Floats
    mapping: Floats
    values: Floats


class _Trial(NamedTuple):
    """A fit without each fold and then one of all rows, with each fold's held-out loss."""

    curves: list[Curve]
    Z: Floats
    solution: Solution
    losses: Floats


class CurveSearch:
    """Compares curves by cross-validation, at the ``penalty`` of the straight equation."""

    def __init__(
        self, X: Floats, likelihood: Likelihood, weights: Floats, folds: Ints, penalty: float
    ) -> None:
        self.likelihood, self.folds, self.penalty = likelihood, folds, penalty
        self.weights = as_counts(weights, MAX_MEAN_COUNT)
        self.columns = standardize(X, self.weights)
        self.X = self.columns.limits(X)
        self.losses = FoldLosses(likelihood, self.weights, folds)

    def choose(self) -> list[Curve]:
        """Add curves in turn: a score test nominates a column, and the folds judge its shapes."""
        if self.X.shape[1] > min(_MAX_TERMS, len(self.X) / 2) or self.folds.max() < 2:
            return []
        left = [curve for j, x in enumerate(self.X.T) for curve in _shapes(x, j, self.weights)]
        present, failures = self._try([]), 0
        while left and failures < _MAX_FAILURES and len(present.curves) < _MAX_CURVES:
            column = self._nominate(present, left)
            trials = [self._try([*present.curves, c]) for c in left if c.column == column]
            left = [curve for curve in left if curve.column != column]
            best = max(trials, key=partial(self._margin, present))
            if self._margin(present, best) > 0:
                present = best
            else:
                failures += 1
        return sorted(present.curves, key=lambda curve: curve.column)

    def fit(self, curves: Sequence[Curve], likelihood: Likelihood) -> RidgeFit:
        """Tune the penalty anew, and return the model in the columns' own units."""
        values, limits, means, scales = self.columns
        fit = fit_standardized(_with_curves(values, curves), likelihood, self.weights, self.folds)
        widths = [len(means), *(curve.values.shape[1] for curve in curves)]
        slopes, *of_curves = np.split(fit.slopes, np.cumsum(widths[:-1]), axis=1)
        coefficients, lowest = slopes / scales, limits.lowest.copy()
        for curve, own in zip(curves, of_curves, strict=True):
            mapped = own @ curve.mapping.T
            coefficients[:, curve.column] = mapped[:, 0]
            coefficients = np.hstack([coefficients, mapped[:, 1:]])
            means = np.r_[means, curve.means[1:]]
            lowest[curve.column] = max(lowest[curve.column], curve.lowest)
        by_field = zip(*(astuple(curve.terms) for curve in curves), strict=True)
        terms = CurveTerms(*map(np.concatenate, by_field))
        return fit.in_units(Limits(lowest, limits.highest), means, coefficients, terms)

    def is_clearly_better(self, other: "CurveSearch") -> bool:
        """Compare the straight equations of two forms of the rows, as strictly as for a spline."""
        return self._evidence(other._try([]), self._try([])) > _CLEAR[2]

    def _try(self, curves: list[Curve]) -> _Trial:
        Z = principal_design(_with_curves(self.columns.values, curves))[0]
        start = Solution.zero(self.likelihood, len(self.losses.row_weights), Z.shape[1])
        solution = ridge_solver(self.likelihood, Z, self.losses.row_weights)(self.penalty, start)
        return _Trial(curves, Z, solution, self.losses(solution, Z))

    def _nominate(self, present: _Trial, curves: list[Curve]) -> int:
        """Return the column of the curve with the largest score statistic."""
        owners = np.repeat(np.arange(len(curves)), [curve.values.shape[1] for curve in curves])
        scores, log_gaps = present.solution.scores(present.Z)[-1:], present.solution.log_gaps[-1:]
        loss = self.likelihood.loss(self.weights[None])(scores, log_gaps)
        values = np.hstack([curve.values for curve in curves])
        return curves[score_statistics(values, owners, present.Z, loss).argmax()].column

    def _margin(self, before: _Trial, after: _Trial) -> float:
        return self._evidence(before, after) - _CLEAR[after.curves[-1].values.shape[1]]

    def _evidence(self, before: _Trial, after: _Trial) -> float:
        """One outlier can make a curve look good, so the fold with the largest gain is left out."""
        gains = before.losses - after.losses
        if isinstance(self.likelihood, Squared):
            gains /= max(2 * before.losses.sum() / self.weights.sum(), 1e-300)
        return float(gains.sum() - gains.max())


def _with_curves(values: Floats, curves: Sequence[Curve]) -> Floats:
    straight = ~np.isin(np.arange(values.shape[1]), [curve.column for curve in curves])
    return np.hstack([values * straight, *(curve.values for curve in curves)])


def _shapes(x: Floats, column: int, weights: Floats) -> Iterator[Curve]:
    """Yield the logarithm of a skewed column, and each spline that it has enough values for."""
    if len(np.unique(x)) < _FEWEST_VALUES or not 1e-30 < np.ptp(x) < 1e30:
        return
    low, middle, high = np.quantile(x, _KNOT_QUANTILES[0])
    if x.min() >= 0 and high - middle > 1.2 * (middle - low):
        terms = replace(log_terms(x[:, None], np.array([0])), columns=np.array([column]))
        yield _curve(x, terms, np.array([[0.0], [1.0]]), weights, float(f"{x.min() / 2:.0e}"))
    for shares in _KNOT_QUANTILES:
        knots = blur(np.quantile(x, shares, method="lower"), x)
        knots = np.unique(knots[(x.min() <= knots) & (knots <= x.max())])
        if max(3, len(shares) - 1) <= len(knots) <= len(x) / _ROWS_PER_KNOT:
            terms = CurveTerms(np.full(len(knots), column), knots, np.zeros(len(knots), bool))
            # Coefficients with Σc = Σc·knot = 0 leave the spline straight beyond the last knot.
            bends = null_space([np.ones(len(knots)), (knots - knots[0]) / np.ptp(knots)])
            basis = np.block([[np.eye(1, len(knots) - 1)], [np.zeros((len(knots), 1)), bends]])
            spline = _curve(x, terms, basis, weights, -np.inf)
            # Across a wide gap in the values, a spline can swing far beyond what any row shows.
            between = np.linspace(knots[:-1], knots[1:], 5).reshape(-1, 1)
            swing = (np.hstack([between, terms.of_values(between)]) - spline.means) @ spline.mapping
            if (np.abs(swing) <= 2 * np.abs(spline.values).max(axis=0)).all():
                yield spline


def _curve(x: Floats, terms: CurveTerms, basis: Floats, weights: Floats, lowest: float) -> Curve:
    """Make the basis orthonormal, which parts the straight line from the bends."""
    raw = np.column_stack([x, terms.of_values(x[:, None])])
    means = np.average(raw, axis=0, weights=weights)
    rooted = np.sqrt(weights / weights.sum())[:, None] * (raw - means) @ basis
    mapping = basis @ np.linalg.inv(np.linalg.qr(rooted, mode="r"))
    mapping[:, 1:] /= np.sqrt(_BEND_PENALTY)
    return Curve(int(terms.columns[0]), terms, lowest, means, mapping, (raw - means) @ mapping)

"""Giving a column a curve, where held-out rows clearly favour one over a straight line.

A curve is the column's logarithm, or a restricted cubic spline (Harrell, 2015, section 2.4).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from fewrows.core.arrays import Floats, Ints
from fewrows.linear.likelihoods import Likelihood, Squared
from fewrows.linear.model import CurveTerms
from fewrows.linear.selection import score_statistics
from fewrows.linear.solver import Solution, principal_design, ridge_solver
from fewrows.linear.tuning import FoldLosses, RidgeFit, Standardized, fit_standardized
from fewrows.numerics.disclosure import blur
from fewrows.numerics.limits import Limits

_KNOT_QUANTILES = (0.1, 0.5, 0.9), (0.05, 0.275, 0.5, 0.725, 0.95)  # Harrell's.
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


def choose_curves(
    columns: Standardized,
    X: Floats,
    likelihood: Likelihood,
    weights: Floats,
    folds: Ints,
    penalty: float,
) -> list[Curve]:
    """Add curves one at a time. A score test nominates a column, and the folds judge its shapes."""
    if X.shape[1] > min(_MAX_TERMS, len(X) / 2) or folds.max() < 2:
        return []
    X = columns.limits(X)
    shapes = {j: found for j in range(X.shape[1]) if (found := list(_shapes(X[:, j], j, weights)))}
    if not shapes:
        return []
    trial = _Trial(
        columns.values, likelihood, weights, FoldLosses(likelihood, weights, folds), penalty
    )
    chosen: list[Curve] = []
    present, failures = trial.fit(chosen), 0
    while shapes and failures < _MAX_FAILURES and len(chosen) < _MAX_CURVES:
        candidates = shapes.pop(trial.nominate(present, shapes))
        fits = [trial.fit([*chosen, curve]) for curve in candidates]
        margins = [
            trial.evidence(present, fit) - _CLEAR[curve.values.shape[1]]
            for curve, fit in zip(candidates, fits, strict=True)
        ]
        if margins[best := int(np.argmax(margins))] > 0:
            chosen, present = [*chosen, candidates[best]], fits[best]
        else:
            failures += 1
    return sorted(chosen, key=lambda curve: curve.column)


def fit_curved(
    columns: Standardized,
    curves: Sequence[Curve],
    likelihood: Likelihood,
    weights: Floats,
    folds: Ints,
) -> RidgeFit:
    """Tune the penalty anew, and return the model in the columns' own units."""
    fit = fit_standardized(_with_curves(columns.values, curves), likelihood, weights, folds)
    slopes, *of_curves = np.split(
        fit.slopes,
        np.cumsum([len(columns.means), *(c.values.shape[1] for c in curves[:-1])]),
        axis=1,
    )
    coefficients, means = [slopes / columns.scales], [columns.means]
    lowest = columns.limits.lowest.copy()
    for curve, own in zip(curves, of_curves, strict=True):
        mapped = own @ curve.mapping.T
        coefficients[0][:, curve.column] = mapped[:, 0]
        coefficients.append(mapped[:, 1:])
        means.append(curve.means[1:])
        lowest[curve.column] = max(lowest[curve.column], curve.lowest)
    terms = CurveTerms(
        *map(np.concatenate, zip(*(vars(c.terms).values() for c in curves), strict=True))
    )
    return fit.in_units(
        Limits(lowest, columns.limits.highest),
        np.concatenate(means),
        np.hstack(coefficients),
        terms,
    )


class _Fit(NamedTuple):
    Z: Floats
    solution: Solution
    losses: Floats
    """Each fold's, held out."""


class _Trial(NamedTuple):
    """Cross-validation at the penalty of the straight equation."""

    values: Floats
    likelihood: Likelihood
    weights: Floats
    losses: FoldLosses
    penalty: float

    def fit(self, curves: Sequence[Curve]) -> _Fit:
        Z, row_weights = (
            principal_design(_with_curves(self.values, curves))[0],
            self.losses.row_weights,
        )
        start = Solution.zero(self.likelihood, len(row_weights), Z.shape[1])
        solution = ridge_solver(self.likelihood, Z, row_weights)(self.penalty, start)
        return _Fit(Z, solution, self.losses(solution, Z))

    def nominate(self, present: _Fit, shapes: dict[int, list[Curve]]) -> int:
        """Return the column that has the shape with the largest score statistic."""
        curves = [curve for found in shapes.values() for curve in found]
        owners = np.repeat(np.arange(len(curves)), [curve.values.shape[1] for curve in curves])
        scores, log_gaps = present.solution.scores(present.Z)[-1:], present.solution.log_gaps[-1:]
        loss = self.likelihood.loss(self.weights[None])(scores, log_gaps)
        bends = np.hstack([curve.values for curve in curves])
        return curves[score_statistics(bends, owners, present.Z, loss).argmax()].column

    def evidence(self, before: _Fit, after: _Fit) -> float:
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
        knot = 0.0 if x.min() else -(10 ** np.floor(np.log10(np.quantile(x[x > 0], 0.25))))
        terms = CurveTerms(np.array([column]), np.array([knot]), np.array([True]))
        yield _curve(x, terms, np.array([[0.0], [1.0]]), weights, float(f"{x.min() / 2:.0e}"))
    for shares in _KNOT_QUANTILES:
        knots = blur(np.quantile(x, shares, method="lower"), x)
        knots = np.unique(knots[(x.min() <= knots) & (knots <= x.max())])
        if max(3, len(shares) - 1) <= len(knots) <= len(x) / _ROWS_PER_KNOT:
            terms = CurveTerms(np.full(len(knots), column), knots, np.zeros(len(knots), bool))
            # Coefficients with Σc = Σc·knot = 0 leave the spline straight beyond the last knot.
            bends = null_space([np.ones(len(knots)), (knots - knots[0]) / np.ptp(knots)])
            basis = np.block([[np.eye(1, len(knots) - 1)], [np.zeros((len(knots), 1)), bends]])
            yield _curve(x, terms, basis, weights, -np.inf)


def _curve(x: Floats, terms: CurveTerms, basis: Floats, weights: Floats, lowest: float) -> Curve:
    """Make the basis orthonormal, which parts the straight line from the bends."""
    raw = np.column_stack([x, terms.of_values(x[:, None])])
    means = np.average(raw, axis=0, weights=weights)
    rooted = np.sqrt(weights / weights.sum())[:, None] * (raw - means) @ basis
    mapping = basis @ np.linalg.inv(np.linalg.qr(rooted, mode="r"))
    mapping[:, 1:] /= np.sqrt(_BEND_PENALTY)
    return Curve(int(terms.columns[0]), terms, lowest, means, mapping, (raw - means) @ mapping)

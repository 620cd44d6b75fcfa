"""The smooth calibration curve: what was observed, by what was predicted, with a 95% band.

It is a regression on a natural cubic spline of the prediction: logistic on the logit of a risk, and
least squares on a number. Each repeat's prediction of a row weighs 1 / repeats.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from fewrows.core.arrays import Floats
from fewrows.numerics.softmax_newton import fit_score_weights
from fewrows.outcomes.intervals import Sampling, Score
from fewrows.outcomes.risks import Risks

_POINTS, _TAIL = 60, 0.005
_SMALLEST_RISK = 1e-4
# The quantiles at which the knots stand, by the cases that it takes. Two give a straight line.
_KNOTS = {100: (0.05, 0.35, 0.65, 0.95), 20: (0.1, 0.5, 0.9), 0: (0.1, 0.9)}
_PRIOR_PRECISION = 1e-2  # Keeps the curve finite where the risks separate the rows.


class Smooth(NamedTuple):
    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats


def smooth_risks(risks: Risks, sampling: Sampling) -> Smooth:
    """What ``happened`` may differ by repeat, as whether the call was right does."""
    happened, weights = np.broadcast_arrays(
        risks.happened, risks.weights / len(risks.risk), risks.risk
    )[:2]
    grid = _grid(risks.risk)
    z, grid_z = (logit(np.clip(p, _SMALLEST_RISK, 1 - _SMALLEST_RISK)) for p in (risks.risk, grid))
    n_cases = min(np.count_nonzero(weights * side) for side in (happened, ~happened)) // len(z)
    basis, at_grid = _spline_bases(z, grid_z, int(n_cases))
    targets = (weights * [~happened, happened]).reshape(2, -1).T
    prior = _PRIOR_PRECISION * np.eye(len(basis))
    terms = basis.reshape(len(basis), -1, 1) * [0, 1]
    coef = fit_score_weights(terms, targets, np.zeros(len(basis)), prior)
    fitted = expit(np.tensordot(coef, basis, 1))
    information = _gram(basis, weights * fitted * (1 - fitted)) + prior
    gradients = (basis * weights * (happened - fitted)).sum(axis=1)
    middle, half = coef @ at_grid, _half_widths(at_grid, information, gradients, sampling)
    return Smooth(grid, expit(middle), expit(middle - half), expit(middle + half))


def smooth_numbers(y: Floats, predicted: Floats, sampling: Sampling) -> Smooth:
    """``predicted`` is (repeats, rows)."""
    grid = _grid(predicted)
    basis, at_grid = _spline_bases(predicted, grid, len(y))
    coef = np.linalg.lstsq(basis.reshape(len(basis), -1).T, np.tile(y, len(predicted)))[0]
    residuals = y - np.tensordot(coef, basis, 1)
    weight = 1 / len(predicted) / (residuals.var() or 1.0)
    gradients = weight * (basis * residuals).sum(axis=1)
    middle, half = coef @ at_grid, _half_widths(at_grid, _gram(basis, weight), gradients, sampling)
    return Smooth(grid, middle, middle - half, middle + half)


def _grid(predicted: Floats) -> Floats:
    low, high = np.quantile(predicted, [_TAIL, 1 - _TAIL])
    return np.linspace(low, high, _POINTS)


def _spline_bases(x: Floats, grid: Floats, n_cases: int) -> tuple[Floats, Floats]:
    """Return the natural cubic spline's terms, along a new first axis, at ``x`` and at ``grid``.

    With knots t_1 … t_K and d_k = ((x - t_k)₊³ - (x - t_K)₊³) / (t_K - t_k), they are 1, x and
    each d_k - d_(K-1).
    """
    x, grid = ((values - x.mean()) / (x.std() or 1.0) for values in (x, grid))
    shares = next(shares for least, shares in _KNOTS.items() if n_cases >= least)
    knots = np.unique(np.quantile(x, shares).round(2))

    def basis(x: Floats) -> Floats:
        cubes = [np.maximum(x - knot, 0.0) ** 3 for knot in knots]
        d = [(cubes[k] - cubes[-1]) / (knots[-1] - knots[k]) for k in range(len(knots) - 1)]
        return np.array([np.ones_like(x), x, *(d_k - d[-1] for d_k in d[:-1])])

    return basis(x), basis(grid)


def _gram(basis: Floats, weights: Floats | float) -> Floats:
    return np.tensordot(basis * weights, basis, ((1, 2), (1, 2)))


def _half_widths(
    at_grid: Floats, information: Floats, gradients: Floats, sampling: Sampling
) -> Floats:
    """Take the sandwich variance by unit, but no less than the regression's own."""
    directions = np.linalg.pinv(information, hermitian=True) @ at_grid
    influences = directions.T @ gradients
    least = (directions * at_grid).sum(axis=0)
    scores = (Score.of(0.0, *pair) for pair in zip(influences, least, strict=True))
    return np.array([sampling.half_width(score) for score in scores])

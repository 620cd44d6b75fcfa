"""Tests of what a regression assumes. A column's p-value is NaN if it cannot be tested."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import scipy

from fewrows.core.arrays import Floats, Ints
from fewrows.equation.associations.fitting import Fit, chi_square_test, fit_regression, score_tests
from fewrows.equation.associations.predictors import standardised
from fewrows.equation.associations.regressions import Hazards, Logistic, Ordinal

_VALUES_FOR_A_BEND = 5
_ROWS_PER_TERM = 5  # On each side of a cut between ordered classes.


def p_values(fit: Fit, columns: Sequence[Ints]) -> Floats:
    """Return those of straightness and of proportionality, for columns whose slopes are finite."""
    found = np.full((2, len(columns)), np.nan)
    tested = [j for j, terms in enumerate(columns) if fit.estimates(terms).all()]
    fitted = [np.cumsum(fit.kept)[columns[j]] - 1 for j in tested]
    found[0, tested] = score_tests(fit, [_bend(fit.X[:, terms]) for terms in fitted])
    if isinstance(fit.regression, Hazards):
        found[1, tested] = _proportional_hazards(fit, fit.regression, fitted)
    elif isinstance(fit.regression, Ordinal):
        found[1, tested] = _proportional_odds(fit, fitted)
    return found


def _bend(X: Floats) -> Floats:
    """Return the term that a restricted cubic spline with three knots adds to a number."""
    if X.shape[1] != 1 or len(distinct := np.unique(X)) < _VALUES_FOR_A_BEND:
        return X[:, :0]
    knots = np.quantile(X, [0.1, 0.5, 0.9])
    low, middle, high = knots if np.diff(knots).all() else np.quantile(distinct, [0.1, 0.5, 0.9])
    cubes = np.maximum(X - [low, middle, high], 0.0) ** 3
    return standardised(cubes @ [[high - middle], [low - high], [middle - low]])[0]


def _proportional_hazards(fit: Fit, model: Hazards, columns: Sequence[Ints]) -> Floats:
    """Test for a trend in the scaled Schoenfeld residuals (Grambsch and Therneau, 1994).

    Time is measured by the rank of the events, which no late outlier can sway.
    """
    is_event, trend = model.y[:, 1] == 1, np.zeros(len(fit.X))
    trend[is_event] = scipy.stats.rankdata(model.y[is_event, 0]) / (model.n_events + 1) - 0.5
    parts = trend[:, None] * model.schoenfeld_residuals(fit.X, fit.parameters) @ fit.inverse
    variance = fit.inverse * (trend @ trend) / model.n_events
    return np.array([chi_square_test(parts[:, at], variance[at][:, at], fit) for at in columns])


def _proportional_odds(fit: Fit, columns: Sequence[Ints]) -> Floats:
    """Test that a logistic regression at each cut finds the same slopes (Brant, 1990)."""
    y, Z = fit.regression.y, np.insert(fit.X, 0, 1.0, axis=1)
    splits = [Logistic(1 * (y >= cut), "", "", ("", "")) for cut in np.unique(y)[1:]]
    fits = [fit_regression(s, fit.X) for s in splits if s.n_events >= _ROWS_PER_TERM * Z.shape[1]]
    if len(fits) < 2:
        return np.full(len(columns), np.nan)
    risks = [scipy.special.expit(Z @ own.parameters) for own in fits]
    covariance = np.zeros((len(fits), Z.shape[1]) * 2)
    for a, b in product(range(len(fits)), repeat=2):
        weights = risks[max(a, b)] * (1 - risks[min(a, b)])
        covariance[a, :, b] = fits[a].inverse @ (Z.T * weights) @ Z @ fits[b].inverse
    # Each row's influence, with an equal share of the estimate, so that the rows sum to that.
    parts = np.stack([own.at.scores @ own.inverse + own.parameters / len(Z) for own in fits], 1)
    parts, covariance = np.diff(parts, axis=1), np.diff(np.diff(covariance, axis=0), axis=2)
    found = np.full(len(columns), np.nan)
    for column, terms in enumerate(columns):
        at, size = terms + 1, len(terms) * (len(fits) - 1)
        if all(own.estimates(terms).all() for own in fits):
            variance = covariance[:, at][..., at].reshape(size, size)
            found[column] = chi_square_test(parts[..., at].reshape(len(Z), size), variance, fit)
    return found

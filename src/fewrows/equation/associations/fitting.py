"""Maximum likelihood by Newton's method, and the tests and intervals that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.equation.associations.regressions import Derivatives, Linear, Regression

_RIDGE = 1e-8  # Keeps the information invertible while a slope runs off to infinity.
_UNBOUNDED = 1e4  # The variance of a standardised term's slope that has run off.
_DEPENDENT = 1e-5  # The share of a term's variance that the terms before it leave unexplained.
_MAX_STEPS, _MAX_HALVINGS, _TOLERANCE = 60, 30, 1e-10
_LARGE_DF = 1e9  # At which t and F are normal and χ².


@dataclass(frozen=True, eq=False)
class Fit:
    """A regression on standardised terms. Those that repeat earlier ones are left out of ``X``."""

    regression: Regression
    X: Floats
    kept: Bools
    clusters: Ints | None
    """Each row's group, numbered from 0, if errors are to be robust."""
    parameters: Floats
    at: Derivatives

    @cached_property
    def inverse(self) -> Floats:
        return np.linalg.inv(_ridged(self.at.information)).astype(np.float64)

    @property
    def df(self) -> float:
        if self.clusters is not None:
            return float(self.clusters.max())
        is_exact = isinstance(self.regression, Linear)
        return len(self.X) - len(self.parameters) if is_exact else _LARGE_DF

    @cached_property
    def covariance(self) -> Floats:
        """With groups it is the sandwich, corrected for their number and the terms' as in Stata."""
        if self.clusters is None:
            return self.inverse
        influence, n = summed_by(self.clusters, self.at.scores) @ self.inverse, len(self.X)
        correction = len(influence) / self.df * (n - 1) / (n - self.X.shape[1] - 1)
        return correction * influence.T @ influence

    @cached_property
    def is_bounded(self) -> Bools:
        return np.diag(self.inverse) < _UNBOUNDED

    def estimates(self, terms: Ints) -> Bools:
        """Mark the slopes of these terms that were fitted and are finite."""
        positions = self.slopes_of(terms)
        return (positions >= 0) & self.is_bounded[positions]

    def slopes_of(self, terms: Ints) -> Ints:
        """Return the positions among the parameters of these terms' slopes, or -1 if left out."""
        k = self.regression.n_slopes
        first = len(self.parameters) - k * np.cumsum(self.kept[::-1])[::-1][terms]
        return np.where(self.kept[terms, None], first[:, None] + np.arange(k), -1).ravel()


def fit_regression(
    regression: Regression, X: Floats, clusters: Ints | None = None, near: Fit | None = None
) -> Fit:
    """Fit to standardised terms, starting from a fit to nearly the same rows if there is one."""
    kept = independent_terms(X)
    X = X[:, kept]
    start = np.r_[regression.intercepts, np.zeros(X.shape[1] * regression.n_slopes)]
    if near and (near.kept == kept).all() and near.is_bounded.all():
        start = near.parameters
    with np.errstate(all="ignore"):  # A step that is too long may overflow, and is then halved.
        return Fit(regression, X, kept, clusters, *_climb(regression, X, start))


def _climb(regression: Regression, X: Floats, point: Floats) -> tuple[Floats, Derivatives]:
    at = regression.derivatives(X, point)
    for _ in range(_MAX_STEPS):
        gradient = at.scores.sum(axis=0)
        step = np.linalg.solve(_ridged(at.information), gradient)
        if step @ gradient < _TOLERANCE:
            break
        for halvings in range(_MAX_HALVINGS):
            trial = regression.derivatives(X, moved := point + step / 2**halvings)
            if trial.log_likelihood > at.log_likelihood and np.isfinite(trial.information).all():
                break
        else:
            break
        point, at = moved, trial
    return point, at


def independent_terms(X: Floats) -> Bools:
    """Return which standardised terms are neither constant nor a sum of those before them."""
    centred = X - X.mean(axis=0)
    return np.diag(np.linalg.cholesky(_ridged(centred.T @ centred / len(X)))) ** 2 > _DEPENDENT


def summed_by(clusters: Ints, values: Floats) -> Floats:
    sums = np.zeros((clusters.max() + 1, values.shape[1]))
    np.add.at(sums, clusters, values)
    return sums


class Pooled(NamedTuple):
    """Some slopes, each with a 95% interval, and Wald's test that all of them are zero."""

    slopes: Floats
    margins: Floats
    p_value: float


def pool(fits: Sequence[Fit], positions: Ints) -> Pooled:
    """Combine the fits to imputed tables by Rubin's rules. One fit gives its own results.

    Several slopes are tested as in Li, Raghunathan and Rubin (1991), and the degrees of freedom
    allow for those of the complete table as in Barnard and Rubin (1999).
    """
    pairs = list(zip(fits, positions, strict=True))
    draws = np.array([fit.parameters[at] for fit, at in pairs])
    within = np.mean([fit.covariance[at][:, at] for fit, at in pairs], axis=0)
    (m, k), slopes, df = draws.shape, draws.mean(axis=0), fits[0].df
    precision, rise = np.linalg.pinv(within, hermitian=True), 0.0
    if fits[0].clusters is not None:  # Hotelling's correction, for a covariance from few groups.
        precision, df = precision * (df - k + 1) / df, df - k + 1
    if m > 1 and df > 0:
        rise = (1 + 1 / m) * np.vdot((draws - slopes) @ precision, draws - slopes) / (m - 1) / k
        lost = rise / (1 + rise)
        df = 1 / (2 * lost**2 / (k + 1) / (m - 1) + (df + 3) / (df + 1) / df / (1 - lost))
    margins = special.stdtrit(df, 0.975) * np.sqrt(np.diag(within) * (1 + rise))
    return Pooled(
        slopes, margins, special.fdtrc(k, df, slopes @ precision @ slopes / k / (1 + rise))
    )


def score_tests(fit: Fit, additions: Sequence[Floats]) -> list[float]:
    """Return the p-value of adding each set of standardised terms, without fitting them."""
    k, q, n = fit.regression.n_slopes, len(fit.parameters), len(fit.X)
    p_values = [np.nan] * len(additions)
    for at, new in enumerate(additions):
        X = np.hstack([fit.X, new])
        X = X[:, independent_terms(X)] if new.size else fit.X
        if not fit.X.shape[1] < X.shape[1] < n - 1:
            continue
        point = np.r_[fit.parameters, np.zeros(k * (X.shape[1] - fit.X.shape[1]))]
        _, scores, information = fit.regression.derivatives(X, point)
        explained = np.linalg.solve(_ridged(information[:q, :q]), information[:q, q:])
        variance = information[q:, q:] - information[q:, :q] @ explained
        if not isinstance(fit.regression, Linear):  # Whose variance allows for the fitted terms.
            variance *= n / (n - fit.X.shape[1] - 1)
        p_values[at] = chi_square_test(scores[:, q:] - scores[:, :q] @ explained, variance, fit)
    return p_values


def chi_square_test(parts: Floats, variance: Floats, fit: Fit) -> float:
    """Test that the rows' ``parts`` sum to zero. With groups, their own sums give the variance."""
    if fit.clusters is not None:
        parts = summed_by(fit.clusters, parts)
        variance = parts.T @ parts
    total = parts.sum(axis=0)
    if not 0 < len(total) < len(parts):
        return np.nan
    return special.chdtrc(len(total), max(total @ np.linalg.solve(_ridged(variance), total), 0.0))


def _ridged(matrix: Floats) -> Floats:
    return matrix + _RIDGE * np.eye(len(matrix))

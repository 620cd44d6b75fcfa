"""SciPy's distributions as the measure μ, and quadrature for what has no closed form."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr

from fewrows.core.arrays import Bools, Floats
from fewrows.core.errors import InputError
from fewrows.vmatrix.measures import Empirical, Normal, Uniform

_N_NODES = 2048
_N_DRAWS = 8192
_LEAST_OVERLAP = 1e-3


class Distributions(NamedTuple):
    """Independent columns, each with a SciPy distribution of the classic kind or the newer."""

    laws: list[Any]

    def cdf(self, X: Floats) -> Floats:
        return self._call(X, "cdf") - self._call(X, "pmf") / 2

    def quantile(self, shares: Floats) -> Floats:
        return self._call(shares, "ppf", "icdf")

    def log_step_mass(self, X: Floats) -> Floats:
        return np.log(self._call(X, "sf", "ccdf") + self._call(X, "pmf"))

    def _call(self, X: Floats, *names: str) -> Floats:
        """Give each column to the first of these methods that its law has; with none, it is 0."""
        values = np.zeros(X.shape)
        for j, law in enumerate(self.laws):
            if methods := [getattr(law, name) for name in names if hasattr(law, name)]:
                values[:, j] = methods[0](X[:, j])
        return values


def is_distribution(measure: Any) -> bool:
    """Tell one distribution, or a list of one for each column, from anything else."""
    if isinstance(measure, list | tuple):
        return all(map(_is_univariate, measure))
    return _is_univariate(measure) or hasattr(measure, "rvs")


def as_measure(given: Any, X: Floats, varying: Bools) -> Distributions | Empirical:
    """Return μ for the ``varying`` columns. A multivariate distribution is known by a sample."""
    n_columns = X.shape[1]
    if isinstance(given, list | tuple) or _is_univariate(given):
        laws = list(given) if isinstance(given, list | tuple) else [given] * n_columns
        _check_width(len(laws), n_columns)
        measure = Distributions([law for law, kept in zip(laws, varying, strict=True) if kept])
        _check_overlap(measure, X[:, varying])
        return measure
    draws = np.asarray(given.rvs(size=_N_DRAWS, random_state=0), float).reshape(_N_DRAWS, -1)
    _check_width(draws.shape[1], n_columns)
    return Empirical(draws[:, varying], np.ones(_N_DRAWS))


def quadrature(measure: Uniform | Normal | Distributions, n_columns: int) -> Empirical:
    """Return nodes and weights for integrals over one column at a time.

    It is the trapezoid rule in the normal score of t, which reaches far into the tails.
    """
    scores = np.linspace(-6, 6, _N_NODES)
    shares = np.tile(ndtr(scores)[:, None], n_columns)
    return Empirical(measure.quantile(shares), np.exp(-(scores**2) / 2))


def _is_univariate(law: Any) -> bool:
    return hasattr(law, "ppf") or hasattr(law, "icdf")


def _check_width(found: int, expected: int) -> None:
    if found != expected:
        raise InputError(f"measure describes {found} columns, but there are {expected}.")


def _check_overlap(measure: Distributions, X: Floats) -> None:
    low, high = measure.cdf(np.array([X.min(axis=0), X.max(axis=0)]))
    if np.isnan(high - low).any():
        raise InputError("measure is a distribution with impossible parameters.")
    if (high - low < _LEAST_OVERLAP).any():
        warnings.warn(
            "measure has almost no mass within the range of a column. An estimator applies it to "
            "the column's z-scores, unless standardize=False.",
            stacklevel=5,
        )

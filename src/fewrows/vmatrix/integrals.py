"""V_ij = ∫ G(t - x_i) G(t - x_j) dμ(t), v_i = ∫ G(t - x_i) dμ(t) and Γ_si = G(t_s - x_i)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp

from fewrows.core.arrays import Floats
from fewrows.core.errors import InputError
from fewrows.core.parameters import check_flag, check_option, check_positive
from fewrows.numerics.kernels import squared_distances
from fewrows.vmatrix.collapse import warn_if_collapsed, warn_if_diagonal
from fewrows.vmatrix.distributions import Distributions, as_measure, is_distribution, quadrature
from fewrows.vmatrix.kernels import manhattan_distances
from fewrows.vmatrix.limits import check_memory
from fewrows.vmatrix.measures import Empirical, Normal, Uniform, column_variances, fit_measure

Smoothing = str | Callable[[Floats], Floats]
"""G: a name, or a function of the gaps t - x in one column."""

Measure = Empirical | Uniform | Normal | Distributions

_MEASURES = ("empirical", "uniform", "normal")
_MIN_DRAWS = 256


def check_smoothing(name: str, kernel: Smoothing) -> None:
    if not (callable(kernel) or (isinstance(kernel, str) and kernel in ("step", "gaussian"))):
        raise InputError(f"{name} must be 'step', 'gaussian' or a function; got {kernel!r}.")


@dataclass(frozen=True)
class Weighting:
    """A choice of G and μ. Its methods take the labelled rows, and the rows that set μ."""

    kernel: Smoothing
    measure: Any
    form: str
    bandwidth: float | None = None
    two_sided: bool = False

    def __post_init__(self) -> None:
        check_smoothing("kernel", self.kernel)
        is_named = isinstance(self.measure, str) and self.measure in _MEASURES
        if not (is_named or is_distribution(self.measure)):
            raise InputError(
                f"measure must be {', '.join(map(repr, _MEASURES))}, a SciPy distribution or a "
                f"list of one for each column; got {self.measure!r}."
            )
        check_option("form", self.form, ("product", "additive"))
        check_flag("two_sided", self.two_sided)
        if self.bandwidth is not None:
            check_positive("bandwidth", self.bandwidth)

    def matrix(self, sample: Empirical, reference: Floats | None) -> Floats:
        """Return V, scaled to a mean diagonal of 1."""
        X, measure, sigma = self._prepare(sample, reference)
        if self.kernel == "step" and self.two_sided and self.form == "additive":
            levels = measure.cdf(X)
            return 1 - manhattan_distances(levels, levels) / X.shape[1]
        with np.errstate(divide="ignore"):
            V = _leave_log_space(self._log_matrix(X, measure, sigma))
        if self.form == "product" and X.shape[1] > 1:
            warn_if_collapsed(np.diag(V), "V-matrix")
            warn_if_diagonal(V)
        return V / np.average(np.diag(V), weights=sample.weights)

    def vector(self, sample: Empirical, reference: Floats | None) -> Floats:
        """Return v, scaled to a mean of 1."""
        X, measure, sigma = self._prepare(sample, reference)
        with np.errstate(divide="ignore"):
            v = _leave_log_space(self._log_vector(X, measure, sigma))
        if self.form == "product" and X.shape[1] > 1:
            warn_if_collapsed(v, "v-vector")
        return v / np.average(v, weights=sample.weights)

    def smoother(self, sample: Empirical, reference: Floats | None, seed: int) -> Empirical:
        """Return the rows of Γ, up to one factor, with the weight of each point t_s.

        A μ with independent columns is stood in for by a Latin hypercube sample of it.
        """
        X, measure, sigma = self._prepare(sample, reference)
        if not isinstance(measure, Empirical):
            count = max(len(X), _MIN_DRAWS)
            strata = np.tile((np.arange(count)[:, None] + 0.5) / count, X.shape[1])
            shares = np.random.default_rng(seed).permuted(strata, axis=0)
            measure = Empirical(measure.quantile(shares), np.ones(count))
        with np.errstate(divide="ignore"):
            smoother = _leave_log_space(self._log_smoother(X, measure.rows, sigma))
        if self.form == "product" and X.shape[1] > 1:
            warn_if_collapsed(measure.weights @ smoother, "Fredholm risk")
        return Empirical(smoother, measure.weights)

    def _prepare(
        self, sample: Empirical, reference: Floats | None
    ) -> tuple[Floats, Measure, Floats]:
        """Return the columns that vary, and μ and σ for them."""
        X, weights = sample
        if reference is not None and not isinstance(self.measure, str):
            raise InputError("A distribution and unlabelled rows both set the measure; give one.")
        extent = np.ptp(X if reference is None else np.vstack([X, reference]), axis=0)
        if not (varying := extent > 0).any():  # All rows are alike, and any one column says so.
            alike = np.zeros((len(X), 1))
            return alike, Empirical(alike, weights), np.ones(1)
        sample = points = Empirical(X.compress(varying, axis=1), weights)
        if reference is not None:
            points = Empirical(reference[:, varying], np.ones(len(reference)))
        sigma = self._bandwidths(sample, extent[varying])
        if isinstance(self.measure, str):
            return sample.rows, fit_measure(self.measure, points, extent[varying]), sigma
        return sample.rows, as_measure(self.measure, X, varying), sigma

    def _bandwidths(self, sample: Empirical, extent: Floats) -> Floats:
        if self.bandwidth is not None or callable(self.kernel):
            return np.full(len(extent), float(self.bandwidth or 1.0))
        variances = np.where(np.ptp(sample.rows, axis=0) > 0, column_variances(sample), 0.0)
        if self.form == "product":
            variances[:] = variances.sum()
        return np.where(variances > 0, np.sqrt(variances), extent) / 2

    def _log_matrix(self, X: Floats, measure: Measure, sigma: Floats) -> Floats:
        if self.kernel == "step" and self.two_sided:
            return self._over_pairs(measure.cdf(X), lambda a, B: np.log1p(-np.abs(a - B)))
        if self._is_tail_mass(measure):
            return self._over_pairs(measure.log_step_mass(X), np.minimum)
        if isinstance(measure, Empirical) and self.form == "product":
            smoother = _leave_log_space(self._log_smoother(X, measure.rows, sigma))
            return np.log(_gram(smoother, measure.weights))
        if isinstance(measure, Empirical | Distributions) or callable(self.kernel):
            return self._by_sums(X, measure, sigma, _gram)

        def log_entries(a: Floats, B: Floats) -> Floats:
            """Two Gaussians multiply to a narrower one at their midpoint."""
            mass = measure.log_gaussian_mass((a + B) / 2, sigma / np.sqrt(2))
            return mass - ((a - B) / (2 * sigma)) ** 2

        return self._over_pairs(X, log_entries)

    def _log_vector(self, X: Floats, measure: Measure, sigma: Floats) -> Floats:
        if self._is_tail_mass(measure):
            return self._over_columns(measure.log_step_mass(X))
        if isinstance(measure, Empirical) and self.form == "product":
            smoother = _leave_log_space(self._log_smoother(X, measure.rows, sigma))
            return np.log(measure.weights @ smoother)
        if isinstance(measure, Empirical | Distributions) or callable(self.kernel):
            return self._by_sums(X, measure, sigma, lambda smoother, weights: weights @ smoother)
        return self._over_columns(measure.log_gaussian_mass(X, sigma))

    def _by_sums(
        self, X: Floats, measure: Measure, sigma: Floats, total: Callable[[Floats, Floats], Floats]
    ) -> Floats:
        """Integrate one column at a time, as a ``total`` of its Γ over weighted points."""
        points = measure if isinstance(measure, Empirical) else quadrature(measure, X.shape[1])
        _check_smoother_fits(X, points.rows)
        smoothers = self._column_smoothers(X, points.rows, sigma)
        return self._log_join(total(smoother, points.weights) for smoother in smoothers)

    def _log_join(self, columns: Iterator[Floats]) -> Floats:
        return np.asarray(
            sum(map(np.log, columns)) if self.form == "product" else np.log(sum(columns))
        )

    def _is_tail_mass(self, measure: Measure) -> bool:
        """Say whether each column's own μ(t ≥ x) is all that the integrals need."""
        is_joint = isinstance(measure, Empirical) and self.form == "product"
        return self.kernel == "step" and not is_joint

    def _log_smoother(self, X: Floats, points: Floats, sigma: Floats) -> Floats:
        _check_smoother_fits(X, points)
        if self.form == "additive" or callable(self.kernel):
            return self._log_join(self._column_smoothers(X, points, sigma))
        if self.kernel == "gaussian":
            center = X.mean(axis=0)
            return squared_distances((points - center) / sigma, (X - center) / sigma) / -2
        return np.log([(point >= X).all(axis=1) for point in points], dtype=np.float64)

    def _column_smoothers(self, X: Floats, points: Floats, sigma: Floats) -> Iterator[Floats]:
        for x, t, width in zip(X.T, points.T, sigma, strict=True):
            gaps = (t[:, None] - x) / width
            if callable(self.kernel):
                yield _checked_smoother(self.kernel(gaps), gaps.shape)
            else:
                yield 1.0 * (gaps >= 0) if self.kernel == "step" else np.exp(gaps**2 / -2)

    def _over_pairs(self, X: Floats, log_entries: Callable[[Floats, Floats], Floats]) -> Floats:
        log_V = np.empty((len(X), len(X)))
        for i, row in enumerate(X):
            log_V[i, i:] = log_V[i:, i] = self._over_columns(log_entries(row, X[i:]))
        return log_V

    def _over_columns(self, logs: Floats) -> Floats:
        return logs.sum(axis=1) if self.form == "product" else logsumexp(logs, axis=1)


def _gram(smoother: Floats, weights: Floats) -> Floats:
    factor = np.sqrt(weights)[:, None] * smoother
    return factor.T @ factor


def _checked_smoother(answer: Any, shape: tuple[int, ...]) -> Floats:
    values = np.asarray(answer, dtype=np.float64)
    if values.shape != shape or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError("The kernel G must turn each gap into one finite number, 0 or more.")
    return values


def _check_smoother_fits(X: Floats, points: Floats) -> None:
    check_memory(
        4 * len(points) * len(X),
        f"Comparing {len(X):,} rows with {len(points):,} reference rows",
        "Use fewer reference rows, or a uniform or normal measure.",
    )


def _leave_log_space(logs: Floats) -> Floats:
    """Return exp(logs), scaled to a largest entry of 1."""
    if np.isneginf(largest := logs.max()):
        raise ValueError(
            "The measure gives every row zero weight: none of its mass is within G's reach of any "
            "row. Use form='additive' or a wider kernel, such as the Gaussian."
        )
    return np.exp(logs - largest)

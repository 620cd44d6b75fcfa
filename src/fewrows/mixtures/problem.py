"""One training set, made ready for the solvers, and the objective that they all minimise.

J = -Σ_i w_i log Σ_k π_ik h_ik + λ_G ‖R‖ + λ_E ‖W‖ + ε |intercepts|² / 2, where π is the gate with
coefficients R, h_ik is expert k's likelihood of row i, and W holds the experts' coefficients.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.training import TrainingRows
from fewrows.core.weights import count_rows
from fewrows.mixtures.compiled import SolverRows, likelihood, make_rows
from fewrows.mixtures.features import (
    FeatureBasis,
    center_and_scale,
    fit_kernel_basis,
    fit_linear_basis,
)
from fewrows.mixtures.kernels import KernelChoice
from fewrows.mixtures.model import Descent, GaussianMixtureAverage, Mixture, MixtureAverage
from fewrows.mixtures.penalties import NORMS, Norm
from fewrows.numerics.limits import fit_limits, fit_outlier_limits

UNFROZEN = np.empty((0, 0))
"""In place of frozen responsibilities: infer them from the mixture."""

INTERCEPT_PRIOR = 0.01
"""In rows. It keeps the intercepts of an unused or one-class expert finite."""


class Strengths(NamedTuple):
    """The two penalties, in units of ``MixtureProblem.penalty_unit``."""

    gate: float
    experts: float


class Examples(NamedTuple):
    """Rows of a table. ``y`` holds class numbers, or a response if ``n_classes`` is zero."""

    X: Floats
    y: Floats
    weights: Floats
    n_classes: int
    positions: Ints  # each row's position in the input of `fit`

    @classmethod
    def of(cls, rows: TrainingRows[Any]) -> "Examples":
        y = rows.y.astype(np.float64)
        return cls(rows.X, y, rows.weights, rows.n_classes, np.arange(len(y)))

    def take(self, rows: Ints) -> "Examples":
        X, y, weights, n_classes, positions = self
        return Examples(X[rows], y[rows], weights[rows], n_classes, positions[rows])

    def winsorized(self) -> "Examples":
        """Clip outliers before tuning, or a held-out one would dominate its fold's loss."""
        return self._replace(X=fit_limits(self.X[self.weights > 0], margin=0.0)(self.X))

    def merged(self) -> "Examples":
        """Return the distinct rows of positive weight, sorted, with their weights summed.

        Random starts then cannot tell a weight from a repeated row, or one order from another.
        """
        kept = np.flatnonzero(self.weights)
        # Big-endian bytes sort by sign and size, so neither units nor rounding change the order.
        table = np.ascontiguousarray(np.column_stack([self.X, self.y])[kept], dtype=">f8")
        as_bytes = table.view(np.dtype((np.void, table.strides[0]))).ravel()
        _, first, copy_of = np.unique(as_bytes, return_index=True, return_inverse=True)
        weights = np.bincount(copy_of, self.weights[kept]).astype(np.float64)
        return self.take(kept[first])._replace(weights=weights)


@dataclass(frozen=True)
class MixtureProblem:
    """The rows that a solver sees, and the way back to the table's columns and units."""

    rows: SolverRows
    basis: FeatureBasis
    n_classes: int
    n_rows: float  # with repeats
    norm: Norm
    penalty_unit: float
    target_center: float
    target_scale: float  # Gaussian experts model (y - target_center) / target_scale.
    starting_coef: Floats  # of every expert: zeros, or for a response the ridge model's

    @property
    def n_outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    @property
    def intercept_ridge(self) -> float:
        return INTERCEPT_PRIOR / self.n_rows

    def smooth_part(
        self, mixture: Mixture, frozen: Floats = UNFROZEN
    ) -> tuple[float, Mixture, Floats]:
        """Return J less its norms, its gradient, and the responsibilities (rows, experts)."""
        Z, y, weights = self.rows.features, self.rows.targets, self.rows.weights
        prior = self.rows.variance_prior
        slopes = mixture.logits(Z)
        alpha = np.empty((mixture.n_experts, len(Z)))
        log_variances = mixture.log_variances.copy()
        variance_slopes = np.zeros_like(log_variances)
        loss = likelihood(slopes, y, weights, frozen, log_variances, prior, alpha, variance_slopes)
        pull = self.intercept_ridge * mixture.intercept
        gradient = Mixture(
            mixture.n_experts, slopes @ Z, slopes.sum(axis=1) + pull, variance_slopes
        )
        return loss + float(pull @ mixture.intercept) / 2, gradient, alpha.T

    def penalty(self, mixture: Mixture, strengths: Strengths) -> float:
        gate, experts = np.split(mixture.coef, [mixture.n_experts])
        size = self.norm.size
        return self.penalty_unit * (strengths.gate * size(gate) + strengths.experts * size(experts))

    def predict(self, mixtures: list[Mixture], features: Floats) -> Floats:
        """Return the mixtures' mean probabilities, or their mean response in its own units."""
        if self.n_classes:
            return np.mean([mixture.proba(features) for mixture in mixtures], axis=0)
        mean = np.mean([mixture.mean(features) for mixture in mixtures], axis=0)
        return self.target_center + self.target_scale * mean

    def average(self, mixtures: list[Mixture], descents: tuple[Descent, ...]) -> MixtureAverage:
        """Return the record that predicts from a table's own columns."""
        parts = *self.basis.share(mixtures), descents
        if self.n_classes:
            return MixtureAverage(*parts)
        return GaussianMixtureAverage(*parts, self.target_center, self.target_scale)


def make_problem(
    examples: Examples, penalty: str | None, kernel: KernelChoice | None, seed: int
) -> MixtureProblem:
    """Prepare merged examples. A response is centred, and put in units of its noise."""
    n_rows = count_rows(examples.weights)
    weights = examples.weights / examples.weights.sum()
    # Clip a classifier's inputs to the training range, or it grows ever surer beyond it. A
    # regressor may extrapolate, so only its outliers are clipped.
    limits = fit_limits(examples.X) if examples.n_classes else fit_outlier_limits(examples.X)
    if kernel is None:
        basis = fit_linear_basis(examples.X, weights, limits, rotate=penalty != "l1")
    else:
        basis = fit_kernel_basis(examples.X, weights, limits, examples.positions, kernel, seed)
    center, scale, variance_prior = 0.0, 1.0, 0.0
    start = np.zeros(basis.features.shape[1])
    if not examples.n_classes:
        center, scale = center_and_scale(examples.y, weights)
        coef, noise = _best_ridge(basis.features, (examples.y - center) / scale, weights, n_rows)
        start, scale = coef / noise, scale * noise
        variance_prior = _variance_prior(basis.features.shape[1], n_rows)
    rows = make_rows(basis.features, (examples.y - center) / scale, weights, variance_prior)
    norm = NORMS[penalty or "trace"]
    unit = _penalty_unit(rows, examples.n_classes, n_rows, norm) if penalty else 0.0
    return MixtureProblem(rows, basis, examples.n_classes, n_rows, norm, unit, center, scale, start)


def _penalty_unit(rows: SolverRows, n_classes: int, n_rows: float, norm: Norm) -> float:
    """Return the penalty at which a lone classifying expert's coefficients vanish.

    Symmetric data can have no linear signal at all, so that is floored by the gradient that noise
    alone would give. A response is already in units of its noise, and only that gradient counts.
    """
    noise = norm.dual(np.sqrt(rows.feature_variances / n_rows)[None]) or 1.0
    if not n_classes:
        return 10.0 * noise
    classes = np.arange(n_classes)[:, None] if n_classes > 2 else [[1]]
    targets = (rows.targets == classes).astype(np.float64)
    errors = targets - (targets @ rows.weights)[:, None]
    return max(norm.dual((errors * rows.weights) @ rows.features), 0.05 * noise)


def _variance_prior(n_features: int, n_rows: float) -> float:
    """Return the weight with which each Gaussian expert's variance is drawn to the linear noise.

    The likelihood is unbounded as an expert closes in on rows that it fits exactly. The nearer
    the d features come to the n rows in number, the less a small residual says about the noise.
    So the prior counts as 1 + 2 d c / max(1 - c, 0.2) rows, for c = d / n.
    """
    crowding = n_features / n_rows
    prior_rows = 1.0 + 2.0 * n_features * crowding / max(1.0 - crowding, 0.2)
    return prior_rows / (2 * n_rows)


def _best_ridge(Z: Floats, y: Floats, weights: Floats, n_rows: float) -> tuple[Floats, float]:
    """Return the ridge coefficients best by generalised cross-validation, and their RMS error."""
    root = np.sqrt(weights)
    U, singular_values, directions = np.linalg.svd(Z * root[:, None], full_matrices=False)
    squares = singular_values**2
    ridges = (squares[0] or 1.0) * np.geomspace(1e-6, 1e3, 28)[:, None]
    kept = squares / (squares + ridges)
    projections = U.T @ (root * y)
    residual = weights @ y**2 - (kept * (2 - kept)) @ projections**2
    freedom = kept.sum(axis=1)
    # Counting each degree of freedom 1.4 times stops the criterion from interpolating wide tables.
    errors = np.maximum(residual, 1e-4) / np.maximum(1 - (1 + 1.4 * freedom) / n_rows, 1e-3) ** 2
    coef = (projections * singular_values / (squares + ridges[errors.argmin()])) @ directions
    return coef, float(np.sqrt(min(errors.min(), 1.0)))

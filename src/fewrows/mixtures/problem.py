"""One training set, made ready for the solvers, and the objective that they all minimise.

J = -Σ_i w_i log Σ_k π_ik h_ik + λ_G ‖R‖ + λ_E ‖W‖ + ε |intercepts|² / 2, where π is the gate with
coefficients R, h_ik is expert k's likelihood of row i, and W holds the experts' coefficients.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewrows.mixtures.compiled import Rows, likelihood
from fewrows.mixtures.features import Basis, KernelChoice, fit_basis
from fewrows.mixtures.model import Mixture
from fewrows.mixtures.penalties import NORMS, Norm
from fewrows.numerics.arrays import Floats

FREE = np.empty((0, 0))
"""In place of frozen responsibilities: infer them from the mixture."""

# Both count rows. The first keeps an unused or one-class expert's intercepts finite, and the
# second keeps a Gaussian expert from collapsing on the rows that it fits exactly.
_INTERCEPT_PRIOR = 0.01
_VARIANCE_PRIOR = 4.0


class Strengths(NamedTuple):
    """The two penalties, in units of ``Problem.penalty_unit``."""

    gate: float
    experts: float


class Sample(NamedTuple):
    """Rows of a table. ``y`` holds class numbers, or a response if ``n_classes`` is zero."""

    X: Floats
    y: Floats
    weights: Floats
    n_classes: int

    def merged(self) -> "Sample":
        """Return the distinct rows of positive weight, in an order of their own, weights summed.

        Random starts then cannot tell a weight from a repeated row, or one order from another.
        """
        table = np.ascontiguousarray(np.column_stack([self.X, self.y])[self.weights > 0])
        as_bytes = table.view(np.dtype((np.void, table.strides[0]))).ravel()
        _, first, copy_of = np.unique(as_bytes, return_index=True, return_inverse=True)
        weights = np.bincount(copy_of, self.weights[self.weights > 0]).astype(np.float64)
        return Sample(table[first, :-1], table[first, -1], weights, self.n_classes)


@dataclass(frozen=True)
class Problem:
    rows: Rows
    basis: Basis
    n_classes: int
    n_rows: float  # with repeats
    norm: Norm
    penalty_unit: float

    @property
    def n_outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    @property
    def intercept_ridge(self) -> float:
        return _INTERCEPT_PRIOR / self.n_rows

    def smooth_part(self, mixture: Mixture, frozen: Floats = FREE) -> tuple[float, Mixture, Floats]:
        """Return J less its norms, its gradient, and the responsibilities (rows, experts)."""
        Z, y, weights, _, variance_prior = self.rows
        slopes = mixture.logits(Z)
        alpha = np.empty((mixture.n_experts, len(Z)))
        log_variances = mixture.log_variances.copy()
        variance_slopes = np.zeros_like(log_variances)
        loss = likelihood(
            slopes, y, weights, frozen, log_variances, variance_prior, alpha, variance_slopes
        )
        pull = self.intercept_ridge * mixture.intercept
        gradient = Mixture(
            mixture.n_experts, slopes @ Z, slopes.sum(axis=1) + pull, variance_slopes
        )
        return loss + float(pull @ mixture.intercept) / 2, gradient, alpha.T

    def penalty(self, mixture: Mixture, strengths: Strengths) -> float:
        gate, experts = np.split(mixture.coef, [mixture.n_experts])
        size = self.norm.size
        return self.penalty_unit * (strengths.gate * size(gate) + strengths.experts * size(experts))


def make_problem(
    sample: Sample, penalty: str | None, kernel: KernelChoice | None, seed: int
) -> Problem:
    """Prepare a merged sample."""
    n_rows = max(float(sample.weights.sum()), len(sample.y))
    weights = sample.weights / sample.weights.sum()
    basis = fit_basis(sample.X, weights, kernel, rotate=penalty != "l1", seed=seed)
    Z = np.ascontiguousarray(basis.features)
    rows = Rows(Z, sample.y.copy(), weights, weights @ Z**2, _VARIANCE_PRIOR / (2 * n_rows))
    norm = NORMS[penalty or "trace"]
    # Symmetric data can have no linear signal at all, so the unit is floored near its noise.
    noise = norm.dual(np.sqrt(rows.feature_variances / n_rows)[None])
    unit = max(norm.dual(_first_gradient(rows, sample.n_classes)), 0.05 * noise) or 1.0
    return Problem(rows, basis, sample.n_classes, n_rows, norm, unit if penalty else 0.0)


def _first_gradient(rows: Rows, n_classes: int) -> Floats:
    """Return the gradient at zero of a lone expert, whose dual norm is the zeroing penalty."""
    targets = rows.targets[None]
    if n_classes > 2:
        targets = (targets == np.arange(n_classes)[:, None]).astype(np.float64)
    errors = targets - (targets @ rows.weights)[:, None]
    if not n_classes:
        errors /= np.sqrt(errors**2 @ rows.weights) + np.finfo(float).tiny
    return (errors * rows.weights) @ rows.features

"""A fitted mixture of experts, and how it predicts."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.chunks import in_chunks
from fewrows.core.records import Record, require
from fewrows.mixtures.kernels import AnyKernel
from fewrows.numerics.scaling import Scaling


class Mixture(Record):
    """One gate and its K experts, all linear in the same features.

    The logits are the gate's K, then each expert's outputs: one for a logistic or Gaussian
    expert, one per class for a softmax expert. Only Gaussian experts have ``log_variances``.
    """

    n_experts: int
    coef: Annotated[Floats, "logits features"]
    intercept: Annotated[Floats, "logits"]
    log_variances: Annotated[Floats, "variances"]

    def check(self) -> None:
        require(0 < 2 * self.n_experts <= len(self.coef), "a mixture needs a gate and experts")
        require(len(self.coef) % self.n_experts == 0, "every expert needs the same outputs")
        if len(self.log_variances):
            require(
                len(self.log_variances) == self.n_experts and self.n_outputs == 1,
                "a Gaussian expert has one mean and one variance",
            )

    @property
    def n_outputs(self) -> int:
        return len(self.coef) // self.n_experts - 1

    def logits(self, features: Floats) -> Floats:
        """Return (logits, rows): NumPy reduces fastest over a short first axis."""
        logits = self.coef @ features.T
        logits += self.intercept[:, None]
        return logits

    def gate(self, features: Floats) -> Floats:
        """Return π, of shape (experts, rows)."""
        K = self.n_experts
        return softmax_in_place(self.coef[:K] @ features.T + self.intercept[:K, None])

    def proba(self, features: Floats) -> Floats:
        """Return Σ_k π_k P_k(class), of shape (rows, classes)."""
        logits = self.logits(features)
        outputs = logits[self.n_experts :].reshape(self.n_experts, self.n_outputs, -1)
        if self.n_outputs == 1:
            outputs = np.concatenate([np.zeros_like(outputs), outputs], axis=1)
        return np.einsum(
            "ki,kci->ic", softmax_in_place(logits[: self.n_experts]), softmax_in_place(outputs)
        )

    def mean(self, features: Floats) -> Floats:
        """Return Σ_k π_k μ_k for Gaussian experts, of shape (rows,)."""
        gate_logits, means = np.split(self.logits(features), 2)
        return np.einsum("ki,ki->i", softmax_in_place(gate_logits), means)


def softmax_in_place(logits: Floats) -> Floats:
    """Normalise over the second-last axis. No probability is exactly zero."""
    logits -= logits.max(axis=-2, keepdims=True)
    np.exp(np.maximum(logits, -200.0, out=logits), out=logits)
    logits /= logits.sum(axis=-2, keepdims=True)
    return logits


class FeatureMap(Record):
    """Scale a row, centre it, take its kernel values if there is a kernel, and project."""

    scaling: Scaling
    kernel: AnyKernel | None
    components: Annotated[Floats, "shared inputs"]
    offset: Annotated[Floats, "shared"]

    def check(self) -> None:
        n_inputs = len(self.scaling.scale)
        if self.kernel is not None:
            require(self.kernel.shape[1] == n_inputs, "landmarks differ in features")
            n_inputs = self.kernel.shape[0]
        require(self.components.shape[1] == n_inputs, "components differ in inputs")

    def __call__(self, X: Floats) -> Floats:
        return in_chunks(self._project, X, max(X.shape[1], self.components.shape[1]))

    def _project(self, X: Floats) -> Floats:
        inputs = self.scaling(X)
        if self.kernel is not None:
            inputs = self.kernel(inputs)
        return inputs @ self.components.T - self.offset


class Descent(Record):
    """The objective before the first step and after each one, and whether it settled."""

    objective: Annotated[Floats, "steps"]
    converged: bool


class MixtureAverage(Record):
    """The equal-weight average of one mixture per start, over their shared features."""

    features: FeatureMap
    mixtures: tuple[Mixture, ...]
    descents: tuple[Descent, ...]

    def check(self) -> None:
        require(0 < len(self.mixtures) == len(self.descents), "every start needs a mixture")
        expected = len(self.features.offset), self.mixtures[0].n_outputs
        require(
            all((m.coef.shape[1], m.n_outputs) == expected for m in self.mixtures),
            "mixtures differ in features or outputs",
        )

    def gate_weights(self, X: Floats) -> Floats:
        """Return each row's weight on the experts of every start; a row sums to one."""
        return self._apply(lambda shared: self._gate(shared).T, X)

    def proba(self, X: Floats) -> Floats:
        """Return class probabilities, of shape (rows, classes)."""
        return self._apply(self._proba, X)

    def proba_in_plane(self, points: Floats) -> Floats:
        """Return class probabilities where the leading shared features equal ``points``.

        The other shared features are held at zero, which is their mean over the training rows.
        """
        padding = (0, 0), (0, len(self.features.offset) - points.shape[1])
        return in_chunks(lambda rows: self._proba(np.pad(rows, padding)), points, self._width)

    def _gate(self, shared: Floats) -> Floats:
        return np.vstack([mixture.gate(shared) for mixture in self.mixtures]) / len(self.mixtures)

    def _proba(self, shared: Floats) -> Floats:
        return np.mean([mixture.proba(shared) for mixture in self.mixtures], axis=0)

    def _apply(self, of_shared: Callable[[Floats], Floats], X: Floats) -> Floats:
        return in_chunks(lambda rows: of_shared(self.features(rows)), X, self._width)

    @property
    def _width(self) -> int:
        return len(self.features.offset) + sum(len(mixture.coef) for mixture in self.mixtures)


class TunedMixtureAverage(MixtureAverage):
    """A classifier whose kernel and penalty were chosen on held-out rows."""

    strength: float
    gamma: float  # In the units of `gammas`; the kernel's own is divided by the total variance.
    cv_proba: Annotated[Floats, "rows classes"]


class GaussianMixtureAverage(MixtureAverage):
    """A regressor, whose experts model (y - target_center) / target_scale."""

    target_center: float
    target_scale: float

    def check(self) -> None:
        super().check()
        require(all(len(m.log_variances) for m in self.mixtures), "experts must be Gaussian")

    def mean_and_std(self, X: Floats) -> tuple[Floats, Floats]:
        mean, variance = self._apply(self._mean_and_variance, X).T
        return self.target_center + self.target_scale * mean, self.target_scale * np.sqrt(variance)

    def _mean_and_variance(self, shared: Floats) -> Floats:
        gate = self._gate(shared)
        means = np.vstack([m.logits(shared)[m.n_experts :] for m in self.mixtures])
        noise = np.exp(np.concatenate([m.log_variances for m in self.mixtures]))
        mean = (gate * means).sum(axis=0)
        return np.column_stack([mean, noise @ gate + (gate * (means - mean) ** 2).sum(axis=0)])


class TunedGaussianMixtureAverage(GaussianMixtureAverage):
    """A regressor whose kernel and penalty were chosen on held-out rows."""

    strength: float
    gamma: float
    cv_predictions: Annotated[Floats, "rows"]

"""From a table to the features that the solvers see, and back to shared features."""

from dataclasses import dataclass, replace

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.chunks import in_chunks
from fewrows.mixtures.kernels import AnyKernel, KernelChoice, check_similarities
from fewrows.mixtures.model import FeatureMap, Mixture
from fewrows.numerics.limits import Limits
from fewrows.numerics.scaling import Scaling, fit_scaling

_NEGLIGIBLE = 1e-10  # An eigenvalue this far below the largest is rounding error.


@dataclass(frozen=True)
class FeatureBasis:
    """Centred training features, and the steps that made them."""

    features: Floats
    scaling: Scaling
    kernel: AnyKernel | None
    mean: Floats  # of the inputs: the scaled columns, or the kernel values
    axes: Floats | None  # (features, inputs); None if the features are the inputs themselves

    def __call__(self, X: Floats) -> Floats:
        """Return the features of new rows."""
        if self.axes is None:
            return self.scaling(X) - self.mean
        return FeatureMap(self.scaling, self.kernel, self.axes, self.axes @ self.mean)(X)

    def share(self, mixtures: list[Mixture]) -> tuple[FeatureMap, tuple[Mixture, ...]]:
        """Re-express the mixtures on the right singular vectors of all their coefficients."""
        stacked = np.vstack([mixture.coef for mixture in mixtures])
        _, singular_values, directions = np.linalg.svd(stacked, full_matrices=False)
        directions = directions[: max(2, np.sum(singular_values > 1e-8 * singular_values[0]))]
        if singular_values[0] > 0:
            directions[:, ~stacked.any(axis=0)] = 0.0  # What the L1 penalty dropped stays out.
        components = directions if self.axes is None else directions @ self.axes
        signs = _leading_signs(components)[:, None]
        components, directions = signs * components, signs * directions
        return (
            FeatureMap(self.scaling, self.kernel, components, components @ self.mean),
            tuple(replace(mixture, coef=mixture.coef @ directions.T) for mixture in mixtures),
        )


def fit_centred_scaling(X: Floats, weights: Floats, limits: Limits | None = None) -> Scaling:
    """Return z-scores, except that 0/1 columns are only centred."""
    center = np.average(X if limits is None else limits(X), axis=0, weights=weights)
    return replace(fit_scaling(X, weights, limits), center=center)


def center_and_scale(y: Floats, weights: Floats) -> tuple[float, float]:
    """Return a response's mean, and its standard deviation or, if it is constant, 1."""
    center = float(np.average(y, weights=weights))
    if np.ptp(y[weights > 0]) == 0:
        return center, 1.0
    return center, float(np.sqrt(np.average((y - center) ** 2, weights=weights)))


def _leading_signs(vectors: Floats) -> Floats:
    """Return for each row the sign that makes its largest entry positive."""
    largest = vectors[np.arange(len(vectors)), np.abs(vectors).argmax(axis=1)]
    return np.where(largest < 0, -1.0, 1.0)


def fit_linear_basis(
    X: Floats, weights: Floats, limits: Limits | None, *, rotate: bool
) -> FeatureBasis:
    """Scale the columns and, if ``rotate``, go over to principal components.

    A rotation leaves the trace norm as it is. It leaves fewer features than rows, and
    uncorrelated ones, which a diagonal preconditioner suits. ``weights`` sum to one.
    """
    scaling = fit_centred_scaling(X, weights, limits)
    scaled, mean = scaling(X), np.zeros(X.shape[1])
    if not rotate:
        return FeatureBasis(scaled, scaling, None, mean, None)
    axes = principal_axes(scaled, weights)
    return FeatureBasis(scaled @ axes.T, scaling, None, mean, axes)


def fit_kernel_basis(
    X: Floats,
    weights: Floats,
    limits: Limits | None,
    positions: Ints,
    choice: KernelChoice,
    seed: int,
) -> FeatureBasis:
    """Kernel principal components by Nyström's method, exact if every row is a landmark.

    The user's own kernel sees the columns as they were given.
    """
    unscaled = Scaling(np.zeros(X.shape[1]), np.ones(X.shape[1]))
    scaling = fit_centred_scaling(X, weights, limits) if choice.is_built_in else unscaled
    scaled, landmarks = scaling(X), np.arange(len(X))
    if len(X) > 2 * choice.max_rank:
        rng = np.random.default_rng(seed)
        landmarks = rng.choice(landmarks, 2 * choice.max_rank, replace=False, p=weights)
    kernel = choice.fit(scaled, weights, positions, landmarks)
    gram = kernel(scaled[landmarks])
    if not choice.is_built_in:
        check_similarities(gram)
    eigenvalues, eigenvectors = _leading_eigenpairs(gram)
    whitening = eigenvectors / np.sqrt(eigenvalues)[:, None]
    inputs = in_chunks(kernel, scaled, len(landmarks))
    mean = inputs[0] + weights @ (inputs - inputs[0])  # Exact if no row differs from the first.
    inputs -= mean
    embedded = inputs @ whitening.T
    axes = principal_axes(embedded, weights)[: choice.max_rank]
    return FeatureBasis(embedded @ axes.T, scaling, kernel, mean, axes @ whitening)


def principal_axes(centred: Floats, weights: Floats) -> Floats:
    """Return orthonormal rows, by falling variance; one row of zeros if nothing varies."""
    root = centred * np.sqrt(weights)[:, None]
    if not root.any():
        return np.zeros((1, root.shape[1]))
    if root.shape[1] <= len(root):
        return _leading_eigenpairs(root.T @ root)[1]
    variances, row_axes = _leading_eigenpairs(root @ root.T)
    return (row_axes / np.sqrt(variances)[:, None]) @ root


def _leading_eigenpairs(gram: Floats) -> tuple[Floats, Floats]:
    """Return the eigenvalues that are not negligible, largest first, and their vectors as rows."""
    values, vectors = np.linalg.eigh(gram)
    keep = np.flatnonzero(values > _NEGLIGIBLE * values[-1])[::-1]
    return values[keep], vectors.T[keep]

"""Class densities in closed form, and their weights by held-out log-loss."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax
from sklearn.utils.extmath import randomized_svd

from fewrows.core.arrays import Floats, Ints
from fewrows.core.training import TrainingRows
from fewrows.core.weights import as_counts
from fewrows.mixtures.density_model import (
    ClassDensities,
    Covariances,
    DensityAverage,
    DensityFeatures,
)
from fewrows.mixtures.features import fit_centred_scaling, principal_axes
from fewrows.numerics.limits import fit_limits
from fewrows.numerics.scaling import fit_clipped_view

_DEGREES_OF_FREEDOM = 12.0
_RIDGES = np.array([1e-5, 1e-3, 0.1, 1.0])  # relative to the features' mean variance
_POWERS = np.array([0.1, 0.2, 0.35, 0.5, 0.7, 1.0, 1.4])
_OWN_SHARE = 0.9  # of a class's own covariance; the rest is the pooled one
_MAX_COLUMNS = 60
_N_COMPONENTS = 40
_MAX_EXACT_SIDE = 300
_LEAST_PROBABILITY = 1e-9  # A floor, so that a single row cannot rule a candidate out.


def fit_density_average(
    rows: TrainingRows[Ints], splits: Sequence[tuple[Ints, Ints]]
) -> DensityAverage:
    """Weigh each candidate by its likelihood of the held-out labels.

    A split's own probabilities are averaged with the weights that the other splits give.
    """
    X, y, counts, n_classes = rows.X, rows.y, as_counts(rows.weights), rows.n_classes
    densities = fit_densities(X, y, counts, n_classes)
    folds = [fit_densities(X[train], y[train], counts[train], n_classes) for train, _ in splits]
    held_out = [
        (fold, test, fold.scores(X[test])) for fold, (_, test) in zip(folds, splits, strict=True)
    ]
    log_likelihoods = np.zeros((len(splits), densities.n_candidates))
    for own, (fold, test, scores) in zip(log_likelihoods, held_out, strict=True):
        of_truth = fold.candidate_proba(scores)[:, y[test], np.arange(len(test))]
        own[:] = np.log(np.maximum(of_truth, _LEAST_PROBABILITY)) @ counts[test]
    total = log_likelihoods.sum(axis=0)
    cv_proba = np.full((len(y), n_classes), 1 / n_classes)
    for own, (fold, test, scores) in zip(log_likelihoods, held_out, strict=True):
        cv_proba[test] = np.tensordot(softmax(total - own), fold.candidate_proba(scores), 1).T
    return DensityAverage(densities, softmax(total), cv_proba)


def fit_densities(X: Floats, y: Ints, counts: Floats, n_classes: int) -> ClassDensities:
    """Estimate each class's size, centre and covariance from rows that occur ``counts`` times.

    With S_c a class's scatter matrix, the pooled covariance is P = Σ S_c / (rows - classes). A
    class's own is (S_c + P) / rows_c, which is P for a class of one row or none.
    """
    X, y, counts = X[counts > 0], y[counts > 0], counts[counts > 0]
    weights = counts / counts.sum()
    features, Z = _fit_features(X, weights)
    membership = (y == np.arange(n_classes)[:, None]) * counts
    sizes = membership.sum(axis=1)
    centers = membership @ Z / np.where(sizes > 0, sizes, 1.0)[:, None]
    residuals = (Z - centers[y]) * np.sqrt(counts)[:, None]
    scatter = np.array([residuals[y == c].T @ residuals[y == c] for c in range(n_classes)])
    pooled = scatter.sum(axis=0) / max(sizes.sum() - np.count_nonzero(sizes), 1.0)
    own = (scatter + pooled) / np.maximum(sizes, 1.0)[:, None, None]
    return ClassDensities(
        features,
        sizes,
        centers,
        (_decompose(pooled[None]), _decompose(_OWN_SHARE * own + (1 - _OWN_SHARE) * pooled)),
        _RIDGES * (np.mean(weights @ Z**2) or 1.0),
        _POWERS,
        _DEGREES_OF_FREEDOM,
    )


def _decompose(matrices: Floats) -> Covariances:
    variances, axes = np.linalg.eigh(matrices)
    return Covariances(np.maximum(variances, 0.0), axes)


def _fit_features(X: Floats, weights: Floats) -> tuple[DensityFeatures, Floats]:
    """Return the map to centred features, and the features of these rows."""
    X = fit_limits(X)(X)
    scaling = fit_centred_scaling(X, weights)
    radius = float(np.linalg.norm(scaling(X), axis=1).max()) or 1.0
    view = fit_clipped_view(X, weights)
    centred = view(X)
    mean = weights @ centred
    centred -= mean
    components = _choose_components(centred, weights)
    features = DensityFeatures(scaling, radius, view, components, components @ mean)
    return features, centred @ components.T


def _choose_components(centred: Floats, weights: Floats) -> Floats:
    """Return the columns that vary or, if they are many, the leading principal axes."""
    varying = np.flatnonzero(centred.any(axis=0))
    if 0 < len(varying) <= _MAX_COLUMNS:
        return (varying[:, None] == np.arange(centred.shape[1])).astype(np.float64)
    if min(centred.shape) <= _MAX_EXACT_SIDE:
        return principal_axes(centred, weights)[:_N_COMPONENTS]
    root = centred * np.sqrt(weights)[:, None]
    return np.asarray(randomized_svd(root, _N_COMPONENTS, n_iter=3, random_state=0)[2])

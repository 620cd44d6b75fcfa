"""Fitted class densities, and how they predict.

Class c's rows are taken to follow Student's t, with centre μ_c and scale matrix Σ_c + ρ I. By
Bayes' rule P(c | x) ∝ π_c t_c(x)^τ, where a power τ below 1 tempers a density that fits badly.
That is a mixture of experts whose gate is the densities, and whose experts each name one class.
"""

from typing import Annotated

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.chunks import in_chunks
from fewrows.core.records import Record, require
from fewrows.mixtures.model import softmax_in_place
from fewrows.numerics.scaling import ClippedView, Scaling


class DensityFeatures(Record):
    """The clipped columns or their leading principal components, and the data's radius."""

    scaling: Scaling
    radius: float  # the length of the longest scaled training row
    view: ClippedView
    components: Annotated[Floats, "features columns"]
    offset: Annotated[Floats, "features"]

    def check(self) -> None:
        n_columns = {len(self.scaling.scale), self.view.n_features, self.components.shape[1]}
        require(len(n_columns) == 1, "the densities' parts differ in columns")
        require(self.radius > 0, "the data's radius must be positive")

    def __call__(self, X: Floats) -> tuple[Floats, Floats]:
        """Return the features, and each row's nearness: min(1, radius / its scaled length).

        A row beyond the radius is first drawn in to it, straight towards the centre.
        """
        nearness = self.radius / np.maximum(np.linalg.norm(self.scaling(X), axis=1), self.radius)
        center = self.scaling.center
        drawn_in = center + nearness[:, None] * (X - center)
        return self.view(drawn_in) @ self.components.T - self.offset, nearness


class Covariances(Record):
    """The eigenvalues and eigenvectors (columns) of one matrix for each class, or one for all."""

    variances: Annotated[Floats, "matrices features"]
    axes: Annotated[Floats, "matrices features features"]

    def check(self) -> None:
        require((self.variances >= 0).all(), "variances must not be negative")

    def log_densities(self, deviations: Floats, ridges: Floats, freedom: float) -> Floats:
        """Return -log |Σ| / 2 - (ν + d) / 2 log(1 + δᵀ Σ⁻¹ δ / ν), as (ridges, classes, rows).

        That is the t density but for a constant. The ``deviations`` δ are (classes, rows, d).
        """
        variances = self.variances[:, None] + ridges[:, None]
        distances = (1 / variances) @ np.square(deviations @ self.axes).mT
        tails = (freedom + deviations.shape[2]) * np.log1p(distances / freedom)
        return -0.5 * (np.log(variances).sum(axis=2, keepdims=True) + tails).swapaxes(0, 1)


class ClassDensities(Record):
    """One candidate classifier for each power τ, choice of covariances Σ and ridge ρ."""

    features: DensityFeatures
    sizes: Annotated[Floats, "classes"]  # in rows
    centers: Annotated[Floats, "classes features"]
    covariances: tuple[Covariances, ...]
    ridges: Annotated[Floats, "ridges"]
    powers: Annotated[Floats, "powers"]
    degrees_of_freedom: float

    def check(self) -> None:
        n_classes, n_features = self.centers.shape
        shapes = {part.variances.shape for part in self.covariances}
        require(
            len(self.features.offset) == n_features
            and shapes <= {(1, n_features), (n_classes, n_features)},
            "the densities' parts differ in features or classes",
        )
        positive = np.r_[self.sizes + 0.5, self.ridges, self.degrees_of_freedom]
        require((positive > 0).all(), "sizes, ridges and degrees of freedom must be positive")

    @property
    def n_candidates(self) -> int:
        return len(self.powers) * len(self.covariances) * len(self.ridges)

    def scores(self, X: Floats) -> Floats:
        """Return log t_c(x) times the row's nearness, as (covariances × ridges, classes, rows).

        Beyond the data only the nearness changes, so the probabilities sink to the classes' shares.
        """
        features, nearness = self.features(X)
        deviations = features - self.centers[:, None]
        terms = deviations, self.ridges, self.degrees_of_freedom
        return nearness * np.concatenate([part.log_densities(*terms) for part in self.covariances])

    def candidate_proba(self, scores: Floats) -> Floats:
        """Return every candidate's probabilities, as (candidates, classes, rows)."""
        tempered = np.multiply.outer(self.powers, scores).reshape(-1, *scores.shape[1:])
        tempered += np.log(self.sizes + 0.5)[:, None]  # Half a row leaves no class impossible.
        return softmax_in_place(tempered)


class DensityAverage(Record):
    """The weighted mean of the candidates' probabilities."""

    densities: ClassDensities
    weights: Annotated[Floats, "candidates"]
    cv_proba: Annotated[Floats, "rows classes"]

    def check(self) -> None:
        require(len(self.weights) == self.densities.n_candidates, "one weight per candidate")
        require((self.weights >= 0).all(), "weights must not be negative")

    @property
    def holds_rows(self) -> bool:
        """The centre and covariance of one or two rows give those rows away."""
        sizes = self.densities.sizes
        return bool(((sizes > 0) & (sizes <= 2)).any())

    def proba(self, X: Floats) -> Floats:
        """Return class probabilities, of shape (rows, classes)."""
        n_classes, n_features = self.densities.centers.shape
        return in_chunks(self._proba, X, X.shape[1] + n_classes * (n_features + len(self.weights)))

    def _proba(self, X: Floats) -> Floats:
        candidates = self.densities.candidate_proba(self.densities.scores(X))
        return np.tensordot(self.weights, candidates, 1).T

"""The blend's member that models where each class's rows lie."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from fewrows.core.arrays import Floats, Labels
from fewrows.core.description import Description
from fewrows.core.training import MostProbableMixin, read_classes, read_new_rows
from fewrows.core.validation import draw_seeds
from fewrows.mixtures.density_fit import fit_density_average
from fewrows.mixtures.density_model import DensityAverage
from fewrows.mixtures.parameters import make_splits


class ClassDensityClassifier(MostProbableMixin, BaseEstimator):
    """Regularised discriminant analysis with heavy tails, averaged over its settings.

    ``cv``, ``random_state``, the arguments of ``fit`` and ``cv_proba_`` are as in
    `MixtureOfExpertsClassifierCV`.
    """

    classes_: Labels
    model_: DensityAverage

    def __init__(self, *, cv: Any = 10, random_state: Any = 0) -> None:
        self.cv = cv
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the densities, and weigh them on held-out rows."""
        rows = read_classes(self, X, y, sample_weight, groups)
        (seed,) = draw_seeds(self.random_state, 1)
        splits = make_splits(self.cv, rows.strata, rows.weights, rows.tuning_groups, seed)
        self.model_ = fit_density_average(rows, splits)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of each class, in the order of ``classes_``."""
        rows = read_new_rows(self, X)
        return self.model_.proba(rows)

    @property
    def cv_proba_(self) -> Floats:
        """Held-out probabilities of the training rows."""
        return self.model_.cv_proba

    def _typical_row(self) -> Floats:
        return self.model_.densities.features.scaling.center

    def _describe(self) -> Description:
        return Description(
            name="densities",
            title="Class densities",
            summary="regularised discriminant analysis with Student's t densities",
            explanation="It learns each class's centre and spread, and asks which class a row "
            "would be most typical of. Far from all the training rows, it falls back on how "
            "common each class is.",
            holds_rows=hasattr(self, "model_") and self.model_.holds_rows,
        )

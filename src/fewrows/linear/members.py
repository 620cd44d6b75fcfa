"""The ridge fits as members of a blend: on finite numbers, and averaged over their penalties."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from fewrows.core.arrays import Floats, Labels
from fewrows.core.description import Description
from fewrows.core.training import (
    MostProbableMixin,
    TrainingRows,
    read_classes,
    read_new_rows,
    read_numbers,
)
from fewrows.core.validation import draw_seeds
from fewrows.linear.cox import Cox, regression_name
from fewrows.linear.likelihoods import Likelihood, Squared, class_likelihood
from fewrows.linear.logarithms import columns_to_log, fit_log_ridge
from fewrows.linear.model import LinearModel
from fewrows.linear.tuning import fit_ridge
from fewrows.numerics.prediction_intervals import find_range
from fewrows.numerics.survival import check_follow_up


class _RidgeMember(BaseEstimator):
    """With ``logarithms``, it takes those of the skewed columns, if most are."""

    model_: LinearModel

    def __init__(self, *, logarithms: bool = False, random_state: Any = 0) -> None:
        self.logarithms = logarithms
        self.random_state = random_state

    def _fit(self, given: TrainingRows[Any], likelihood: Likelihood) -> Floats:
        """Set ``model_``, and return a held-out prediction of every row."""
        rows, (seed,) = given.with_weight(), draw_seeds(self.random_state, 1)
        weighted = likelihood.take(given.weights > 0)
        arguments = weighted, rows.weights, rows.groups, seed
        self.model_, held_out = (
            fit_log_ridge(rows.X, columns_to_log(rows.X), *arguments, average=True)
            if self.logarithms
            else fit_ridge(rows.X, *arguments, average=True)
        )
        return given.for_every_row(held_out, self.model_)

    def _predictions(self, X: ArrayLike) -> Floats:
        rows = read_new_rows(self, X)
        return self.model_(rows)

    def _described_as(self, regression: str) -> Description:
        if self.logarithms:
            return Description(
                name="logarithms",
                title="Linear model of logarithms",
                summary=f"ridge {regression} regression on the logarithms of the skewed predictors",
                explanation="Most columns are positive and skewed, as intensities are, so it lets "
                "their ratios count in place of their differences.",
            )
        return Description(
            name="linear",
            title="Linear model",
            summary=f"ridge {regression} regression (averaged over its penalties)",
            explanation="Adds up one effect for each column. The effects are shrunk towards zero "
            "as far as held-out rows advise.",
        )


class RidgeClassifierMember(MostProbableMixin, _RidgeMember):
    """Logistic regression or, if the sorted labels are ``ordered``, proportional odds."""

    classes_: Labels
    cv_proba_: Floats

    def __init__(
        self, *, ordered: bool = False, logarithms: bool = False, random_state: Any = 0
    ) -> None:
        super().__init__(logarithms=logarithms, random_state=random_state)
        self.ordered = ordered

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        given = read_classes(self, X, y, sample_weight, groups)
        self.cv_proba_ = self._fit(given, class_likelihood(given.y, given.n_classes, self.ordered))
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._predictions(X)

    def _describe(self) -> Description:
        return self._described_as("proportional-odds" if self.ordered else "logistic")


class RidgeRegressorMember(RegressorMixin, _RidgeMember):
    """Linear regression."""

    cv_predictions_: Floats

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        given = read_numbers(self, X, y, sample_weight, groups)
        possible = find_range(given.with_weight().y)
        self.cv_predictions_ = self._fit(given, Squared(given.y, possible))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self._predictions(X)

    def _describe(self) -> Description:
        return self._described_as("linear")


class RidgeSurvivalMember(_RidgeMember):
    """Cox regression. Its predictions are log hazard ratios to the average row."""

    cv_predictions_: Floats

    def fit(
        self,
        X: ArrayLike,
        y: Any,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        follow_up = check_follow_up(y)
        given = read_numbers(self, X, follow_up.time, sample_weight, groups)
        self.cv_predictions_ = self._fit(given, Cox(follow_up))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self._predictions(X)

    def _describe(self) -> Description:
        return self._described_as(regression_name(self))

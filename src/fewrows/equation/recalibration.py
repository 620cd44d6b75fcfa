"""A fitted model, updated for a new cohort by its intercept and slope alone."""

from copy import copy
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.utils import Tags, check_consistent_length, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fewrows.blend.targets import possible_outcomes
from fewrows.core.arrays import Floats, Ints
from fewrows.core.description import Description, describe_model
from fewrows.core.errors import InputError
from fewrows.core.validation import check_labels, check_numbers, index_labels
from fewrows.equation.base import BaseEquation, Stage, remarks_on_update
from fewrows.linear.cox import Cox
from fewrows.linear.likelihoods import Likelihood, Squared, class_likelihood
from fewrows.linear.model import CumulativeLink, HazardLink
from fewrows.linear.recalibration import Recalibration, fit_recalibration
from fewrows.numerics.prediction_intervals import PredictionIntervals, fit_prediction_intervals
from fewrows.numerics.survival import check_follow_up, check_times
from fewrows.table.origin import predicted_labels

_SHARED = ("classes_", "order", "encoder_", "categorical")
_SMALLEST_PROBABILITY = 1e-12


def recalibrate(model: Any, X: Any, y: Any) -> Any:
    """Return the updated model to deliver. An equation stays an equation, with new coefficients."""
    model = model.model if isinstance(model, Recalibrated) else model
    return _delivered(Recalibrated(model).fit(X, y), is_recalibrated=True)


def with_shifted_odds(model: Any, positive: Any, shift: float) -> Any:
    """Return a model of two classes, with ``shift`` added to the log-odds of the positive one."""
    updated = Recalibrated(model)
    sign = 1 if updated._ranks[model.classes_.tolist().index(positive)] else -1
    change = Recalibration(1.0, np.array([sign * shift]), CumulativeLink(np.zeros(1)))
    return _delivered(updated._set(change, None), is_recalibrated=False)


def _delivered(fitted: "Recalibrated", is_recalibrated: bool) -> Any:
    model = fitted.model
    if not isinstance(model, BaseEquation):
        return fitted
    updated, stage = copy(model), Stage(fitted.model_.applied_to(model.model_), fitted.intervals_)
    updated.stages_, updated.recalibrated_ = (*model.stages_[:-1], stage), is_recalibrated
    return updated


class Recalibrated(BaseEstimator):
    """A fitted ``model``, whose scores get a new intercept and slope.

    ``fit`` learns only those, and a clone keeps the model fitted, so they can be cross-validated.
    A regressor also gets new prediction intervals, and a survival model a new baseline.
    """

    model_: Recalibration
    intervals_: PredictionIntervals | None

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: Any, y: Any) -> Self:
        if not (self._has_classes() or self._has_times() or is_regressor(self.model)):
            raise InputError("This model gives no probabilities, so it cannot be recalibrated.")
        scores, likelihood = self._scores(X), self._likelihood(X, y)
        check_consistent_length(scores, likelihood.strata)
        change, intervals = fit_recalibration(scores, likelihood), None
        if isinstance(likelihood, Squared):
            predictions, weights = change(scores), np.ones(len(scores))
            intervals = fit_prediction_intervals(
                scores[:, :0],
                likelihood.y,
                predictions,
                weights,
                likelihood.possible,
                self._remoteness(X),
            )
        return self._set(change, intervals)

    def _set(self, change: Recalibration, intervals: PredictionIntervals | None) -> Self:
        self.model_, self.intervals_ = change, intervals
        for name in vars(self.model).keys() & {"n_features_in_", "feature_names_in_"}:
            setattr(self, name, getattr(self.model, name))
        return self

    def _has_classes(self) -> bool:
        return is_classifier(self.model) and hasattr(self.model, "predict_proba")

    def _has_times(self) -> bool:
        return hasattr(self.model, "predict_survival")

    def predict(self, X: Any) -> Any:
        if self._has_classes():
            return predicted_labels(self, self.predict_proba(X))
        return self._predictions(X)

    @available_if(_has_classes)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        return self._predictions(X)[:, self._ranks]

    @available_if(lambda self: is_regressor(self.model))  # type: ignore[untyped-decorator]
    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        predictions, intervals = self._predictions(X), cast(PredictionIntervals, self.intervals_)
        no_columns = np.empty((len(predictions), 0))
        return intervals(no_columns, predictions, coverage, self._remoteness(X))

    @available_if(_has_times)  # type: ignore[untyped-decorator]
    def predict_survival(self, X: Any, times: ArrayLike) -> Floats:
        scores = self._predictions(X)
        return cast(HazardLink, self.model_.link).survival(scores, check_times(times))

    def _predictions(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.model_(self._scores(X))

    def _remoteness(self, X: Any) -> Floats | float:
        if not describe_model(self.model).reads_tables:
            return 1.0
        return self.model.encoder_.model_.parse(X).remoteness()

    def _scores(self, X: Any) -> Floats:
        """Return the model's predictions on the scale on which they are shifted and stretched."""
        if isinstance(self.model, BaseEquation):
            return self.model.model_.scores(self.model._encoded(X))
        if not self._has_classes():
            return self.model.predict(X)[:, None]
        logs = np.log(np.maximum(self.model.predict_proba(X), _SMALLEST_PROBABILITY))
        return np.diff(logs) if logs.shape[1] == 2 else logs

    @property
    def _ranks(self) -> Ints:
        """Where the link puts each class."""
        return getattr(self.model, "ranks_", np.arange(len(self.classes_)))

    def _likelihood(self, X: Any, y: Any) -> Likelihood:
        if self._has_times():
            return Cox(check_follow_up(y))
        if not self._has_classes():
            numbers = check_numbers(y)
            return Squared(numbers, possible_outcomes(numbers, X))
        ranks = self._ranks[index_labels(check_labels(y), self.classes_)]
        is_ordered = isinstance(self.model, BaseEquation) and self.order is not None
        likelihood = class_likelihood(ranks, len(self.classes_), is_ordered)
        # One row's worth of trust in the model keeps a class possible that this cohort lacks.
        before = self.model.predict_proba(X)[:, self._ranks.argsort()]
        check_consistent_length(before, ranks)
        return likelihood.taught(before, 1 / (len(ranks) + 1))

    def _describe(self) -> Description:
        original = describe_model(self.model)
        remarks = (*original.remarks, *remarks_on_update(self, is_recalibrated=True))
        return replace(original, members=(), plots=(), remarks=remarks)

    def __getattr__(self, name: str) -> Any:
        if name not in _SHARED:
            raise AttributeError(f"'Recalibrated' object has no attribute {name!r}")
        return getattr(self.model, name)

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.model)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.model)

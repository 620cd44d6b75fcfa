"""How every learner reads its rows, their target, their weights and their groups."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.core.folds import tuning_groups
from fewrows.core.validation import check_labels, encode_groups, encode_labels, index_labels
from fewrows.core.weights import as_counts, check_sample_weight

Target = TypeVar("Target", Ints, Floats)


@dataclass(frozen=True)
class TrainingRows(Generic[Target]):
    """What `fit` was given, as arrays. ``y`` numbers the classes, unless ``n_classes`` is zero."""

    X: Floats
    y: Target
    weights: Floats
    groups: Ints | None
    n_classes: int

    @property
    def strata(self) -> Ints:
        """What folds are stratified by: the classes, if there are any."""
        return self.y.astype(np.int64) if self.n_classes else np.zeros(len(self.y), np.int64)

    @property
    def tuning_groups(self) -> Ints | None:
        """The groups to hold out whole in tuning, numbered from 0."""
        return None if self.groups is None else tuning_groups(self.strata, self.groups)

    @property
    def effective_weights(self) -> Floats:
        """Each row's weight over its group's size, so that a group counts as one row."""
        counts = as_counts(self.weights)
        if self.groups is None:
            return counts
        return counts / np.maximum(np.bincount(self.groups, counts > 0), 1)[self.groups]

    def with_weight(self) -> Self:
        """Return these rows without those of zero weight."""
        if (kept := self.weights > 0).all():
            return self
        groups = None if self.groups is None else self.groups[kept]
        return replace(
            self, X=self.X[kept], y=self.y[kept], weights=self.weights[kept], groups=groups
        )

    def for_every_row(self, held_out: Floats, predict: Callable[[Floats], Floats]) -> Floats:
        """Complete the held-out predictions: a row of zero weight gets the final model's."""
        if (kept := self.weights > 0).all():
            return held_out
        predictions = np.empty((len(kept), *held_out.shape[1:]))
        predictions[kept], predictions[~kept] = held_out, predict(self.X[~kept])
        return predictions


class MostProbableMixin(ClassifierMixin):
    def predict(self: Any, X: ArrayLike) -> Labels:
        """Return the most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def read_classes(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    *,
    reset: bool = True,
) -> TrainingRows[Ints]:
    """Check a classifier's input. With ``reset``, set its ``classes_`` and its columns."""
    rows, labels = validate_data(estimator, X, check_labels(y), reset=reset, **_form(estimator))
    weights = check_sample_weight(sample_weight, len(rows))
    if reset:
        estimator.classes_, codes = encode_labels(labels)
        if np.ptp(codes[weights > 0]) == 0:
            raise ValueError("sample_weight leaves one class only; a classifier needs two or more.")
    else:
        codes = index_labels(labels, estimator.classes_)
    units = encode_groups(groups, len(rows))
    return TrainingRows(rows, codes, weights, units, len(estimator.classes_))


def read_numbers(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    *,
    reset: bool = True,
) -> TrainingRows[Floats]:
    """Check a regressor's input. ``y`` may have columns if the estimator's tags allow several."""
    several = get_tags(estimator).target_tags.multi_output
    rows, y = validate_data(estimator, X, y, reset=reset, multi_output=several, **_form(estimator))
    numbers = np.asarray(y, dtype=np.float64)
    assert_all_finite(numbers, input_name="y")
    weights = check_sample_weight(sample_weight, len(rows))
    return TrainingRows(rows, numbers, weights, encode_groups(groups, len(rows)), n_classes=0)


def read_new_rows(estimator: Any, X: ArrayLike) -> Floats:
    """Check the rows that a fitted estimator is asked about."""
    check_is_fitted(estimator, "model_")
    return validate_data(estimator, X, reset=False, **_form(estimator))


def _form(estimator: Any) -> dict[str, Any]:
    finite = "allow-nan" if get_tags(estimator).input_tags.allow_nan else True
    return {"dtype": np.float64, "order": "C", "ensure_all_finite": finite}

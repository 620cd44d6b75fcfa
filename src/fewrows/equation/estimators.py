"""Equations to publish: ridge regression on a raw table, for classes, numbers and times."""

import warnings
from collections.abc import Sequence
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from fewrows.blend.classifier import AutoClassifier
from fewrows.blend.regressor import AutoRegressor
from fewrows.blend.survival import AutoSurvival
from fewrows.blend.targets import possible_outcomes, weights_as_groups_notes, winsorize_outliers
from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.core.description import Description
from fewrows.core.errors import TableWarning
from fewrows.core.validation import check_labels, check_numbers, check_order
from fewrows.core.weights import check_sample_weight
from fewrows.core.wording import warn
from fewrows.equation.base import BaseEquation
from fewrows.linear.cox import Cox, regression_name
from fewrows.linear.encoded_rows import EncodedRows
from fewrows.linear.likelihoods import ClassLikelihood, Squared, class_likelihood
from fewrows.linear.model import HazardLink
from fewrows.linear.tuning import RidgeFit
from fewrows.numerics.outliers import find_outliers
from fewrows.numerics.prediction_intervals import (
    PredictionIntervals,
    fit_prediction_intervals,
)
from fewrows.numerics.survival import check_follow_up, check_times, coding_notes, concordance
from fewrows.table.columns.encoding import fit_encoding
from fewrows.table.columns.model import type_table
from fewrows.table.columns.sharing import warn_if_too_small
from fewrows.table.frames import as_table
from fewrows.table.labels import look_alike_notes
from fewrows.table.origin import predicted_labels

_ONE_VALUE = "y has one value only, so the equation predicts that value whatever a row holds."


class EquationClassifier(ClassifierMixin, BaseEquation):
    """Ridge logistic regression on a raw table, as an equation that can be printed.

    It is multinomial for several classes, and a proportional-odds model for ordered ones. The
    penalty tunes itself. The fitted model holds no training rows.

    Parameters
    ----------
    order : list, default=None
        The labels from lowest to highest, if they are ordered.
    curves : bool, default=False
        Whether a column may enter as its logarithm or as a spline, where held-out rows clearly
        favour that. A study turns this on.
    max_columns : int, default=None
        Use at most this many of the table's columns, chosen by forward selection with
        `AutoClassifier` as the teacher. By default every usable column is used.
    keep : list of str or int, default=()
        Columns that are chosen first. They count towards ``max_columns``.
    categorical : list of str, int or bool, default=None
        Columns to treat as categories although they hold numbers: names, positions or a mask.
    random_state : int, RandomState or None, default=0
        Seeds the folds that tune the penalty, and the teacher.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted, in their own type.
    columns_ : list of str
        The columns used, in order of choice. A frame to predict needs only these.
    equation_ : DataFrame
        The terms, with coefficients and odds ratios in the columns' own units.
    encoder_ : TableEncoder
        What turns a table into the equation's terms.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = EquationClassifier(max_columns=3, keep=["hue"]).fit(X[::2], y[::2])
    >>> model.score(X[model.columns_][1::2], y[1::2]) > 0.8
    True
    """

    classes_: Labels
    ranks_: Ints

    def __init__(
        self,
        *,
        order: Sequence[Any] | None = None,
        curves: bool = False,
        max_columns: int | None = None,
        keep: Any = (),
        categorical: Any = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            curves=curves,
            max_columns=max_columns,
            keep=keep,
            categorical=categorical,
            random_state=random_state,
        )
        self.order = order

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to a raw table and its labels.

        Tuning holds out whole ``groups``, unless they are a few centres. A row of ``sample_weight``
        w counts as w rows.
        """
        labels = check_labels(y)
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        ranks = check_order(self.order, classes)
        ranks = np.arange(len(classes)) if ranks is None else ranks
        likelihood = class_likelihood(ranks[codes], len(classes), ordered=self.order is not None)
        self._fit(X, ranks[codes], likelihood, groups, sample_weight)
        self.classes_, self.ranks_ = classes, ranks
        warn(look_alike_notes(classes) + weights_as_groups_notes(groups, codes))
        if len(classes) == 1:
            warn([_ONE_VALUE])
        warn_if_too_small(np.bincount(codes).min(), "are of its rarest class")
        return self

    def predict(self, X: Any) -> Labels:
        """Return each row's most probable label."""
        return predicted_labels(self, self.predict_proba(X))

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probabilities, in the order of ``classes_``."""
        return self._predictions(X)[:, self.ranks_]

    def _ranked_labels(self) -> list[Any]:
        return self.classes_[self.ranks_.argsort()].tolist()

    def _teacher_predictions(self, rows: EncodedRows, y: Ints) -> Floats:
        seen, proba = np.unique(y), cast(ClassLikelihood, rows.likelihood).targets.T.copy()
        if len(seen) > 1:
            order = None if self.order is None else seen.tolist()
            proba[:, seen] = _fit_teacher(AutoClassifier(order=order), rows, y)
        return proba

    def _describe(self) -> Description:
        is_ordered = self.order is not None and len(getattr(self, "classes_", ())) != 2
        return self._described_as("proportional-odds" if is_ordered else "logistic")


class EquationRegressor(RegressorMixin, BaseEquation):
    """Ridge linear regression on a raw table, as an equation that can be printed.

    The penalty tunes itself. An outcome that is never negative is never predicted negative. The
    fitted model holds no training rows.

    Parameters
    ----------
    curves : bool, default=False
        Whether a column may enter as its logarithm or as a spline, where held-out rows clearly
        favour that. A study turns this on.
    max_columns : int, default=None
        Use at most this many of the table's columns, chosen by forward selection with
        `AutoRegressor` as the teacher. By default every usable column is used.
    keep : list of str or int, default=()
        Columns that are chosen first. They count towards ``max_columns``.
    categorical : list of str, int or bool, default=None
        Columns to treat as categories although they hold numbers: names, positions or a mask.
    random_state : int, RandomState or None, default=0
        Seeds the folds that tune the penalty, and the teacher.

    Attributes
    ----------
    columns_ : list of str
        The columns used, in order of choice. A frame to predict needs only these.
    equation_ : DataFrame
        The terms, with coefficients in the columns' and the outcome's own units.
    encoder_ : TableEncoder
        What turns a table into the equation's terms.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> EquationRegressor().fit(X, y).predict_interval(X[:3]).shape
    (3, 2)
    """

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to a raw table and a number for each row.

        Tuning holds out whole ``groups``. A row of ``sample_weight`` w counts as w rows.
        """
        numbers = check_numbers(y, allow_constant=True)
        weights = check_sample_weight(sample_weight, len(numbers))
        used = weights > 0
        numbers, columns = np.where(used, numbers, np.median(numbers[used])), None
        if find_outliers(numbers).size:  # Else the table need not be read twice.
            check_consistent_length(as_table(X), numbers)
            table, _ = type_table(X, self.categorical)
            columns = fit_encoding(*table)(table.values)
        numbers, notes = winsorize_outliers(numbers, columns)
        self._fit(
            X, numbers, Squared(numbers, possible_outcomes(numbers[used], X)), groups, weights
        )
        warn(notes + weights_as_groups_notes(groups, numbers))
        if np.ptp(numbers) == 0:
            warn([_ONE_VALUE])
        return self

    def predict(self, X: Any) -> Floats:
        """Return each row's expected value."""
        return self._predictions(X)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Return (rows, 2) bounds that hold the outcome with the probability ``coverage``."""
        check_is_fitted(self)
        rows = self.encoder_.model_.read(X, type(self).__name__)
        encoded, intervals = self._encoded(rows), self.stages_[-1].intervals
        assert intervals is not None
        return intervals(encoded, self.model_(encoded), coverage, rows.remoteness())

    def _teacher_predictions(self, rows: EncodedRows, y: Floats) -> Floats:
        return _fit_teacher(AutoRegressor(), rows, y) if np.ptp(y) else y

    def _fit_intervals(
        self,
        rows: EncodedRows,
        y: Floats,
        keep: list[int],
        subsets: list[list[int]],
        fits: list[RidgeFit],
    ) -> list[PredictionIntervals]:
        # A choice made on all rows, or a teacher that has seen them, makes the errors too small.
        held_out = (
            rows.held_out_of_choosing(keep, len(subsets))
            if self.taught_
            else [fit.held_out for fit in fits]
        )
        possible = cast(Squared, rows.likelihood).possible
        return [
            fit_prediction_intervals(rows.terms(columns), y, predictions, rows.weights, possible)
            for columns, predictions in zip(subsets, held_out, strict=True)
        ]

    def _describe(self) -> Description:
        return self._described_as("linear")


class EquationSurvival(BaseEquation):
    """Ridge Cox regression on a raw table, as an equation that can be printed.

    Ties are handled by Efron's rule, and the penalty tunes itself. The fitted model holds no
    training rows: its baseline survival is kept at no more than 24 round times.

    Parameters
    ----------
    curves : bool, default=False
        Whether a column may enter as its logarithm or as a spline, where held-out rows clearly
        favour that. A study turns this on.
    max_columns : int, default=None
        Use at most this many of the table's columns, chosen by forward selection with
        `AutoSurvival` as the teacher. By default every usable column is used.
    keep : list of str or int, default=()
        Columns that are chosen first. They count towards ``max_columns``.
    categorical : list of str, int or bool, default=None
        Columns to treat as categories although they hold numbers: names, positions or a mask.
    random_state : int, RandomState or None, default=0
        Seeds the folds that tune the penalty, and the teacher.

    Attributes
    ----------
    columns_ : list of str
        The columns used, in order of choice. A frame to predict needs only these.
    equation_ : DataFrame
        The terms, with hazard ratios in the columns' own units, and the baseline survival.
    encoder_ : TableEncoder
        What turns a table into the equation's terms.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": [71, 48, 66, 52, 80, 39]})
    >>> y = pd.DataFrame({"time": [3, 12, 5, 9, 1, 12], "event": [1, 0, 1, 1, 1, 0]})
    >>> EquationSurvival().fit(X, y).predict_survival(X, [2, 6]).shape
    (6, 2)
    """

    def fit(
        self,
        X: Any,
        y: Any,
        groups: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to a raw table and a frame of ``time`` and ``event``, or scikit-survival's array.

        ``event`` is 1 for the event, 0 if censored, and 2 for a competing event, which makes the
        model Fine and Gray's. Tuning holds out whole ``groups``, unless they are a few centres. A
        row of ``sample_weight`` w counts as w rows.
        """
        follow_up = check_follow_up(y)
        warn(coding_notes(follow_up))
        weights = check_sample_weight(sample_weight, len(follow_up.time))
        check_follow_up(follow_up.take(weights > 0))
        warn_if_too_small(follow_up.event.sum(), "have the event")
        y = pd.DataFrame({"time": follow_up.time, "event": follow_up.codes})
        return self._fit(X, y, Cox(follow_up), groups, weights)

    def predict(self, X: Any) -> Floats:
        """Return each row's log hazard ratio to the average row: higher for earlier events."""
        return self._predictions(X)

    def predict_survival(self, X: Any, times: ArrayLike) -> Floats:
        """Return one less the cumulative incidence by each time, of shape (rows, times).

        A time past the follow-up of the training rows gets a warning.
        """
        scores = self._predictions(X)
        return cast(HazardLink, self.model_.link).survival(scores, check_times(times))

    def score(self, X: Any, y: Any) -> float:
        """Return Harrell's concordance: 0.5 is chance and 1 is perfect."""
        return concordance(check_follow_up(y), self.predict(X))

    def _teacher_predictions(self, rows: EncodedRows, y: Any) -> Floats:
        return _fit_teacher(AutoSurvival(), rows, y)

    def _describe(self) -> Description:
        return self._described_as(regression_name(self))


def _fit_teacher(blend: Any, rows: EncodedRows, y: Any) -> Floats:
    """Fit the blend, and return its held-out predictions."""
    blend.set_params(random_state=rows.seed)
    with warnings.catch_warnings(action="ignore", category=TableWarning):  # Already given.
        return blend.fit(rows.X, y, rows.groups, sample_weight=rows.weights)._held_out()

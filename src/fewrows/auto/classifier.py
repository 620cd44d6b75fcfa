"""The classifier that needs no set-up."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from fewrows.auto.base import BaseAuto
from fewrows.auto.blend import Blend, fit_blend
from fewrows.auto.members import Member
from fewrows.deepboost.classifier import DeepBoostClassifier
from fewrows.mixtures.classifier_cv import MixtureOfExpertsClassifierCV
from fewrows.numerics.arrays import Floats, Labels
from fewrows.numerics.validation import check_labels, encode_labels
from fewrows.table.labels import look_alike_notes
from fewrows.table.wording import warn
from fewrows.vmatrix.classifier_cv import VMatrixClassifierCV

MEMBERS = {
    "deepboost": Member(partial(DeepBoostClassifier, n_folds=10), 0.3, chooses_columns=True),
    "vmatrix": Member(VMatrixClassifierCV, 0.47),
    "mixture": Member(MixtureOfExpertsClassifierCV, 0.23),
}


class AutoClassifier(ClassifierMixin, BaseAuto):
    """A blend of DeepBoost, V-matrix machines and mixtures of experts, for a raw table.

    The table may hold numbers, text, dates, missing cells and useless columns; see
    `TableEncoder`. Each member tunes itself, and their log-probabilities are averaged with
    weights learned from held-out rows.

    Parameters
    ----------
    members : sequence of {"deepboost", "vmatrix", "mixture"}, default=all three
        The learners to blend.
    categorical : list of str, int or bool, default=None
        Columns to treat as categories although they hold numbers: names, positions or a mask.
    random_state : int, RandomState or None, default=0
        Seeds the members.
    n_jobs : int, default=None
        How many members to fit at once, in threads. The model does not depend on it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted, in their own type.
    encoder_ : TableEncoder
        What turns a table into the members' input.
    members_ : dict
        The fitted learners by name. They take ``encoder_.transform(X)``, and know each class by
        its position in ``classes_``.
    member_weights_ : dict
        The weight of each member's log-probabilities. The weights sum to about 1.
    noise_columns_ : ndarray of int
        Positions in ``encoder_.get_feature_names_out()`` of the columns that only DeepBoost uses.
        Empty unless a few numeric columns clearly matter and most look like noise.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> AutoClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    _members = MEMBERS
    _blend_summary = "a weighted blend of the log-probabilities"

    classes_: Labels
    members_: dict[str, DeepBoostClassifier | VMatrixClassifierCV | MixtureOfExpertsClassifierCV]
    model_: Blend

    def __init__(
        self,
        members: Sequence[str] = tuple(MEMBERS),
        categorical: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.members = members
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Encode the table, fit the members and blend them.

        Parameters
        ----------
        X : pandas or polars frame, array or list of rows
            The raw table, without the labels.
        y : array-like of shape (n_samples,)
            Labels of two or more classes.
        groups : array-like of shape (n_samples,), optional
            The subject or batch of each row. Tuning then holds out whole groups.

        Returns
        -------
        self
        """
        classes, codes = encode_labels(check_labels(y))
        warn(look_alike_notes(classes))
        data = self._fit_members(X, codes, groups)
        held_out = {name: member.cv_proba_ for name, member in self.members_.items()}
        shares = np.array([MEMBERS[name].share for name in held_out])
        self.classes_, self.model_ = classes, fit_blend(held_out, shares, codes, data.groups)
        return self

    def predict(self, X: Any) -> Labels:
        """Return each row's most probable label."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probabilities, in the order of ``classes_``.

        A frame's columns are matched by name, and extra ones are ignored.
        """
        member_proba = self.predict_member_proba(X)
        return self.model_(member_proba)

    def predict_member_proba(self, X: Any) -> dict[str, Floats]:
        """Return each member's own probabilities, by its name."""
        encoded = self._encoded(X)
        return {name: member.predict_proba(encoded) for name, member in self.members_.items()}

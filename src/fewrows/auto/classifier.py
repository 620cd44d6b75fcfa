"""The classifier that needs no set-up."""

from collections.abc import Sequence
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from fewrows.auto.blend import Blend, fit_blend
from fewrows.auto.members import Member, check_members, columns_to_hide, fit_members
from fewrows.numerics.arrays import Floats, Ints, Labels
from fewrows.numerics.validation import check_labels, encode_groups, encode_labels
from fewrows.table.encoder import TableEncoder, note_input_features
from fewrows.table.frames import as_table
from fewrows.table.labels import look_alike_notes
from fewrows.table.wording import warn


class AutoClassifier(ClassifierMixin, BaseEstimator):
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

    classes_: Labels
    encoder_: TableEncoder
    members_: dict[str, Member]
    noise_columns_: Ints
    model_: Blend

    def __init__(
        self,
        members: Sequence[str] = ("deepboost", "vmatrix", "mixture"),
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
        names = check_members(self.members)
        table = as_table(X)
        classes, codes = encode_labels(check_labels(y))
        check_consistent_length(table, codes)
        warn(look_alike_notes(classes))
        encoder = TableEncoder(self.categorical).set_output(transform="default")
        encoded = encoder.fit_transform(table)
        units = encode_groups(groups, len(codes))
        self.noise_columns_ = columns_to_hide(names, encoded, codes, units)
        self.members_ = fit_members(
            names, encoded, codes, units, self.noise_columns_, self.random_state, self.n_jobs
        )
        held_out = {name: member.cv_proba_ for name, member in self.members_.items()}
        self.model_ = fit_blend(held_out, codes, units)
        self.classes_, self.encoder_ = classes, encoder
        note_input_features(self, table)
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
        check_is_fitted(self)
        encoded = self.encoder_.model_.transform(X, owner=type(self).__name__)
        return {name: member.predict_proba(encoded) for name, member in self.members_.items()}

    @property
    def member_weights_(self) -> dict[str, float]:
        return dict(self.model_.weights)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

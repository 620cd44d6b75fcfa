"""The classifier that needs no set-up."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from fewrows.blend.base import BaseAuto
from fewrows.blend.class_blend import Blend, fit_blend
from fewrows.blend.members import Member
from fewrows.blend.ordinal import OrdinalMember
from fewrows.blend.repeats import Repeats, without_copies
from fewrows.blend.specialists import GreedyTrees, has_spectra, is_skewed, nearly_separates
from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.core.errors import InputError
from fewrows.core.validation import check_labels, check_order, encode_labels
from fewrows.core.wording import warn
from fewrows.deepboost.classifier import DeepBoostClassifier
from fewrows.linear.members import RidgeClassifierMember
from fewrows.mixtures.classifier_cv import MixtureOfExpertsClassifierCV
from fewrows.mixtures.density_classifier import ClassDensityClassifier
from fewrows.table.frames import as_table
from fewrows.table.labels import look_alike_notes
from fewrows.table.origin import predicted_labels
from fewrows.vmatrix.classifier_cv import VMatrixClassifierCV
from fewrows.vmatrix.spectra import SpectraClassifier


def _sharper_trees(n_columns: int) -> dict[str, Any]:
    """Enough rows can place a threshold, so the trees' search needs less randomness."""
    searched = max(round(n_columns**0.5), min(n_columns // 2, 16))
    return {"max_thresholds": 16, "max_features": searched, "subsample": 0.8}


_trees = partial(DeepBoostClassifier, n_bags=10, n_folds=10)
_greedy_trees = partial(
    GreedyTrees,
    n_rounds=50,
    n_bags=10,
    n_folds=10,
    max_thresholds=255,
    max_features=None,
    subsample=1.0,
)
MEMBERS = {
    "deepboost": Member(_trees, 0.25, chooses_columns=True, for_many_rows=_sharper_trees),
    "vmatrix": Member(VMatrixClassifierCV, 0.42),
    "mixture": Member(partial(MixtureOfExpertsClassifierCV, n_starts=1), 0.13),
    "densities": Member(ClassDensityClassifier, 0.2),
    "ordinal": Member(OrdinalMember, 1.0),
    "spectra": Member(SpectraClassifier, 1.0, suits=has_spectra, must_win=True),
    "logarithms": Member(partial(RidgeClassifierMember, logarithms=True), 0.3, suits=is_skewed),
    "rules": Member(_greedy_trees, 0.1, suits=nearly_separates, must_win=True),
}
Classifier = (
    DeepBoostClassifier
    | VMatrixClassifierCV
    | MixtureOfExpertsClassifierCV
    | ClassDensityClassifier
    | OrdinalMember
    | SpectraClassifier
    | RidgeClassifierMember
    | GreedyTrees
)


class AutoClassifier(ClassifierMixin, BaseAuto):
    """A blend of DeepBoost, V-matrix machines and mixtures, for a raw table.

    The table may hold numbers, text, dates, missing cells and useless columns; see
    `TableEncoder`. Each member tunes itself, and their log-probabilities are averaged with
    weights learned from held-out rows.

    Parameters
    ----------
    members : sequence of str, default=all
        The learners to blend: "deepboost", "vmatrix", "mixture", "densities"; "ordinal", which
        needs an ``order``; and the specialists "spectra", "logarithms" and "rules", which take
        part only in tables that suit them.
    categorical : list of str, int or bool, default=None
        Columns to treat as categories although they hold numbers: names, positions or a mask.
    random_state : int, RandomState or None, default=0
        Seeds the members.
    n_jobs : int, default=None
        How many members to fit at once, in threads. The model does not depend on it.
    order : list, default=None
        The labels from lowest to highest, if they are ordered. ``classes_`` stays sorted.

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
        The weight of each member's log-probabilities. The weights sum to about 1, or to more
        where the classes separate.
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
    members_: dict[str, Classifier]
    model_: Blend
    repeats_: Repeats | None

    def __init__(
        self,
        members: Sequence[str] = tuple(MEMBERS),
        categorical: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        *,
        order: Sequence[Any] | None = None,
    ) -> None:
        self.members = members
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.order = order

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Encode the table, fit the members and blend them.

        Parameters
        ----------
        X : pandas or polars frame, array or list of rows
            The raw table, without the labels.
        y : array-like of shape (n_samples,)
            Labels of two or more classes.
        groups : array-like of shape (n_samples,), optional
            The subject or batch of each row. Tuning then holds out whole groups.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows each row counts as.

        Returns
        -------
        self
        """
        table = as_table(X)
        classes, codes = encode_labels(check_labels(y))
        members = _members_for(check_order(self.order, classes))
        warn(look_alike_notes(classes))
        given, unclipped = self._read(table, codes, groups, sample_weight, len(classes))
        rows = without_copies(given)
        held_out, shares = self._fit_members(rows, unclipped, members)
        self.classes_, self.model_ = (
            classes,
            fit_blend(held_out, shares, codes, rows.effective_weights),
        )
        self.repeats_ = self._repeats(given, rows)
        return self

    def predict(self, X: Any) -> Labels:
        """Return each row's most probable label or, from a study with a threshold, that one's."""
        return predicted_labels(self, self.predict_proba(X))

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probabilities, in the order of ``classes_``.

        A frame's columns are matched by name, and extra ones are ignored. For a row far outside
        the training data, the probabilities fade to the classes' shares.
        """
        encoded = self._encoded(X)
        proba = self._blended(encoded, self.repeats_)
        if self.limits_ is None:
            return proba
        return self.model_.faded(proba, self.limits_.trust(encoded))

    def predict_member_proba(self, X: Any) -> dict[str, Floats]:
        """Return each member's own probabilities, by its name."""
        return self._answers(self._encoded(X), everyone=True)

    def _chosen(self, table: Mapping[str, Member]) -> dict[str, Member]:
        chosen = super()._chosen(table)
        if self.order is None:
            chosen.pop("ordinal", None)
        if not chosen:
            raise InputError("The member 'ordinal' needs order=, the labels from low to high.")
        return chosen


def _members_for(ranks: Ints | None) -> dict[str, Member]:
    if ranks is None:
        return MEMBERS
    build = partial(OrdinalMember, ranks=ranks.tolist())
    return MEMBERS | {"ordinal": replace(MEMBERS["ordinal"], build=build)}

"""The survival model that needs no set-up."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from numpy.typing import ArrayLike

from fewrows.blend.base import BaseAuto
from fewrows.blend.members import Member
from fewrows.blend.repeats import without_copies
from fewrows.blend.specialists import has_intensities, has_spectra
from fewrows.blend.time_blend import TimeBlend, fit_time_blend, hazard_targets
from fewrows.core.arrays import Floats
from fewrows.core.description import Description
from fewrows.core.wording import warn
from fewrows.deepboost.regressor import DeepBoostRegressor
from fewrows.linear.members import RidgeSurvivalMember
from fewrows.linear.model import HazardLink
from fewrows.numerics.survival import check_follow_up, check_times, coding_notes, concordance
from fewrows.vmatrix.regressor_cv import SmoothKernelRegressor
from fewrows.vmatrix.spectra import SpectraRegressor

# Censored times are noisy, so the trees are few, shallow and strongly shrunk.
_trees = partial(
    DeepBoostRegressor,
    n_folds=10,
    max_depth=3,
    n_rounds=40,
    learning_rate=0.15,
    leaf_ridge=10.0,
    complexity_penalty=0.06,
    max_features=0.4,
)
_kernels = partial(SmoothKernelRegressor, max_exact_rows=400, n_landmarks=150)
MEMBERS = {
    "deepboost": Member(_trees, 0.45, chooses_columns=True),
    "vmatrix": Member(_kernels, 0.3),
    "linear": Member(RidgeSurvivalMember, 0.25),
    "spectra": Member(SpectraRegressor, 1.0, suits=has_spectra, must_win=True),
    "logarithms": Member(partial(RidgeSurvivalMember, logarithms=True), 0.3, suits=has_intensities),
}
_COX_MEMBERS = "linear", "logarithms"


class AutoSurvival(BaseAuto):
    """A blend of DeepBoost, V-matrix machines and Cox regression for censored times to an event.

    It takes a raw table, as `AutoClassifier` does. Its hazards are proportional, so the curves of
    two rows never cross. With competing events they are Fine and Gray's.

    Parameters
    ----------
    members : sequence of str, default=all
        The learners to blend: "deepboost", "vmatrix" and "linear", which is Cox regression; and the
        specialists "spectra" and "logarithms", which take part only in tables that suit them.
    categorical : list of str, int or bool, default=None
        Columns to treat as categories although they hold numbers: names, positions or a mask.
    random_state : int, RandomState or None, default=0
        Seeds the members.
    n_jobs : int, default=None
        How many members to fit at once, in threads. The model does not depend on it.

    Attributes
    ----------
    encoder_ : TableEncoder
        What turns a table into the members' input.
    members_ : dict
        The fitted learners by name. They take ``encoder_.transform(X)``, and give risk scores.
    member_weights_ : dict
        The weight of each member's risk score.
    noise_columns_ : ndarray of int
        As in `AutoClassifier`.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": [71, 48, 66, 52, 80, 39]})
    >>> y = pd.DataFrame({"time": [3, 12, 5, 9, 1, 12], "event": [1, 0, 1, 1, 1, 0]})
    >>> AutoSurvival().fit(X, y).predict_survival(X, [2, 6]).shape
    (6, 2)
    """

    _members = MEMBERS
    _blend_summary = "a proportional-hazards model on the risk scores"

    members_: dict[
        str, DeepBoostRegressor | SmoothKernelRegressor | RidgeSurvivalMember | SpectraRegressor
    ]
    model_: TimeBlend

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

    def fit(
        self,
        X: Any,
        y: Any,
        groups: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Encode the table, fit the members and blend them.

        Parameters
        ----------
        X : pandas or polars frame, array or list of rows
            The raw table, without the times and the events.
        y : frame with the columns ``time`` and ``event``, or scikit-survival's array
            How long each row was followed, and 1 or True if that ended in the event, 2 if in a
            competing event, and 0 if it was censored.
        groups : array-like of shape (n_samples,), optional
            The subject or batch of each row. Tuning then holds out whole groups.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows each row counts as.

        Returns
        -------
        self
        """
        follow_up = check_follow_up(y)
        warn(coding_notes(follow_up))
        given, unclipped = self._read(X, follow_up.time, groups, sample_weight)
        rows = without_copies(given)
        check_follow_up(follow_up.take(rows.weights > 0))
        rows = replace(rows, y=hazard_targets(follow_up, rows.weights))
        table = MEMBERS | {name: replace(MEMBERS[name], target=follow_up) for name in _COX_MEMBERS}
        self.model_ = fit_time_blend(*self._fit_members(rows, unclipped, table), rows, follow_up)
        return self

    def predict(self, X: Any) -> Floats:
        """Return each row's log hazard ratio to a typical row: higher for earlier events."""
        answers = self._answers(self._encoded(X))
        return self.model_(answers)

    def predict_survival(self, X: Any, times: ArrayLike) -> Floats:
        """Return one less the cumulative incidence by each time, of shape (rows, times).

        A time past the follow-up of the training rows gets a warning.
        """
        scores = self.predict(X)
        return self.model_.link.survival(scores, check_times(times))

    def score(self, X: Any, y: Any) -> float:
        """Return Harrell's concordance: 0.5 is chance and 1 is perfect."""
        return concordance(check_follow_up(y), self.predict(X))

    def _member_predictions(self, X: Any) -> dict[str, tuple[Floats, HazardLink]]:
        answers = self._answers(self._encoded(X), everyone=True)
        return {name: (z, self.model_.member_links[name]) for name, z in answers.items()}

    def _describe(self) -> Description:
        about = super()._describe()
        if all(member.name in _COX_MEMBERS for member in about.members):
            return about
        scores = "The regression learners were fitted to the scores of Peto and Peto (1972)."
        return replace(about, remarks=(*about.remarks, scores))

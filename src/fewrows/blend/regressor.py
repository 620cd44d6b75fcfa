"""The regressor that needs no set-up."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from fewrows.blend.base import BaseAuto
from fewrows.blend.members import Member
from fewrows.blend.number_blend import NumberBlend, fit_number_blend
from fewrows.blend.repeats import Repeats, without_copies
from fewrows.blend.specialists import has_intensities, has_spectra, is_nearly_exact
from fewrows.blend.target_scale import choose_scale
from fewrows.blend.targets import possible_outcomes, winsorize_outliers
from fewrows.core.arrays import Floats
from fewrows.core.description import Description
from fewrows.core.validation import check_numbers, draw_seeds
from fewrows.core.wording import warn
from fewrows.deepboost.regressor import DeepBoostRegressor
from fewrows.linear.members import RidgeRegressorMember
from fewrows.mixtures.regressor_cv import MixtureOfExpertsRegressorCV
from fewrows.vmatrix.regressor_cv import VMatrixRegressorCV
from fewrows.vmatrix.spectra import SpectraRegressor
from fewrows.vmatrix.warps import WarpedKernelRegressor

# In a blend, the trees and the mixture do as well with half of the work that they do alone.
MEMBERS = {
    "deepboost": Member(
        partial(DeepBoostRegressor, n_bags=6, n_folds=6, learning_rate=0.33, tol=0.008),
        0.25,
        chooses_columns=True,
        for_many_rows=lambda _: {"max_thresholds": 16, "subsample": 0.8},
    ),
    "vmatrix": Member(VMatrixRegressorCV, 0.3),
    "mixture": Member(partial(MixtureOfExpertsRegressorCV, n_starts=1, tol=0.004), 0.2),
    "linear": Member(RidgeRegressorMember, 0.25),
    "spectra": Member(SpectraRegressor, 1.0, suits=has_spectra, must_win=True),
    "logarithms": Member(
        partial(RidgeRegressorMember, logarithms=True), 0.3, suits=has_intensities
    ),
    "warped": Member(WarpedKernelRegressor, 1.0, suits=is_nearly_exact, must_win=True),
}
Regressor = (
    DeepBoostRegressor
    | VMatrixRegressorCV
    | MixtureOfExpertsRegressorCV
    | RidgeRegressorMember
    | SpectraRegressor
    | WarpedKernelRegressor
)


class AutoRegressor(RegressorMixin, BaseAuto):
    """A blend of DeepBoost, V-matrix machines and mixtures of experts that predicts a number.

    It takes a raw table, as `AutoClassifier` does. Skewed, count and bounded targets need no
    set-up, and a target that is never negative is never predicted negative. An outlier of the
    target that no column accounts for is named in a warning, and pulled in to the others' range.

    Parameters
    ----------
    members : sequence of str, default=all
        The learners to blend: "deepboost", "vmatrix", "mixture" and "linear"; and the specialists
        "spectra", "logarithms" and "warped", which take part only in tables that suit them.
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
        The fitted learners by name. They take ``encoder_.transform(X)``. Of a skewed target they
        may predict the square root or the fourth root.
    member_weights_ : dict
        The weight of each member's prediction. The weights sum to 1.
    noise_columns_ : ndarray of int
        As in `AutoClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = AutoRegressor().fit(X[::2], y[::2])
    >>> low, high = model.predict_interval(X[1::2]).T
    >>> bool(y[1::2].between(low, high).mean() > 0.85)
    True
    """

    _members = MEMBERS
    _blend_summary = "a weighted mean"

    members_: dict[str, Regressor]
    model_: NumberBlend
    repeats_: Repeats | None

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
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Encode the table, fit the members and blend them.

        Parameters
        ----------
        X : pandas or polars frame, array or list of rows
            The raw table, without the target.
        y : array-like of shape (n_samples,)
            Finite numbers.
        groups : array-like of shape (n_samples,), optional
            The subject or batch of each row. Tuning then holds out whole groups.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows each row counts as.

        Returns
        -------
        self
        """
        rows, unclipped = self._read(X, check_numbers(y), groups, sample_weight)
        used = rows.weights > 0
        typical = np.median(check_numbers(rows.y[used]))
        numbers, notes = winsorize_outliers(np.where(used, rows.y, typical), rows.X)
        warn(notes)
        given = replace(rows, y=numbers)
        rows = without_copies(given)
        scale = choose_scale(rows.with_weight(), *draw_seeds(self.random_state, 1))
        held_out, shares = self._fit_members(replace(rows, y=scale(numbers)), unclipped, MEMBERS)
        possible = possible_outcomes(rows.with_weight().y, X)
        self.model_ = fit_number_blend(held_out, shares, rows, scale, possible)
        self.repeats_ = self._repeats(given, rows)
        return self

    def predict(self, X: Any) -> Floats:
        """Return each row's expected value. A frame's columns are matched by name."""
        encoded = self._encoded(X)
        return self._blended(encoded, self.repeats_)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Return bounds that hold a new row's outcome.

        They are wider where the outcome is noisier, and for a row unlike the training rows.

        Parameters
        ----------
        X : pandas or polars frame, array or list of rows
            The raw table.
        coverage : float, default=0.9
            The share of rows like the training rows whose outcome lies within their bounds.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The lower and the upper bound.
        """
        check_is_fitted(self, "model_")
        rows = self.encoder_.model_.read(X, type(self).__name__)
        encoded = self._encoded(rows)
        predictions = self._blended(encoded, self.repeats_)
        return self.model_.intervals(encoded, predictions, coverage, rows.remoteness())

    def _member_predictions(self, X: Any) -> dict[str, Floats]:
        answers = self._answers(self._encoded(X), everyone=True)
        return {name: self.model_.in_units(z) for name, z in answers.items()}

    def _describe(self) -> Description:
        about = super()._describe()
        root = self.model_.scale.root if hasattr(self, "model_") else 1
        remark = (
            f"The outcome was skewed, so its {'square' if root == 2 else 'fourth'} root was "
            "modelled, and predictions were transformed back to its mean."
        )
        return about if root == 1 else replace(about, remarks=(*about.remarks, remark))

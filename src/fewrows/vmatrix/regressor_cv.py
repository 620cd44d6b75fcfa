"""The self-tuning V-matrix machine for numbers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from fewrows.core.arrays import Floats
from fewrows.core.training import read_new_rows, read_numbers
from fewrows.vmatrix.candidates import FOR_NOISY_NUMBERS, FOR_NUMBERS, KernelFamily
from fewrows.vmatrix.held_out_loss import SquaredError
from fewrows.vmatrix.matrices import check_reference
from fewrows.vmatrix.model import KernelRegression
from fewrows.vmatrix.self_tuning import SelfTuningMachine
from fewrows.vmatrix.training import target_columns


class VMatrixRegressorCV(RegressorMixin, SelfTuningMachine):
    """An average of V-matrix regressions, weighted by their exact leave-one-out error.

    The candidates are a linear kernel, a Matérn kernel that learns a scale for each column, an RBF
    kernel and a Laplacian kernel on ranks, each with a path of penalties. With V = I each is kernel
    ridge regression. Neither the columns nor the target need scaling.

    Parameters
    ----------
    v_shrinkage : "auto" or float, default="auto"
        ρ in (1 - ρ) V + ρ I, from 1e-6 to 1. "auto" is n / (n + 500) if ``X_unlabeled`` is given,
        and otherwise 1.
    v_kernel, measure, form, two_sided, bandwidth, invariants, max_exact_rows, n_landmarks
        As in `VMatrixClassifierCV`, with the same defaults.
    random_state : int, RandomState or None, default=0
        Draws the rows that the column scales are learned on, the landmarks, and the folds for
        ``cv_predictions_``.

    Attributes
    ----------
    cv_predictions_ : ndarray, shaped as y
        Predictions of the training rows from fits that left out the row, or its group. Neither the
        column scales nor the candidates' weights were chosen on its error. A row of zero weight
        gets the final model's prediction.
    kernel_weights_ : dict
        Each kernel's share of the average, by name; of several outputs, the mean share.
    v_shrinkage_ : float
        The ρ that was used.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Set if ``X`` has text column names.
    """

    model_: KernelRegression
    _families: ClassVar[Sequence[KernelFamily]] = FOR_NUMBERS
    _criterion = SquaredError
    _max_rows_for_v = 0

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        X_unlabeled: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit and weigh the candidates.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
            Outputs share the factorisations and the column scales. Each weighs the kernels and
            the penalties on its own.
        X_unlabeled, sample_weight
            As in `VMatrixClassifierCV.fit`.
        groups : array-like of shape (n_rows,), optional
            Rows with one value are held out together, unless there is only one group.

        Returns
        -------
        self
        """
        given = read_numbers(self, X, y, sample_weight, groups)
        data, limits = self._tuning_rows(given)
        if len(data.X) < 2:
            raise ValueError("Tuning needs two rows or more that have weight; got 1 sample.")
        Y = target_columns(data)
        center = np.average(Y, axis=0, weights=data.weights)
        scale = np.where(np.ptp(Y, axis=0) > 0, np.abs(Y - center).max(axis=0), 1.0)
        data = replace(data, y=(Y - center) / scale)
        reference = check_reference(X_unlabeled, X, "X_unlabeled")
        shrinkage = self._shrinkage(data, reference)
        criterion = self._criterion(data.y, data.weights)
        average = self._average(criterion, data, reference, shrinkage)
        model = KernelRegression(
            n_features=self.n_features_in_,
            limits=limits,
            expansions=tuple(
                replace(part, coefficients=scale * part.coefficients) for part in average.expansions
            ),
            intercept=center + scale * average.intercept,
            kernel_weights=average.kernel_weights,
            v_shrinkage=shrinkage,
            y_has_columns=given.y.ndim == 2,
            cv_predictions=center + scale * average.nested,
        )
        cv_predictions = given.for_every_row(model.cv_predictions, model.scores)
        self.model_ = replace(model, cv_predictions=cv_predictions)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Return the estimated mean of y for each row, with a column for each output if y had."""
        rows = read_new_rows(self, X)
        return self.model_.shaped_as_y(self.model_.scores(rows))

    @property
    def cv_predictions_(self) -> Floats:
        return self.model_.shaped_as_y(self.model_.cv_predictions)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class SmoothKernelRegressor(VMatrixRegressorCV):
    """The same average for a target too noisy for learned column scales or small penalties."""

    _families = FOR_NOISY_NUMBERS

"""The V-matrix machine that tunes itself."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fewrows.core.arrays import Floats, Labels
from fewrows.core.training import read_classes
from fewrows.numerics.calibration import fit_calibration, smoothed_targets
from fewrows.vmatrix.base import BaseVClassifier
from fewrows.vmatrix.candidates import FOR_CLASSES
from fewrows.vmatrix.held_out_loss import LogLoss
from fewrows.vmatrix.matrices import check_reference
from fewrows.vmatrix.model import KernelAverage
from fewrows.vmatrix.self_tuning import SelfTuningMachine

_SMOOTHING = 0.15  # Platt's usual amount is underconfident where classes separate.


class VMatrixClassifierCV(BaseVClassifier, SelfTuningMachine):
    """An average of V-matrix machines, weighted by their exact leave-one-out loss.

    The candidates are linear and RBF kernels on z-scores, and Laplacian kernels on ranks, each with
    a path of penalties. Their held-out scores, which need no refit, weigh them and calibrate their
    average. Columns need no scaling, and an outlier does no harm.

    Parameters
    ----------
    v_shrinkage : "auto" or float, default="auto"
        ρ in (1 - ρ) V + ρ I, from 1e-6 to 1; 1 gives least-squares SVMs. "auto" is n / (n + 500)
        up to 200 rows, or whenever ``X_unlabeled`` is given, and otherwise 1.
    v_kernel : {"step", "gaussian"} or callable, default="step"
    measure : {"empirical", "uniform", "normal"} or SciPy distribution, default="empirical"
    form : {"additive", "product"}, default="additive"
    two_sided : bool, default=True
    bandwidth : float, optional
        These five choose V, as in `v_matrix`, on z-scored columns.
    invariants : str, callable or list of those, optional
        As in `VMatrixClassifier`, but imposed by a stiff penalty, so they hold approximately.
    max_exact_rows : int, default=2000
        With more rows, kernels are approximated through landmark rows (Nyström), so that time
        and memory grow linearly. That path has V = I and no invariants.
    n_landmarks : int, default=1000
        The rank of that approximation.
    random_state : int, RandomState or None, default=0
        Draws the landmarks, and the folds for ``cv_proba_``. The exact path's model is not random.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    cv_proba_ : ndarray of shape (n_rows, n_classes)
        Probabilities of the training rows from fits that left out the row, or its group. The
        candidates are weighed without its fold; only the calibration's few numbers saw it.
        A row of zero weight gets the final model's prediction.
    kernel_weights_ : dict
        Each kernel's share of the average, by name. The shares sum to 1.
    v_shrinkage_ : float
        The ρ that was used.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Set if ``X`` has text column names.
    """

    classes_: Labels
    model_: KernelAverage
    _families = FOR_CLASSES

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        X_unlabeled: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit, weigh and calibrate the candidates.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
        X_unlabeled : array-like of shape (n_unlabeled, n_features), optional
            The rows that set the measure μ, in place of ``X``.
        sample_weight : array-like of shape (n_rows,), optional
            Counts: a row of weight 3 acts as three copies that are held out together. Weights
            are rescaled, if need be, to an average between 1 and 10.
        groups : array-like of shape (n_rows,), optional
            Rows with one value are held out together, unless their class has no other group.

        Returns
        -------
        self
        """
        given = read_classes(self, X, y, sample_weight, groups)
        data, limits = self._tuning_rows(given)
        reference = check_reference(X_unlabeled, X, "X_unlabeled")
        criterion = LogLoss(smoothed_targets(data.y, data.weights, data.n_classes), data.weights)
        shrinkage = self._shrinkage(data, reference)
        average = self._average(criterion, data, reference, shrinkage)
        calibration = fit_calibration(average.held_out, data.y, data.weights, smoothing=_SMOOTHING)
        model = KernelAverage(
            n_features=self.n_features_in_,
            limits=limits,
            expansions=average.expansions,
            intercept=average.intercept,
            kernel_weights=average.kernel_weights,
            v_shrinkage=shrinkage,
            calibration=calibration,
            cv_proba=np.exp(calibration.log_proba(average.nested)),
        )
        cv_proba = given.for_every_row(model.cv_proba, lambda X: np.exp(model.log_proba(X)))
        self.model_ = replace(model, cv_proba=cv_proba)
        return self

    @property
    def cv_proba_(self) -> Floats:
        return self.model_.cv_proba

    def _scores(self, X: Floats) -> Floats:
        return self.model_.scores(X)

    def _log_proba(self, X: Floats) -> Floats:
        return self.model_.log_proba(X)

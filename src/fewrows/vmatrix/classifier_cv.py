"""The V-matrix machine that tunes itself."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fewrows.numerics.arrays import Floats, Ints, Labels
from fewrows.numerics.calibration import fit_calibration
from fewrows.numerics.parameters import check_between, check_count
from fewrows.numerics.scaling import fit_scaling
from fewrows.numerics.training import TrainingRows, read_classes
from fewrows.numerics.validation import draw_seeds
from fewrows.numerics.weights import as_counts
from fewrows.vmatrix.averaging import Average, average_candidates
from fewrows.vmatrix.base import BaseVClassifier
from fewrows.vmatrix.candidates import FAMILIES, PENALTIES
from fewrows.vmatrix.integrals import Weighting
from fewrows.vmatrix.invariants import Invariants, invariant_basis
from fewrows.vmatrix.limits import check_memory
from fewrows.vmatrix.matrices import check_reference
from fewrows.vmatrix.model import KernelAverage
from fewrows.vmatrix.solver import PathSolver
from fewrows.vmatrix.training import (
    MAX_MEAN_COUNT,
    default_shrinkage,
    scale_rows,
    shrink,
    target_columns,
)

_MAX_ROWS_FOR_V = 200  # Past this, V costs time and gains nothing measurable.
_MIN_SHRINKAGE = 1e-6  # The held-out formulas need V to be invertible.
_INVARIANT_STIFFNESS = 1e4


class VMatrixClassifierCV(BaseVClassifier):
    """An average of V-matrix machines, weighted by their exact leave-one-out loss.

    The candidates are linear and RBF kernels on softly clipped z-scores, and Laplacian kernels on
    ranks, each with 13 penalties. One eigendecomposition per kernel gives all its fits and
    held-out scores, which weigh the candidates and calibrate their average. Columns need no
    scaling.

    Parameters
    ----------
    v_shrinkage : "auto" or float, default="auto"
        ρ in (1 - ρ) V + ρ I, from 1e-6 to 1; 1 gives least-squares SVMs. "auto" is n / (n + 500)
        up to 200 rows, or whenever ``X_unlabeled`` is given, and otherwise 1.
    v_kernel : {"step", "gaussian"}, default="step"
    measure : {"empirical", "uniform", "normal"}, default="empirical"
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
        Draws the landmarks. The exact path has no randomness.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    cv_proba_ : ndarray of shape (n_rows, n_classes)
        Probabilities of the training rows from fits that left out the row, or its group. The
        candidates' weights and the calibration saw all rows, so these are slightly optimistic.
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

    def __init__(
        self,
        v_shrinkage: float | str = "auto",
        *,
        v_kernel: str = "step",
        measure: str = "empirical",
        form: str = "additive",
        two_sided: bool = True,
        bandwidth: float | None = None,
        invariants: Invariants = None,
        max_exact_rows: int = 2000,
        n_landmarks: int = 1000,
        random_state: Any = 0,
    ) -> None:
        self.v_shrinkage = v_shrinkage
        self.v_kernel = v_kernel
        self.measure = measure
        self.form = form
        self.two_sided = two_sided
        self.bandwidth = bandwidth
        self.invariants = invariants
        self.max_exact_rows = max_exact_rows
        self.n_landmarks = n_landmarks
        self.random_state = random_state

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
        weighting = self._weighting(self.two_sided)
        check_count("max_exact_rows", self.max_exact_rows)
        check_count("n_landmarks", self.n_landmarks)
        given = read_classes(self, X, y, sample_weight, groups)
        data = replace(given, weights=as_counts(given.weights, MAX_MEAN_COUNT)).with_weight()
        reference = check_reference(X_unlabeled, X, "X_unlabeled")
        shrinkage = self._shrinkage(data, reference)
        if len(data.X) <= self.max_exact_rows:
            V, landmarks = self._v_matrix(data, reference, weighting, shrinkage), None
        else:
            V, landmarks = data.weights, self._landmarks(data, shrinkage)
        solver = PathSolver(V, target_columns(data), data.tuning_groups, PENALTIES, landmarks)
        average = average_candidates(FAMILIES, solver, data)
        self.model_ = _calibrate(average, data, given, shrinkage)
        return self

    @property
    def cv_proba_(self) -> Floats:
        return self.model_.cv_proba

    @property
    def kernel_weights_(self) -> dict[str, float]:
        return dict(self.model_.kernel_weights)

    @property
    def v_shrinkage_(self) -> float:
        return self.model_.v_shrinkage

    def _scores(self, X: Floats) -> Floats:
        return self.model_.scores(X)

    def _log_proba(self, scores: Floats) -> Floats:
        return self.model_.calibration.log_proba(scores)

    def _shrinkage(self, data: TrainingRows[Ints], reference: Floats | None) -> float:
        if self.v_shrinkage != "auto":
            return check_between("v_shrinkage", self.v_shrinkage, _MIN_SHRINKAGE, 1)
        is_small = data.weights.sum() <= _MAX_ROWS_FOR_V and len(data.X) <= self.max_exact_rows
        if is_small or reference is not None:
            return max(default_shrinkage(data.weights), _MIN_SHRINKAGE)
        return 1.0

    def _v_matrix(
        self,
        data: TrainingRows[Ints],
        reference: Floats | None,
        weighting: Weighting,
        shrinkage: float,
    ) -> Floats:
        """Return V for the exact path, or just its diagonal if it has nothing else."""
        n_rows, weights = len(data.X), data.weights
        check_memory(
            9 * n_rows**2,
            f"The exact path for {n_rows:,} rows",
            "Lower max_exact_rows, to take the low-rank path.",
        )
        V = weights
        if shrinkage < 1:
            scaled = scale_rows(fit_scaling(data.X, weights), data.X, weights, reference)
            V = shrink(weighting.matrix(*scaled), weights, shrinkage)
        if self.invariants is not None:
            basis = invariant_basis(self.invariants, data.X, weights)
            V = (np.diag(V) if V.ndim == 1 else V) + _INVARIANT_STIFFNESS * basis @ basis.T
        return V

    def _landmarks(self, data: TrainingRows[Ints], shrinkage: float) -> Ints:
        n_rows, n_classes = len(data.X), data.n_classes
        if shrinkage < 1 or self.invariants is not None:
            raise ValueError(
                f"X_unlabeled, invariants and v_shrinkage below 1 need the exact path, but "
                f"{n_rows:,} rows exceed max_exact_rows={self.max_exact_rows}. Raise "
                "max_exact_rows, or leave them out."
            )
        rank = min(self.n_landmarks, n_rows)
        check_memory(
            n_rows * (2 * rank + 4 * len(PENALTIES) * n_classes) + 6 * rank**2,
            f"The low-rank path for {n_rows:,} rows",
            "Lower n_landmarks, or fit a sample of the rows.",
        )
        rng = np.random.default_rng(draw_seeds(self.random_state, 1))
        return rng.choice(n_rows, rank, replace=False)


def _calibrate(
    average: Average, data: TrainingRows[Ints], given: TrainingRows[Ints], shrinkage: float
) -> KernelAverage:
    """Return the finished record; ``given`` includes the rows of zero weight."""
    calibration = fit_calibration(average.held_out, data.y, data.weights)
    model = KernelAverage(
        n_features=data.X.shape[1],
        expansions=average.expansions,
        intercept=average.intercept,
        calibration=calibration,
        kernel_weights=average.kernel_weights,
        v_shrinkage=shrinkage,
        cv_proba=np.exp(calibration.log_proba(average.held_out)),
    )
    cv_proba = given.for_every_row(
        model.cv_proba, lambda X: np.exp(calibration.log_proba(model.scores(X)))
    )
    return replace(model, cv_proba=cv_proba)

"""The V-matrix machine in closed form, at settings that the user chooses."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fewrows.core.arrays import Floats, Labels
from fewrows.core.parameters import check_between, check_positive
from fewrows.core.training import read_classes
from fewrows.core.weights import count_rows
from fewrows.vmatrix.base import as_decision
from fewrows.vmatrix.closed_form import solve_closed_form
from fewrows.vmatrix.integrals import Smoothing
from fewrows.vmatrix.invariants import Invariants, invariant_basis
from fewrows.vmatrix.limits import USE_LOW_RANK, check_memory
from fewrows.vmatrix.model import Clipping, KernelFunction, KernelMachine
from fewrows.vmatrix.single_kernel import SingleKernelClassifier
from fewrows.vmatrix.training import default_shrinkage, shrink, target_columns

_INVARIANT_TOLERANCE = 1e-6


class VMatrixClassifier(SingleKernelClassifier):
    """Vapnik and Izmailov's V-matrix machine, with statistical invariants (LUSI) if asked.

    Minimises (f - y)ᵀ V (f - y) + alpha ‖f‖² over kernel expansions f with an intercept, where y is
    one-hot, so that f estimates P(y | x). `predict_raw_proba` returns f. `predict_proba` raises
    its entries to at least 1 / (n + n_classes) and renormalises them, with no calibration.

    Parameters
    ----------
    kernel : {"rbf", "laplacian", "linear", "poly", "precomputed"} or callable, default="rbf"
        exp(-γ |a - b|²), exp(-γ |a - b|₁), a·b, or (γ a·b + coef0)^degree. A callable takes two
        arrays of rows, after ``standardize``, and returns the matrix of their kernel values.
    alpha : float, default=0.1
        The penalty on the squared norm of f.
    gamma : "scale" or float, default="scale"
        γ. "scale" is 1 over the mean distance between two rows or, for "poly", over the total
        variance.
    degree : int, default=3
    coef0 : float, default=1.0
    v_shrinkage : "auto" or float, default="auto"
        ρ in (1 - ρ) V + ρ I. 0 is the published method, 1 is the least-squares SVM, and "auto" is
        n / (n + 500).
    v_kernel : {"step", "gaussian"} or callable, default="step"
    measure : {"empirical", "uniform", "normal"} or SciPy distribution, default="empirical"
    form : {"additive", "product"}, default="additive"
    two_sided : bool, default=True
    bandwidth : float, optional
        These five choose V, as in `v_matrix`, on the columns after ``standardize``.
    invariants : str, callable or list of those, optional
        Predicates ψ for which Σ ψ(x_i) f(x_i) = Σ ψ(x_i) y_i must hold; the constant is always
        added. "first_moments" is the columns, and "second_moments" adds their products; each is
        cut to the leading principal components if it would exceed n / 4 predicates. A callable
        takes the unscaled rows as an array and returns one column or several.
    standardize : bool, default=True
        Turn each column into z-scores, unless it holds only 0 and 1.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    support_ : ndarray of shape (n_support,)
        The training rows that f is expanded over.
    dual_coef_ : ndarray of shape (n_support, n_classes)
    intercept_ : ndarray of shape (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Set if ``X`` has text column names.
    """

    classes_: Labels
    model_: KernelMachine

    def __init__(
        self,
        kernel: str | KernelFunction = "rbf",
        *,
        alpha: float = 0.1,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        v_shrinkage: float | str = "auto",
        v_kernel: Smoothing = "step",
        measure: Any = "empirical",
        form: str = "additive",
        two_sided: bool = True,
        bandwidth: float | None = None,
        invariants: Invariants = None,
        standardize: bool = True,
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.v_shrinkage = v_shrinkage
        self.v_kernel = v_kernel
        self.measure = measure
        self.form = form
        self.two_sided = two_sided
        self.bandwidth = bandwidth
        self.invariants = invariants
        self.standardize = standardize

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        X_unlabeled: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        features: ArrayLike | None = None,
    ) -> Self:
        """Solve for f.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Or the kernel matrix, of shape (n_rows, n_rows), if it is precomputed.
        y : array-like of shape (n_rows,)
        X_unlabeled : array-like of shape (n_unlabeled, n_features), optional
            The rows that set the measure μ, in place of the labelled ones.
        sample_weight : array-like of shape (n_rows,), optional
            Counts: a row of weight 3 acts as three copies.
        features : array-like of shape (n_rows, n_features), optional
            With a precomputed kernel, the columns that V and the invariants are about. By default
            those are the columns of the kernel matrix.

        Returns
        -------
        self
        """
        weighting = self._weighting(self.two_sided)
        penalty = check_positive("alpha", self.alpha)
        given = read_classes(self, X, y, sample_weight)
        data = given.with_weight()
        n_rows, weights = len(data.X), data.weights
        shrinkage = self._shrinkage(weights)
        check_memory(5 * n_rows**2, f"VMatrixClassifier on {n_rows:,} rows", USE_LOW_RANK)
        inputs = self._kernel_inputs(X, given, X_unlabeled, features)
        if shrinkage < 1:
            V = shrink(weighting.matrix(inputs.sample, inputs.reference), weights, shrinkage)
        else:
            V = np.diag(weights)
        basis = invariant_basis(self.invariants, inputs.features, weights)
        solution = solve_closed_form(inputs.K, V, target_columns(data), penalty, basis)
        if solution.invariant_gap > _INVARIANT_TOLERANCE * np.sqrt(weights.sum()):
            warnings.warn(
                "No function of this kernel meets all the invariants, so they hold only in the "
                "least-squares sense. Use fewer invariants or a richer kernel.",
                stacklevel=2,
            )
        link = Clipping(1 / (count_rows(weights) + data.n_classes))
        self.model_ = self._machine(inputs, solution.coefficients, solution.intercept, link)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return f or, for two classes, the second's f minus the first's."""
        return as_decision(self.predict_raw_proba(X))

    def _shrinkage(self, weights: Floats) -> float:
        if self.v_shrinkage == "auto":
            return default_shrinkage(weights)
        return check_between("v_shrinkage", self.v_shrinkage, 0, 1)

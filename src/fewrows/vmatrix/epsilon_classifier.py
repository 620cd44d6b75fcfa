"""Support vector classifiers on the ε-insensitive Fredholm risk and on its weighted bound."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fewrows.core.arrays import Bools, Floats, Ints, Labels
from fewrows.core.folds import assign_folds
from fewrows.core.parameters import check_between, check_option, check_positive
from fewrows.core.training import TrainingRows, read_classes
from fewrows.core.validation import draw_seeds
from fewrows.core.weights import MAX_MEAN_COUNT, as_counts
from fewrows.numerics.calibration import fit_calibration
from fewrows.vmatrix.epsilon_risks import Tube, solve_fredholm, solve_weighted
from fewrows.vmatrix.integrals import Smoothing
from fewrows.vmatrix.limits import USE_LOW_RANK, check_memory
from fewrows.vmatrix.measures import Empirical
from fewrows.vmatrix.model import KernelFunction, KernelMachine
from fewrows.vmatrix.single_kernel import KernelInputs, SingleKernelClassifier
from fewrows.vmatrix.training import target_columns

# Takes K and Y on some training rows, and the mask of those rows; returns A and c.
_Solver = Callable[[Floats, Floats, Bools], tuple[Floats, Floats]]

_DEFAULT_COST = {"fredholm": 30.0, "weighted": 1.0}
_DEFAULT_EPSILON = {"fredholm": 0.01, "weighted": 0.25}
_CALIBRATION_FOLDS = 5
_PRIOR_SLOPE = 4.0


class EpsilonVSVC(SingleKernelClassifier):
    """Zhu and Shao's ε-insensitive machines, solved by libsvm, with calibrated probabilities.

    With r = f - y for y in {0, 1}, and ℓ(u) = max(0, |u| - ε), f minimises ‖f‖² / 2 plus C times

    - "fredholm": n ∫ ℓ(Σ_i G(t - x_i) r_i / m) dμ(t), where m = ∫ Σ_i G(t - x_i) dμ(t);
    - "weighted": Σ_i v_i ℓ(r_i), for the `v_vector` v. This is our reconstruction of ε-L1VSVM.

    Several classes are fitted one against the rest. `predict_raw_proba` returns f; the other
    methods use a calibration of f on five held-out folds.

    Parameters
    ----------
    risk : {"weighted", "fredholm"}, default="weighted"
    C : float, optional
        The weight of the risk: by default 1 for "weighted" and 30 for "fredholm", whose averaged
        residuals are far smaller.
    epsilon : float, optional
        ε, below 0.5: by default 0.25 for "weighted" and 0.01 for "fredholm".
    kernel : {"rbf", "laplacian", "linear", "poly", "precomputed"} or callable, default="rbf"
    gamma : "scale" or float, default="scale"
    degree : int, default=3
    coef0 : float, default=1.0
    standardize : bool, default=True
        These five are as in `VMatrixClassifier`.
    v_kernel : {"gaussian", "step"} or callable, default="gaussian"
    measure : {"empirical", "uniform", "normal"} or SciPy distribution, default="empirical"
    form : {"product", "additive"}, default="product"
    bandwidth : float, optional
        These four choose G and μ, as in `v_vector`. The Fredholm risk replaces a μ with
        independent columns by a Latin hypercube sample of max(n, 256) points.
    tol : float, default=1e-4
        libsvm's stopping tolerance.
    random_state : int, RandomState or None, default=0
        Draws the folds and that sample.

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
        risk: str = "weighted",
        *,
        C: float | None = None,
        epsilon: float | None = None,
        kernel: str | KernelFunction = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        standardize: bool = True,
        v_kernel: Smoothing = "gaussian",
        measure: Any = "empirical",
        form: str = "product",
        bandwidth: float | None = None,
        tol: float = 1e-4,
        random_state: Any = 0,
    ) -> None:
        self.risk = risk
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.standardize = standardize
        self.v_kernel = v_kernel
        self.measure = measure
        self.form = form
        self.bandwidth = bandwidth
        self.tol = tol
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        X_unlabeled: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        features: ArrayLike | None = None,
    ) -> Self:
        """Solve for f, and calibrate it.

        Parameters
        ----------
        X, y, X_unlabeled, sample_weight, features
            As in `VMatrixClassifier.fit`.
        groups : array-like of shape (n_rows,), optional
            Rows with one value share a calibration fold, unless their class has no other group.

        Returns
        -------
        self
        """
        tube = self._tube()
        given = read_classes(self, X, y, sample_weight, groups)
        data = given.with_weight()
        n_rows = len(data.X)
        check_memory(5 * n_rows**2, f"EpsilonVSVC on {n_rows:,} rows", USE_LOW_RANK)
        inputs = self._kernel_inputs(X, given, X_unlabeled, features)
        fold_seed, measure_seed = draw_seeds(self.random_state, 2)
        solve = self._solver(inputs, tube, measure_seed)
        slope = _PRIOR_SLOPE / (1 - 2 * tube.epsilon)  # The tube leaves f between ε and 1 - ε.
        held_out = _held_out_scores(solve, inputs.K, data, fold_seed)
        counts = as_counts(data.weights, MAX_MEAN_COUNT)
        link = fit_calibration(held_out, data.y, counts, prior_slope=slope, slope_spread=slope)
        A, c = _fit_classes(solve, inputs.K, target_columns(data), np.ones(n_rows, dtype=bool))
        self.model_ = self._machine(inputs, A, c, link)
        return self

    def _tube(self) -> Tube:
        check_option("risk", self.risk, _DEFAULT_COST)
        cost = _DEFAULT_COST[self.risk] if self.C is None else self.C
        epsilon = _DEFAULT_EPSILON[self.risk] if self.epsilon is None else self.epsilon
        if check_between("epsilon", epsilon, 0) >= 0.5:
            raise ValueError(f"epsilon must be below 0.5, or f = 0.5 has no loss; got {epsilon}.")
        return Tube(check_positive("C", cost), float(epsilon), check_positive("tol", self.tol))

    def _solver(self, inputs: KernelInputs, tube: Tube, seed: int) -> _Solver:
        """Fix G and μ, which use no labels, and return the solver for any subset of the rows."""
        weighting, weights = self._weighting(), inputs.sample.weights
        if self.risk == "weighted":
            v = weights * weighting.vector(inputs.sample, inputs.reference)
            return lambda K, Y, rows: solve_weighted(K, Y, v[rows], tube)
        G, point_weights = weighting.smoother(inputs.sample, inputs.reference, seed)
        check_memory(
            6 * len(G) ** 2 + 3 * G.size + 2 * inputs.K.size,
            f"The Fredholm risk at {len(G):,} points",
            f"Use risk='weighted', or fewer unlabelled rows. {USE_LOW_RANK}",
        )
        shares = point_weights / point_weights.sum()

        def solve(K: Floats, Y: Floats, rows: Bools) -> tuple[Floats, Floats]:
            smoother = G[:, rows] * weights[rows]
            smoother /= np.sum(shares @ smoother) or 1.0
            return solve_fredholm(K, Y, Empirical(smoother, weights[rows].sum() * shares), tube)

        return solve


def _fit_classes(solve: _Solver, K: Floats, Y: Floats, rows: Bools) -> tuple[Floats, Floats]:
    """Return every class's A and c from ``rows``; of two classes, one mirrors the other."""
    K, Y = K[np.ix_(rows, rows)], Y[rows]
    if Y.shape[1] > 2:
        return solve(K, Y, rows)
    A, c = solve(K, Y[:, 1:], rows)
    return np.hstack([-A, A]), np.r_[1 - c, c]


def _held_out_scores(solve: _Solver, K: Floats, data: TrainingRows[Ints], seed: int) -> Floats:
    Y, groups = target_columns(data), data.tuning_groups
    is_grouped = groups is not None and groups.max() + 1 < len(K)
    folds = assign_folds(data.y, _CALIBRATION_FOLDS, groups if is_grouped else None, seed)
    scores = np.empty(Y.shape)
    for fold in np.unique(folds):
        held = folds == fold
        A, c = _fit_classes(solve, K, Y, ~held)
        scores[held] = K[np.ix_(held, ~held)] @ A + c
    return scores

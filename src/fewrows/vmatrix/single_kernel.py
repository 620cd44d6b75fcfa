"""What the two estimators with one given kernel share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from fewrows.core.arrays import Floats, Ints
from fewrows.core.errors import InputError
from fewrows.core.parameters import (
    check_between,
    check_count,
    check_flag,
    check_option,
    check_positive,
)
from fewrows.core.training import TrainingRows
from fewrows.numerics.calibration import Calibration
from fewrows.numerics.limits import fit_outlier_limits
from fewrows.numerics.scaling import Scaling, fit_scaling
from fewrows.vmatrix.base import BaseVClassifier
from fewrows.vmatrix.kernels import Kernel, unit_gamma
from fewrows.vmatrix.matrices import check_reference
from fewrows.vmatrix.measures import Empirical
from fewrows.vmatrix.model import Clipping, KernelFunction, KernelMachine
from fewrows.vmatrix.training import scale_rows


class KernelInputs(NamedTuple):
    """The training rows as a solver needs them."""

    K: Floats
    features: Floats  # In the user's units.
    sample: Empirical  # The features after `scaling`, with their weights.
    reference: Floats | None
    scaling: Scaling
    kernel: Kernel | None
    kept: Ints


class SingleKernelClassifier(BaseVClassifier):
    model_: KernelMachine
    kernel: Any
    gamma: float | str
    degree: int
    coef0: float
    standardize: bool

    @property
    def support_(self) -> Ints:
        return self.model_.support

    @property
    def dual_coef_(self) -> Floats:
        return self.model_.coefficients

    @property
    def intercept_(self) -> Floats:
        return self.model_.intercept

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed()
        return tags

    def _typical_row(self) -> Floats:
        if (scaling := self.model_.scaling) is None:
            raise InputError("A precomputed kernel has no columns to explain a prediction by.")
        spread = np.where(np.isinf(scaling.scale), 0.0, scaling.scale)
        return scaling.center + spread * self.model_.rows.mean(axis=0)

    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    def _scores(self, X: Floats) -> Floats:
        return self.model_.scores(X, self._supplied_kernel)

    def _log_proba(self, X: Floats) -> Floats:
        return self.model_.link.log_proba(self._scores(X))

    def _supplied_kernel(self, A: Floats, B: Floats) -> Floats:
        function: KernelFunction = self.kernel
        K = np.asarray(function(A, B), dtype=np.float64)
        if K.shape != (len(A), len(B)) or not np.isfinite(K).all():
            raise ValueError(
                f"kernel(A, B) must return finite values of shape {(len(A), len(B))}; got shape "
                f"{K.shape}."
            )
        return K

    def _kernel_inputs(
        self,
        X: ArrayLike,
        given: TrainingRows[Ints],
        X_unlabeled: ArrayLike | None,
        features: ArrayLike | None,
    ) -> KernelInputs:
        """Compute the kernel matrix; ``X`` is as the user gave it, for its shape and names."""
        if not callable(self.kernel):
            check_option(
                "kernel", self.kernel, ("linear", "poly", "rbf", "laplacian", "precomputed")
            )
        check_flag("standardize", self.standardize)
        data, kept = given.with_weight(), np.flatnonzero(given.weights)
        rows = self._features(given.X, features)[kept]
        reference = check_reference(X_unlabeled, X if features is None else features, "X_unlabeled")
        scaling = Scaling(np.zeros(rows.shape[1]), np.ones(rows.shape[1]))
        if self.standardize:
            scaling = fit_scaling(rows, data.weights, fit_outlier_limits(rows))
        sample, reference = scale_rows(scaling, rows, data.weights, reference)
        kernel = None
        if self._is_precomputed():
            K = data.X[:, kept]
        elif callable(self.kernel):
            K = self._supplied_kernel(sample.rows, sample.rows)
        else:
            kernel = self._named_kernel(sample)
            K = kernel(sample.rows, sample.rows)
        return KernelInputs(K, rows, sample, reference, scaling, kernel, kept)

    def _features(self, X: Floats, features: ArrayLike | None) -> Floats:
        """Return the columns that G, μ and the invariants are about."""
        if not self._is_precomputed():
            if features is not None:
                raise ValueError("features is for kernel='precomputed'; here X holds the features.")
            return X
        n_rows, n_columns = X.shape
        if n_rows != n_columns:
            raise ValueError(f"A precomputed kernel must be square; X is {n_rows} by {n_columns}.")
        if features is None:
            return X
        rows = check_array(features, dtype=np.float64, input_name="features")
        if len(rows) != n_rows:
            raise ValueError(f"features has {len(rows)} rows; expected {n_rows}.")
        return rows

    def _named_kernel(self, sample: Empirical) -> Kernel:
        if self.gamma == "scale":
            gamma = unit_gamma(self.kernel, *sample)
        else:
            gamma = check_positive("gamma", self.gamma)
        return Kernel(
            self.kernel,
            1.0 if self.kernel == "linear" else gamma,
            check_count("degree", self.degree),
            check_between("coef0", self.coef0, 0),
        )

    def _machine(
        self,
        inputs: KernelInputs,
        coefficients: Floats,
        intercept: Floats,
        link: Calibration | Clipping,
    ) -> KernelMachine:
        """Return the record, without the rows whose coefficients are all zero."""
        used = np.count_nonzero(coefficients, axis=1) > 0
        used[0] |= not used.any()
        precomputed = self._is_precomputed()
        return KernelMachine(
            n_features=self.n_features_in_,
            scaling=None if precomputed else inputs.scaling,
            kernel=inputs.kernel,
            support=inputs.kept[used],
            rows=np.empty((used.sum(), 0)) if precomputed else inputs.sample.rows[used],
            coefficients=coefficients[used],
            intercept=intercept,
            link=link,
        )

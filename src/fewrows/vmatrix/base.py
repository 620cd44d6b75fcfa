"""What the estimators share: their choice of V, and turning class scores into answers."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from fewrows.core.arrays import Floats, Labels
from fewrows.core.description import Description
from fewrows.core.training import MostProbableMixin, read_new_rows
from fewrows.vmatrix.integrals import Smoothing, Weighting, check_smoothing


class BaseVMachine(BaseEstimator):
    """A kernel machine whose residuals are weighted by a choice of G and μ."""

    v_kernel: Smoothing
    measure: Any
    form: str
    bandwidth: float | None

    def _describe(self) -> Description:
        is_average = hasattr(type(self), "kernel_weights_")
        machines = "an average of V-matrix kernel machines" if is_average else "a V-matrix machine"
        return Description(
            name="vmatrix",
            title="V-matrix machine",
            summary=f"{machines} (after Vapnik and Izmailov)",
            explanation="Judges a row by the training rows that resemble it. A kernel is one way "
            "to measure that.",
            holds_rows=True,
            plots=("kernels",) if is_average else (),
        )

    def _weighting(self, two_sided: bool = False) -> Weighting:
        check_smoothing("v_kernel", self.v_kernel)
        return Weighting(self.v_kernel, self.measure, self.form, self.bandwidth, two_sided)


class BaseVClassifier(MostProbableMixin, BaseVMachine, ABC):
    """A classifier whose class scores estimate P(y | x)."""

    classes_: Labels

    @abstractmethod
    def _scores(self, X: Floats) -> Floats: ...

    @abstractmethod
    def _log_proba(self, X: Floats) -> Floats: ...

    def predict_raw_proba(self, X: ArrayLike) -> Floats:
        """Return f(x) for each class: the raw estimate of P(y | x), which may leave [0, 1]."""
        return self._scores(read_new_rows(self, X))

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """Return the logarithm of `predict_proba`."""
        return self._log_proba(read_new_rows(self, X))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return probabilities of shape (n_rows, n_classes), in the order of ``classes_``."""
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return the second class's log-odds or, for more classes, each one's log-probability."""
        return as_decision(self.predict_log_proba(X))


def as_decision(scores: Floats) -> Floats:
    """Return class scores in scikit-learn's shape: one margin per row if there are two classes."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

"""What the three mixture estimators share: checks of parameters, and what a fit learned."""

import warnings
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from fewrows.mixtures.features import KernelChoice
from fewrows.mixtures.model import MAX_DEGREE, Descent, MixtureAverage
from fewrows.numerics.arrays import Floats, Ints, Labels
from fewrows.numerics.validation import check_option, check_sample_weight, encode_labels

if TYPE_CHECKING:
    from fewrows.mixtures.path import Settings
    from fewrows.mixtures.problem import Sample


def check_count(name: str, value: Any, least: int = 1, most: int | None = None) -> int:
    return int(check_scalar(value, name, Integral, min_val=least, max_val=most))


def check_amount(name: str, value: Any, *, zero_allowed: bool = False) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf or not (value or zero_allowed):
        kind = "non-negative" if zero_allowed else "positive"
        raise ValueError(f"{name} must be a finite {kind} number; got {value!r}.")
    return float(value)


def check_grid(name: str, values: Any) -> list[Any]:
    """Return the values to try, of which a lone value is a list of one."""
    grid = list(values) if np.iterable(values) and not isinstance(values, str) else [values]
    if not grid:
        raise ValueError(f"{name} must hold at least one value.")
    return grid


def choose_kernel(kernel: Any, gamma: Any, degree: Any, max_rank: Any) -> KernelChoice | None:
    check_option("kernel", kernel, (None, "rbf", "poly"))
    choice = KernelChoice(
        kernel,
        check_amount("gamma", gamma),
        check_count("degree", degree, most=MAX_DEGREE),
        check_count("max_rank", max_rank),
    )
    return None if kernel is None else choice


def warn_if_short(descents: tuple[Descent, ...], max_iter: int) -> None:
    if not all(descent.converged for descent in descents):
        warnings.warn(
            f"The objective was still falling after max_iter={max_iter} steps. "
            "Raise max_iter or tol, or strengthen the penalty.",
            ConvergenceWarning,
            stacklevel=3,
        )


class BaseMixture(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """An average of mixtures of experts, and the features that they share."""

    model_: MixtureAverage

    def transform(self, X: ArrayLike) -> Floats:
        """Return the features that gates and experts share, the most used first.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            The model depends on a row through these alone. Their training mean is zero.
        """
        rows = self._checked(X)
        return self.model_.features(rows)

    def gate_weights(self, X: ArrayLike) -> Floats:
        """Return the weight that each row gives to each live expert.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_live_experts_.sum())
            The experts of the first start, then those of the second, and so on. Each row sums
            to one, in equal parts from every start.
        """
        rows = self._checked(X)
        return self.model_.gate_weights(rows)

    @property
    def components_(self) -> Floats:
        """The shared features, as rows of weights on the scaled columns or a kernel's landmarks."""
        return self.model_.features.components

    @property
    def n_live_experts_(self) -> Ints:
        """For each start, how many experts the gate still uses."""
        return np.array([mixture.n_experts for mixture in self.model_.mixtures])

    @property
    def objective_curves_(self) -> list[Floats]:
        """For each start, the objective by iteration in the last descent, at the final penalty."""
        return [descent.objective for descent in self.model_.descents]

    @property
    def n_iter_(self) -> int:
        """The most iterations that any start took in its last descent."""
        return max(len(curve) for curve in self.objective_curves_) - 1

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _checked(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _settings(self, n_classes: int) -> "Settings":
        from fewrows.mixtures.path import Settings

        check_option("penalty", self.penalty, ("trace", "l1", None))
        check_option("solver", self.solver, ("auto", "lbfgs", "apg", "em"))
        solver = self.solver
        if solver == "auto":
            solver = "apg" if self.penalty == "l1" else "lbfgs"
        if solver == "lbfgs" and self.penalty == "l1":
            raise ValueError("solver='lbfgs' cannot fit penalty='l1'; use 'auto', 'apg' or 'em'.")
        if self.n_experts is None:
            n_experts = int(np.clip(48 // n_classes, 2, 16))
        else:
            n_experts = check_count("n_experts", self.n_experts)
        return Settings(
            n_experts,
            self.penalty,
            solver,
            check_count("max_iter", self.max_iter),
            check_amount("tol", self.tol, zero_allowed=True),
        )


class BaseMixtureClassifier(ClassifierMixin, BaseMixture):
    """A mixture of logistic or softmax experts."""

    classes_: Labels

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of each class, in the order of ``classes_``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        rows = self._checked(X)
        return self.model_.proba(rows)

    def predict(self, X: ArrayLike) -> Labels:
        """Return the most probable class of each row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _sample(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> "Sample":
        from fewrows.mixtures.problem import Sample

        rows, labels = validate_data(self, X, y, dtype=np.float64)
        self.classes_, codes = encode_labels(labels)
        weights = check_sample_weight(sample_weight, len(rows))
        return Sample(rows, codes.astype(np.float64), weights, len(self.classes_))

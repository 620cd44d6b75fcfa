"""What the mixture estimators share."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
    is_classifier,
)
from sklearn.utils import Tags

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.core.description import Description
from fewrows.core.errors import InputError
from fewrows.core.parameters import check_between, check_count, check_option
from fewrows.core.training import MostProbableMixin, TrainingRows, read_new_rows
from fewrows.core.validation import draw_seeds
from fewrows.mixtures.kernels import CallableKernel, KernelFunction
from fewrows.mixtures.model import GaussianMixtureAverage, MixtureAverage
from fewrows.mixtures.parameters import choose_kernel, warn_unless_converged

if TYPE_CHECKING:
    from fewrows.mixtures.path import PathSettings
    from fewrows.mixtures.problem import Examples


class BaseMixture(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """An average of mixtures of experts, and the features that they share."""

    model_: MixtureAverage
    _max_default_experts = 16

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
        rows = read_new_rows(self, X)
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
        rows = read_new_rows(self, X)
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

    def _describe(self) -> Description:
        return Description(
            name="mixture",
            title="Mixture of experts",
            summary="a mixture of experts with a trace-norm penalty (Zhang, Yu, Ji and Wang, 2017)",
            explanation="Simple models, the experts, that each take a part of the rows."
            + (self._experts_in_use() if hasattr(self, "model_") else ""),
            holds_rows=hasattr(self, "model_")
            and hasattr(self.model_.features.kernel, "landmarks"),
            plots=("plane",) if is_classifier(self) else (),
        )

    def _typical_row(self) -> Floats:
        features = self.model_.features
        if isinstance(features.kernel, CallableKernel):  # Its scaling holds no column means.
            return np.mean(features.kernel.landmarks, axis=0)
        return features.scaling.center

    def _experts_in_use(self) -> str:
        live = self.n_live_experts_
        span = f"{live.min()} to " if live.min() < live.max() else ""
        experts = f"{span}{live.max()} expert{'s' if live.max() > 1 else ''} in use"
        if len(live) == 1:
            return f" It has {experts}."
        return f" It averages {len(live)} fits, with {experts} in each."

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed
        return tags

    @property
    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    def _examples(self, rows: TrainingRows[Any]) -> "Examples":
        from fewrows.mixtures.problem import Examples

        if self._is_precomputed and len(rows.X) != rows.X.shape[1]:
            raise InputError(
                "With kernel='precomputed', X must be the square matrix of similarities between "
                f"the training rows; got the shape {rows.X.shape}."
            )
        return Examples.of(rows)

    def _settings(self, n_classes: int) -> "PathSettings":
        from fewrows.mixtures.path import PathSettings

        check_option("penalty", self.penalty, ("trace", "l1", None))
        check_option("solver", self.solver, ("auto", "lbfgs", "apg", "em"))
        solver = self.solver
        if solver == "auto":
            solver = "apg" if self.penalty == "l1" else "lbfgs"
        if solver == "lbfgs" and self.penalty == "l1":
            raise ValueError("solver='lbfgs' cannot fit penalty='l1'; use 'auto', 'apg' or 'em'.")
        if self.n_experts is None:
            n_experts = int(np.clip(48 // max(n_classes, 1), 2, self._max_default_experts))
        else:
            n_experts = check_count("n_experts", self.n_experts)
        return PathSettings(
            n_experts,
            self.penalty,
            solver,
            check_count("max_iter", self.max_iter),
            check_between("tol", self.tol, 0),
        )


class FixedPenaltyMixture(BaseMixture):
    """A mixture whose penalty and kernel are given."""

    def __init__(
        self,
        n_experts: int | None = None,
        *,
        penalty: str | None = "trace",
        gate_strength: float = 0.03,
        expert_strength: float = 0.03,
        kernel: str | KernelFunction | None = None,
        gamma: float = 1.0,
        degree: int = 2,
        max_rank: int = 256,
        solver: str = "auto",
        n_starts: int = 8,
        max_iter: int = 1000,
        tol: float = 1e-3,
        random_state: Any = 0,
    ) -> None:
        self.n_experts = n_experts
        self.penalty = penalty
        self.gate_strength = gate_strength
        self.expert_strength = expert_strength
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.max_rank = max_rank
        self.solver = solver
        self.n_starts = n_starts
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _fit_starts(self, rows: TrainingRows[Any]) -> MixtureAverage:
        from fewrows.mixtures.path import fit_starts
        from fewrows.mixtures.problem import Strengths, make_problem

        settings = self._settings(rows.n_classes)
        kernel = choose_kernel(self.kernel, self.gamma, self.degree, self.max_rank)
        strengths = Strengths(
            check_between("gate_strength", self.gate_strength, 0),
            check_between("expert_strength", self.expert_strength, 0),
        )
        n_starts = check_count("n_starts", self.n_starts)
        (seed,) = draw_seeds(self.random_state, 1)
        problem = make_problem(self._examples(rows).merged(), self.penalty, kernel, seed)
        mixtures, descents = fit_starts(problem, settings, strengths, n_starts, seed)
        warn_unless_converged(descents, self.max_iter)
        return problem.average(mixtures, descents)


class BaseMixtureClassifier(MostProbableMixin, BaseMixture):
    """A mixture of logistic or softmax experts."""

    classes_: Labels

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of each class, in the order of ``classes_``."""
        rows = read_new_rows(self, X)
        return self.model_.proba(rows)


class BaseMixtureRegressor(RegressorMixin, BaseMixture):
    """A mixture of Gaussian experts."""

    model_: GaussianMixtureAverage

    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """Return the mean of each row's predictive distribution.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        return_std : bool, default=False
            Also return its standard deviation, which holds the experts' noise and their
            disagreement, within and between starts.

        Returns
        -------
        mean : ndarray of shape (n_samples,)
        std : ndarray of shape (n_samples,)
            Only if ``return_std``.
        """
        rows = read_new_rows(self, X)
        mean, std = self.model_.mean_and_std(rows)
        return (mean, std) if return_std else mean

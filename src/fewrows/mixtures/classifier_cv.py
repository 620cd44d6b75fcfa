"""The mixture-of-experts classifier that tunes itself."""

from collections.abc import Sequence
from typing import Any, Self

from numpy.typing import ArrayLike

from fewrows.mixtures.base import BaseMixtureClassifier
from fewrows.mixtures.features import KernelChoice
from fewrows.mixtures.model import TunedMixtureAverage
from fewrows.mixtures.parameters import (
    check_grid,
    choose_kernel,
    make_splits,
    warn_unless_converged,
)
from fewrows.numerics.arrays import Floats
from fewrows.numerics.parameters import check_count, check_option, check_positive
from fewrows.numerics.training import read_classes
from fewrows.numerics.validation import draw_seeds

_MANY_ROWS = 5000


class MixtureOfExpertsClassifierCV(BaseMixtureClassifier):
    """A mixture of experts that chooses its penalty, and if asked its kernel, on held-out rows.

    Each fold follows a rising path of penalties from ``n_starts`` starts, and stops once the
    held-out log-loss has turned upwards. The mixtures at the best penalty then go on to fit
    all rows, and their probabilities are averaged.

    Parameters
    ----------
    n_experts : int or None, default=None
        As in `MixtureOfExpertsClassifier`.
    penalty : {"trace", "l1"}, default="trace"
        The norm of the gate's and of the experts' coefficients.
    strengths : sequence of float, default=(0.003, 0.01, 0.03, 0.1, 0.3)
        The values of ``expert_strength`` to try.
    gate_ratio : float, default=1.0
        The gate's strength over the experts'.
    kernel : {None, "rbf", "poly"} or a sequence of them, default=None
        The kernels to try; None is the linear model.
    gammas : sequence of float, default=(0.3, 1.0, 3.0)
        The values of ``gamma`` to try with "rbf". With "poly" it is 1.
    degrees : sequence of int, default=(2, 3)
        The degrees to try with "poly".
    max_rank : int, default=256
        The most kernel principal components to use.
    solver : {"auto", "lbfgs", "apg", "em"}, default="auto"
        As in `MixtureOfExpertsClassifier`.
    cv : int, splitter or iterable of (train, test) indices, default=3
        A number gives that many stratified folds, which keep ``groups`` whole.
    n_starts : int or None, default=None
        Starts in each fold; None means 2, or 1 above 5,000 rows.
        The model averages one mixture per fold and start.
    max_iter : int, default=1000
        The most iterations in a mixture's descent on all rows.
    tol : float, default=1e-3
        That descent stops when ten iterations lower the objective by less than this share.
    random_state : int, RandomState or None, default=0
        Seeds the folds, the starts and a kernel's landmarks.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    strength_ : float
        The chosen strength.
    kernel_ : {None, "rbf", "poly"}
        The chosen kernel.
    gamma_ : float or None
        The choice among ``gammas``, if the kernel is "rbf".
    degree_ : int or None
        The choice among ``degrees``, if the kernel is "poly".
    cv_proba_ : ndarray of shape (n_samples, n_classes)
        Each training row's probabilities from the fold that held it out. A row that none held
        out has equal probabilities.
    components_, n_live_experts_, objective_curves_, n_iter_
        As in `MixtureOfExpertsClassifier`.
    """

    model_: TunedMixtureAverage

    def __init__(
        self,
        n_experts: int | None = None,
        *,
        penalty: str = "trace",
        strengths: Sequence[float] = (0.003, 0.01, 0.03, 0.1, 0.3),
        gate_ratio: float = 1.0,
        kernel: str | Sequence[str | None] | None = None,
        gammas: Sequence[float] = (0.3, 1.0, 3.0),
        degrees: Sequence[int] = (2, 3),
        max_rank: int = 256,
        solver: str = "auto",
        cv: Any = 3,
        n_starts: int | None = None,
        max_iter: int = 1000,
        tol: float = 1e-3,
        random_state: Any = 0,
    ) -> None:
        self.n_experts = n_experts
        self.penalty = penalty
        self.strengths = strengths
        self.gate_ratio = gate_ratio
        self.kernel = kernel
        self.gammas = gammas
        self.degrees = degrees
        self.max_rank = max_rank
        self.solver = solver
        self.cv = cv
        self.n_starts = n_starts
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Tune and fit.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers, in any scale.
        y : array-like of shape (n_samples,)
            Labels of two or more classes.
        sample_weight : array-like of shape (n_samples,), optional
            Weighs the rows both in fitting and in the held-out loss.
        groups : array-like of shape (n_samples,), optional
            Rows of one group are held out together, unless their class has no other group.

        Returns
        -------
        self
        """
        from fewrows.mixtures.problem import Examples, Strengths
        from fewrows.mixtures.tuning import TuningPlan, fit_tuned

        check_option("penalty", self.penalty, ("trace", "l1"))
        rows = read_classes(self, X, y, sample_weight, groups)
        sample = Examples.of(rows)
        ratio = check_positive("gate_ratio", self.gate_ratio)
        grid = {check_positive("strengths", s) for s in check_grid("strengths", self.strengths)}
        (seed,) = draw_seeds(self.random_state, 1)
        n_starts = self.n_starts
        if n_starts is None:
            n_starts = 2 if len(sample.y) <= _MANY_ROWS else 1
        plan = TuningPlan(
            self._kernels(),
            [Strengths(ratio * strength, strength) for strength in sorted(grid)],
            make_splits(self.cv, rows.strata, rows.weights, rows.tuning_groups, seed),
            check_count("n_starts", n_starts),
        )
        self.model_ = fit_tuned(sample, self._settings(sample.n_classes), plan, seed)
        warn_unless_converged(self.model_.descents, self.max_iter)
        return self

    @property
    def strength_(self) -> float:
        """The chosen strength of the experts' penalty."""
        return self.model_.strength

    @property
    def kernel_(self) -> str | None:
        """The chosen kernel."""
        kernel = self.model_.features.kernel
        return None if kernel is None else kernel.kind

    @property
    def gamma_(self) -> float | None:
        """The chosen width of an "rbf" kernel."""
        return self.model_.gamma if self.kernel_ == "rbf" else None

    @property
    def degree_(self) -> int | None:
        """The chosen degree of a "poly" kernel."""
        kernel = self.model_.features.kernel
        return kernel.degree if kernel is not None and kernel.kind == "poly" else None

    @property
    def cv_proba_(self) -> Floats:
        """Held-out probabilities of the training rows."""
        return self.model_.cv_proba

    def _kernels(self) -> list[KernelChoice | None]:
        all_gammas = [check_positive("gammas", g) for g in check_grid("gammas", self.gammas)]
        all_degrees = [check_count("degrees", d) for d in check_grid("degrees", self.degrees)]
        choices = []
        for kind in check_grid("kernel", self.kernel):
            gammas = all_gammas if kind == "rbf" else [1.0]
            degrees = all_degrees if kind == "poly" else [1]
            choices += [choose_kernel(kind, g, d, self.max_rank) for g in gammas for d in degrees]
        return choices

"""What the two mixtures that tune themselves share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fewrows.core.parameters import check_count, check_option, check_positive
from fewrows.core.training import TrainingRows
from fewrows.core.validation import draw_seeds
from fewrows.mixtures.base import BaseMixture
from fewrows.mixtures.kernels import KernelChoice, KernelFunction, LandmarkKernel
from fewrows.mixtures.model import TunedGaussianMixtureAverage, TunedMixtureAverage
from fewrows.mixtures.parameters import (
    check_grid,
    choose_kernel,
    make_splits,
    warn_unless_converged,
)

if TYPE_CHECKING:
    from fewrows.mixtures.tuning import TunedFit

_MANY_ROWS = 5000


class SelfTuningMixture(BaseMixture):
    """A mixture whose penalty and kernel are chosen on held-out rows."""

    model_: TunedMixtureAverage | TunedGaussianMixtureAverage

    def __init__(
        self,
        n_experts: int | None = None,
        *,
        penalty: str = "trace",
        strengths: Sequence[float] = (0.003, 0.01, 0.03, 0.1, 0.3),
        gate_ratio: float = 1.0,
        kernel: str | KernelFunction | Sequence[str | KernelFunction | None] | None = None,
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

    @property
    def strength_(self) -> float:
        """The chosen strength of the experts' penalty."""
        return self.model_.strength

    @property
    def kernel_(self) -> str | KernelFunction | None:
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
        if isinstance(kernel, LandmarkKernel) and kernel.kind == "poly":
            return kernel.degree
        return None

    def _tune(self, rows: TrainingRows[Any]) -> "TunedFit":
        from fewrows.mixtures.problem import Strengths
        from fewrows.mixtures.tuning import TuningPlan, fit_tuned

        check_option("penalty", self.penalty, ("trace", "l1"))
        ratio = check_positive("gate_ratio", self.gate_ratio)
        grid = {check_positive("strengths", s) for s in check_grid("strengths", self.strengths)}
        (seed,) = draw_seeds(self.random_state, 1)
        n_starts = self.n_starts
        if n_starts is None:
            n_starts = 2 if len(rows.y) <= _MANY_ROWS else 1
        plan = TuningPlan(
            self._kernels(),
            [Strengths(ratio * strength, strength) for strength in sorted(grid)],
            make_splits(self.cv, rows.strata, rows.weights, rows.tuning_groups, seed),
            check_count("n_starts", n_starts),
        )
        tuned = fit_tuned(self._examples(rows), self._settings(rows.n_classes), plan, seed)
        warn_unless_converged(tuned.average.descents, self.max_iter)
        return tuned

    def _kernels(self) -> list[KernelChoice | None]:
        all_gammas = [check_positive("gammas", g) for g in check_grid("gammas", self.gammas)]
        all_degrees = [check_count("degrees", d) for d in check_grid("degrees", self.degrees)]
        choices = []
        for kind in check_grid("kernel", self.kernel):
            if kind == "precomputed" and not self._is_precomputed:
                raise ValueError("kernel='precomputed' changes what X is, so it goes in no list.")
            gammas = all_gammas if kind == "rbf" else [1.0]
            degrees = all_degrees if kind == "poly" else [1]
            choices += [choose_kernel(kind, g, d, self.max_rank) for g in gammas for d in degrees]
        return choices

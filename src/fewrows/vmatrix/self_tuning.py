"""What the two self-tuning machines share: their settings, and the way from rows to an average."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.parameters import check_between, check_count
from fewrows.core.training import Target, TrainingRows
from fewrows.core.validation import draw_seeds
from fewrows.core.weights import MAX_MEAN_COUNT, as_counts
from fewrows.numerics.limits import Limits, fit_limits
from fewrows.numerics.scaling import fit_scaling
from fewrows.vmatrix.averaging import Average, average_candidates
from fewrows.vmatrix.base import BaseVMachine
from fewrows.vmatrix.candidates import PENALTIES, KernelFamily
from fewrows.vmatrix.held_out_loss import Criterion
from fewrows.vmatrix.integrals import Smoothing, Weighting
from fewrows.vmatrix.invariants import Invariants, invariant_basis
from fewrows.vmatrix.limits import check_memory
from fewrows.vmatrix.model import KernelSum
from fewrows.vmatrix.solver import FEW_ROWS, PathSolver
from fewrows.vmatrix.training import default_shrinkage, scale_rows, shrink, target_columns
from fewrows.vmatrix.tuning import folds_of_groups, follow_paths
from fewrows.vmatrix.views import widen

_MIN_SHRINKAGE = 1e-6  # The held-out formulas need V to be invertible.
_INVARIANT_STIFFNESS = 1e4
_WEIGHING_FOLDS = 5
_PATH_COPIES = 12  # How many arrays of held-out scores are in memory at once.


class SelfTuningMachine(BaseVMachine):
    """An average of V-matrix machines, weighted by their exact held-out loss."""

    model_: KernelSum
    _families: ClassVar[Sequence[KernelFamily]]
    _max_rows_for_v = FEW_ROWS

    def __init__(
        self,
        v_shrinkage: float | str = "auto",
        *,
        v_kernel: Smoothing = "step",
        measure: Any = "empirical",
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

    @property
    def kernel_weights_(self) -> dict[str, float]:
        return dict(self.model_.kernel_weights)

    @property
    def v_shrinkage_(self) -> float:
        return self.model_.v_shrinkage

    def _typical_row(self) -> Floats:
        return self.model_.expansions[0].view.center

    def _tuning_rows(
        self, given: TrainingRows[Target]
    ) -> tuple[TrainingRows[Target], Limits | None]:
        """Return the rows that have weight, with outliers clipped, and the limits for new rows."""
        data = given.with_weight()
        X, limits = self._clip_outliers(data.X)
        return replace(data, X=X, weights=as_counts(data.weights, MAX_MEAN_COUNT)), limits

    def _clip_outliers(self, X: Floats) -> tuple[Floats, Limits | None]:
        clipped = fit_limits(X, margin=0.0)(X)
        return clipped, fit_limits(clipped)

    def _families_for(self, X: Floats) -> Sequence[KernelFamily]:
        return self._families

    def _average(
        self,
        criterion: Criterion,
        data: TrainingRows[Any],
        reference: Floats | None,
        shrinkage: float,
    ) -> Average:
        weighting = self._weighting(self.two_sided)
        check_count("n_landmarks", self.n_landmarks)
        (seed,) = draw_seeds(self.random_state, 1)
        if len(data.X) <= self.max_exact_rows:
            V, landmarks = self._v_matrix(data, reference, weighting, shrinkage), None
        else:
            V, landmarks = data.weights, self._landmarks(data, shrinkage, seed)
        if (groups := data.tuning_groups) is None:
            groups = np.arange(len(data.X))
        solver = PathSolver(V, target_columns(data), groups, landmarks)
        varying = np.flatnonzero(np.ptp(data.X, axis=0))
        is_screened = 0 < 2 * len(varying) < data.X.shape[1]  # Most columns are constant.
        narrow = replace(data, X=data.X[:, varying]) if is_screened else data
        families = self._families_for(narrow.X)
        paths = follow_paths(families, solver, narrow, criterion, seed)
        folds = folds_of_groups(groups, _WEIGHING_FOLDS, seed)
        average = average_candidates(paths, criterion, folds)
        if is_screened:
            parts = (replace(e, view=widen(e.view, varying, data.X[0])) for e in average.expansions)
            average = average._replace(expansions=tuple(parts))
        untried = {name: 0.0 for family in families for name in family.scales}
        return average._replace(kernel_weights=untried | average.kernel_weights)

    def _shrinkage(self, data: TrainingRows[Any], reference: Floats | None) -> float:
        is_exact = len(data.X) <= check_count("max_exact_rows", self.max_exact_rows)
        if self.v_shrinkage != "auto":
            return check_between("v_shrinkage", self.v_shrinkage, _MIN_SHRINKAGE, 1)
        if (is_exact and data.weights.sum() <= self._max_rows_for_v) or reference is not None:
            return max(default_shrinkage(data.weights), _MIN_SHRINKAGE)
        return 1.0

    def _v_matrix(
        self,
        data: TrainingRows[Any],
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

    def _landmarks(self, data: TrainingRows[Any], shrinkage: float, seed: int) -> Ints:
        n_rows, n_outputs = target_columns(data).shape
        if shrinkage < 1 or self.invariants is not None:
            raise ValueError(
                f"X_unlabeled, invariants and v_shrinkage below 1 need the exact path, but "
                f"{n_rows:,} rows exceed max_exact_rows={self.max_exact_rows}. Raise "
                "max_exact_rows, or leave them out."
            )
        rank = min(self.n_landmarks, n_rows)
        check_memory(
            n_rows * (3 * rank + _PATH_COPIES * len(PENALTIES) * n_outputs) + 6 * rank**2,
            f"The low-rank path for {n_rows:,} rows",
            "Lower n_landmarks, or fit a sample of the rows.",
        )
        return np.random.default_rng(seed).choice(n_rows, rank, replace=False)

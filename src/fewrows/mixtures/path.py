"""The regularisation path of one start: from a partition of the rows to a fitted mixture.

A strong penalty kills experts and they never return, so the path runs from weak to strong, the
reverse of the lasso's. The dead are dropped on the way, which makes each stage cheaper.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.mixtures.factored import solve_factored
from fewrows.mixtures.model import Descent, Mixture
from fewrows.mixtures.problem import UNFROZEN, MixtureProblem, Strengths
from fewrows.mixtures.unfactored import solve_em, solve_proximal

_FROZEN_STEPS = 15
_STAGE_STEPS = 30
_STAGE_TOL = 1e-3
_SPARE_RANK = 3
_LLOYD_STEPS = 3
_MIN_EXPERT_ROWS = 1.0
_WARM_UP = (0.1, 0.33)


class PathSettings(NamedTuple):
    """What an estimator's parameters say about how to fit."""

    n_experts: int
    penalty: str | None
    solver: str
    max_iter: int
    tol: float


@dataclass
class MixturePath:
    """A mixture in the course of being fitted."""

    problem: MixtureProblem
    settings: PathSettings
    mixture: Mixture
    rng: np.random.Generator

    def advance(self, strengths: Strengths, frozen: Floats = UNFROZEN) -> None:
        """Solve roughly at this penalty: few steps, and factors of low rank."""
        max_iter = _FROZEN_STEPS if len(frozen) else _STAGE_STEPS
        self._descend(strengths, frozen, max_iter, _STAGE_TOL, self.problem.n_outputs + _SPARE_RANK)
        self._drop_dead_experts()

    def finish(self, strengths: Strengths) -> Descent:
        """Minimise J to the full tolerance, and again whenever an unused expert is dropped."""
        while True:
            descent = self._descend(
                strengths, UNFROZEN, self.settings.max_iter, self.settings.tol, None
            )
            if not self._drop_dead_experts():
                return descent

    def _descend(
        self, strengths: Strengths, frozen: Floats, max_iter: int, tol: float, max_rank: int | None
    ) -> Descent:
        start = self.problem, self.mixture, strengths
        if self.settings.solver == "lbfgs":
            self.mixture, descent = solve_factored(
                *start, frozen, max_iter=max_iter, tol=tol, max_rank=max_rank, rng=self.rng
            )
        elif self.settings.solver == "apg" or len(frozen):
            self.mixture, descent = solve_proximal(*start, frozen, max_iter=max_iter, tol=tol)
        else:
            self.mixture, descent = solve_em(*start, max_iter=max_iter, tol=tol)
        return descent

    def _drop_dead_experts(self) -> bool:
        mixture, rows = self.mixture, self.problem.rows
        shares = mixture.gate(rows.features) @ rows.weights
        live = shares >= min(_MIN_EXPERT_ROWS / self.problem.n_rows, 0.25 * shares.max())
        if live.all():
            return False
        logits = np.concatenate([live, live.repeat(mixture.n_outputs)])
        variances = mixture.log_variances[live[: len(mixture.log_variances)]]
        self.mixture = Mixture(
            int(live.sum()), mixture.coef[logits], mixture.intercept[logits], variances
        )
        return True


def begin_path(
    problem: MixtureProblem, settings: PathSettings, strengths: Strengths, number: int, seed: int
) -> MixturePath:
    """Fit gate and experts to a partition: by k-means for an even ``number``, else at random."""
    rng = np.random.default_rng([seed, number])
    Z = problem.rows.features
    n_parts = min(settings.n_experts, len(Z))
    if number % 2:
        parts = rng.permutation(len(Z)) % n_parts
    else:
        parts = _k_means(Z, problem.rows.weights, n_parts, rng)
    frozen = _indicators(parts)
    K = frozen.shape[1]
    n_logits = K * (1 + problem.n_outputs)
    variances = np.zeros(0 if problem.n_classes else K)
    coef = np.zeros((n_logits, Z.shape[1]))
    # Started at zero, Gaussian experts would explain a low-noise target by their variance.
    coef[K:] = problem.starting_coef
    path = MixturePath(problem, settings, Mixture(K, coef, np.zeros(n_logits), variances), rng)
    path.advance(strengths, frozen)
    return path


def fit_starts(
    problem: MixtureProblem, settings: PathSettings, strengths: Strengths, n_starts: int, seed: int
) -> tuple[list[Mixture], tuple[Descent, ...]]:
    """Fit one mixture per start, each reaching ``strengths`` through weaker penalties."""
    stages = [Strengths(share * strengths.gate, share * strengths.experts) for share in _WARM_UP]
    paths = [begin_path(problem, settings, stages[0], number, seed) for number in range(n_starts)]
    for path in paths:
        for stage in stages:
            path.advance(stage)
    descents = tuple(path.finish(strengths) for path in paths)
    return [path.mixture for path in paths], descents


def _indicators(parts: Ints) -> Floats:
    """Return (rows, parts that are not empty), of zeros and ones."""
    return (parts[:, None] == np.flatnonzero(np.bincount(parts))).astype(np.float64)


def _k_means(Z: Floats, weights: Floats, n_parts: int, rng: np.random.Generator) -> Ints:
    """A few of Lloyd's steps. Rough clusters serve as well, and differ more between starts."""
    centres = Z[rng.choice(len(Z), n_parts, replace=False)]
    for _ in range(_LLOYD_STEPS):
        parts = (Z @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        members = _indicators(parts).T * weights
        centres = members @ Z / members.sum(axis=1, keepdims=True)
    return parts

"""Linear models for known tasks, tied by a norm: the mixture's convex expert step, with no gate.

Task t's coefficients are W_t, or W_t + s W_0 if a common model is fitted too. The objective is
T Σ_i w_i loss_i + λ ‖W‖ + ε |free intercepts|² / 2, for T tasks and weights that sum to one.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fewrows.core.arrays import Floats, Ints
from fewrows.core.weights import count_rows
from fewrows.mixtures.features import center_and_scale, fit_centred_scaling
from fewrows.mixtures.model import Descent
from fewrows.mixtures.penalties import Norm
from fewrows.mixtures.problem import INTERCEPT_PRIOR, Examples
from fewrows.mixtures.proximal import Composite, accelerated_descent
from fewrows.mixtures.task_model import TaskModels, class_logits
from fewrows.numerics.limits import fit_outlier_limits

_PROHIBITIVE = 1e100  # A penalty under which only the free intercepts move.
_PATIENCE = 2
_PATH_STEPS = 100
_PATH_TOL = 1e-4


class TaskSettings(NamedTuple):
    """What an estimator's parameters say about how to fit."""

    n_tasks: int
    norm: Norm
    common_model: bool
    max_iter: int
    tol: float


class TaskProblem:
    """One training set as a sparse regression: outputs = design @ x, with x (terms, outputs).

    The leading rows of x are W, a block of features for each task; the rest are intercepts.
    """

    def __init__(self, examples: Examples, tasks: Ints, settings: TaskSettings) -> None:
        weighed = examples.weights > 0
        X, y, weights = examples.X[weighed], examples.y[weighed], examples.weights[weighed]
        self.settings, self.n_classes = settings, examples.n_classes
        self.scaling = fit_centred_scaling(X, weights, fit_outlier_limits(X))
        self.center, self.scale = (0.0, 1.0) if self.n_classes else center_and_scale(y, weights)
        self.y = (y - self.center) / self.scale
        self.weights = settings.n_tasks * weights / weights.sum()
        self.ridge = INTERCEPT_PRIOR * settings.n_tasks / count_rows(weights)
        self.width = X.shape[1] + settings.common_model
        self.n_penalised = (settings.n_tasks + settings.common_model) * self.width
        self.expansion = _expansion(settings.n_tasks, X.shape[1], settings.common_model)
        self.design = (
            _rows_by_task(self.scaling(X), tasks[weighed], settings.n_tasks) @ self.expansion
        )
        self.transposed = self.design.T

    def smooth(self, x: Floats) -> tuple[float, Floats]:
        losses, slopes = _losses(self.design @ x, self.y, self.n_classes)
        gradient = self.transposed @ (self.weights[:, None] * slopes)
        intercepts = x[self.n_penalised :]
        gradient[self.n_penalised :] += self.ridge * intercepts
        return float(self.weights @ losses + self.ridge * np.sum(intercepts**2) / 2), gradient

    def matrix(self, x: Floats) -> Floats:
        """Return W with one row per task and output."""
        blocks = x[: self.n_penalised].reshape(-1, self.width, x.shape[1])
        return blocks.transpose(0, 2, 1).reshape(-1, self.width)

    def objective(self, penalty: float) -> Composite:
        norm = self.settings.norm

        def shrink(x: Floats, step_size: float) -> Floats:
            W = norm.shrink(self.matrix(x), step_size * penalty).reshape(-1, x.shape[1], self.width)
            return np.vstack([W.transpose(0, 2, 1).reshape(-1, x.shape[1]), x[self.n_penalised :]])

        return Composite(self.smooth, lambda x: penalty * norm.size(self.matrix(x)), shrink)

    def path(self, strengths: Sequence[float], *, finish: bool) -> Iterator[TaskModels]:
        """Yield a fit for each falling strength, a share of the penalty that makes W zero.

        The fits are rough, except for the last if ``finish``.
        """
        x = np.zeros((self.design.shape[1], self.n_classes if self.n_classes > 2 else 1))
        x, _ = accelerated_descent(self.objective(_PROHIBITIVE), x, max_iter=_PATH_STEPS, tol=1e-9)
        zeroing = self.settings.norm.dual(self.matrix(self.smooth(x)[1]))
        max_iter, tol = _PATH_STEPS, _PATH_TOL
        for strength in strengths:
            if finish and strength == strengths[-1]:
                max_iter, tol = self.settings.max_iter, self.settings.tol
            objective = self.objective(strength * zeroing)
            x, descent = accelerated_descent(objective, x, max_iter=max_iter, tol=tol)
            yield self._record(x, strength, descent)

    def _record(self, x: Floats, strength: float, descent: Descent) -> TaskModels:
        n_tasks = self.settings.n_tasks
        coef = self.scale * (self.expansion @ x).reshape(n_tasks, -1, x.shape[1]).transpose(0, 2, 1)
        coef[:, :, -1] += self.center
        noise = 0.0
        if not self.n_classes:
            residual = self.weights @ ((self.design @ x)[:, 0] - self.y) ** 2 / n_tasks
            noise = self.scale**2 * max(float(residual), 1e-8)
        return TaskModels(self.scaling, coef.copy(), n_tasks, noise, strength, descent)


def _rows_by_task(Z: Floats, tasks: Ints, n_tasks: int) -> sparse.csr_array:
    """Put each row, and a 1 for the intercept, in its own task's block of columns."""
    terms = np.column_stack([Z, np.ones(len(Z))])
    width = terms.shape[1]
    columns = tasks[:, None] * width + np.arange(width)
    starts = width * np.arange(len(Z) + 1)
    return sparse.csr_array((terms.ravel(), columns.ravel(), starts), (len(Z), n_tasks * width))


def _expansion(n_tasks: int, n_features: int, common_model: bool) -> sparse.csr_array:
    """Return the map from the solver's x to every task's coefficients and intercept.

    With a common model, the tasks' own intercepts are a column of W and only a shared one is
    free. A model that all tasks agree on costs √T times its size in the W_t, and T^¼ in W_0.
    """
    own, every = sparse.eye_array(n_tasks), np.ones((n_tasks, 1))
    terms = sparse.eye_array(n_features + 1, format="csr")
    if common_model:
        blocks = [
            (own, terms),
            (every / n_tasks**0.25, terms),
            (every / n_tasks**0.5, terms[:, [-1]]),
        ]
    else:
        blocks = [(own, terms[:, :-1]), (own, terms[:, [-1]])]
    return sparse.hstack([sparse.kron(*block, format="csr") for block in blocks], format="csr")


def _losses(outputs: Floats, y: Floats, n_classes: int) -> tuple[Floats, Floats]:
    """Return each row's half squared error or log-loss, and its gradient in the outputs."""
    if not n_classes:
        errors = outputs - y[:, None]
        return errors[:, 0] ** 2 / 2, errors
    logits = class_logits(outputs).T.copy()
    logits -= logits.max(axis=0)
    slopes = np.exp(logits)
    totals = slopes.sum(axis=0)
    truth = y.astype(np.int64), np.arange(len(y))
    slopes /= totals
    slopes[truth] -= 1.0
    return np.log(totals) - logits[truth], slopes[-outputs.shape[1] :].T


def fit_tasks(
    examples: Examples,
    tasks: Ints,
    settings: TaskSettings,
    strengths: Sequence[float],
    splits: Sequence[tuple[Ints, Ints]],
) -> TaskModels:
    """Fit all rows at the best of the falling ``strengths``; with no splits, at the middle one."""
    best = len(strengths) // 2
    if len(strengths) > 1 and splits:
        best = _best_strength(examples.winsorized(), tasks, settings, strengths, splits)
    *_, models = TaskProblem(examples, tasks, settings).path(strengths[: best + 1], finish=True)
    return models


def _best_strength(
    examples: Examples,
    tasks: Ints,
    settings: TaskSettings,
    strengths: Sequence[float],
    splits: Sequence[tuple[Ints, Ints]],
) -> int:
    """Lower the penalty in every fold together, until the held-out loss has turned upwards."""
    paths = [
        TaskProblem(examples.take(train), tasks[train], settings).path(strengths, finish=False)
        for train, _ in splits
    ]
    totals = []
    for fits in zip(*paths, strict=True):
        pairs = zip(fits, splits, strict=True)
        totals.append(
            sum(_total_loss(fit, examples.take(test), tasks[test]) for fit, (_, test) in pairs)
        )
        # The loss can be flat until the next direction enters, so stop only at a rise of 1%.
        if len(totals) - np.argmin(totals) > _PATIENCE and totals[-1] > 1.01 * min(totals):
            break
    return int(np.argmin(totals))


def _total_loss(models: TaskModels, examples: Examples, tasks: Ints) -> float:
    losses, _ = _losses(models.outputs(examples.X, tasks), examples.y, examples.n_classes)
    return float(examples.weights @ losses)

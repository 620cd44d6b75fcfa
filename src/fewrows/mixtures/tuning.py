"""Choice of kernel and penalty by held-out loss, along one rising path per fold and start."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.weights import as_counts
from fewrows.mixtures.kernels import KernelChoice
from fewrows.mixtures.model import Mixture, MixtureAverage
from fewrows.mixtures.path import MixturePath, PathSettings, begin_path, fit_starts
from fewrows.mixtures.problem import Examples, MixtureProblem, Strengths, make_problem

_STOPPING_RISE = 5.0  # The path ends this far above its least held-out loss, summed over rows.


class TuningPlan(NamedTuple):
    """What to try, and on which (training rows, held-out rows)."""

    kernels: Sequence[KernelChoice | None]
    strengths: Sequence[Strengths]  # rising
    splits: Sequence[tuple[Ints, Ints]]
    n_starts: int


class TunedFit(NamedTuple):
    """The fit to all rows, what was chosen for it, and each row's held-out prediction."""

    average: MixtureAverage
    kernel: KernelChoice | None
    strengths: Strengths
    held_out: Floats

    @property
    def fields(self) -> dict[str, Any]:
        """The fields that a tuned classifier's record and a tuned regressor's have in common."""
        gamma = 1.0 if self.kernel is None else self.kernel.gamma
        return vars(self.average) | {"strength": self.strengths.experts, "gamma": gamma}


class _Candidate(NamedTuple):
    loss: float
    kernel: KernelChoice | None
    strengths: Strengths
    held_out: Floats  # the splits' predictions, concatenated
    folds: list[tuple[MixtureProblem, list[Mixture]]]


def fit_tuned(examples: Examples, settings: PathSettings, plan: TuningPlan, seed: int) -> TunedFit:
    """Choose the best candidate, and refit on all rows, warm-started from its folds' mixtures."""
    if not plan.splits:
        return _fit_untuned(examples, settings, plan, seed)
    if all(kernel is None or kernel.is_built_in for kernel in plan.kernels):
        examples = examples.winsorized()
    best = min(
        (_best_on_path(examples, settings, plan, kernel, seed) for kernel in plan.kernels),
        key=lambda candidate: candidate.loss,
    )
    merged = examples.merged()
    problem = make_problem(merged, settings.penalty, best.kernel, seed)
    rng = np.random.default_rng(seed)
    paths = [
        MixturePath(problem, settings, mixture, rng)
        for fold, mixtures in best.folds
        for mixture in carry_over(mixtures, fold, problem, merged.X)
    ]
    descents = tuple(path.finish(best.strengths) for path in paths)
    held_out = _uninformed_predictions(examples)
    held_out[_tested_rows(plan)] = best.held_out
    average = problem.average([path.mixture for path in paths], descents)
    return TunedFit(average, best.kernel, best.strengths, held_out)


def _fit_untuned(
    examples: Examples, settings: PathSettings, plan: TuningPlan, seed: int
) -> TunedFit:
    """With nothing to hold out, take the first kernel and the middle strength."""
    kernel, strengths = plan.kernels[0], plan.strengths[len(plan.strengths) // 2]
    problem = make_problem(examples.merged(), settings.penalty, kernel, seed)
    average = problem.average(*fit_starts(problem, settings, strengths, plan.n_starts, seed))
    return TunedFit(average, kernel, strengths, _uninformed_predictions(examples))


def _uninformed_predictions(examples: Examples) -> Floats:
    if examples.n_classes:
        return np.full((len(examples.y), examples.n_classes), 1.0 / examples.n_classes)
    return np.full(len(examples.y), np.average(examples.y, weights=examples.weights))


def _tested_rows(plan: TuningPlan) -> Ints:
    return np.concatenate([test for _, test in plan.splits])


def _best_on_path(
    examples: Examples,
    settings: PathSettings,
    plan: TuningPlan,
    kernel: KernelChoice | None,
    seed: int,
) -> _Candidate:
    """Raise the penalty in every fold together, until the held-out loss has turned upwards."""
    folds = [
        _Fold(examples, settings, plan, kernel, number, seed) for number in range(len(plan.splits))
    ]
    tested = _tested_rows(plan)
    truth, counts = examples.y[tested], as_counts(examples.weights)[tested]
    candidates: list[_Candidate] = []
    for strengths in plan.strengths:
        held_out = np.concatenate([fold.advance(strengths) for fold in folds])
        loss = _negative_log_likelihood(held_out, truth, counts)
        reached = [(fold.problem, [path.mixture for path in fold.paths]) for fold in folds]
        candidates.append(_Candidate(loss, kernel, strengths, held_out, reached))
        best = min(candidates, key=lambda candidate: candidate.loss)
        # The first stage is not converged, so a rise after it need not be due to the penalty.
        if len(candidates) > 2 and loss > max(best.loss + _STOPPING_RISE, candidates[-2].loss):
            break
    return best


def _negative_log_likelihood(predictions: Floats, y: Floats, counts: Floats) -> float:
    """For n numbers with normal errors of one size it is n/2 log Σ error², plus a constant."""
    if predictions.ndim == 2:
        return float(-counts @ np.log(predictions[np.arange(len(y)), y.astype(np.int64)]))
    squared_error = np.maximum(counts @ (predictions - y) ** 2, np.finfo(float).tiny)
    return float(counts.sum() / 2 * np.log(squared_error))


class _Fold:
    """The paths of one training set. Even its scaling knows nothing of the held-out rows."""

    def __init__(
        self,
        examples: Examples,
        settings: PathSettings,
        plan: TuningPlan,
        kernel: KernelChoice | None,
        number: int,
        seed: int,
    ) -> None:
        train, test = plan.splits[number]
        self.problem = make_problem(examples.take(train).merged(), settings.penalty, kernel, seed)
        self.held_out = self.problem.basis(examples.X[test])
        self.paths = [
            begin_path(self.problem, settings, plan.strengths[0], start, seed)
            for start in range(number * plan.n_starts, (number + 1) * plan.n_starts)
        ]

    def advance(self, strengths: Strengths) -> Floats:
        """Move to the next penalty, and return the held-out rows' predictions."""
        for path in self.paths:
            path.advance(strengths)
        return self.problem.predict([path.mixture for path in self.paths], self.held_out)


def carry_over(
    mixtures: list[Mixture], old: MixtureProblem, new: MixtureProblem, X: Floats
) -> list[Mixture]:
    """Return mixtures for the ``new`` problem that predict its rows X as these do, or nearly."""
    rows, old_features = new.rows, old.basis(X)
    centre = rows.weights @ old_features
    change = None  # Without axes, both have the table's own columns, in slightly different scales.
    if new.basis.axes is not None:
        # Principal components are uncorrelated, so least squares is a division.
        variances = np.maximum(rows.feature_variances, np.finfo(float).tiny)
        change = (old_features.T * rows.weights) @ rows.features / variances
    factor = old.target_scale / new.target_scale
    shift = (old.target_center - new.target_center) / new.target_scale
    carried = []
    for mixture in mixtures:
        K = mixture.n_experts
        coef = mixture.coef.copy() if change is None else mixture.coef @ change
        intercept = mixture.intercept + mixture.coef @ centre
        coef[K:], intercept[K:] = factor * coef[K:], factor * intercept[K:] + shift
        carried.append(Mixture(K, coef, intercept, mixture.log_variances + 2 * np.log(factor)))
    return carried

"""Choice of kernel and penalty by held-out log-loss, along one rising path per fold and start."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fewrows.mixtures.features import KernelChoice
from fewrows.mixtures.model import Mixture, TunedMixtureAverage
from fewrows.mixtures.path import PathSettings, PenaltyPath, begin_path, fit_starts
from fewrows.mixtures.problem import Examples, MixtureProblem, Strengths, make_problem
from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.weights import count_rows

_STOPPING_RISE = 5.0  # The path ends this far above its least held-out log-loss, summed over rows.


class TuningPlan(NamedTuple):
    """What to try, and on which (training rows, held-out rows)."""

    kernels: Sequence[KernelChoice | None]
    strengths: Sequence[Strengths]  # rising
    splits: Sequence[tuple[Ints, Ints]]
    n_starts: int


class _Candidate(NamedTuple):
    loss: float
    kernel: KernelChoice | None
    strengths: Strengths
    proba: Floats
    folds: list[tuple[MixtureProblem, list[Mixture]]]


def fit_tuned(
    sample: Examples, settings: PathSettings, plan: TuningPlan, seed: int
) -> TunedMixtureAverage:
    """Choose the best candidate, and carry on each of its mixtures from its fold to all rows."""
    merged = sample.merged()
    if not plan.splits:
        return _fit_untuned(sample, settings, plan, seed)
    best = min(
        (_best_on_path(sample, settings, plan, kernel, seed) for kernel in plan.kernels),
        key=lambda candidate: candidate.loss,
    )
    problem = make_problem(merged, settings.penalty, best.kernel, seed)
    rng = np.random.default_rng(seed)
    paths = [
        PenaltyPath(problem, settings, mixture, rng)
        for fold, mixtures in best.folds
        for mixture in _carry_over(mixtures, fold.basis(merged.X), problem)
    ]
    descents = tuple(path.finish(best.strengths) for path in paths)
    features, mixtures = problem.basis.share([path.mixture for path in paths])
    return TunedMixtureAverage(
        features, mixtures, descents, best.strengths.experts, _gamma(best.kernel), best.proba
    )


def _fit_untuned(
    sample: Examples, settings: PathSettings, plan: TuningPlan, seed: int
) -> TunedMixtureAverage:
    """With nothing to hold out, take the first kernel and the middle strength."""
    strengths = plan.strengths[len(plan.strengths) // 2]
    problem = make_problem(sample.merged(), settings.penalty, plan.kernels[0], seed)
    fitted, descents = fit_starts(problem, settings, strengths, plan.n_starts, seed)
    features, mixtures = problem.basis.share(fitted)
    return TunedMixtureAverage(
        features,
        mixtures,
        descents,
        strengths.experts,
        _gamma(plan.kernels[0]),
        _equal_proba(sample),
    )


def _gamma(kernel: KernelChoice | None) -> float:
    return 1.0 if kernel is None else kernel.gamma


def _equal_proba(sample: Examples) -> Floats:
    return np.full((len(sample.y), sample.n_classes), 1.0 / sample.n_classes)


def _best_on_path(
    sample: Examples,
    settings: PathSettings,
    plan: TuningPlan,
    kernel: KernelChoice | None,
    seed: int,
) -> _Candidate:
    """Raise the penalty in every fold together, until the held-out loss has turned upwards."""
    folds = [
        _Fold(sample, settings, plan, kernel, number, seed) for number in range(len(plan.splits))
    ]
    tested = np.concatenate([test for _, test in plan.splits])
    truth, weights = sample.y[tested].astype(np.int64), sample.weights[tested]
    weights *= count_rows(sample.weights) / sample.weights.sum()
    candidates: list[_Candidate] = []
    for strengths in plan.strengths:
        held_out = np.concatenate([fold.advance(strengths) for fold in folds])
        loss = -weights @ np.log(held_out[np.arange(len(tested)), truth])
        proba = _equal_proba(sample)
        proba[tested] = held_out
        reached = [(fold.problem, [path.mixture for path in fold.paths]) for fold in folds]
        candidates.append(_Candidate(loss, kernel, strengths, proba, reached))
        best = min(candidates, key=lambda candidate: candidate.loss)
        if loss > best.loss + _STOPPING_RISE:
            break
    return best


class _Fold:
    """The paths of one training set. Even its scaling knows nothing of the held-out rows."""

    def __init__(
        self,
        sample: Examples,
        settings: PathSettings,
        plan: TuningPlan,
        kernel: KernelChoice | None,
        number: int,
        seed: int,
    ) -> None:
        train, test = plan.splits[number]
        self.problem = make_problem(sample.take(train).merged(), settings.penalty, kernel, seed)
        self.held_out = self.problem.basis(sample.X[test])
        self.paths = [
            begin_path(self.problem, settings, plan.strengths[0], start, seed)
            for start in range(number * plan.n_starts, (number + 1) * plan.n_starts)
        ]

    def advance(self, strengths: Strengths) -> Floats:
        """Move to the next penalty, and return the held-out rows' probabilities."""
        for path in self.paths:
            path.advance(strengths)
        return np.mean([path.mixture.proba(self.held_out) for path in self.paths], axis=0)


def _carry_over(
    mixtures: list[Mixture], old_features: Floats, problem: MixtureProblem
) -> list[Mixture]:
    """Return mixtures on the problem's features that give its rows the same logits, or nearly."""
    rows = problem.rows
    Z, weights, variances = rows.features, rows.weights, rows.feature_variances
    centre = weights @ old_features
    if problem.basis.axes is None:
        # Both are the table's own columns, in slightly different scales.
        return [replace(m, intercept=m.intercept + m.coef @ centre) for m in mixtures]
    # Principal components are uncorrelated, so least squares is a division.
    change = (old_features.T * weights) @ Z / np.maximum(variances, np.finfo(float).tiny)
    return [
        replace(m, coef=m.coef @ change, intercept=m.intercept + m.coef @ centre) for m in mixtures
    ]

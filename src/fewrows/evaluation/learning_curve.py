"""Would more rows help? The same folds again, trained on part of their rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.result import LearningCurve
from fewrows.evaluation.scoring import Scores, stack_summaries
from fewrows.evaluation.training import Trainer
from fewrows.evaluation.workers import Task

SHARES = (0.25, 0.5, 0.75)
_LEAST_OF_A_STRATUM = 2


@dataclass(frozen=True, eq=False)
class Trial:
    """One fold at one size. ``predictions`` is None if the estimator refused so few rows."""

    n_rows: int
    predictions: Floats | None


def curve_tasks(trainer: Trainer, seed: int) -> list[Task]:
    """Return a task for each share and fold, in that order."""
    return [
        partial(_try_share, trainer, train, test, share, seed + index)
        for share in SHARES
        for index, (train, test) in enumerate(trainer.plan.splits())
    ]


def join_trials(trials: list[Trial], held_out: Floats, plan: FoldPlan) -> LearningCurve | None:
    """Return the curve through the sizes that could be fitted, or None if no smaller one could."""
    n_fits = len(trials) // len(SHARES)
    full_size = round(np.mean([len(train) for train, _ in plan.splits()]))
    by_size = {}
    for start in range(0, len(trials), n_fits):
        of_share = trials[start : start + n_fits]
        by_fold = [trial.predictions for trial in of_share if trial.predictions is not None]
        size = round(sum(trial.n_rows for trial in of_share) / n_fits)
        if len(by_fold) == n_fits and size < full_size:
            by_size[size] = Scores.of(plan.gather(by_fold), plan)
    if not by_size:
        return None
    half = by_size[min(by_size, key=lambda size: abs(size - full_size / 2))]
    by_size[full_size] = full = Scores.of(held_out, plan)
    return LearningCurve(stack_summaries(by_size, "n_rows"), full.minus(half))


def subsample(plan: FoldPlan, rows: Ints, share: float, seed: int) -> Ints:
    """Keep about ``share`` of each stratum's units, but two if it has them. Shares are nested."""
    strata, units = plan.strata[rows], plan.units[rows]
    priority = np.random.default_rng(seed).permutation(plan.units.max() + 1)[units]
    counts = np.bincount(strata)
    # A unit that mixes strata counts for the rarest of them.
    kept, claimed = np.zeros((2, len(rows)), dtype=bool)
    for stratum in np.argsort(counts, kind="stable"):
        candidates = np.unique(priority[(strata == stratum) & ~claimed])
        first = np.unique(priority[strata == stratum])[:_LEAST_OF_A_STRATUM]
        kept |= np.isin(priority, np.r_[first, candidates[: round(share * len(candidates))]])
        claimed |= np.isin(priority, candidates)
    return rows[kept]


def _try_share(trainer: Trainer, train: Ints, test: Ints, share: float, seed: int) -> Trial:
    rows = subsample(trainer.plan, train, share, seed)
    try:
        return Trial(len(rows), trainer.hold_out(rows, test))
    except ValueError:  # Such as fewer rows than neighbours, or than inner folds.
        return Trial(len(rows), None)

"""Would more rows help? The same folds again, trained on part of their rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from fewrows.evaluation.design import Design
from fewrows.evaluation.fitting import Answers, Problem
from fewrows.evaluation.intervals import COLUMNS, compare, summarise
from fewrows.evaluation.metrics import Score, score_answers
from fewrows.evaluation.result import LearningCurve
from fewrows.evaluation.workers import Task
from fewrows.numerics.arrays import Ints

SHARES = (0.25, 0.5, 0.75)
_LEAST_OF_A_CLASS = 2


@dataclass(frozen=True, eq=False)
class Trial:
    """One fold at one size. ``answers`` is None if the estimator refused so few rows."""

    n_rows: int
    answers: Answers | None


def curve_tasks(problem: Problem, seed: int) -> list[Task]:
    """Return a task for each share and fold, in that order."""
    return [
        partial(_try_share, problem, train, test, share, seed + index)
        for share in SHARES
        for index, (train, test) in enumerate(problem.design.splits())
    ]


def join_trials(
    trials: list[Trial], full: dict[str, Score], design: Design
) -> LearningCurve | None:
    """Return the curve through the sizes that could be fitted, or None if no smaller one could."""
    n_fits = len(trials) // len(SHARES)
    full_size = round(len(design.y) * (1 - 1 / design.n_folds))
    by_size = {}
    for start in range(0, len(trials), n_fits):
        of_share = trials[start : start + n_fits]
        by_fold = [trial.answers for trial in of_share if trial.answers is not None]
        size = round(sum(trial.n_rows for trial in of_share) / n_fits)
        if len(by_fold) == n_fits and size < full_size:
            by_size[size] = score_answers(Answers.gather(by_fold, design), design)
    if not by_size:
        return None
    half = by_size[min(by_size, key=lambda size: abs(size - full_size / 2))]
    by_size[full_size] = full
    summaries = {size: summarise(scores, design) for size, scores in by_size.items()}
    table = pd.concat(summaries, names=["n_rows", "metric"])[COLUMNS].reset_index()
    return LearningCurve(table, compare(full, half, design))


def subsample(design: Design, rows: Ints, share: float, seed: int) -> Ints:
    """Keep about ``share`` of each class's units, but two if it has them. Shares are nested."""
    y, units = design.y[rows], design.units[rows]
    priority = np.random.default_rng(seed).permutation(design.units.max() + 1)[units]
    counts = np.bincount(y)
    # A unit that mixes classes counts for the rarest of them.
    kept, claimed = np.zeros((2, len(rows)), dtype=bool)
    for label in np.argsort(counts, kind="stable"):
        candidates = np.unique(priority[(y == label) & ~claimed])
        first = np.unique(priority[y == label])[:_LEAST_OF_A_CLASS]
        kept |= np.isin(priority, np.r_[first, candidates[: round(share * len(candidates))]])
        claimed |= np.isin(priority, candidates)
    return rows[kept]


def _try_share(problem: Problem, train: Ints, test: Ints, share: float, seed: int) -> Trial:
    rows = subsample(problem.design, train, share, seed)
    try:
        return Trial(len(rows), problem.hold_out(rows, test))
    except ValueError:  # Such as fewer rows than neighbours, or than inner folds.
        return Trial(len(rows), None)

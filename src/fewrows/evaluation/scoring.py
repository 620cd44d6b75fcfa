"""Scores of any predictions, with 95% intervals for what the model would get on new rows.

Each covers two intervals. The spread between folds sees how unstable the learner is, but not the
luck of the sample, because stratified folds all share its strata's sizes. The spread between rows
sees that luck. docs/methods/evaluation.md has the formulas; benchmarks/coverage.py checks them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fewrows.core.arrays import Floats, Ints
from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.result import Rival
from fewrows.outcomes.metric import Metric, Sampling, Score

COLUMNS = ["estimate", "low", "high"]

_FOLD_SHARE = 0.8  # Of the interval between folds; in simulation the span of two was too wide.


@dataclass(frozen=True, eq=False)
class Scores:
    """Each metric's score of one model's predictions."""

    metrics: Mapping[str, Metric]
    by_name: dict[str, Score]
    sampling: Sampling
    held_out: Floats

    @classmethod
    def of(
        cls, held_out: Floats, plan: FoldPlan, metrics: Mapping[str, Metric] | None = None
    ) -> Self:
        """Score predictions (repeats, rows, k) in the rows that can be assessed.

        The metrics are by default the outcome's. One that the rows cannot give is left out.
        """
        metrics, rows = metrics or plan.outcome.metrics, np.flatnonzero(plan.assessed)
        folds = plan.folds[:, rows] + plan.n_folds * np.arange(len(plan.folds))[:, None]
        scored = plan.y[rows], held_out[:, rows], folds
        by_name = {name: metric.scorer(*scored) for name, metric in metrics.items()}
        by_name = {name: score for name, score in by_name.items() if np.isfinite(score.estimate)}
        return cls(metrics, by_name, sampling_of(plan, rows), held_out)

    def summary(self) -> pd.DataFrame:
        """Return each metric's estimate and interval."""
        rows = {}
        for name, score in self.by_name.items():
            low, high = self.metrics[name].interval(score, self.sampling)
            half = _FOLD_SHARE * self._fold_half_width(score)
            ends = min(low, score.estimate - half), max(high, score.estimate + half)
            rows[name] = score.estimate, *np.clip(ends, *self.metrics[name].bounds)
        return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)

    def minus(self, other: Self) -> pd.DataFrame:
        """Return each metric's difference from another model's, with a paired interval."""
        rows = {}
        for name in filter(other.by_name.__contains__, self.by_name):
            metric, gap = self.metrics[name], self.by_name[name] - other.by_name[name]
            unseen = metric.unseen_disagreement * (np.mean(1 / gap.sizes) / len(gap.sizes)) ** 2
            half = max(self.sampling.half_width(gap.influence, unseen), self._fold_half_width(gap))
            half *= metric.paired_widening
            rows[name] = gap.estimate, gap.estimate - half, gap.estimate + half
        return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)

    def against(self, other: Self) -> Rival:
        return Rival(other.summary(), self.minus(other), other.held_out)

    def against_guess(self, guess: Self) -> Rival:
        """Compare with a guess, some of whose scores are certain."""
        rival, own = self.against(guess), self.summary()
        for name, score in self.by_name.items():
            if (of_chance := self.metrics[name].chance) is not None:
                chance = of_chance(score)
                rival.summary.loc[name], rival.difference.loc[name] = chance, own.loc[name] - chance
        return rival

    def _fold_half_width(self, score: Score) -> float:
        """Nadeau and Bengio's, with a normal quantile: the row interval guards a lucky spread."""
        known = score.by_fold[~np.isnan(score.by_fold)]
        if len(known) < 2 or not self.sampling.overlap:
            return 0.0
        variance = known.var(ddof=1) * (1 / len(known) + self.sampling.overlap)
        return ndtri(0.975) * np.sqrt(variance)


def stack_summaries(by_size: Mapping[int, Scores], size: str) -> pd.DataFrame:
    """Return a frame with the columns ``size``, metric, estimate, low and high."""
    summaries = {key: scores.summary() for key, scores in by_size.items()}
    return pd.concat(summaries, names=[size, "metric"]).reset_index()


def instability(estimates: Floats, n_folds: int) -> float:
    """Return the share of the estimates' variance that other training rows would change.

    ``estimates`` (fits, rows, k) are every fold's model's, of the same rows. By the jackknife, a
    model of new rows would differ K - 1 times as much as those of K folds do.
    """
    centred = estimates - estimates.mean(axis=1, keepdims=True)
    total, luck = np.mean(centred**2), (n_folds - 1) * centred.var(axis=0).mean()
    return float(luck / total) if luck < total else 1.0


def sampling_of(plan: FoldPlan, rows: Ints) -> Sampling:
    return Sampling(
        np.unique(plan.units[rows], return_inverse=True)[1], 1 if plan.is_fixed else plan.n_folds
    )

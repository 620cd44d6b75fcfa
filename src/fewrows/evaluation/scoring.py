"""Scores of any predictions, with 95% intervals for what the model would get on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats, Ints
from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.result import Rival
from fewrows.outcomes.intervals import Sampling, Score
from fewrows.outcomes.metric import Metric

COLUMNS = ["estimate", "low", "high"]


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
        y, sampling, by_name = plan.y[rows], sampling_of(plan, rows), {}
        constant = plan.outcome.null_prediction(plan.y, np.arange(len(plan.y)))
        null = np.tile(constant, (1, len(rows), 1))
        for name, metric in metrics.items():
            folds = (plan.blocks if metric.is_fitted else plan.folds)[:, rows]
            folds = folds + (folds.max() + 1) * np.arange(len(folds))[:, None]
            score = metric.scorer(y, held_out[:, rows], folds)
            if sampling.instability and metric.chance is None:
                score = replace(score, null_influence=metric.scorer(y, null, folds[:1]).influence)
            if np.isfinite(score.estimate):
                by_name[name] = score
        return cls(metrics, by_name, sampling, held_out)

    def summary(self) -> pd.DataFrame:
        """Return each metric's estimate and interval."""
        rows = {}
        for name, score in self.by_name.items():
            ends = self.metrics[name].scale.interval(score, self.sampling)
            rows[name] = score.estimate, *np.clip(ends, *self.metrics[name].bounds)
        return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)

    def minus(self, other: Self) -> pd.DataFrame:
        """Return each metric's difference from another model's, with a paired interval."""
        rows, sampling = {}, max(self.sampling, other.sampling, key=lambda s: s.instability)
        for name in filter(other.by_name.__contains__, self.by_name):
            metric, ours, theirs = self.metrics[name], self.by_name[name], other.by_name[name]
            gap = ours - theirs
            half = sampling.half_width(gap, metric.scale.unseen(ours, sampling))
            gain = self.sampling.pessimism(ours) - other.sampling.pessimism(theirs)
            gain = -gain if metric.lower_is_better else gain
            offsets = np.array([0.0, min(gain, 0.0) - half, max(gain, 0.0) + half])
            widest = metric.bounds[1] - metric.bounds[0]
            rows[name] = np.clip(gap.estimate + offsets, -widest, widest)
        return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)

    def against(self, other: Self) -> Rival:
        return Rival(other.summary(), self.minus(other), other.held_out, sampling=other.sampling)

    def against_null_model(self, null: Self) -> Rival:
        """Compare with the null model, some of whose scores are certain."""
        rival, own = self.against(null), self.summary()
        for name, score in self.by_name.items():
            if (of_chance := self.metrics[name].chance) is not None:
                chance = of_chance(score)
                rival.summary.loc[name], rival.difference.loc[name] = chance, own.loc[name] - chance
        return rival


def stack_summaries(by_size: Mapping[int, Scores], size: str) -> pd.DataFrame:
    """Return a frame with the columns ``size``, metric, estimate, low and high."""
    summaries = {key: scores.summary() for key, scores in by_size.items()}
    return pd.concat(summaries, names=[size, "metric"]).reset_index()


def instability(estimates: Sequence[Floats], plan: FoldPlan) -> float:
    """Return the share of the estimates' variance that other training rows would change.

    ``estimates`` (rows, k) are each fold's model's, of the same rows. By the jackknife, a
    model of new rows would differ K - 1 times as much as those of K folds do.
    """
    centred = estimates - np.mean(estimates, axis=1, keepdims=True)
    total, luck = np.mean(centred**2), (plan.n_folds - 1) * centred.var(axis=0).mean()
    return float(luck / total) if luck < total else 1.0


def sampling_of(plan: FoldPlan, rows: Ints) -> Sampling:
    units, share = np.unique_inverse(plan.units[rows])[1], len(rows) / len(plan.y)
    return Sampling(units, plan.instability, share, None if plan.is_fixed else plan.folds[:, rows])

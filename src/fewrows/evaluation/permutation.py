"""A permutation test of the whole procedure: could shuffled targets have scored as well?"""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.validation import draw_seeds
from fewrows.evaluation.folds import FoldPlan, deal_folds
from fewrows.evaluation.result import PermutationTest
from fewrows.evaluation.scoring import Scores
from fewrows.evaluation.training import Trainer
from fewrows.evaluation.workers import Task


def permutation_tasks(trainer: Trainer, n_permutations: int, seed: int) -> list[Task]:
    """Return one task per shuffle, each giving the statistic."""
    return [partial(_shuffled_statistic, trainer, s) for s in draw_seeds(seed, n_permutations)]


def permutation_test(held_out: Floats, shuffled: list[float], plan: FoldPlan) -> PermutationTest:
    """Compare the shuffles with the real first repeat, since each shuffle runs only one."""
    observed = _statistic(held_out[:1], replace(plan, folds=plan.folds[:1]))
    return PermutationTest(observed, np.array(shuffled), shuffling_scheme(plan))


def shuffled_rows(plan: FoldPlan, rng: np.random.Generator, count: int) -> Ints:
    """Return whose target each row takes, (count, rows), such that groups keep their likeness."""
    units, sizes = plan.units, np.bincount(plan.units)
    ranks = rng.permuted(np.tile(np.arange(len(sizes)), (count, 1)), axis=1)[:, units]
    if shuffling_scheme(plan) != "within groups":
        return np.unique(units, return_index=True)[1][ranks]
    # Groups of one size also swap their sets of targets. Otherwise a table in which most groups
    # have one target would hardly change.
    sources = np.argsort(sizes[units] * len(sizes) + ranks + rng.random(ranks.shape), axis=1)
    return sources[:, np.argsort(np.lexsort((units, sizes[units])))]


def shuffling_scheme(plan: FoldPlan) -> Literal["rows", "whole groups", "within groups"]:
    if plan.groups is None:
        return "rows"
    firsts = np.unique(plan.units, return_index=True)[1]
    return "whole groups" if (plan.y[firsts[plan.units]] == plan.y).all() else "within groups"


def _shuffled_statistic(trainer: Trainer, seed: int) -> float:
    real = trainer.plan
    y = real.y[shuffled_rows(real, np.random.default_rng(seed), 1)[0]]
    plan = replace(real, y=y, folds=real.folds[:1])
    if real.training_rows is None and not real.has_centres:  # Then they depend on the targets.
        plan = replace(plan, folds=deal_folds(plan.strata, real.groups, real.n_folds, seed)[None])
    shuffled = replace(trainer, plan=plan)
    return _statistic(plan.gather([shuffled.hold_out(*split) for split in plan.splits()]), plan)


def _statistic(held_out: Floats, plan: FoldPlan) -> float:
    name = plan.outcome.ranking
    return Scores.of(held_out, plan, {name: plan.outcome.metrics[name]}).by_name[name].estimate

"""A permutation test of the whole procedure: could shuffled labels have scored as well?"""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from fewrows.evaluation.design import Design, deal_folds
from fewrows.evaluation.fitting import Answers, Problem
from fewrows.evaluation.metrics import score_answers
from fewrows.evaluation.result import PermutationTest
from fewrows.evaluation.workers import Task
from fewrows.numerics.arrays import Ints
from fewrows.numerics.folds import count_by_class
from fewrows.numerics.validation import draw_seeds


def permutation_tasks(problem: Problem, n_permutations: int, seed: int) -> list[Task]:
    """Return one task per shuffle, each giving the statistic."""
    return [partial(_shuffled_statistic, problem, s) for s in draw_seeds(seed, n_permutations)]


def permutation_test(answers: Answers, shuffled: list[float], design: Design) -> PermutationTest:
    """Compare the shuffles with the real labels' first repeat, since each shuffle runs only one."""
    first = Answers(answers.proba[:1], answers.predicted[:1])
    observed = _statistic(first, replace(design, folds=design.folds[:1]))
    return PermutationTest(observed, np.array(shuffled), _scheme(design))


def shuffle_labels(design: Design, rng: np.random.Generator) -> Ints:
    """Break the link between labels and columns, and keep that between labels and groups."""
    y, units = design.y, design.units
    if _scheme(design) != "within groups":
        label_of_unit = y[np.unique(units, return_index=True)[1]]
        return rng.permutation(label_of_unit)[units]
    # Groups of one size also swap their sets of labels. Otherwise a table in which most groups
    # have one label would hardly change.
    sizes = np.bincount(units)
    rank = rng.permutation(len(sizes))
    shuffled = np.empty_like(y)
    sources = np.lexsort((rng.permutation(len(y)), rank[units], sizes[units]))
    shuffled[np.lexsort((units, sizes[units]))] = y[sources]
    return shuffled


def _scheme(design: Design) -> Literal["rows", "whole groups", "within groups"]:
    if design.groups is None:
        return "rows"
    labels_per_group = count_by_class(design.groups, design.y)
    return "whole groups" if (labels_per_group == 1).all() else "within groups"


def _shuffled_statistic(problem: Problem, seed: int) -> float:
    real = problem.design
    y = shuffle_labels(real, np.random.default_rng(seed))
    design = replace(real, y=y, folds=deal_folds(y, real.groups, real.n_folds, seed)[None])
    shuffled = replace(problem, design=design)
    by_fold = [shuffled.hold_out(train, test) for train, test in design.splits()]
    return _statistic(Answers.gather(by_fold, design), design)


def _statistic(answers: Answers, design: Design) -> float:
    return score_answers(answers, design)["roc_auc"].estimate

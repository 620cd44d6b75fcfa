from fewrows.evaluation.folds import plan_folds
from fewrows.outcomes.classes import Classes


def plan_of(y, groups=None, n_splits=5, n_repeats=3, seed=0):
    outcome = Classes.of(y)
    return plan_folds(outcome, outcome.encode(y), groups, n_splits, n_repeats, seed)

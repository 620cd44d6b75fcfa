import numpy as np
from sklearn.dummy import DummyClassifier

from fewrows.evaluation.folds import plan_folds
from fewrows.evaluation.rows import Rows
from fewrows.outcomes.choice import outcome_of


def plan_of(y, groups=None, n_splits=5, n_repeats=3, seed=0, model=None):
    outcome = outcome_of(model or DummyClassifier(), y)
    rows = Rows.read(np.zeros((len(y), 1)), outcome, y, groups, None)
    return plan_folds(outcome, rows.y, rows.groups, n_splits, n_repeats, seed)

"""Folds from the user's own ``cv``: a splitter, or pairs of training and held-out rows."""

from typing import Any

import numpy as np

from fewrows.errors import InputError, as_input_error
from fewrows.evaluation.folds import FoldPlan
from fewrows.numerics.arrays import Ints
from fewrows.outcomes.protocol import Outcome, Targets
from fewrows.table.frames import Table

_LEAST_HELD_OUT = 2


def plan_from(cv: Any, X: Table, outcome: Outcome, y: Targets, groups: Ints | None) -> FoldPlan:
    """Sort the splits into repeats. A new one begins where a row is held out again."""
    rows, training_rows = np.arange(len(y)), []
    with as_input_error():
        splits = list(cv.split(X, outcome.strata(y), groups) if hasattr(cv, "split") else cv)
    repeats = [np.full(len(y), -1)]
    for split in splits:
        try:
            train, test = (rows[np.asarray(part)] for part in split)
        except (IndexError, TypeError, ValueError):
            raise InputError(
                "cv must be a splitter, or give pairs of training and held-out positions."
            ) from None
        _check_split(train, test, rows if groups is None else groups)
        if (repeats[-1][test] >= 0).any():
            repeats.append(np.full(len(y), -1))
        repeats[-1][test] = repeats[-1].max() + 1
        training_rows.append(train)
    folds = np.array(repeats)
    if not splits or np.ptp(folds.max(axis=1)) or ((folds < 0) != (folds[0] < 0)).any():
        raise InputError(
            "cv must hold out the same rows in each repeat, each once, as KFold, RepeatedKFold "
            "and TimeSeriesSplit do. The intervals do not hold for overlapping random splits."
        )
    plan = FoldPlan(outcome, y, groups, folds, training_rows)
    if len(np.unique(plan.units[plan.assessed])) < 2:
        raise InputError("cv holds out one group only, which gives no interval. Leave out groups.")
    return plan


def _check_split(train: Ints, test: Ints, units: Ints) -> None:
    if np.intersect1d(units[train], units[test]).size:
        raise InputError(
            "cv trains on a row or a group that it also holds out, so the scores would be too good."
        )
    if len(test) < _LEAST_HELD_OUT:
        raise InputError(
            "cv holds out one row at a time. Folds are scored one by one, since pooling them makes "
            "a ranking look worse than it is; use n_splits=10 instead."
        )

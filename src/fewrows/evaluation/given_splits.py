"""Folds from the user's own ``cv``: a splitter, or pairs of training and held-out rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fewrows.core.arrays import Ints
from fewrows.core.errors import InputError, as_input_error
from fewrows.core.validation import encode_groups
from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.rows import Rows

_LEAST_HELD_OUT = 2


def plan_from(cv: Any, rows: Rows) -> FoldPlan:
    """Sort the splits into repeats. A new one begins where a row is held out again."""
    splits, repeats = list(_splits(cv, rows)), [np.full(len(rows.y), -1)]
    for _, test in splits:
        if (repeats[-1][test] >= 0).any():
            repeats.append(np.full(len(rows.y), -1))
        repeats[-1][test] = repeats[-1].max() + 1
    folds = np.array(repeats)
    if not splits or np.ptp(folds.max(axis=1)) or ((folds < 0) != (folds[0] < 0)).any():
        raise InputError(
            "cv must hold out the same rows in each repeat, each once, as KFold, RepeatedKFold "
            "and TimeSeriesSplit do. The intervals do not hold for overlapping random splits."
        )
    plan = FoldPlan(rows.outcome, rows.y, rows.groups, folds, [train for train, _ in splits])
    if len(np.unique(plan.units[plan.assessed])) < 2:
        raise InputError("cv holds out one group only, which gives no interval. Leave out groups.")
    return plan


def _splits(cv: Any, rows: Rows) -> Iterator[tuple[Ints, Ints]]:
    """Yield the user's splits, checked, with duplicates of held-out rows taken out of training."""
    positions, given = np.arange(len(rows.y)), encode_groups(rows.group_names, len(rows.y))
    strata, units = rows.outcome.strata(rows.y), positions if rows.groups is None else rows.groups
    with as_input_error():
        splits = list(cv.split(rows.X, strata, given) if hasattr(cv, "split") else cv)
    for split in splits:
        try:
            train, test = (positions[np.asarray(part)] for part in split)
        except (IndexError, TypeError, ValueError):
            raise InputError(
                "cv must be a splitter, or give pairs of training and held-out positions."
            ) from None
        _check_split(train, test, positions if given is None else given)
        if not len(train := train[~np.isin(units[train], units[test])]):
            raise InputError("cv trains only on copies of the rows that it holds out. Delete them.")
        yield train, test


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

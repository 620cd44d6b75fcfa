"""Everything that is done with one fold of the main cross-validation."""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np

from fewrows.errors import TableWarning
from fewrows.evaluation.importance import (
    ShuffleLosses,
    affordable_columns,
    measure_importance,
    screen_columns,
)
from fewrows.evaluation.training import Trainer
from fewrows.evaluation.workers import Task
from fewrows.linear.logistic import tuned_logistic_proba
from fewrows.numerics.arrays import Floats, Ints
from fewrows.outcomes.classes import most_probable
from fewrows.table.encoder import TableEncoder
from fewrows.table.frames import take_rows


@dataclass(frozen=True, eq=False)
class FoldFindings:
    """The predictions for the held-out rows. No fitted model leaves the worker."""

    predictions: Floats
    baselines: dict[str, Floats]
    members: dict[str, Floats]
    shuffle_losses: ShuffleLosses | None


def fold_tasks(trainer: Trainer, importance: bool) -> list[Task]:
    """Return a task for each fold. Importance is measured in the first repeat only."""
    return [
        partial(_run_fold, trainer, train, test, importance and index < trainer.plan.n_folds)
        for index, (train, test) in enumerate(trainer.plan.splits())
    ]


def _run_fold(trainer: Trainer, train: Ints, test: Ints, importance: bool) -> FoldFindings:
    X, plan, outcome = trainer.X, trainer.plan, trainer.plan.outcome
    model, held_out = trainer.fit(train), take_rows(X, test)
    encoder = TableEncoder(categorical=getattr(trainer.estimator, "categorical", None))
    with warnings.catch_warnings(action="ignore", category=TableWarning):  # Not the user's encoder.
        encoded, new = encoder.fit_transform(take_rows(X, train)), encoder.transform(held_out)
    guess = np.tile(outcome.guess(plan.y, train), (len(test), 1))
    seen, y = np.unique(plan.y[train], return_inverse=True)
    equation = np.zeros_like(guess[:, :-1])
    equation[:, seen] = tuned_logistic_proba(
        encoded, y, trainer.groups_of(train), new, trainer.seed
    )
    baselines = dict(zip(outcome.baseline_names, (guess, most_probable(equation)), strict=True))

    losses = None
    if importance:
        columns, count = np.arange(X.shape[1]), affordable_columns(X.shape)
        if count < len(columns) and len(encoder.source_columns_):
            columns = screen_columns(
                encoded, encoder.source_columns_, outcome.rankable(plan.y[train]), count
            )
        losses = measure_importance(model, X, plan, test, columns, trainer.seed)
    members = outcome.predict_members(model, held_out)
    return FoldFindings(outcome.predict(model, held_out), baselines, members, losses)

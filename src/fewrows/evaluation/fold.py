"""Everything that is done with one fold of the main cross-validation."""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np

from fewrows.errors import TableWarning
from fewrows.evaluation.fitting import Answers, Problem, widen
from fewrows.evaluation.frames import take
from fewrows.evaluation.importance import Rises, affordable_columns, measure_rises, screen_columns
from fewrows.evaluation.workers import Task
from fewrows.linear.logistic import tuned_logistic_proba
from fewrows.numerics.arrays import Floats, Ints
from fewrows.table.encoder import TableEncoder

CLASS_SHARES = "class_shares"


@dataclass(frozen=True, eq=False)
class FoldOutcome:
    """The answers for the held-out rows. No fitted model leaves the worker."""

    answers: Answers
    baselines: dict[str, Answers]
    members: dict[str, Answers]
    rises: Rises | None


def fold_tasks(problem: Problem, importance: bool) -> list[Task]:
    """Return a task for each fold. Importance is measured in the first repeat only."""
    return [
        partial(_run_fold, problem, train, test, importance and index < problem.design.n_folds)
        for index, (train, test) in enumerate(problem.design.splits())
    ]


def _run_fold(problem: Problem, train: Ints, test: Ints, importance: bool) -> FoldOutcome:
    X, design = problem.X, problem.design
    fitted, held_out = problem.fit(train), take(X, test)
    encoder = TableEncoder(categorical=getattr(problem.estimator, "categorical", None))
    with warnings.catch_warnings(action="ignore", category=TableWarning):  # Not the user's encoder.
        encoded, encoded_held_out = (
            encoder.fit_transform(take(X, train)),
            encoder.transform(held_out),
        )
    baselines = _baselines(problem, train, encoded, encoded_held_out)

    rises = None
    if importance:
        columns, count = np.arange(X.shape[1]), affordable_columns(X.shape)
        if count < len(columns) and len(encoder.source_columns_):
            columns = screen_columns(encoded, encoder.source_columns_, design.y[train], count)
        rises = measure_rises(fitted, X, design, test, columns, problem.seed)
    return FoldOutcome(fitted.answers(held_out), baselines, fitted.member_answers(held_out), rises)


def _baselines(
    problem: Problem, train: Ints, encoded: Floats, held_out: Floats
) -> dict[str, Answers]:
    seen, y = np.unique(problem.design.y[train], return_inverse=True)
    by_name = {
        CLASS_SHARES: np.tile(np.bincount(y) / len(y), (len(held_out), 1)),
        "logistic": tuned_logistic_proba(
            encoded, y, problem.groups_of(train), held_out, problem.seed
        ),
    }
    classes = problem.design.classes
    return {
        name: Answers.most_probable(widen(proba, classes[seen], classes))
        for name, proba in by_name.items()
    }

"""Preparing the evaluation of a model that needs each row's task."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from fewrows.core.errors import InputError
from fewrows.core.validation import as_array
from fewrows.evaluation.procedure import Contender
from fewrows.evaluation.routing import parts_of, steps_of
from fewrows.evaluation.task_column import TaskColumn
from fewrows.table.frames import Table, checked_table, column_names, to_pandas


def takes_tasks(estimator: Any) -> bool:
    return any(has_fit_parameter(part, "tasks") for part in parts_of(estimator))


def check_has_tasks(estimator: Any) -> None:
    """Refuse a multi-task model that would be scored as one pooled model."""
    if takes_tasks(estimator) and not isinstance(estimator, TaskColumn):
        raise InputError(
            "A multi-task model needs each row's task: pass them to evaluate as tasks=."
        )


def share_tasks(
    tasks: Any, estimator: Any, X: Any, rivals: Mapping[str, Any]
) -> tuple[Contender, dict[str, Any]]:
    """Give the tasks to whichever of the estimator and its rivals take them."""
    if not any(map(takes_tasks, (estimator, *rivals.values()))):
        raise InputError("No model here takes tasks. To score each task's rows apart, use by=.")
    table = checked_table(X)
    others = {name: _with_tasks(rival, table, tasks) for name, rival in rivals.items()}
    return _with_tasks(estimator, table, tasks), others


def _with_tasks(estimator: Any, X: Table, tasks: Any) -> Contender:
    if not takes_tasks(estimator):
        return Contender(estimator, X)
    prefix, last = list(steps_of(estimator))[-1]
    if not has_fit_parameter(last, "tasks"):
        raise InputError("A multi-task model can be evaluated alone, or as a pipeline's last step.")
    frame = to_pandas(X).set_axis(column_names(X), axis=1)
    names = as_array(tasks)
    if names.shape != (len(frame),) or pd.isna(names).any():
        raise InputError(f"tasks must hold a name or number for each of the {len(frame)} rows.")
    column = "task"
    while column in frame:
        column += "_"
    frame = frame.assign(**{column: pd.Categorical(names.astype(str))})
    return Contender(TaskColumn(estimator, column, f"{prefix}tasks"), frame)

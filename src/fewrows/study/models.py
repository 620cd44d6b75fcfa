"""Making any estimator fit for a study, and giving it the equation as a baseline."""

from typing import Any

from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

from fewrows.core.description import describe_model
from fewrows.core.errors import InputError
from fewrows.core.validation import encode_groups
from fewrows.evaluation.routing import fit_copy, parts_of
from fewrows.outcomes.choice import outcome_of
from fewrows.outcomes.classes import Classes
from fewrows.outcomes.protocol import Outcome
from fewrows.study.kinds import KINDS, Kind
from fewrows.table.columns.model import TypedTable, type_table
from fewrows.table.encoder import TableEncoder
from fewrows.table.frames import Table
from fewrows.table.training import TrainingTable


def for_raw_tables(estimator: Any, kind: Kind, table: TrainingTable) -> Any:
    """Return a copy of the user's estimator, behind an encoder unless it picks its own columns."""
    if type(outcome_of(estimator, table.y)) is not kind.outcome:
        raise InputError(f"The outcome is {kind.title}, which --model cannot predict.")
    if describe_model(estimator).reads_tables:
        return clone(estimator).set_params(**({"order": table.order} if table.order else {}))
    if any(isinstance(part, ColumnTransformer | TableEncoder) for part in parts_of(estimator)):
        return clone(estimator)
    return make_pipeline(TableEncoder().set_output(transform="default"), clone(estimator))


def fit_foreign(estimator: Any, table: TrainingTable, outcome: Outcome, seed: int) -> Any:
    """Fit another package's estimator on all the rows, just as each fold does on its own."""
    strata, groups = (
        outcome.strata(outcome.encode(table.y)),
        encode_groups(table.groups, len(table.y)),
    )
    return fit_copy(estimator, table.features, table.y, strata, groups, seed)


def as_the_model_reads(estimator: Any, X: Table) -> tuple[Any, TypedTable, list[str]]:
    """Return the first ``categorical`` in the estimator that fits X, and `type_table` by it."""
    for part in parts_of(estimator):
        if (categorical := getattr(part, "categorical", None)) is not None:
            try:
                return categorical, *type_table(X, categorical)
            except (InputError, ValueError):  # It names the columns of a later step.
                continue
    return None, *type_table(X)


def baseline_equation(outcome: Outcome, **parameters: Any) -> Any:
    """Return the equation in all the columns."""
    if isinstance(outcome, Classes) and outcome.order is not None:
        parameters["order"] = tuple(outcome.decode(outcome.order).tolist())
    return KINDS[outcome.name].equation(**parameters)

"""A study's estimators: choosing them, fitting them, and the equation that is their baseline."""

import warnings
from functools import partial
from typing import Any

from joblib import parallel_config
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

from fewrows.core.description import describe_model
from fewrows.core.errors import InputError, SharingWarning
from fewrows.core.validation import encode_groups
from fewrows.evaluation.routing import fit_copy, parts_of
from fewrows.evaluation.rows import Rows
from fewrows.evaluation.training import quietly
from fewrows.outcomes.choice import outcome_of
from fewrows.outcomes.classes import Classes
from fewrows.outcomes.protocol import Outcome
from fewrows.report.views import is_equation
from fewrows.study.kinds import KINDS
from fewrows.study.plan import EQUATION_NAMES, Plan
from fewrows.table.columns.model import TypedTable, type_table
from fewrows.table.encoder import TableEncoder
from fewrows.table.frames import Table
from fewrows.table.training import TrainingTable


def estimators_for(plan: Plan, table: TrainingTable) -> tuple[Any, Any]:
    """Return the model and the equation, unfitted. They are one object if the model is that."""
    make = partial(KINDS[table.outcome].estimator, order=table.order, random_state=plan.seed)
    choice = {"max_columns": plan.max_columns, "keep": tuple(table.keep)}
    equation = make("equation", curves=plan.curves, **choice)
    if isinstance(plan.model, str):
        return equation if plan.model in EQUATION_NAMES else make(plan.model), equation
    model = _for_raw_tables(plan.model, table)
    if is_equation(model):
        equation = model.set_params(**{name: value for name, value in choice.items() if value})
    return model, equation


def _for_raw_tables(estimator: Any, table: TrainingTable) -> Any:
    """Return a copy of the user's estimator, behind an encoder unless it picks its own columns."""
    kind = KINDS[table.outcome]
    if type(outcome_of(estimator, table.y)) is not kind.outcome:
        raise InputError(f"The outcome is {kind.title}, which --model cannot predict.")
    model = clone(estimator)
    if describe_model(model).reads_tables:
        return model.set_params(order=table.order) if table.order else model
    if hasattr(model, "decision_function") and not hasattr(model, "predict_proba"):
        model = CalibratedClassifierCV(model, ensemble=False)
    if any(isinstance(part, ColumnTransformer | TableEncoder) for part in parts_of(model)):
        return model
    return make_pipeline(TableEncoder().set_output(transform="default"), model)


def fit_models(
    model: Any, equation: Any, table: TrainingTable, rows: Rows, seed: int
) -> tuple[Any, list[str]]:
    """Fit both on all the rows. Return the model, and the notes on sharing the equation.

    Another package's model is copied first, since its inner splits get fixed to these rows.
    """
    X, y = table.features, table.y
    # Reading the table has given the notes, with the file's own row numbers.
    with quietly(), parallel_config(backend="sequential"):
        if not describe_model(model).reads_tables:
            strata, groups = rows.outcome.strata(rows.y), encode_groups(table.groups, len(y))
            model = fit_copy(model, X, rows.outcome.decode(rows.y), strata, groups, seed)
            model.order = table.order  # Predicting and validating read it, as from our own models.
        elif model is not equation:
            model.fit(X, y, table.groups)
        with warnings.catch_warnings(record=True, action="always", category=SharingWarning) as said:
            equation.fit(X, y, table.groups)
    return model, [str(warning.message) for warning in said]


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

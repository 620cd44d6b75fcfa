"""Our own estimators for each outcome."""

from typing import Any

import fewrows
from fewrows.core.errors import InputError
from fewrows.evaluation.routing import parts_of
from fewrows.outcomes.protocol import Outcome
from fewrows.table.columns.model import TypedTable, type_table
from fewrows.table.frames import Table

_SUFFIXES = {
    "classes": "Classifier",
    "ordered": "Classifier",
    "number": "Regressor",
    "time": "Survival",
}


def make_model(outcome: str, kind: str, **parameters: Any) -> Any:
    """Return the "equation", the "auto" blend or the blend of one member, for an outcome's name.

    A parameter of None is left out, so that ``order=None`` suits every outcome.
    """
    given = {name: value for name, value in parameters.items() if value is not None}
    if kind not in ("equation", "auto"):
        given["members"] = (kind,)
    family = "Equation" if kind == "equation" else "Auto"
    return getattr(fewrows, family + _SUFFIXES[outcome])(**given)


def as_the_model_reads(estimator: Any, X: Table) -> tuple[Any, TypedTable, list[str]]:
    """Return the first ``categorical`` in the estimator that fits X, and `type_table` by it."""
    for part in parts_of(estimator):
        if (categorical := getattr(part, "categorical", None)) is not None:
            try:
                return categorical, *type_table(X, categorical)
            except (InputError, ValueError):  # It names the columns of a later step.
                continue
    return None, *type_table(X)


def baseline_equation(estimator: Any, outcome: Outcome, categorical: Any, seed: Any) -> Any:
    """Return the equation in all the columns, which reads them as the estimator does."""
    order = getattr(estimator, "order", None) if outcome.name == "ordered" else None
    return make_model(
        outcome.name, "equation", order=order, categorical=categorical, random_state=seed
    )

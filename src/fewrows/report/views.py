"""The parts of a result that several pages pick out. None of them judges anything."""

from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd

from fewrows.core.description import describe_model
from fewrows.evaluation.result import Result, Rival
from fewrows.outcomes.metric import Metric
from fewrows.report.judgement import Judged

_R = TypeVar("_R", bound=Result)
_J = TypeVar("_J", bound=Judged)


def as_presented(result: _R) -> _R:
    """Return the result that the report speaks of: of a few centres, the one within them."""
    if (within := result.within_groups) is None:
        return result
    fields = ("summary", "calibration", "baselines", "members", "sampling")
    return replace(result, **{name: getattr(within, name) for name in fields})


def metrics_of(result: Result) -> dict[str, Metric]:
    return {**result.outcome.metrics, **result.outcome.calibration}


def null_model_of(result: Result) -> Rival:
    return result.baselines[result.outcome.baseline_names[0]]


def is_equation(model: Any) -> bool:
    return describe_model(model).name == "equation"


def equation_of(result: Result) -> Rival | None:
    """Return the equation's scores, unless it is the model itself or was not scored."""
    return (
        None
        if is_equation(result.estimator)
        else result.baselines.get(result.outcome.baseline_names[1])
    )


def published_equation(result: Result) -> Rival | None:
    """Return the scores of the equation that is delivered beside the model, which may be short."""
    name = result.equations and result.equations.name
    return result.baselines[name] if name else equation_of(result)


def as_equation(result: _R) -> _R | None:
    """Return the result as if the equation beside the model had been the one evaluated."""
    if (equation := published_equation(result)) is None:
        return None
    fields = ("held_out", "summary", "calibration", "sampling")
    own = {name: getattr(equation, name) for name in fields}
    # The stored differences from the null model are the model's, and not the equation's.
    null = replace(null_model_of(result), difference=pd.DataFrame())
    own["baselines"] = {result.outcome.baseline_names[0]: null}
    return replace(result, **own, members={}, equations=None, within_groups=None)


def model_name(model: Any) -> str:
    """Return what every page and message calls it."""
    return "the equation" if is_equation(model) else "the model"


def by_name(result: _J) -> dict[str, _J]:
    """Return the results of the model and of any equation beside it, with the one to use first."""
    models = [(model_name(result.estimator), result)]
    if (beside := as_equation(result)) is not None:
        models.insert(0 if result.judgement.leads_with_equation else 1, ("the equation", beside))
    return dict(models)


def alternatives(result: Result) -> dict[str, Rival]:
    """Return the rivals that the user asked for, and the full equation beside a short one."""
    is_short = is_equation(result.estimator) and getattr(result.estimator, "max_columns", None)
    usual = result.outcome.baseline_names[: 1 if is_short and not result.is_validation else 2]
    return {name: rival for name, rival in result.baselines.items() if name not in usual}


def own_rivals(result: Result) -> dict[str, Rival]:
    """Return the `alternatives` other than the delivered equation, which has a place of its own."""
    equation = published_equation(result)
    return {name: rival for name, rival in alternatives(result).items() if rival is not equation}


def centres_and_others(result: Result) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Part the lines of ``subgroups`` into those of a few centres and those of ``by``."""
    lines = pd.DataFrame(columns=["column"]) if result.subgroups is None else result.subgroups
    is_centre = (lines.column == "group") & (result.within_groups is not None)
    return lines[is_centre], lines[~is_centre]

"""What an evaluation's intervals support. Every claim of the report is decided here."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

import pandas as pd

from fewrows.core.description import describe_model
from fewrows.evaluation.result import Result, Rival
from fewrows.outcomes.metric import Metric
from fewrows.report.curves import questions

Standing = Literal["ahead", "behind", "alike", "unknown"]
Evidence = Literal["clear", "weak", "none"]

_NEGLIGIBLE = 0.1  # Of the lead over guessing.
_LEAST_SHUFFLES = 19  # The fewest that can give p = 0.05.


def as_presented(result: Result) -> Result:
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


def alternatives(result: Result) -> dict[str, Rival]:
    """Return the rivals that the user asked for, and the full equation beside a short one."""
    is_short = is_equation(result.estimator) and getattr(result.estimator, "max_columns", None)
    usual = result.outcome.baseline_names[: 1 if is_short and not result.is_validation else 2]
    return {name: rival for name, rival in result.baselines.items() if name not in usual}


def centres_and_others(result: Result) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Part the lines of ``subgroups`` into those of a few centres and those of ``by``."""
    lines = pd.DataFrame(columns=["column"]) if result.subgroups is None else result.subgroups
    is_centre = (lines.column == "group") & (result.within_groups is not None)
    return lines[is_centre], lines[~is_centre]


def standing(result: Result, difference: pd.DataFrame, name: str) -> Standing:
    """Judge the model by the whole interval of its paired difference from a rival.

    Two models are alike only if no value in that interval would matter; else it is unknown.
    """
    metric = result.outcome.metrics[name]
    if name not in difference.index or metric.ideal is not None:
        return "unknown"
    sign = -1 if metric.lower_is_better else 1
    low, high = sorted(sign * difference[end][name] for end in ("low", "high"))
    if low > 0 or high < 0:
        return "ahead" if low > 0 else "behind"
    lead = sign * null_model_of(result).difference.estimate[name]
    return "alike" if max(-low, high) <= _NEGLIGIBLE * lead else "unknown"


class Signs(NamedTuple):
    """The ways in which the model clearly beats guessing."""

    ranks: bool
    errs_less: bool
    passes_test: bool | None
    """None without a permutation test of enough shuffles."""


def signs(result: Result) -> Signs:
    outcome, gain, test = result.outcome, null_model_of(result).difference, result.permutation_test
    ahead = {name for name in gain.index if standing(result, gain, name) == "ahead"}
    ranks = outcome.ranking in ahead or _follows_the_number(result)
    # Alone, the best of several errors would find a merit in noise too often.
    errors = [name for name, metric in outcome.metrics.items() if metric.chance is None]
    errs_less = not ahead.isdisjoint(errors if ranks else [outcome.loss])
    if test is None or len(test.shuffled) < _LEAST_SHUFFLES:
        return Signs(ranks, errs_less, None)
    return Signs(ranks, errs_less, test.p_value <= 0.05)


def _follows_the_number(result: Result) -> bool:
    """In a new cohort a mere shift sinks R², unlike an AUC. The slope still shows the signal."""
    if not (result.is_validation and is_miscalibrated(result)) or questions(result):
        return False
    return bool(result.calibration.low.get("slope", 0.0) > 0)


def evidence(result: Result) -> Evidence:
    """Grade the case that the model beats guessing.

    One interval alone misses chance on a few tables of noise in a hundred, so a clear case needs
    every sign.
    """
    found = [sign for sign in signs(as_presented(result)) if sign is not None]
    return "clear" if all(found) else "weak" if any(found) else "none"


def side_of_ideal(result: Result, name: str) -> int:
    """Return -1 or 1 if a measure of calibration is clearly below or above its ideal, else 0."""
    if name not in result.calibration.index:
        return 0
    row, ideal = result.calibration.loc[name], result.outcome.calibration[name].ideal
    return int(row.low > ideal) - int(row.high < ideal)


def is_miscalibrated(result: Result) -> bool:
    return any(side_of_ideal(result, name) for name in ("slope", "intercept"))


def needs_recalibrating(result: Result) -> bool:
    """Tell a model that has merit in a new cohort, but at the wrong level or spread."""
    return result.is_validation and is_miscalibrated(result) and signs(result).ranks

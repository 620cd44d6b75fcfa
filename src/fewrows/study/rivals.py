"""Rivals: the user's own, the model without a new marker, and an existing score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import clone, is_regressor

from fewrows.core.description import describe_model
from fewrows.core.errors import InputError
from fewrows.core.wording import counted, quoted
from fewrows.evaluation.procedure import Contender
from fewrows.evaluation.result import Result
from fewrows.evaluation.rows import Rows
from fewrows.outcomes.choice import outcome_of
from fewrows.outcomes.classes import Classes
from fewrows.outcomes.protocol import Outcome
from fewrows.outcomes.times import Times
from fewrows.study.supplied_risk import RiskByHorizon, RiskOfClass

_R = TypeVar("_R", bound=Result)


def checked_rivals(compare: Any, outcome: Outcome, y: Any, taken: Sequence[str]) -> dict[str, Any]:
    """Return the entries of ``compare``, which must predict this outcome under free names."""
    if compare is not None and not isinstance(compare, Mapping):
        raise InputError(f"compare must be a dict of estimators by name; got {compare!r}.")
    for name, rival in (compare or {}).items():
        estimator = rival.estimator if isinstance(rival, Contender) else rival
        if name in taken:
            raise InputError(f"{name!r} is the name of a baseline. Give your rival another name.")
        if type(outcome_of(estimator, y)) is not type(outcome):
            raise InputError(f"The rival {name!r} predicts another kind of outcome than the model.")
    return {str(name): rival for name, rival in (compare or {}).items()}


def without(estimator: Any, X: pd.DataFrame, added: Sequence[str]) -> dict[str, Contender]:
    """Return the entry of ``compare`` for the same procedure without the ``added`` columns."""
    rest = X.drop(columns=list(added))
    if rest.shape[1] == 0:
        raise InputError("--added names every column, which leaves no model to compare with.")
    rival = clone(estimator)
    # Another library's model may ask for columns by name, so hold these constant instead.
    if not describe_model(rival).reads_tables:
        rest = X.assign(**{name: X[name].dropna().iloc[0] for name in added})
    if kept := getattr(rival, "keep", ()):
        rival.set_params(keep=[name for name in kept if name not in added])
    return {name_without(added): Contender(rival, rest)}


def name_without(added: Sequence[str]) -> str:
    return f"without {', '.join(added)}"


def versus(equation: Any, score: pd.Series) -> dict[str, Contender]:
    """Return the entry of ``compare`` for an existing score, which each fold recalibrates.

    ``equation`` is any equation for the outcome. A risk enters it as a logit.
    """
    rival = clone(equation).set_params(curves=False, max_columns=None, keep=(), categorical=None)
    if _holds_risks(score) and not is_regressor(rival):
        score = logit(score.clip(1e-4, 1 - 1e-4))
    return {str(score.name): Contender(rival, score.to_frame())}


def as_supplied(score: pd.Series, rows: Rows) -> tuple[dict[str, Contender], list[str]]:
    """Return the entry of ``compare`` for risks as they stand, or a note on why there is none."""
    outcome, name = rows.outcome, str(score.name)
    is_binary = isinstance(outcome, Classes) and len(outcome.classes) == 2
    if not (_holds_risks(score) and (is_binary or isinstance(outcome, Times))):
        return {}, []
    model = (
        RiskOfClass(name, outcome.classes, outcome.positive)
        if isinstance(outcome, Classes)
        else RiskByHorizon(name)
    )
    X, only = score.to_frame(name), f"{quoted(name)} is scored only after recalibration, because"
    if n_missing := int(score.isna().sum()):
        return {}, [f"{only} it is missing in {counted(n_missing, 'row')}."]
    (asked,) = outcome.risks(rows.y, outcome.predict(model, X))
    if np.cov(asked.risk, asked.happened, aweights=asked.weights)[0, 1] < 0:
        return {}, [f"{only} it falls as the risk of {quoted(asked.label)} rises."]
    return {f"{name} as supplied": Contender(model, X)}, []


def _holds_risks(score: pd.Series) -> bool:
    known = score.dropna()
    return bool(score.dtype.kind == "f" and known.between(0, 1).all() and (known % 1).any())


def amended(result: _R, name: str, **changes: Any) -> _R:
    """Return the result with these changes to one of its baselines, within centres too."""
    baselines = result.baselines | {name: replace(result.baselines[name], **changes)}
    within = result.within_groups and amended(result.within_groups, name, **changes)
    return replace(result, baselines=baselines, within_groups=within)

"""Rivals: the user's own, the model without a new marker, and an existing score."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from scipy.special import logit
from sklearn.base import clone, is_regressor

from fewrows.core.errors import InputError
from fewrows.evaluation.procedure import Contender
from fewrows.outcomes.choice import outcome_of
from fewrows.outcomes.protocol import Outcome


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
    if kept := getattr(rival, "keep", ()):
        rival.set_params(keep=[name for name in kept if name not in added])
    return {f"without {', '.join(added)}": Contender(rival, rest)}


def versus(equation: Any, score: pd.Series) -> dict[str, Contender]:
    """Return the entry of ``compare`` for an existing score, which each fold recalibrates.

    ``equation`` is any equation for the outcome. A risk enters it as a logit.
    """
    rival = clone(equation).set_params(curves=False, max_columns=None, keep=(), categorical=None)
    if score.dtype.kind == "f" and not is_regressor(rival) and score.dropna().between(0, 1).all():
        score = logit(score.clip(1e-4, 1 - 1e-4))
    return {str(score.name): Contender(rival, score.to_frame())}

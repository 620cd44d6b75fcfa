"""Which kind of outcome an estimator predicts."""

from typing import Any

from sklearn.base import is_classifier, is_regressor

from fewrows.core.errors import InputError, as_input_error
from fewrows.outcomes.classes import Classes
from fewrows.outcomes.numbers import Numbers
from fewrows.outcomes.protocol import Outcome, OutcomeSettings
from fewrows.outcomes.times import Times

_KINDS: tuple[type[Outcome], ...] = (Times, Numbers, Classes)


def outcome_of(model: Any, y: Any = None, horizon: float | None = None, **interest: Any) -> Outcome:
    """Return the outcome of an estimator for the targets ``y``, or of a fitted model without them.

    The keywords are those of `OutcomeSettings`, or one ``horizon``.
    """
    interest |= {} if horizon is None else {"horizons": [horizon]}
    if not isinstance(model, type) and _predicts(model):
        for kind in _KINDS:
            if kind.suits(model, y):
                with as_input_error():
                    return kind.of(model, y, OutcomeSettings(**interest))
    raise InputError(
        "Expected a classifier, a regressor or a survival model, such as AutoClassifier(); "
        f"got {model!r}."
    )


def _predicts(model: Any) -> bool:
    """A stack with the default final step has no ``predict`` until it is fitted."""
    has_tags = hasattr(model, "__sklearn_tags__")
    return hasattr(model, "predict") or (has_tags and (is_classifier(model) or is_regressor(model)))

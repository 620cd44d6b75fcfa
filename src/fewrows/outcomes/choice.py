"""Which kind of outcome an estimator predicts."""

from dataclasses import replace
from typing import Any

from sklearn.base import is_classifier, is_regressor

from fewrows.core.errors import InputError, as_input_error
from fewrows.outcomes.classes import Classes
from fewrows.outcomes.numbers import Numbers
from fewrows.outcomes.protocol import Outcome, OutcomeSettings
from fewrows.outcomes.times import Times
from fewrows.table.origin import origin_of

_KINDS: tuple[type[Outcome], ...] = (Times, Numbers, Classes)


def outcome_of(model: Any, y: Any = None, horizon: float | None = None, **settings: Any) -> Outcome:
    """Return the outcome of an estimator for the targets ``y``, or of a fitted model without them.

    The keywords are those of `OutcomeSettings`, or one ``horizon``. Without ``y``, what they
    leave open is as in the model's own study.
    """
    settings |= {} if horizon is None else {"horizons": [horizon]}
    if not isinstance(model, type) and _predicts(model):
        for kind in _KINDS:
            if kind.suits(model, y):
                with as_input_error():
                    asked = OutcomeSettings(**settings)
                    return kind.of(
                        model, y, asked if y is not None else _filled(asked, model, kind)
                    )
    raise InputError(
        "Expected a classifier, a regressor or a survival model, such as AutoClassifier(); "
        f"got {model!r}."
    )


def _filled(asked: OutcomeSettings, model: Any, kind: type[Outcome]) -> OutcomeSettings:
    """Fill in the choices of the model's study. Its threshold belongs to its own positive class."""
    origin = origin_of(model)
    if origin.horizon is not None and not len(asked.horizons):
        asked = replace(asked, horizons=[origin.horizon])
    if asked.positive is None:
        asked = replace(asked, positive=origin.positive)
    if asked.threshold is None and origin.threshold is not None:
        saved, wanted = (
            kind.of(model, None, OutcomeSettings(positive=label)).settings()
            for label in (origin.positive, asked.positive)
        )
        asked = replace(asked, threshold=origin.threshold if saved == wanted else None)
    return asked


def _predicts(model: Any) -> bool:
    """A stack with the default final step has no ``predict`` until it is fitted."""
    has_tags = hasattr(model, "__sklearn_tags__")
    return hasattr(model, "predict") or (has_tags and (is_classifier(model) or is_regressor(model)))

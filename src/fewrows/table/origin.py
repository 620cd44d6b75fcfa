"""What a study was told about its table.

It stays with the model, so that every way of asking the model gives one answer.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from fewrows.core.arrays import Floats, Labels
from fewrows.core.description import describe_model
from fewrows.core.records import Record
from fewrows.table.labels import find_label


class Development(Record):
    """The study's own cohort and scores, which a validation is compared with."""

    n_rows: int
    facts: str
    """The outcome's ``facts`` as JSON, which may be shared."""
    scores: dict[str, tuple[float, float, float]]
    """For "the model" and "the equation", the cross-validated ranking score and its interval."""


class Origin(Record):
    target: str
    id_column: str | None = None
    positive: str | None = None
    threshold: float | None = None
    event_column: str | None = None
    event_code: str | None = None
    censored_codes: tuple[str, ...] = ()
    """Empty unless other codes compete with the event."""
    horizon: float | None = None
    missing: tuple[str, ...] = ()
    equation: BaseEstimator | None = None
    """The equation that was fitted beside the model, so that a validation can score both."""
    prevalence: float | None = None
    """The share of cases in the population, to which the model's log-odds have been shifted."""
    development: Development | None = None


NO_ORIGIN = Origin("")


def origin_of(model: Any) -> Origin:
    """Return `NO_ORIGIN` for a model that was fitted outside a study."""
    return getattr(model, "origin_", NO_ORIGIN)


def set_origin(model: Any, origin: Origin) -> None:
    """Give a fitted model, and any equation beside it, an origin that lasts until the next fit."""
    model.origin_ = origin
    if describe_model(model).reads_tables:
        model.encoder_.model_ = replace(model.encoder_.model_, missing_codes=origin.missing)
    if origin.equation is not None:
        set_origin(origin.equation, replace(origin, equation=None))


def predicted_labels(model: Any, proba: Floats) -> Labels:
    """Return each row's most probable class, unless the model's study set a threshold."""
    origin, classes = origin_of(model), model.classes_
    if origin.threshold is None:
        return classes[proba.argmax(axis=1)]
    label = origin.positive or (getattr(model, "order", None) or classes)[1]
    positive = find_label(str(label), classes, "--positive")
    return classes[np.where(proba[:, positive] >= origin.threshold, positive, 1 - positive)]

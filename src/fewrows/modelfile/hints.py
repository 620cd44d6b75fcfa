"""Annotations as the model file's schema: they say what a file may hold, and where."""

from collections.abc import Iterator
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

import fewrows
from fewrows.numerics.records import Record

ESTIMATORS = (
    "AutoClassifier",
    "DeepBoostClassifier",
    "DeepBoostRanker",
    "EpsilonVSVC",
    "MixtureOfExpertsClassifier",
    "MixtureOfExpertsClassifierCV",
    "MixtureOfExpertsRegressor",
    "MultiTaskClassifier",
    "MultiTaskRegressor",
    "TableEncoder",
    "VMatrixClassifier",
    "VMatrixClassifierCV",
)
OPTIONAL_ATTRIBUTE = "feature_names_in_"


def estimator_class(name: str) -> Any:
    """Return the estimator that a file names; no other class can be reached this way."""
    if name not in ESTIMATORS:
        raise ValueError(f"{name!r} is not a fewrows estimator")
    return getattr(fewrows, name)


@cache
def fitted_types(estimator_type: Any) -> dict[str, Any]:
    """Return the annotation of each attribute that ``fit`` sets."""
    hints = get_type_hints(estimator_type, include_extras=True)
    declared = {name: hint for name, hint in hints.items() if name[0] != "_" and name[-1] == "_"}
    return declared | {"n_features_in_": int, OPTIONAL_ATTRIBUTE: np.ndarray}


def record_class(name: str, hint: Any) -> Any:
    """Return the record of that name among those that ``hint`` allows."""
    for candidate in _records_in(hint):
        if candidate.__name__ == name:
            return candidate
    raise ValueError(f"a record {name!r} does not belong here")


def _records_in(hint: Any) -> Iterator[type[Record]]:
    if isinstance(hint, type) and issubclass(hint, Record):
        yield hint
    for argument in get_args(hint):
        yield from _records_in(argument)


def check_types(values: dict[str, Any], hints: dict[str, Any]) -> None:
    """Raise ValueError unless every value is what its annotation says."""
    for name, value in values.items():
        if not _conforms(value, hints[name]):
            raise ValueError(f"{name} has the wrong type")


def _conforms(value: Any, hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _conforms(value, arguments[0])
    if origin in (Union, UnionType):
        return any(_conforms(value, option) for option in arguments)
    if origin is Literal:
        return value in arguments
    if origin is None:
        return hint is Any or isinstance(value, int | float if hint is float else hint)
    if not isinstance(value, origin):
        return False
    if origin is np.ndarray:
        (scalar,) = get_args(arguments[1])
        return value.ndim == 1 if scalar is Any else value.dtype == scalar
    if origin is dict:
        return all(_conforms(item, tuple[*arguments]) for item in value.items())  # type: ignore[valid-type]
    if arguments[-1] is Ellipsis:
        return all(_conforms(item, arguments[0]) for item in value)
    return len(value) == len(arguments) and all(map(_conforms, value, arguments))

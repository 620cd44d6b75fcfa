"""Annotations as the model file's schema: they say what a file may hold, and where."""

from collections.abc import Iterator
from functools import cache
from inspect import signature
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from sklearn.base import BaseEstimator

from fewrows.core.records import Record, field_types
from fewrows.modelfile.estimators import ESTIMATORS

OPTIONAL_ATTRIBUTE = "feature_names_in_"


def is_saveable(kind: Any) -> bool:
    """Tell a record, or an estimator of this package, from anything else."""
    return isinstance(kind, type) and (
        issubclass(kind, Record)
        or (issubclass(kind, BaseEstimator) and kind.__module__.startswith("fewrows."))
    )


def wire_name(kind: type) -> str:
    """Return the name under which a file knows a class."""
    return vars(kind).get("wire_name", kind.__name__)


def class_named(name: str, hint: Any) -> Any:
    """Return a class that ``hint`` allows, or a public estimator. No other can be reached."""
    for kind in (*classes_in(hint), *ESTIMATORS):
        if wire_name(kind) == name:
            return kind
    raise ValueError(f"a {name!r} does not belong here")


def classes_in(hint: Any) -> Iterator[type]:
    """Yield the records and estimators that an annotation names."""
    if is_saveable(hint):
        yield hint
    for argument in get_args(hint):
        yield from classes_in(argument)


@cache
def saved_types(kind: Any) -> dict[str, Any]:
    """Return the annotations of a record's fields, or of what an estimator is given and learns."""
    if issubclass(kind, Record):
        return field_types(kind)
    parameters = dict.fromkeys(sorted(signature(kind).parameters), Any)
    hints = get_type_hints(kind, include_extras=True)
    fitted = {name: hint for name, hint in hints.items() if name[0] != "_" and name[-1] == "_"}
    return parameters | fitted | {"n_features_in_": int, OPTIONAL_ATTRIBUTE: np.ndarray}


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

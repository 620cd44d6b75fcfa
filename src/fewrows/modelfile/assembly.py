"""Records and estimators to their class-free form, the codec's `Part`, and back."""

from typing import Any

import numpy as np
import pandas as pd

from fewrows.core.errors import InputError
from fewrows.core.records import Record, require
from fewrows.modelfile import hints
from fewrows.modelfile.codec import NUMBER_TYPES, TEXT_TYPES, Part


def take_apart(value: Any, name: str) -> Any:
    """Return ``value`` as plain values and parts.

    ``name`` is for the error, should the value have no such form.
    """
    match value:
        case np.number() | np.bool_():
            return take_apart(value.item(), name)
        case None | bool() | int() | float() | str():
            return value
        case list() | range():
            return [take_apart(item, name) for item in value]
        case tuple():
            return tuple(take_apart(list(value), name))
        case dict():
            return dict(take_apart(list(value.items()), name))
        case np.ndarray() | pd.Index() | pd.Series():
            return _plain_array(np.asarray(value), name)
    values = {key: take_apart(item, key) for key, item in _values(value, name).items()}
    return Part(hints.wire_name(type(value)), values, not isinstance(value, Record))


def assemble(value: Any, hint: Any) -> Any:
    """Rebuild a value, calling only the constructors that the annotations allow."""
    match value:
        case list() | tuple():
            return type(value)(assemble(item, hint) for item in value)
        case dict():
            return {key: assemble(item, hint) for key, item in value.items()}
        case Part(name, values):
            kind = hints.class_named(name, hint)
            types = hints.saved_types(kind)
            missing = types.keys() - values.keys() - {hints.OPTIONAL_ATTRIBUTE}
            require(not missing, f"{name} lacks {', '.join(sorted(missing))}")
            values = {key: assemble(item, types[key]) for key, item in values.items()}
            hints.check_types(values, types)
            fitted = {key: values.pop(key) for key in list(values) if key.endswith("_")}
            built = kind(**values)
            vars(built).update(fitted)
            return built
    return value


def _plain_array(array: np.ndarray[Any, Any], name: str) -> np.ndarray[Any, Any]:
    if array.dtype.kind in TEXT_TYPES:
        return np.array(take_apart(array.tolist(), name), dtype=array.dtype)
    if array.dtype.newbyteorder("<").str not in NUMBER_TYPES:
        raise InputError(f"Cannot save {name}: a model file holds no {array.dtype} values.")
    return array


def _values(value: Any, name: str) -> dict[str, Any]:
    kind: type = type(value)
    if not hints.is_saveable(kind):
        raise InputError(
            f"Cannot save {name}, which is of type {kind.__name__}: a model file holds "
            "fewrows estimators with plain values as parameters, and no code. Use pickle instead."
        )
    return {key: vars(value)[key] for key in hints.saved_types(kind) if key in vars(value)}

"""Values to JSON and blocks of bytes, and back. docs/model-file.md describes each form."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fewrows.errors import InputError
from fewrows.modelfile import hints
from fewrows.numerics.records import Record, field_types, require

_NUMBER_TYPES = frozenset(np.dtype(code).newbyteorder("<").str for code in "?bBhHiIqQefd")
_TEXT_TYPES = {"U": str, "O": object}
_MAX_TEXT_ARRAY_CHARACTERS = 10**8


@dataclass
class Encoder:
    """Turns values into JSON data, and collects their arrays' bytes in ``blocks``."""

    blocks: list[bytes] = field(default_factory=list)

    def encode(self, value: Any, name: str) -> Any:
        """Return ``value`` as JSON data; ``name`` is for the error if it has no such form."""
        match value:
            case np.number() | np.bool_():
                return self.encode(value.item(), name)
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case list() | range():
                return [self.encode(item, name) for item in value]
            case tuple():
                return {"tuple": self.encode(list(value), name)}
            case dict():
                return {"dict": self.encode([list(item) for item in value.items()], name)}
            case np.ndarray() | pd.Index() | pd.Series():
                return self._array(np.asarray(value), name)
            case Record():
                return {"record": type(value).__name__, "fields": self._each(vars(value))}
        return self._estimator(value, name)

    def _each(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self.encode(value, name) for name, value in values.items()}

    def _array(self, array: np.ndarray[Any, Any], name: str) -> dict[str, Any]:
        if array.dtype.kind in _TEXT_TYPES:
            return {"values": self.encode(array.tolist(), name), "kind": array.dtype.kind}
        dtype = array.dtype.newbyteorder("<")
        if dtype.str not in _NUMBER_TYPES:
            raise InputError(f"Cannot save {name}: a model file holds no {array.dtype} values.")
        self.blocks.append(array.astype(dtype).tobytes())
        return {"array": len(self.blocks) - 1, "dtype": dtype.str, "shape": list(array.shape)}

    def _estimator(self, model: Any, name: str) -> dict[str, Any]:
        kind = type(model).__name__
        if kind not in hints.ESTIMATORS or hints.estimator_class(kind) is not type(model):
            raise InputError(
                f"Cannot save {name}, which is of type {kind}: a model file holds fewrows "
                "estimators with plain values as parameters, and no code. Use pickle instead."
            )
        declared = hints.fitted_types(hints.estimator_class(kind))
        fitted = {key: vars(model)[key] for key in declared if key in vars(model)}
        return {
            "estimator": kind,
            "parameters": self._each(model.get_params(deep=False)),
            "fitted": self._each(fitted),
        }


@dataclass
class Decoder:
    """Rebuilds values, calling only the constructors that the annotations allow."""

    blocks: list[bytes]

    def decode(self, data: Any, hint: Any = Any) -> Any:
        match data:
            case None | bool() | int() | float() | str():
                return data
            case list():
                return [self.decode(item, hint) for item in data]
            case {"float": "inf" | "-inf" | "nan" as text}:
                return float(text)
            case {"tuple": list(items)}:
                return tuple(self.decode(items, hint))
            case {"dict": list(pairs)}:
                return dict(self.decode(pairs, hint))
            case {"values": list(values), "kind": str(kind)}:
                return _text_array(self.decode(values), kind)
            case {"array": int(index), "dtype": str(dtype), "shape": list(shape)}:
                return self._array(index, dtype, shape)
            case {"record": str(name), "fields": dict(fields)}:
                record_type = hints.record_class(name, hint)
                return record_type(**self._typed(fields, field_types(record_type)))
            case {"estimator": str(name), "parameters": dict(parameters), "fitted": dict(fitted)}:
                return self._estimator(hints.estimator_class(name), parameters, fitted)
        raise ValueError("it holds a value of an unknown form")

    def _typed(self, data: dict[str, Any], types: dict[str, Any]) -> dict[str, Any]:
        values = {name: self.decode(item, types[name]) for name, item in data.items()}
        hints.check_types(values, types)
        return values

    def _array(self, index: int, dtype: str, shape: list[int]) -> np.ndarray[Any, Any]:
        require(dtype in _NUMBER_TYPES, f"arrays of type {dtype!r} are not allowed")
        require(0 <= index < len(self.blocks), f"array {index} is missing")
        # Each block is used once, so that a small file cannot unfold into many large arrays.
        block, self.blocks[index] = self.blocks[index], b""
        return np.frombuffer(block, dtype).reshape(shape).copy()

    def _estimator(self, kind: Any, parameters: dict[str, Any], fitted: dict[str, Any]) -> Any:
        model = kind(**{name: self.decode(item) for name, item in parameters.items()})
        types = hints.fitted_types(kind)
        missing = set(types) - set(fitted) - {hints.OPTIONAL_ATTRIBUTE}
        require(not missing, f"{kind.__name__} lacks {', '.join(sorted(missing))}")
        vars(model).update(self._typed(fitted, types))
        return model


def _text_array(values: list[Any], kind: str) -> np.ndarray[Any, Any]:
    allowed = str if kind == "U" else str | int | float
    require(all(isinstance(value, allowed) for value in values), "a label is of the wrong type")
    if kind == "U":  # NumPy pads every entry to the longest.
        padded = len(values) * max(map(len, values), default=0)
        require(padded <= _MAX_TEXT_ARRAY_CHARACTERS, "a text array is too large")
    return np.array(values, dtype=_TEXT_TYPES[kind])

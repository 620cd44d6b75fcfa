"""Plain values to JSON and blocks of bytes, and back. docs/model-file.md describes each form."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fewrows.core.records import require

NUMBER_TYPES = frozenset(np.dtype(code).newbyteorder("<").str for code in "?bBhHiIqQefd")
TEXT_TYPES = {"U": str, "O": object}
_MAX_TEXT_ARRAY_CHARACTERS = 10**8


@dataclass
class Part:
    """A record or an estimator as a file holds it: a wire name and values, with no class."""

    name: str
    values: dict[str, Any]
    is_estimator: bool = False


@dataclass
class Encoder:
    """Turns plain values and parts into JSON data, and collects the arrays' bytes in ``blocks``."""

    blocks: list[bytes] = field(default_factory=list)

    def encode(self, value: Any) -> Any:
        match value:
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case list():
                return [self.encode(item) for item in value]
            case tuple():
                return {"tuple": self.encode(list(value))}
            case dict():
                return {"dict": self.encode([list(item) for item in value.items()])}
            case np.ndarray() if value.dtype.kind in TEXT_TYPES:
                return {"values": self.encode(value.tolist()), "kind": value.dtype.kind}
            case np.ndarray():
                dtype = value.dtype.newbyteorder("<")
                self.blocks.append(value.astype(dtype).tobytes())
                return {"array": len(self.blocks) - 1, "dtype": dtype.str, "shape": [*value.shape]}
            case Part(name, values, is_estimator):
                fields = {key: self.encode(item) for key, item in values.items()}
                if not is_estimator:
                    return {"record": name, "fields": fields}
                fitted = {key: fields.pop(key) for key in values if key.endswith("_")}
                return {"estimator": name, "parameters": fields, "fitted": fitted}
        return value


@dataclass
class Decoder:
    """Turns JSON data back into plain values and parts, and lists the latter in ``parts``."""

    blocks: list[bytes]
    parts: list[Part] = field(default_factory=list)

    def decode(self, data: Any) -> Any:
        match data:
            case None | bool() | int() | float() | str():
                return data
            case list():
                return [self.decode(item) for item in data]
            case {"float": "inf" | "-inf" | "nan" as text}:
                return float(text)
            case {"tuple": list(items)}:
                return tuple(self.decode(items))
            case {"dict": list(pairs)}:
                return dict(self.decode(pairs))
            case {"values": list(values), "kind": str(kind)}:
                return _text_array(self.decode(values), kind)
            case {"array": int(index), "dtype": str(dtype), "shape": list(shape)}:
                return self._array(index, dtype, shape)
            case {"record": str(name), "fields": dict(fields)}:
                return self._part(name, fields, is_estimator=False)
            case {"estimator": str(name), "parameters": dict(parameters), "fitted": dict(fitted)}:
                return self._part(name, parameters | fitted, is_estimator=True)
        raise ValueError("it holds a value of an unknown form")

    def _part(self, name: str, data: dict[str, Any], is_estimator: bool) -> Part:
        part = Part(name, {key: self.decode(item) for key, item in data.items()}, is_estimator)
        self.parts.append(part)
        return part

    def _array(self, index: int, dtype: str, shape: list[int]) -> np.ndarray[Any, Any]:
        require(dtype in NUMBER_TYPES, f"arrays of type {dtype!r} are not allowed")
        require(0 <= index < len(self.blocks), f"array {index} is missing")
        # Each block is used once, so that a small file cannot unfold into many large arrays.
        block, self.blocks[index] = self.blocks[index], b""
        return np.frombuffer(block, dtype).reshape(shape).copy()


def _text_array(values: list[Any], kind: str) -> np.ndarray[Any, Any]:
    allowed = str if kind == "U" else str | int | float
    require(all(isinstance(value, allowed) for value in values), "a label is of the wrong type")
    if kind == "U":  # NumPy pads every entry to the longest.
        padded = len(values) * max(map(len, values), default=0)
        require(padded <= _MAX_TEXT_ARRAY_CHARACTERS, "a text array is too large")
    return np.array(values, dtype=TEXT_TYPES[kind])

"""The base of fitted models: frozen plain data, which predicts in NumPy and gets saved."""

from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, dataclass_transform, get_args, get_origin, get_type_hints

import numpy as np


@dataclass_transform(frozen_default=True, eq_default=False)
class Record:
    """Base of every fitted record. A subclass becomes a frozen dataclass.

    A field is a bool, int, float, str, ``Literal``, array or other record; or a tuple, a dict
    with text keys or a union (``| None``) of those. An array names its axes, as in
    ``Annotated[Floats, "features classes"]``, and axes of one name must be of one length, which
    an int field called ``n_<name>`` also fixes.

    A model file knows a record by its ``wire_name``, which is the class's name unless the class
    sets it. ``modelfile/versions.py`` lists how the fields have changed.
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)

    def __post_init__(self) -> None:
        record_type: type = type(self)
        lengths: dict[str, int] = {}
        for name, axes in _array_axes(record_type).items():
            array = getattr(self, name)
            require(array.ndim == len(axes), f"{name} must have the axes {axes}")
            for axis, length in zip(axes, array.shape, strict=True):
                expected = lengths.setdefault(axis, vars(self).get(f"n_{axis}", length))
                require(length == expected, f"{name} has {length} {axis}, not {expected}")
            frozen = array.view()
            frozen.flags.writeable = False
            object.__setattr__(self, name, frozen)
        self.check()

    def check(self) -> None:
        """Raise ValueError for what shapes do not show: a bad index, a cycle, parts that differ."""


def require(condition: bool | np.bool_, problem: str) -> None:
    """Raise ValueError with ``problem`` unless ``condition`` holds."""
    if not condition:
        raise ValueError(problem)


@cache
def field_types(record_type: Any) -> dict[str, Any]:
    """Return each field's annotation, by name."""
    hints = get_type_hints(record_type, include_extras=True)
    return {field.name: hints[field.name] for field in fields(record_type)}


@cache
def _array_axes(record_type: Any) -> dict[str, list[str]]:
    return {
        name: get_args(hint)[1].split()
        for name, hint in field_types(record_type).items()
        if get_origin(hint) is Annotated
    }

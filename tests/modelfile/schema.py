"""The format that the source's annotations describe, as {wire name: {field: type}}."""

from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np

import fewrows
from fewrows.equation.recalibration import Recalibrated
from fewrows.modelfile import hints
from fewrows.table.origin import Origin


def saved_classes():
    public = [getattr(fewrows, name) for name in fewrows.__all__]
    found = [Origin, Recalibrated, *filter(hints.is_saveable, public)]
    for kind in found:
        named = (c for hint in hints.saved_types(kind).values() for c in hints.classes_in(hint))
        found += [c for c in dict.fromkeys(named) if c not in found]
    return found


def current_schema(unknown=()):
    """Leave the ``unknown`` wire names out, as an older version would."""
    return {
        hints.wire_name(kind): {
            field: _spelled(hint, unknown) for field, hint in hints.saved_types(kind).items()
        }
        for kind in saved_classes()
        if hints.wire_name(kind) not in unknown
    }


def _spelled(hint, unknown):
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return f"{_spelled(arguments[0], unknown)}, {len(arguments[1].split())} axes"
    if origin in (Union, UnionType):
        return " | ".join(sorted({_spelled(option, unknown) for option in arguments} - {*unknown}))
    if origin is Literal:
        return " | ".join(sorted(map(repr, arguments)))
    if origin is np.ndarray:
        (scalar,) = get_args(arguments[1])
        return f"array of {'labels' if scalar is Any else np.dtype(scalar).name}"
    if origin is not None:
        return f"{origin.__name__}[{', '.join(_spelled(item, unknown) for item in arguments)}]"
    return {Ellipsis: "...", NoneType: "None"}.get(hint) or hints.wire_name(hint)

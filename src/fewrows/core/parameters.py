"""Checks of single parameters. Unlike scikit-learn's `check_scalar`, they refuse NaN."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from fewrows.core.errors import InputError


def check_option(name: str, value: Any, options: Collection[Any]) -> None:
    if not any(
        value is option or (isinstance(value, str) and value == option) for option in options
    ):
        raise _refusal(name, f"one of {', '.join(map(repr, options))}", value)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise _refusal(name, "True or False", value)
    return bool(value)


def check_count(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    if not (isinstance(value, Integral) and _is_between(value, least, most)):
        raise _refusal(name, f"a whole number{_limits(least, most)}", value)
    return int(value)


def check_between(name: str, value: Any, least: float, most: float = math.inf) -> float:
    if not _is_between(value, least, most):
        raise _refusal(name, f"a finite number{_limits(least, most)}", value)
    return float(value)


def check_fraction(name: str, value: Any) -> float:
    if not (_is_between(value, 0, 1) and 0 < value < 1):
        raise _refusal(name, "a number above 0 and below 1, such as 0.9", value)
    return float(value)


def check_positive(name: str, value: Any, most: float = math.inf) -> float:
    if not (_is_between(value, 0, most) and value > 0):
        limit = "" if most == math.inf else f", at most {most:g}"
        raise _refusal(name, f"a positive number{limit}", value)
    return float(value)


def _is_between(value: Any, least: float, most: float) -> bool:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and math.isfinite(value) and least <= value <= most


def _limits(least: float, most: float) -> str:
    return f", {least} or more" if most == math.inf else f" from {least} to {most}"


def _refusal(name: str, expected: str, value: Any) -> InputError:
    return InputError(f"{name} must be {expected}; got {value!r}.")

"""The number formats that the page, the notebook and the terminal share."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fewrows.outcomes.metric import Metric


def percent(share: float, digits: int = 0) -> str:
    """Format a share, so that only none reads as 0% and only all as 100%."""
    if np.isnan(share):
        return "–"
    step = 10.0 ** -(digits + 2)
    if 1e-9 < share < step / 2:
        return f"<{step:.{digits}%}"
    if 1e-9 < 1 - share < step / 2:
        return f">{1 - step:.{digits}%}"
    return f"{share:z.{digits}%}"


def significant(value: float, digits: int = 3) -> str:
    """Format a number of any size to that many digits, but keep all before the point."""
    if not value or not 1e-9 <= abs(value) < 1e12:
        return _with_minus(f"{value:z.{digits}g}")
    decimals = digits - 1 - int(np.floor(np.log10(abs(value))))
    return _with_minus(f"{value:,.{max(decimals, 0)}f}")


def as_measured(value: float | str) -> str:
    """Format a cell's value with no more digits than it needs. A date is text already."""
    if isinstance(value, str):
        return value
    if 1e-9 <= abs(value) < 1e-4:
        return significant(value, 4).rstrip("0")
    return _with_minus(f"{value:z.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:z.4g}")


def score(value: float, metric: Metric) -> str:
    """Format a metric's value. One that has an ideal is not known well enough for 3 decimals."""
    value *= metric.shown_times
    if metric.is_share:
        return percent(value, 1)
    if metric.has_units or abs(value) >= 100:
        return significant(value)
    return _with_minus(f"{value:z.{3 if metric.ideal is None else 2}f}")


def difference(value: float, metric: Metric) -> str:
    """Format a difference in a metric, with a further digit and its sign if it rounds to zero."""
    size = f"{abs(value):.1%}" if metric.is_share else score(abs(value), metric)
    if abs(value) > 1e-12 and not size.strip("0.%"):
        size = f"{abs(value):.2%}" if metric.is_share else f"{abs(value) * metric.shown_times:.4f}"
    return f"{'−' if value < -1e-12 else '+'}{size}"


def with_interval(row: Any, metric: Metric, is_difference: bool = False) -> str:
    """Return "estimate (low to high)" for a row of a summary, or the estimate if that is all."""
    shown = difference if is_difference else score
    estimate, low, high = (shown(value, metric) for value in (row.estimate, row.low, row.high))
    return estimate if np.isnan(row.low) else f"{estimate} ({low} to {high})"


def p_value(p: float) -> str:
    """Format a p-value, with a further digit where rounding would hide its side of 0.05."""
    if p < 0.001:
        return "p < 0.001"
    return f"p = {p:.3f}" if p < 0.01 or 0.045 <= p < 0.055 else f"p = {p:.2f}"


def named(metric: Metric, value: str) -> str:
    """Put a metric's name before its value, and keep a horizon from running into it."""
    return f"{metric.name} of {value}" if metric.name[-1].isdecimal() else f"{metric.name} {value}"


def listed(items: Iterable[str], most: int | None = None) -> str:
    """Return "a", "a and b" or "a, b and c", and count any beyond the ``most``."""
    names = list(items)
    if most is not None and len(names) > most + 1:
        names[most:] = [f"{len(names) - most:,} more"]
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def led_by(first: Sequence[str], names: Iterable[str]) -> list[str]:
    """Return the names, with any of ``first`` ahead of the others."""
    return sorted(names, key=lambda name: first.index(name) if name in first else len(first))


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def _with_minus(number: str) -> str:
    return f"−{number[1:]}" if number.startswith("-") else number

"""What a printed ratio compares: a level with its reference, or a number a round step apart."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.errors import InputError
from fewrows.core.wording import quoted, some

_UNEXPOSED = re.compile(
    r"(?:0(?![.,]?\d).*|0[.,]0+)"
    r"|(?:\d+[\W_]+)?(?:no|non|not|none|never|without|false|absent|negative|neg|normal|healthy"
    r"|untreated|unexposed|controls?|ctrl|placebo|sham|vehicle|usual care)(?:[\W_].*)?",
    re.IGNORECASE,
)
_UNANSWERED = re.compile(
    r"known|answer|data|response|record|stated|reported|available|applicable|done|sure",
    re.IGNORECASE,
)
_DAYS_IN_A_YEAR = 365.25


class Step(NamedTuple):
    size: float
    """In the column's own units, which for a date are days."""
    text: str
    """As it follows "per": "10", or for a date "5 years"."""


def reference_level(
    column: str,
    levels: Sequence[str],
    counts: Sequence[float],
    asked: str | None = None,
    declared: Sequence[str] = (),
) -> int:
    """Return the position of the level with which the others are compared.

    It is the one ``asked`` for; else one that reads as no, 0, control or placebo; else the first
    that the file ``declared``; else the commonest. A level whose count is 0 is never chosen.
    """
    present = [at for at in np.argsort(-np.asarray(counts), kind="stable").tolist() if counts[at]]
    if asked is not None:
        for at in present:
            if levels[at].strip().casefold() == asked.strip().casefold():
                return at
        raise InputError(
            f"--reference names {quoted(asked)}, but the levels of {quoted(column)} with enough "
            f"rows are {some([quoted(levels[at]) for at in present], shown=10)}."
        )
    unexposed = [
        at
        for at in present
        if _UNEXPOSED.fullmatch(levels[at].strip()) and not _UNANSWERED.search(levels[at])
    ]
    first = [at for level in declared for at in present if levels[at] == level]
    return [*unexposed, *first, *present, 0][0]


def round_step(sd: float, quantiles: Floats, is_date: bool = False) -> Step:
    """Return the largest of ... 0.5, 1, 5, 10, 50 ... that is at most 1.25 standard deviations.

    It is at least 1 if most of the column's ``quantiles`` are whole numbers, as those of a count or
    a score are.
    """
    if is_date:
        unit, days = ("year", _DAYS_IN_A_YEAR) if sd > _DAYS_IN_A_YEAR / 2 else ("day", 1.0)
        count = max(1.0, _round_below(sd / days))
        return Step(count * days, f"{count:g} {unit}{'' if count == 1 else 's'}")
    size = _round_below(sd)
    if np.mean(quantiles % 1 == 0) > 0.75:
        size = max(size, 1.0)
    return Step(size, f"{size:,.0f}" if 1 <= size < 1e9 else f"{size:g}")


def _round_below(sd: float) -> float:
    digit, power = f"{1.25 * (sd or 1.0):e}".split("e")
    return float(f"{5 if float(digit) >= 5 else 1}e{power}")

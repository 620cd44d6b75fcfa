"""What an equation predicts, as its printed form and its calculator both need to say it."""

from dataclasses import dataclass
from typing import Any, Literal

from fewrows.core.errors import InputError
from fewrows.linear.model import CumulativeLink, HazardLink, IdentityLink
from fewrows.numerics.survival import check_times

Form = Literal["two", "ordered", "several", "number", "time"]


@dataclass(frozen=True)
class Subject:
    form: Form
    target: str | None
    labels: tuple[str, ...] = ()
    """The classes, in the order of the link's probabilities."""
    positive: int | None = None
    """The class of interest, among the labels."""
    horizon: float | None = None


def subject_of(equation: Any, target: str | None, positive: Any, horizon: float | None) -> Subject:
    """Settle the form, and the defaults: the second of two classes, and the model's own horizon."""
    link = equation.model_.link
    if isinstance(link, IdentityLink):
        return Subject("number", target)
    if isinstance(link, HazardLink):
        horizon = link.horizon if horizon is None else horizon
        return Subject("time", target, horizon=float(check_times(horizon)[0]))
    labels = tuple(map(str, equation._ranked_classes().tolist()))
    if positive is not None and str(positive) not in labels:
        raise InputError(f"The positive class {positive!r} is none of the labels: {list(labels)}.")
    index = None if positive is None else labels.index(str(positive))
    if len(labels) == 2:
        return Subject("two", target, labels, 1 if index is None else index)
    return Subject(
        "ordered" if isinstance(link, CumulativeLink) else "several", target, labels, index
    )

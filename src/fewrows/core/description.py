"""What an estimator says of itself, so that the report and the command line need not know it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Description:
    """The answer of an estimator's ``_describe``, which works before ``fit`` as well as after."""

    name: str
    """Its key in a blend's ``members_``."""
    title: str
    summary: str
    """What follows "The model was" in a paper, with the citation."""
    explanation: str = ""
    """How it works, in a sentence or two for a reader who is no specialist."""
    holds_rows: bool = False
    """Whether sharing the model shares training rows."""
    plots: tuple[str, ...] = ()
    """The names of the report's plots that show what it learned."""
    reads_tables: bool = False
    """Whether it takes a raw table, and so has ``categorical`` and ``encoder_``."""
    members: tuple["Description", ...] = ()
    remarks: tuple[str, ...] = ()
    """Further sentences for a paper."""


def is_ours(model: Any) -> bool:
    return hasattr(model, "_describe")


def describe_model(model: Any) -> Description:
    """Return the model's own description or, if it has none, one made from its ``repr``."""
    if is_ours(model):
        return model._describe()
    kind = type(model).__name__
    return Description(name=kind, title=kind, summary=" ".join(repr(model).split()))

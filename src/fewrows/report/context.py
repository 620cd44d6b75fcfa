"""What the report says about a run and cannot learn from the rows or the model."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class RunContext:
    """Where the rows came from, and how to repeat the run."""

    table: str | None = None
    target: str | None = None
    event: str | None = None
    """For a time, what ends it: its column, and any code."""
    title: str | None = None
    """The calculator's heading."""
    group: str | None = None
    references: Mapping[str, str] = field(default_factory=dict)
    """By column, the level that the user asked to compare the others with."""
    rows_left_out: Mapping[str, int] = field(default_factory=dict)
    """How many rows were left out, by reason."""
    notes: tuple[str, ...] = ()
    """Sentences on how the file was read."""
    command: str | None = None

"""How a saved class can change. ``apply`` brings an older file's values up to date."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fewrows.modelfile.codec import Part

Values = dict[str, Any]


@dataclass(frozen=True)
class Gained:
    """A new field. ``before`` is its value in older files, or a function of their other values."""

    owner: str
    field: str
    before: Any

    def apply(self, values: Values) -> None:
        values[self.field] = self.before(values) if callable(self.before) else self.before


@dataclass(frozen=True)
class Lost:
    """A field that is no longer kept."""

    owner: str
    field: str

    def apply(self, values: Values) -> None:
        del values[self.field]


@dataclass(frozen=True)
class Renamed:
    """A field under a new name."""

    owner: str
    old: str
    field: str

    def apply(self, values: Values) -> None:
        values[self.field] = values.pop(self.old)


@dataclass(frozen=True)
class Widened:
    """A field whose type allows more than before, so that older values still fit it."""

    owner: str
    field: str

    def apply(self, values: Values) -> None:
        pass


Change = Gained | Lost | Renamed | Widened
History = Mapping[int, Sequence[Change]]


def upgrade(parts: list[Part], version: int, steps: History) -> None:
    """Take parts of that version through each later step."""
    for change in (change for later in steps if later > version for change in steps[later]):
        for part in parts:
            if part.name == change.owner:
                change.apply(part.values)

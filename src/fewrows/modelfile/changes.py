"""The ways in which the format can change, each with its way there and its way back.

``apply`` brings a part's values up to date. ``undo`` takes them back, and says whether the
older version can hold them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fewrows.modelfile.codec import Encoder, Part

Values = dict[str, Any]


@dataclass(frozen=True)
class Added:
    """A new record or estimator."""

    owner: str

    def apply(self, values: Values) -> None:
        pass

    def undo(self, values: Values) -> bool:
        return False


@dataclass(frozen=True)
class Gained:
    """A new field. ``before`` is its value in older files, or a function of their other values."""

    owner: str
    field: str
    before: Any

    def apply(self, values: Values) -> None:
        values[self.field] = self._before(values)

    def undo(self, values: Values) -> bool:
        now, before = Encoder(), Encoder()
        same_form = now.encode(values.pop(self.field)) == before.encode(self._before(values))
        return same_form and now.blocks == before.blocks

    def _before(self, values: Values) -> Any:
        return self.before(values) if callable(self.before) else self.before


@dataclass(frozen=True)
class Lost:
    """A field that is no longer kept, and that older releases cannot do without."""

    owner: str
    field: str

    def apply(self, values: Values) -> None:
        del values[self.field]

    def undo(self, values: Values) -> bool:
        return False


@dataclass(frozen=True)
class Renamed:
    """A field under a new name."""

    owner: str
    old: str
    field: str

    def apply(self, values: Values) -> None:
        values[self.field] = values.pop(self.old)

    def undo(self, values: Values) -> bool:
        values[self.old] = values.pop(self.field)
        return True


@dataclass(frozen=True)
class Widened:
    """A field that may now hold more. ``is_new`` tells a value that older releases don't know."""

    owner: str
    field: str
    is_new: Callable[[Any], bool]

    def apply(self, values: Values) -> None:
        pass

    def undo(self, values: Values) -> bool:
        return not self.is_new(values[self.field])


Change = Added | Gained | Lost | Renamed | Widened
History = Mapping[int, Sequence[Change]]


def upgrade(parts: list[Part], version: int, steps: History) -> None:
    """Take parts of that version through each later step."""
    for change in (change for later in steps if later > version for change in steps[later]):
        for part in parts:
            if part.name == change.owner:
                change.apply(part.values)


def downgrade(parts: list[Part], steps: History) -> int:
    """Take the parts back to the lowest version that can hold them all, and return it."""
    for version in reversed(list(steps)):
        older = [(part, dict(part.values)) for part in parts]
        for change in reversed(steps[version]):
            if not all(change.undo(values) for part, values in older if part.name == change.owner):
                return version
        for part, values in older:
            part.values = values
    return 1

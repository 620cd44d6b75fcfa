"""The columns that a user gives a part to play, and where in a table they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

from fewrows.core.errors import InputError
from fewrows.core.wording import quoted
from fewrows.table.names import numbered, require_columns

_OUTCOME = ("target", "event")
_NO_INPUT = ("id", "group", "versus", "ignore")
_INPUT = ("added", "keep")
_CLASHES = (
    ("target", "event"),
    *product(_OUTCOME, (*_NO_INPUT, "by", *_INPUT)),
    *product(_NO_INPUT, _INPUT),
)


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The options of the same names. Columns and labels may be in any case or spacing."""

    target: str
    outcome: Literal["classes", "ordered", "number"] | None = None
    order: Sequence[str] = ()
    event: str | None = None
    positive: str | None = None
    censored: Sequence[str] = ()
    id: str | None = None
    group: str | None = None
    versus: str | None = None
    by: Sequence[str] = ()
    added: Sequence[str] = ()
    keep: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.event is not None and (self.outcome or self.order):
            other = "--outcome" if self.outcome else "--order"
            raise InputError(f"--event makes the target a time, so leave out {other}.")
        if self.censored and self.event is None:
            raise InputError("--censored is for a time to an event, so give --event too.")
        if self.order and self.outcome not in (None, "ordered"):
            raise InputError(f"--order is for ordered classes, not for --outcome {self.outcome}.")

    @property
    def landmarks(self) -> list[str]:
        """The names by which the header can be known."""
        return [name for role in (*_OUTCOME, "id", "group") for name in self._named(role)]

    def locate(self, names: Sequence[str]) -> "Places":
        found = {}
        for role in (*_OUTCOME, *_NO_INPUT, *_INPUT, "by", "categorical"):
            # Only a role that takes several columns can pick among those of one name.
            among = names if isinstance(getattr(self, role), str) else numbered(names)
            positions = require_columns(self._named(role), among, f"which --{role} names")
            found[role] = list(dict.fromkeys(positions))
        for one, other in _CLASHES:
            if shared := set(found[one]).intersection(found[other]):
                name = quoted(names[min(shared)])
                raise InputError(f"Column {name} cannot be both --{one} and --{other}.")
        return Places(**found)

    def _named(self, role: str) -> list[str]:
        given = getattr(self, role)
        return [given] if isinstance(given, str) else list(given or ())


@dataclass(frozen=True, kw_only=True)
class Places:
    """The positions of each role's columns."""

    target: list[int]
    event: list[int]
    id: list[int]
    group: list[int]
    versus: list[int]
    by: list[int]
    added: list[int]
    keep: list[int]
    ignore: list[int]
    categorical: list[int]

    @property
    def not_inputs(self) -> set[int]:
        return {position for role in (*_OUTCOME, *_NO_INPUT) for position in getattr(self, role)}

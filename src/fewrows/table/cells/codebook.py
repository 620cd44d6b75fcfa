"""What a file declares about its columns, beyond their cells."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

from fewrows.core.records import Record

_LONGEST_TITLE = 80
_ATTRIBUTE = "fewrows.codebook"


class Declaration(Record):
    """One column's entry. Codes are text, as a spreadsheet shows them: "1", not "1.0"."""

    label: str = ""
    unit: str = ""
    value_labels: dict[str, str] = field(default_factory=dict)
    """The label of each code that is not a missing code, in the file's order."""
    is_ordinal: bool = False
    """Whether the file says that the order is a ranking."""
    format: Literal["", "date", "duration"] = ""
    missing_codes: tuple[str, ...] = ()
    missing_range: tuple[float, ...] = ()
    """The lowest and highest of a range of missing codes, if there is one."""
    is_weight: bool = False
    is_share: bool = False
    """Whether it is the outcome, and was typed in percent, from 0% to 100%."""

    def with_levels(self, levels: Sequence[str], is_ordinal: bool) -> "Declaration":
        """Declare a categorical's order, unless that is only the alphabet's."""
        if self.value_labels or (not is_ordinal and list(levels) == sorted(levels)):
            return self
        return replace(self, value_labels={v: v for v in levels}, is_ordinal=is_ordinal)

    def in_order(self, levels: Iterable[str]) -> tuple[str, ...]:
        """Sort levels as declared, with undeclared ones last."""
        rank = {label: at for at, label in enumerate(dict.fromkeys(self.value_labels.values()))}
        return tuple(sorted(levels, key=lambda level: rank.get(level, len(rank))))


NOTHING_DECLARED = Declaration()


class Codebook(Record):
    """Declarations by column name. Any name may be looked up, and most declare nothing."""

    columns: dict[str, Declaration] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Declaration:
        return self.columns.get(name, NOTHING_DECLARED)

    def label(self, name: str) -> str:
        """Return the column's label, or its name if the label is absent, long or shared."""
        label = self[name].label
        return label if 0 < len(label) <= _LONGEST_TITLE and self._uses[label] == 1 else name

    def title(self, name: str) -> str:
        """Return what a page calls the column, such as "Systolic pressure (mmHg)"."""
        label, unit = self.label(name), self[name].unit
        is_stated = not unit or label.endswith((f"({unit})", f"[{unit}]"))
        return label if is_stated else f"{label} ({unit})"

    @property
    def weight(self) -> str | None:
        """The column by which the file weights its cases."""
        return next((name for name, column in self.columns.items() if column.is_weight), None)

    @staticmethod
    def of_declared(declared: Mapping[str, Declaration]) -> "Codebook":
        """Leave out the columns that declare nothing, which in a wide table are thousands."""
        nothing = vars(NOTHING_DECLARED)
        return Codebook({name: d for name, d in declared.items() if vars(d) != nothing})

    def without(self, names: Iterable[str]) -> "Codebook":
        return Codebook({name: self[name] for name in sorted(self.columns.keys() - set(names))})

    def attach(self, frame: Any) -> Any:
        """Put the codebook in a pandas frame's ``attrs``, where a model's ``fit`` finds it."""
        if self.columns:
            # As one string, since pandas copies attrs at every step and saves them as JSON.
            frame.attrs[_ATTRIBUTE] = json.dumps(asdict(self)["columns"])
        return frame

    @staticmethod
    def of(table: Any) -> "Codebook":
        """Return the codebook that is attached to a table, or an empty one."""
        return _parsed(getattr(table, "attrs", {}).get(_ATTRIBUTE, "{}"))

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(column.label for column in self.columns.values())


@lru_cache(maxsize=4)
def _parsed(text: str) -> Codebook:
    def declaration(fields: dict[str, Any]) -> Declaration:
        fields |= {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
        return Declaration(**fields)

    return Codebook({name: declaration(fields) for name, fields in json.loads(text).items()})

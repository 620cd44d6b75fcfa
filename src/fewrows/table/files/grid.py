"""What every format is reduced to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fewrows.core.wording import option
from fewrows.table.cells.codebook import Declaration
from fewrows.table.cells.notation import Notation

Row = tuple[int, list[Any]]
"""The row's number as the user sees it, and its cells. A blank row has no cells."""


class MergedCopy(str):
    """A merged cell's text in the further rows that it covers."""


@dataclass(frozen=True)
class Grid:
    name: str
    description: str
    """The format in a few words, for ``fewrows inspect``."""
    rows: Callable[[], Iterator[Row]]
    """Each call starts again from the top."""
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    """None unless the file is text."""
    faults: Sequence[str] = ()
    """Notes on why cells are empty that should not be."""
    holds_only_data: bool = False
    """Whether the format rules out anything but the names, which are row 0, and the data."""
    declared: Mapping[str, Declaration] = field(default_factory=dict)
    categories: frozenset[str] = frozenset()
    """The columns that the file marks as categories."""
    counts_from_1904: bool = False
    """Whether a day number is one of a workbook from an old Mac."""
    key: str | None = None
    """The column by which two tables were joined."""
    notations: Mapping[str, Notation] = field(default_factory=dict)
    """For each column of joined tables, that of its own file."""


def windows_1252_note(name: str) -> str:
    return (
        f"{name} is not Unicode, and was read as Windows-1252. If its letters look wrong, set "
        f"{option('encoding')}."
    )


def without_copies(cells: list[Any]) -> list[Any]:
    """Blank the copies of merged cells, lest a header's look like values that recur."""
    if MergedCopy not in set(map(type, cells)):
        return cells
    return ["" if isinstance(cell, MergedCopy) else cell for cell in cells]


def numbered_rows(cells: list[list[Any]]) -> Iterator[Row]:
    for number, row in enumerate(cells, 1):
        yield number, row if any(str(cell).strip() for cell in row) else []

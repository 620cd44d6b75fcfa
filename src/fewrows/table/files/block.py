"""A run of data rows, whose cells are made only for the columns that are asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.table.cells.distinct import Cells, text_of
from fewrows.table.cells.numbers import parse_number, parse_numbers

_COLUMNS_SUMMED = 10


@dataclass(frozen=True)
class Block:
    lines: Ints
    """Each row's number in the file."""
    column: Callable[[int], NDArray[np.object_]]
    """Gives a column as it is in the file."""
    is_plain: Bools
    """The columns that are already read: each cell is missing, or a number beyond doubt."""
    numbers: Floats
    """(rows, columns); NaN in the other columns."""

    @classmethod
    def of(cls, lines: Ints, rows: Sequence[list[Any]]) -> Self:
        cells = np.array(rows, dtype=object)
        nothing = np.broadcast_to(np.nan, cells.shape)
        return cls(lines, lambda position: cells[:, position], np.isfinite(nothing[0]), nothing)

    def take(self, rows: Bools) -> "Block":
        if rows.all():
            return self
        return Block(
            self.lines[rows], lambda at: self.column(at)[rows], self.is_plain, self.numbers[rows]
        )

    def cells(self, position: int) -> Cells:
        return Cells.of(self.column(position))

    def texts(self, position: int) -> list[str]:
        """Return a column as typed, missing markers included."""
        return [text_of(cell) for cell in self.column(position).tolist()]

    def ends_in_totals(self) -> bool:
        """Recognise a last row of totals by its sums, whatever it is called and in any language."""
        matches = []
        for column in islice(self._ending_in_numbers(), _COLUMNS_SUMMED):
            parts, last = np.nan_to_num(column[:-1], posinf=0, neginf=0), column[-1]
            adds_up = abs(parts.sum() - last) < 1e-3 * abs(last)
            matches.append(adds_up and np.count_nonzero(parts) > 2)
        return bool(sum(matches) >= max(2, len(matches) / 2))

    def _ending_in_numbers(self) -> Iterator[Floats]:
        for position, is_plain in enumerate(self.is_plain.tolist()):
            if is_plain and np.isfinite(self.numbers[-1, position]):
                yield self.numbers[:, position]
            elif not is_plain and np.isfinite(parse_number(self.column(position)[-1])):
                yield parse_numbers(self.column(position).tolist(), ".")

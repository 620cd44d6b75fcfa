"""The codes that a user declares to stand for a missing value."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from fewrows.core.wording import quoted, some
from fewrows.table.cells.numbers import parse_numbers
from fewrows.table.cells.raw import RawTable
from fewrows.table.names import locate


def blank_codes(table: RawTable, declared: Sequence[str]) -> None:
    """Make each "CODE" missing in every column, and each "COLUMN=CODE" in that one.

    A note says where, since a code such as 99 may be a real value in another column.
    """
    for entry in declared:
        name, _, code = (part.strip() for part in entry.rpartition("="))
        number = parse_numbers([code], ".")[0]
        holders = {*table.cells, *np.flatnonzero((table.numbers == number).any(axis=0)).tolist()}
        blanked = []
        for index in sorted(holders.intersection(locate([name], table.names)) if name else holders):
            cells = table.column(index)
            matches = [text.casefold() == code.casefold() for text in cells.texts]
            matches |= parse_numbers(cells.values, ".") == number
            if np.any(matches):
                table.cells[index] = cells.without(set(compress(cells.values, matches)))
                table.numbers[:, index] = np.nan
                blanked.append(quoted(table.names[index]))
        if blanked:
            table.notes.append(f"Read {quoted(code)} as missing in {some(blanked, shown=20)}.")

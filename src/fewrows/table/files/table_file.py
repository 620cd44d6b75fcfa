"""An open table file: its column names, and its rows whole or in chunks."""

import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache
from itertools import dropwhile, islice

import numpy as np

from fewrows.core.arrays import Ints
from fewrows.core.errors import InputError
from fewrows.core.wording import option, quoted, some
from fewrows.table.cells.codebook import NOTHING_DECLARED, Declaration
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.missing_codes import blank_codes
from fewrows.table.cells.notation import Notation, Surroundings
from fewrows.table.cells.raw import RawTable
from fewrows.table.columns.schema import Schema
from fewrows.table.files.block import Block
from fewrows.table.files.grid import Grid, Row
from fewrows.table.files.layout.body import Body
from fewrows.table.files.layout.header import FirstRows, Header, find_header, given_header
from fewrows.table.files.opening import Source, open_grid
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.plain import TextCells
from fewrows.table.files.transposing import orientation_notes, refuse_samples_in_columns
from fewrows.table.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_limit
from fewrows.table.names import numbered, require_columns

_TOP_ROWS, _TOP_CELLS = 200, 400_000
_TOO_LARGE = "fewrows is for small tables: take a sample of the rows, or fewer columns."


class TableFile:
    def __init__(
        self, grid: Grid, options: ReadOptions, names: Collection[str], schema: Schema | None
    ) -> None:
        self.grid, self._options = grid, options
        self._levels = [level for column in schema.levels for level in column] if schema else []
        if schema and schema.named:
            names = [schema.names[column] for column in schema.used]
        first_rows = _first_rows(grid, options.header_row)
        hints = [] if options.transpose else orientation_notes(first_rows)
        with _explained_by(hints):
            self._header = _header(grid, first_rows, options.header_row, names, schema is not None)
        self._sample = [row for row in first_rows if row[0] > self._header.last_row]
        self._faults = [*grid.faults, *hints]
        self.names = [name or f"column {i}" for i, name in enumerate(self._header.names, 1)]
        """As in the file, so they may repeat."""
        self.notes = [*grid.notes, *self._faults, *self._header.notes]
        self._distinct_names = numbered(self.names)
        self.declared = self._declarations(schema)
        """By distinct name. Reading a column of durations adds the unit chosen for it."""

    def whole(self) -> tuple[Block, list[int]]:
        """Return every row, and the positions of the columns that have a name or a value."""
        width = len(self.names)
        most = min(MAX_ROWS, MAX_CELLS // width)
        block = next(self._plain_blocks(most + 1), None)
        if block is None or len(block.lines) > most:
            self._check_size(most)
            (block,) = self._screened_blocks(sys.maxsize, 0, self.notes)
        if not self.grid.holds_only_data and block.ends_in_totals():
            self.notes.append(f"Skipped row {block.lines[-1]}, which adds up the rows above it.")
            block = block.take(block.lines < block.lines[-1])
        unnamed = [i for i, name in enumerate(self._header.names) if not name]
        absent = {at for at in unnamed if not (block.is_plain[at] or any(block.texts(at)))}
        self._note_names([position for position in unnamed if position not in absent])
        return block, [position for position in range(width) if position not in absent]

    def blocks(self, size: int, quietly: bool = False) -> Iterator[Block]:
        """Yield runs of rows, and at the end add what was skipped to ``notes``."""
        done = 0
        for block in self._plain_blocks(size):
            if block is None:
                yield from self._screened_blocks(size, done, [] if quietly else self.notes)
                return
            done = block.lines[-1]
            yield block

    def first_cells(self, position: int) -> Cells:
        cells = [row[position] for _, row in self._sample if position < len(row)]
        return Cells.of(np.array(cells, dtype=object))

    def explaining(self) -> AbstractContextManager[None]:
        """Add to an error about the cells what is known to be wrong with the file."""
        return _explained_by(self._faults)

    def check_orientation(self, wanted: Collection[str]) -> None:
        if not self._options.transpose:
            refuse_samples_in_columns(self.grid, self._header.names, wanted)

    def notation(self, surroundings: Surroundings) -> Notation:
        given = {"decimal": self._options.decimal, "date_order": self._options.date_order}
        return Notation(surroundings, given, self._point_is_usual)

    def raw(
        self, block: Block, positions: Sequence[int], notation: Notation | None = None
    ) -> RawTable:
        """Return some columns, ready to be typed. They settle their own notation by default."""
        column = cache(lambda index: block.cells(positions[index]))
        everything = range(len(positions))
        names = [self._distinct_names[position] for position in positions]
        table = RawTable(
            names=names,
            numbers=block.numbers.take(positions, axis=1),
            cells={i: column(i) for i in np.flatnonzero(~block.is_plain.take(positions)).tolist()},
            notation=notation or self.notation(lambda: [map(column, everything)]),
            lines=block.lines,
            labelled=frozenset(i for i in everything if names[i] in self.grid.categories),
            declared=self.declared,
            may_be_counters=everything,
            counts_from_1904=self.grid.counts_from_1904,
            as_written=column,
        )
        blank_codes(table, self._options.missing)
        return table

    @property
    def _point_is_usual(self) -> bool:
        """Semicolons are the mark of a country that writes a thousand as 1.000."""
        return self.grid.separator != ";"

    def _declarations(self, schema: Schema | None) -> dict[str, Declaration]:
        """The user's units prevail over the file's. A model's entries prevail over both."""
        declared, names = dict(self.grid.declared), self._distinct_names
        units = dict(zip(names, self._header.units, strict=False))
        given = [entry.rpartition("=") for entry in self._options.unit if schema is None]
        places = require_columns(
            [name.strip() for name, _, _ in given], names, "which --unit names"
        )
        units |= {names[at]: unit.strip() for at, (_, _, unit) in zip(places, given, strict=True)}
        for name, unit in units.items():
            if unit:
                declared[name] = replace(declared.get(name, NOTHING_DECLARED), unit=unit)
        return declared | (schema.codebook.columns if schema else {})

    def _plain_blocks(self, size: int) -> Iterator[Block | None]:
        """Yield runs of lines that are plainly all data, and None for the first that may not be."""
        if not (self.grid.line_runs and self.grid.separator and self._sample):
            yield None
            return
        number = self._sample[0][0]
        for run in self.grid.line_runs(number, size):
            while 1 < len(run) < size and run[-1] == "\n":
                run.pop()
            cells = TextCells.of_lines(run, self.grid.separator, len(self.names))
            block = cells and self._read(cells, np.arange(number, number + len(run)))
            yield block if cells and block and cells.are_all_data(block, self.names) else None
            number += size

    def _screened_blocks(self, size: int, done: int, notes: list[str]) -> Iterator[Block]:
        """Look at each row, and yield the data after row ``done``."""
        body = Body(self.grid, self._header, self._sample, self._levels)
        data = self.grid.rows() if self.grid.holds_only_data else iter(body)
        rows, empty = dropwhile(lambda row: row[0] <= done, data), not done
        while run := list(islice(rows, size)):
            lines, cells = np.array([row[0] for row in run]), [row[1] for row in run]
            text = TextCells.of_rows(cells) if self.grid.separator else None
            block, empty = self._read(text, lines) if text else Block.of(lines, cells), False
            del run, cells
            yield block
        if empty:
            raise InputError(f"{self.grid.name} has a header but no rows of data.")
        notes += body.notes

    def _read(self, cells: TextCells, lines: Ints) -> Block:
        return cells.block(lines, self._options.decimal, self._point_is_usual)

    def _check_size(self, most: int) -> None:
        # Counting keeps nothing, so a table that is too large costs no memory.
        rows = (row for row in self.grid.rows() if row[1] and row[0] > self._header.last_row)
        count = sum(1 for _ in islice(rows, most + 1))
        check_limit(count, MAX_ROWS, "rows", self.grid.name, _TOO_LARGE)
        check_limit(count * len(self.names), MAX_CELLS, "cells", self.grid.name, _TOO_LARGE)

    def _note_names(self, unnamed: list[int]) -> None:
        if unnamed:
            names = some([quoted(self.names[position]) for position in unnamed])
            self.notes.append(f"Columns without a name are called {names}.")
        if repeated := [quoted(name) for name, n in Counter(self.names).items() if n > 1]:
            self.notes.append(
                f"Repeated column names ({some(repeated)}) were numbered: the second is "
                "'name (2)', and so on."
            )


@contextmanager
def open_table(
    source: Source,
    options: ReadOptions,
    names: Collection[str] = (),
    schema: Schema | None = None,
    whole: bool = False,
) -> Iterator[TableFile]:
    """Open a file to read whole or, given a ``schema`` and unless ``whole``, one of any size.

    The ``names`` that it should hold, or the schema's, help to tell the header from other rows.
    """
    max_bytes = sys.maxsize if schema and not whole else MAX_BYTES
    with open_grid(source, options, max_bytes, schema) as grid:
        yield TableFile(grid, options, names, schema)


@contextmanager
def _explained_by(notes: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(" ".join([str(error), *notes])) from None


def _first_rows(grid: Grid, header_row: int | None) -> list[Row]:
    """Return enough rows that are not blank to find the header by."""
    start, first = 0 if grid.holds_only_data else header_row or 0, []
    for row in (row for row in grid.rows() if row[1] and row[0] >= start):
        check_limit(len(row[1]), MAX_COLUMNS, "columns", grid.name, _TOO_LARGE)
        first.append(row)
        if len(first) == _TOP_ROWS or len(first) * len(row[1]) > _TOP_CELLS:
            break
    if not first and header_row:
        raise InputError(f"{grid.name} has no row {header_row}. Check {option('header_row')}.")
    if not first:
        raise InputError(f"{grid.name} is empty.")
    return first


def _header(
    grid: Grid, rows: list[Row], header_row: int | None, expected: Collection[str], predicting: bool
) -> Header:
    if grid.holds_only_data:
        return Header(FirstRows(rows).texts(0), 0, [])
    short = None if header_row == 0 else _lacking_a_first_name(FirstRows(rows), grid.separator)
    top = FirstRows([(number, [""] * (number == short) + cells) for number, cells in rows])
    if header_row is None:
        header = find_header(top, grid.name, expected, predicting)
    else:
        header = given_header(top, grid.name, header_row)
    if short == header.last_row:
        header.notes.append("The header is one name short, so the first column holds row names.")
    return header


def _lacking_a_first_name(top: FirstRows, separator: str | None) -> int | None:
    """Find the header of R's write.table. Among commas, the extra cell may be a decimal comma's."""
    width = len(top.cells[-1])
    at = max((at for at, cells in enumerate(top.cells) if len(cells) != width), default=-1)
    names = [cells[0] for cells in top.cells[at + 1 :] if cells[-1] != ""]
    if len(top.cells[at]) != width - 1 or not 2 < len(set(names)) == len(top) - at - 1:
        return None
    counts = names == [str(number) for number in range(1, len(names) + 1)]
    likeness = top.likeness(at + 1)
    is_data = not likeness.words and bool(likeness.familiar or likeness.numbers)
    return top.numbers[at] if counts or (separator != "," and is_data) else None

"""An open table file: its column names, and its rows whole or in chunks."""

import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np

from fewrows.core.errors import InputError
from fewrows.core.wording import option, quoted, row_list, some
from fewrows.table.cells.codebook import NOTHING_DECLARED, Declaration
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.missing_codes import blank_codes
from fewrows.table.cells.notation import Notation, Surroundings
from fewrows.table.cells.raw import RawTable
from fewrows.table.columns.schema import Schema
from fewrows.table.files.block import Block
from fewrows.table.files.grid import Grid, Row
from fewrows.table.files.joining import Side, joined
from fewrows.table.files.layout.body import Body
from fewrows.table.files.layout.header import (
    FirstRows,
    Header,
    find_header,
    find_short_header,
    given_header,
)
from fewrows.table.files.layout.summary_rows import count_summary_rows
from fewrows.table.files.opening import Source, open_grid
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.transposing import orientation_notes, refuse_samples_in_columns
from fewrows.table.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_limit
from fewrows.table.names import name_key, numbered, require_columns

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
        block = self._block(islice(self._data(self.notes), most + 1))
        if not self.grid.holds_only_data and (count := count_summary_rows(block)):
            lines = block.lines[-count:].tolist()
            self.notes.append(
                f"Skipped {row_list(lines)}, as totals or statistics of the rows above."
            )
            block = block.take(block.lines < lines[0])
        unnamed = [i for i, name in enumerate(self._header.names) if not name]
        absent = {at for at in unnamed if not (block.is_plain[at] or any(block.texts(at)))}
        self._note_names([position for position in unnamed if position not in absent])
        return block, [position for position in range(width) if position not in absent]

    def blocks(self, size: int, quietly: bool = False) -> Iterator[Block]:
        """Yield runs of rows, and at the end add what was skipped to ``notes``."""
        rows = self._data([] if quietly else self.notes)
        for first in rows:
            yield self._block(chain([first], islice(rows, size - 1)))

    def side(self) -> Side:
        block, present = self.whole()
        grid = replace(self.grid, notes=self.notes, declared=self.declared)
        notation = self.notation(lambda: [map(block.cells, present)])
        return Side(grid, self.names, block, present, notation)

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
        return Notation(surroundings, given, self._point_is_usual, self.grid.notations)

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
        trained = schema.codebook.columns if schema else {}
        for name in sorted(declared.keys() & trained.keys()):
            now, then = declared[name].unit, trained[name].unit
            if now and then and name_key(now).replace(" ", "") != name_key(then).replace(" ", ""):
                self.notes.append(
                    f"Column {quoted(name)} is in {quoted(now)} here, but was in {quoted(then)} in "
                    "training. It was not converted, so convert it if those differ."
                )
        return declared | trained

    def _data(self, notes: list[str]) -> Iterator[Row]:
        body = Body(self.grid, self._header, self._sample, self._levels)
        rows = islice(self.grid.rows(), 1, None) if self.grid.holds_only_data else iter(body)
        if (first := next(rows, None)) is None:
            raise InputError(f"{self.grid.name} has a header but no rows of data.")
        yield first
        yield from rows
        notes += body.notes

    def _block(self, rows: Iterator[Row]) -> Block:
        # Each row is dropped at once, since the garbage collector would go over a list of them.
        lines: list[int] = []

        def cells() -> Iterator[list[Any]]:
            for number, row in rows:
                lines.append(number)
                yield row

        written = np.fromiter(chain.from_iterable(cells()), object).reshape(len(lines), -1)
        check_limit(len(lines), MAX_ROWS, "rows", self.grid.name, _TOO_LARGE)
        check_limit(written.size, MAX_CELLS, "cells", self.grid.name, _TOO_LARGE)
        return Block.of(np.array(lines), written, self._options.decimal, self._point_is_usual)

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
    is_joined = options.join is not None or options.join_sheet is not None
    max_bytes = sys.maxsize if schema and not (whole or is_joined) else MAX_BYTES
    with open_grid(source, options, max_bytes, schema) as grid:
        if not is_joined:
            yield TableFile(grid, options, names, schema)
            return
        main = TableFile(grid, replace(options, unit=()), names, schema).side()
    theirs = ReadOptions(sheet=options.join_sheet, encoding=options.encoding)
    try:
        with open_grid(options.join or source, theirs, max_bytes, schema) as grid:
            if options.join_sheet is not None:
                grid = replace(grid, name=f"sheet {quoted(str(options.join_sheet))}")
            labels = TableFile(grid, theirs, names, schema).side()
    except InputError as error:
        raise InputError(str(error).replace(option("sheet"), option("join_sheet"))) from None
    yield TableFile(joined(main, labels, options.id), options, names, schema)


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
    short = None if header_row == 0 else find_short_header(FirstRows(rows), grid, not header_row)
    top = FirstRows(
        [(number, ["", *cells] if number == short else cells) for number, cells in rows]
    )
    if header_row is None:
        header = find_header(top, grid.name, expected, predicting)
    else:
        header = given_header(top, grid.name, header_row)
    if short == header.last_row:
        header.notes.append("The header is one name short, so the first column holds row names.")
    return header

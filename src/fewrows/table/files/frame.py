"""A data frame in place of a file, so that a study reads both by the same rules."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd

from fewrows.table.cells.codebook import Codebook
from fewrows.table.cells.distinct import text_of
from fewrows.table.files.grid import Grid
from fewrows.table.frames import Table, checked_table, column_names, to_pandas


def open_frame(table: Table, index_first: bool) -> Grid:
    table = checked_table(table)
    frame = Codebook.of(table).attach(to_pandas(table).set_axis(column_names(table), axis=1))
    return frames_grid("The table", "data frame", lambda: [frame], index_first)


def frames_grid(
    name: str, description: str, frames: Callable[[], Iterable[pd.DataFrame]], index_first: bool
) -> Grid:
    """Return the grid of a table that comes as frames, of which the first declares for all.

    An index with a name counts as a column. To transpose the table, any index comes first.
    """

    def with_index(frame: pd.DataFrame) -> pd.DataFrame:
        if all(frame.index.names) or (index_first and not isinstance(frame.index, pd.RangeIndex)):
            titles = [title or "" for title in frame.index.names]
            is_column = frame.index.name in frame
            return frame.reset_index(drop=is_column, allow_duplicates=True, names=titles)
        return frame

    def rows() -> Iterator[list[Any]]:
        yield names
        for frame in map(with_index, frames()):
            cells = frame.to_numpy(object, copy=True)
            cells[frame.isna().to_numpy()] = ""
            yield from cells.tolist()

    first = with_index(next(iter(frames())))
    codebook, names = Codebook.of(first), list(map(str, first.columns))
    levels = {
        title: codebook[title].with_levels(list(map(text_of, t.categories)), t.ordered)
        for title, t in zip(names, first.dtypes, strict=True)
        if t == "category"
    }
    return Grid(
        name,
        description,
        lambda: enumerate(rows()),
        holds_only_data=True,
        declared=codebook.columns | levels,
        categories=frozenset(levels),
    )

"""A data frame in place of a file, so that a study reads both by the same rules."""

import pandas as pd

from fewrows.table.cells.codebook import Codebook
from fewrows.table.cells.distinct import text_of
from fewrows.table.files.grid import Grid
from fewrows.table.frames import Table, checked_table, column_names, to_pandas


def open_frame(table: Table, index_first: bool) -> Grid:
    """An index with a name counts as a column. To transpose the frame, any index comes first."""
    table = checked_table(table)
    codebook = Codebook.of(table)
    frame = to_pandas(table).set_axis(column_names(table), axis=1)
    if all(frame.index.names) or (index_first and not isinstance(frame.index, pd.RangeIndex)):
        frame = frame.reset_index(drop=frame.index.name in frame, allow_duplicates=True)
    levels = {
        str(name): codebook[str(name)].with_levels(list(map(text_of, t.categories)), t.ordered)
        for name, t in frame.dtypes.items()
        if t == "category"
    }
    cells = frame.to_numpy(object, copy=True)
    cells[frame.isna().to_numpy()] = ""
    names, declared = list(map(str, frame.columns)), codebook.columns | levels
    return Grid.of_data(
        "The table",
        "data frame",
        names,
        cells.tolist,
        declared=declared,
        categories=frozenset(levels),
    )

"""A table file as a pandas frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fewrows.core.wording import warn
from fewrows.table.cells.codebook import Codebook
from fewrows.table.cells.dates import as_datetimes
from fewrows.table.cells.numbers import parse_numbers
from fewrows.table.cells.raw import RawTable
from fewrows.table.columns.inference import ZERO_PADDED, infer_column, needing_a_closer_look
from fewrows.table.columns.typed_frames import frame_with
from fewrows.table.files.opening import Source
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.table_file import open_table
from fewrows.table.names import require_columns


def read_table(
    path: Source,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    categorical: Sequence[str] = (),
    transpose: bool = False,
    missing: Sequence[str | float] = (),
) -> pd.DataFrame:
    """Read a table as people save it: CSV, TSV, xlsx, xls, ods, Parquet, Stata, SPSS or SAS.

    Titles, units, totals and blank rows are skipped, numbers and dates are read in their usual
    notations, and spellings such as ``Male`` and ``male`` are merged. Whatever is skipped or
    changed is named in a warning. The keywords are needed only where the file is ambiguous, and
    then the error says which.

    Parameters
    ----------
    path : str or path-like
        The file, or "-" for standard input.
    sheet : str or int, default=None
        A workbook's sheet, by name or counting from 1.
    encoding : str, default=None
        For text that is not UTF-8, UTF-16 or Windows-1252.
    separator : str, default=None
        The character between cells, if it is not a comma, semicolon, tab or bar.
    header_row : int, default=None
        The row with the column names, counting from 1; or 0 if there is none.
    decimal : {".", ","}, default=None
        The decimal mark, for a column whose cells, like ``1,234``, do not show it.
    date_order : {"dmy", "mdy", "ymd"}, default=None
        For a column whose dates, like ``01/02/2024``, do not show it.
    categorical : list of str, default=()
        Columns to keep as text whatever they hold.
    transpose : bool, default=False
        Whether the samples are in columns, with the names of the measurements in the first.
    missing : list of str or float, default=()
        Codes for a missing value, such as 999; or "age=99" for one column only.

    Returns
    -------
    pandas.DataFrame
        Numbers as floats, a running number as integers, dates as datetimes, categories and
        identifiers as text, and missing cells as NaN. Digits that the file marks as categories are
        a categorical.

    Raises
    ------
    InputError
        If the file is missing, damaged, ambiguous or too large. The message names the fix.
    """
    options = ReadOptions(
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        header_row=header_row,
        decimal=decimal,
        date_order=date_order,
        transpose=transpose,
        missing=tuple(map(str, np.atleast_1d(np.array(missing, dtype=object)))),
    )
    categorical = [categorical] if isinstance(categorical, str) else list(categorical)
    with open_table(path, options, names=categorical) as file:
        table = file.raw(*file.whole())
    forced = require_columns(categorical, table.names, "which categorical names")
    others = sorted(needing_a_closer_look(table).union(forced))
    columns = {table.names[i]: _series(table, i, i in forced) for i in others}
    warn(file.notes + table.notes)
    return Codebook.of_declared(table.declared).attach(
        frame_with(table.numbers, table.names, columns)
    )


def _series(table: RawTable, index: int, is_category: bool) -> Any:
    column = infer_column(table, index, is_category)
    if column.kind == "date":
        return as_datetimes(column.values)
    if column.kind == "number":
        return column.values
    cells = table.column(index)
    numbers = parse_numbers(cells.values, ".")
    codes = np.nan_to_num(column.values, nan=-1).astype(np.int64)
    if index in table.labelled and column.kind == "category" and np.isfinite(numbers).any():
        return pd.Categorical.from_codes(codes, column.levels)
    # An ID stays text unless a float holds it exactly, which rules out 007.
    exact = (np.abs(numbers) < 1e15).all() and "".join(cells.texts or "0").isdecimal()
    if exact and not is_category and not ZERO_PADDED.search(cells.written):
        return cells.by_row(numbers).astype(np.int64 if index in table.counters else np.float64)
    if column.kind == "category":
        return np.array([*column.levels, np.nan], dtype=object)[codes]
    return np.array([*cells.texts, np.nan], dtype=object)[cells.codes]

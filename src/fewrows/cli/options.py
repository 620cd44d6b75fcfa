"""The options that every command which reads a table shares."""

from typing import Annotated, Any

import typer


def option(text: str, metavar: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, **limits)


Table = Annotated[
    str,
    typer.Argument(
        metavar="TABLE", help="A CSV, TSV, xlsx, xls, ods or Parquet file; - for stdin."
    ),
]
Sheet = Annotated[str | None, option("A workbook's sheet, by name or number.", "SHEET")]
Encoding = Annotated[str | None, option("The text encoding, such as cp1250.", "NAME")]
Separator = Annotated[str | None, option("The character between cells, or 'tab'.", "CHAR")]
HeaderRow = Annotated[int | None, option("The row of column names; 0 for none.", "N")]
Decimal = Annotated[str | None, option("The decimal mark: '.' or ','.", "MARK")]
DateOrder = Annotated[str | None, option("dmy, mdy or ymd, for dates like 01/02/24.", "ORDER")]

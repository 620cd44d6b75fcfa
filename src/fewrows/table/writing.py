"""CSV that a spreadsheet shows rather than runs."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import IO, Any

# Numbers, and signs alone such as + or +/-, can call nothing and refer to nothing.
_FORMULA = re.compile(
    r"(?![-+](?:[\d.,]+(?:[eE][-+]?\d+)?%?|[-+/]*)\Z)(?:[\t\r]|\s*[-+=@＝＋－＠])"
)


class CsvWriter:
    """Writes to a stream opened with ``newline=""``, a chunk of columns at a time."""

    def __init__(self, stream: IO[str], header: Sequence[str]) -> None:
        self._writer = csv.writer(stream, lineterminator="\n")
        self.write([[name] for name in header])

    def write(self, columns: Iterable[Sequence[Any]]) -> None:
        self._writer.writerows(zip(*map(_guarded, columns), strict=True))


def _guarded(column: Sequence[Any]) -> Sequence[Any]:
    """Put an apostrophe, the spreadsheets' own mark of text, before what would be a formula."""
    texts = {cell for cell in column if isinstance(cell, str)}
    unsafe = {text: f"'{text}" for text in texts if _FORMULA.match(text)}
    # The csv module of Python 3.11 leaves a lone carriage return unquoted, starting a new row.
    unsafe |= {text: unsafe.get(text, text).replace("\r", "\n") for text in texts if "\r" in text}
    return [unsafe.get(cell, cell) for cell in column] if unsafe else column

"""One column's cells before they have a type, and which of them are missing."""

import datetime
import math
import re
import unicodedata
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats, Ints

# "None" and "-" are real answers, "Na" is sodium and "Nan" is a name, so none of them is here.
MISSING_MARKERS = frozenset(
    {
        *("", "?", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "<NA>", "NaT", "\\N"),
        *("NaN", "nan", "NAN", "NULL", "null", "Null"),
        "#N/A",
    }
)
PLACEHOLDERS = frozenset({"-", "--", "---", "–", "—", ".", ".."})
"""These stand for nothing among numbers, but may be levels among words."""
_SPREADSHEET_ERROR = re.compile(
    r"#[¡¿]?[^\W\da-z][^\sa-z]*(?: [^\sa-z]+)?[!?]|#\w\.?/\w{1,2}\.?|#{3,}|Err:\d{3}"
    r"|#(?:NV|YOK|HIÁNYZIK|SAKNAS|NENÍ_K_DISPOZICI|NEDOSTUPNÝ|GETTING_DATA|DIV/0|VALUE|Error|Num!)"
)
"""Such as #DIV/0!, #ZAHL! and #N/B."""
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")


@dataclass(frozen=True)
class Cells:
    """A column as its distinct values, so that each is examined once however often it occurs.

    A value is tidied text or, from a frame or workbook, a number, date or boolean. ``codes``
    holds each row's index into ``values``, and -1 for a missing cell.
    """

    values: list[Any]
    codes: Ints

    @classmethod
    def of(cls, column: Any) -> Self:
        """Take an array of NumPy's or of pandas'."""
        try:
            codes, distinct = pd.factorize(column)
        except (TypeError, NotImplementedError):  # lists or dictionaries in the cells
            return cls.of(np.array([v if v is None else as_text(v) for v in column], object))
        values = [tidy(value) if isinstance(value, str) else value for value in distinct.tolist()]
        return cls(values, codes).without(MISSING_MARKERS)

    def without(self, markers: Set[str]) -> Self:
        """Return the column with these values as missing cells."""
        if markers.isdisjoint(self.values):
            return self
        kept = [index for index, value in enumerate(self.values) if value not in markers]
        renumbered = np.full(len(self.values) + 1, -1)
        renumbered[kept] = np.arange(len(kept))
        return type(self)([self.values[index] for index in kept], renumbered[self.codes])

    @cached_property
    def counts(self) -> Ints:
        """How many rows hold each value."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    @cached_property
    def texts(self) -> list[str]:
        return [as_text(value) for value in self.values]

    @cached_property
    def written(self) -> str:
        """The values that came as text, one a line, for a pattern to search in one pass."""
        lines = "\n".join([value for value in self.values if isinstance(value, str)])
        return unicodedata.normalize("NFKC", lines)

    def by_row(self, per_value: Any) -> Floats:
        """Spread one number per distinct value over the rows, with NaN for a missing cell."""
        return np.append(per_value, np.nan)[self.codes]


def tidy(text: str) -> str:
    """Remove the differences that nobody can see, and make every spreadsheet error one."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    text = text.strip()
    return "#N/A" if text.startswith(("#", "Err:")) and _SPREADSHEET_ERROR.fullmatch(text) else text


def as_text(value: Any) -> str:
    """Return a cell as a spreadsheet shows it: 1.0 as 1, and a date without its midnight."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating) and math.isfinite(value) and value == int(value):
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def text_of(cell: Any) -> str:
    return tidy(as_text(cell))

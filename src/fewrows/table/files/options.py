"""What a user can say about a file when the file cannot."""

from collections.abc import Sequence
from dataclasses import dataclass

from fewrows.core.errors import InputError
from fewrows.core.wording import option


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of the same names. None leaves it to the file."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    transpose: bool = False
    missing: Sequence[str] = ()
    unit: Sequence[str] = ()
    join: str | None = None
    join_sheet: str | int | None = None
    id: str | None = None
    """The column to join by, where the tables do not show it."""

    def __post_init__(self) -> None:
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        one_character = self.separator is None or (
            len(self.separator) == 1 and self.separator not in '"\r\n'
        )
        row_number = self.header_row is None or (
            isinstance(self.header_row, int) and self.header_row >= 0
        )
        for keyword, valid, expected in (
            (
                "encoding",
                _is_encoding(self.encoding),
                "a text encoding such as 'utf-8' or 'cp1250'",
            ),
            ("separator", one_character, "one character, or 'tab'"),
            ("header_row", row_number, "a row number, or 0 if there is no header"),
            ("decimal", self.decimal in (None, ".", ","), "'.' or ','"),
            ("date_order", self.date_order in (None, "dmy", "mdy", "ymd"), "'dmy', 'mdy' or 'ymd'"),
            ("unit", all("=" in entry for entry in self.unit), "COLUMN=UNIT, as in 'sbp=mmHg'"),
        ):
            if not valid:
                given = getattr(self, keyword)
                raise InputError(f"{option(keyword)} must be {expected}, not {given!r}.")


def _is_encoding(name: str | None) -> bool:
    try:
        "a".encode("utf-8" if name is None else name)
    except (LookupError, ValueError):
        return False
    return True

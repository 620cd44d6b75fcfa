"""Dates as people write them, as days since 1970."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewrows.core.arrays import Floats

_SECONDS_A_DAY = 86_400
_SERIAL_OF_1904, _SERIAL_OF_1970 = 1_462, 25_569
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, len(name))
    if name[:length] != "jui"  # French for both June and July
}
_CLOCK = (
    r"(?:(?:,?[ t]+|:)(?P<hour>\d\d?)(?P<minutes>:\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|(?P<zone>[-+]\d\d(?::?\d\d)?))?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_YEAR, _DAY = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_SHORT_YEAR_FIRST, _YEAR_FIRST, _YEAR_LAST, *_UNAMBIGUOUS = (
    re.compile(form + _CLOCK)
    for form in (
        r"(?P<year>\d\d)([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<year>\d{4})([-/.]|\. )(?P<month>\d\d?|[a-z]+)\2(?P<day>\d\d?)\.?",
        rf"(?P<day>\d\d?)([-/.])(?P<month>\d\d?)\2{_YEAR}",
        rf"{_WEEKDAY}{_DAY}\.?[-/ ]?(?P<month>[a-zäçéû]+)[.,]?[-/ ]?{_YEAR}",
        rf"{_WEEKDAY}(?P<month>[a-z]+)\.?[-/ ]{_DAY},?[-/ ]{_YEAR}",
        r"(?P<month>[a-z]+)\.? (?P<day>)(?P<year>\d{4})",
        r"(?P<day>\d\d?)\. (?P<month>\d\d?)\. (?P<year>\d{4})",
        r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]",
    )
)
_SHORT_DATE = re.compile(r"^(\d\d)([-/.])(\d\d)\2(\d\d)(?![^ ,T\n])", re.MULTILINE)


def parse_dates(values: Sequence[Any], order: str) -> Floats:
    """Return each value in days, or NaN.

    ``order``, dmy, mdy or ymd, only decides texts such as ``01/02/24`` that several could explain.
    """
    return np.array([parse_date(value, order) for value in values], dtype=np.float64)


def parse_date(value: Any, order: str = "dmy") -> float:
    moment = _written_moment(value.lower(), order) if isinstance(value, str) else value
    if not isinstance(moment, date):
        return math.nan
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() / _SECONDS_A_DAY


def can_lead_with_year(lines: str) -> bool:
    """Whether there are dates such as 24-01-31, and each ends in a month and a day."""
    found = _SHORT_DATE.findall(lines)
    return bool(found) and all(1 <= int(m) <= 12 and 1 <= int(d) <= 31 for _, _, m, d in found)


def seems_to_lead_with_year(lines: str) -> bool:
    """Whether such dates begin with what is no day, or vary far more at their end."""
    if not can_lead_with_year(lines):
        return False
    firsts, marks, _, lasts = zip(*_SHORT_DATE.findall(lines), strict=True)
    if 2 * sum(int(first) > 31 for first in firsts) > len(firsts):
        return True
    days = set(map(int, lasts))
    # 01/06/20, 01/06/21 is more likely a yearly date than days of one month in 2001.
    is_likely = "-" in marks or max(days) - min(days) > 20
    return is_likely and len(days) >= max(5, 2 * len(set(firsts)))


def from_serial(numbers: Floats, counts_from_1904: bool = False) -> Floats:
    """Read a spreadsheet's day numbers, from 1927 to 2119. A bare year is too small for one."""
    days = numbers - _SERIAL_OF_1970 + counts_from_1904 * _SERIAL_OF_1904
    return np.where((numbers >= 10_000) & (numbers <= 80_000), days, np.nan)


def from_digits(numbers: Floats) -> Floats:
    """Read whole numbers such as 20240131, from 1900 to 2099."""
    fits = (numbers > 19e6) & (numbers < 21e6) & (numbers == np.floor(numbers))
    days = np.full(len(numbers), np.nan)
    texts = (
        f"{n // 10_000}-{n // 100 % 100}-{n % 100}" for n in numbers[fits].astype(int).tolist()
    )
    days[fits] = list(map(parse_date, texts))
    return days


def as_datetimes(days: Floats) -> NDArray[np.datetime64]:
    return np.round(days * _SECONDS_A_DAY).astype("datetime64[s]")


def date_text(days: float) -> str:
    return str(np.datetime64(math.floor(days), "D"))


def _written_moment(text: str, order: str) -> datetime | None:
    forms = [_YEAR_FIRST, _YEAR_LAST, *_UNAMBIGUOUS]
    if order == "ymd":
        forms.insert(0, _SHORT_YEAR_FIRST)
    parts = next(filter(None, (form.fullmatch(text) for form in forms)), None)
    if parts is None:
        return None
    year, day = int(parts["year"]), int(parts["day"] or 1)
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.get(parts["month"], 0)
    if parts.re is _YEAR_LAST and (month > 12 or (order == "mdy" and day <= 12)):
        day, month = month, day
    if len(parts["year"]) == 2:
        year += 2000 if year < 40 else 1900
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    clock = f"{hour:02}{parts['minutes'] or ':00'}{parts['zone'] or ''}"
    try:
        return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{clock}")
    except ValueError:
        return None

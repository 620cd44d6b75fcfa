"""Stata, SPSS and SAS store a date or a duration as a number. Only its display format tells.

pyreadstat's own conversion knows few formats, wraps durations at 24 hours, and fails a whole
file for one impossible date.
"""

import re
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

_SAS_EPOCH, _SPSS_EPOCH = datetime(1960, 1, 1), datetime(1582, 10, 14)


class TimeFormat(NamedTuple):
    package: str
    names: str
    epoch: datetime | None
    """None for a duration, or a time of day."""
    seconds: float = 0
    """The length of the unit that the number counts, unless it counts parts of a year."""
    per_year: int = 0

    @property
    def kind(self) -> Literal["date", "duration"]:
        return "date" if self.epoch else "duration"

    def __call__(self, count: float) -> datetime | timedelta | str:
        """An impossible date comes back as text, to be named like any other unreadable cell."""
        try:
            if self.epoch is None:
                return timedelta(seconds=count * self.seconds)
            if not self.per_year:
                return self.epoch + timedelta(seconds=count * self.seconds)
            years, part = divmod(int(count), self.per_year)
            if self.per_year == 52:
                return datetime(self.epoch.year + years, 1, 1) + timedelta(weeks=part)
            return datetime(self.epoch.year + years, 1 + part * 12 // self.per_year, 1)
        except (OverflowError, ValueError):
            return f"{count:g}"


_SAS_DATES = (
    r"DATE|DAY|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|MON(?:YY|TH|NAME)|QTRR?|YEAR"
    r"|JUL(?:IAN|DAY)|(?:WEEK|WORD)DAT[EX]|WEEK(?:DAY|[UVW])|DOWNAME|(?:[BE]|IS)8601DA|NLDATE\w*"
    r"|EURDF(?!DT)\w+|MINGUO|NENGO"
)
_SAS_MOMENTS = (
    r"DATETIME|(?:DATE|MDY)AMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|(?:[BE]|IS)8601(?:D[NTXZ]|LX)"
    r"|NLDATM\w*|EURDFDT"
)
_SAS_TIMES = r"TIME(?:AMPM)?|HHMM|MMSS|HOUR|TOD|(?:[BE]|IS)8601(?:T[MXZ]|LZ)|NLTIM\w+"
_FORMATS = (
    TimeFormat("SPSS", r"[AEJS]?DATE|DATETIME|YMDHMS|(?:Q|MO|WK)YR", _SPSS_EPOCH, 1),
    TimeFormat("SPSS", r"[DM]?TIME", None, 1),
    TimeFormat("SAS", _SAS_DATES, _SAS_EPOCH, 86_400),
    TimeFormat("SAS", _SAS_MOMENTS, _SAS_EPOCH, 1),
    TimeFormat("SAS", _SAS_TIMES, None, 1),
    TimeFormat("Stata", r"%-?TC_?HH?:MM[^CDNY]*", None, 0.001),
    TimeFormat("Stata", r"%-?TC.*", _SAS_EPOCH, 0.001),
    TimeFormat("Stata", r"%-?T?D.*", _SAS_EPOCH, 86_400),
    TimeFormat("Stata", r"%-?TW.*", _SAS_EPOCH, per_year=52),
    TimeFormat("Stata", r"%-?TM.*", _SAS_EPOCH, per_year=12),
    TimeFormat("Stata", r"%-?TQ.*", _SAS_EPOCH, per_year=4),
    TimeFormat("Stata", r"%-?TH.*", _SAS_EPOCH, per_year=2),
)


def format_name(written: str | None) -> str:
    """Return a format without its width: ``$A`` for ``$a6.``. No name ends in a digit."""
    return (written or "").upper().rstrip("0123456789.")


def time_format(package: str, written: str | None) -> TimeFormat | None:
    name = format_name(written)
    matching = (f for f in _FORMATS if f.package in package and re.fullmatch(f.names, name))
    return next(matching, None)

"""Numbers as people write them."""

import datetime
import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.table.cells.distinct import Cells

_BOUND = re.compile(r"[<>≤≥]=?\s*")
_LETTERS = re.compile(r"[A-Za-z]\.?[A-Za-z]")
_LIMIT = r"(?:the )?(?:[lu]?l?o[dq]|[mr]?[dqr]l|det(?:ect\w*)?|quantif\w+|limit|range)"
_AFTER = r"(?: limit| of \w+)?(?: ?[(<>*†].*)?"
"""Such as the limit's value, or the mark of a footnote."""
_BELOW_A_LIMIT, _ABOVE_A_LIMIT = (
    re.compile(f"(?:{form}){_AFTER}", re.IGNORECASE)
    for form in (
        rf"[<≤]=? ?[^\W\d][^>]*$|(?:below|under|less than) {_LIMIT}|b[dq]l|bl(?:d|q|oq|od)"
        r"|undetect\w+|no[nt][ -]?detect\w*",
        rf"[>≥]=? ?[^\W\d].*|(?:above|over|more than) {_LIMIT}|al(?:q|oq)|tntc",
    )
)
_DECORATED = re.compile(
    r"(?P<before>[-+(]?[$€£¥₹]? ?[-+(]?) ?(?P<digits>[\d.,][\d.,' ]*?)(?P<exponent>[eE][-+]?\d+)?"
    r" ?(?P<unit>[%$€£¥₹]?)(?P<after>[-)]?)"
)
# The second form of grouping is the Indian one, 12,34,567.
_DIGITS = re.compile(
    r"(?:\d*|[1-9]\d{0,2}([,' ])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?"
)
_POWER_OF_TEN = re.compile(
    r"(?:(?P<times>(?<=\d) ?[x×*·] ?)|(?<![\d.,]))10(?P<exponent>\^[-−+]?\d+|[⁻⁺]?[⁰¹²³⁴-⁹]+)$"
)
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_PLAIN_SIGNS = str.maketrans("−–’", "--'")
_SWAPPED_MARKS = str.maketrans(".,", ",.")


def parse_numbers(values: Sequence[Any], decimal: str) -> Floats:
    """Return each value as a number, or NaN.

    ``decimal`` only decides texts such as ``1,234`` that either mark could explain.
    """
    with suppress(TypeError, ValueError):  # plain numbers, the usual case, need no loop
        lines = "\n".join(values)
        texts = values if decimal == "." else lines.translate(_SWAPPED_MARKS).split("\n")
        if "_" not in lines and len(texts) == len(values):
            return np.fromiter(map(float, texts), dtype=np.float64)
    return np.array([parse_number(value, decimal) for value in values], dtype=np.float64)


def parse_number(value: Any, decimal: str = ".") -> float:
    if not isinstance(value, str):
        return _stored_number(value)
    text = value if decimal == "." else value.translate(_SWAPPED_MARKS)
    try:
        # Python alone reads 1_2 as twelve.
        return math.nan if "_" in text else float(text)
    except ValueError:
        return _decorated_number(text)


def find_bounds(cells: Cells) -> Bools:
    """Mark the distinct values that are limits, such as ``<0.1``."""
    if not any(sign in cells.written for sign in "<>≤≥"):
        return np.zeros(len(cells.values), dtype=bool)
    texts = (unicodedata.normalize("NFKC", text) for text in cells.texts)
    return np.array(
        [bool(_BOUND.match(text)) and not math.isnan(parse_number(text)) for text in texts]
    )


def find_unstated_bounds(cells: Cells) -> Ints:
    """Mark with -1 the distinct values such as ``<LOD``, and with 1 those such as ``>ULOQ``."""
    if not _LETTERS.search(cells.written):
        return np.zeros(len(cells.values), dtype=np.int64)
    texts = (text.replace(".", "") for text in cells.texts)
    return np.array(
        [bool(_ABOVE_A_LIMIT.fullmatch(t)) - bool(_BELOW_A_LIMIT.fullmatch(t)) for t in texts]
    )


def _stored_number(value: Any) -> float:
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        return float(value)
    return math.nan


def _as_exponent(power: re.Match[str]) -> str:
    exponent = power["exponent"].removeprefix("^").translate(_LOWERED)
    return f"e{exponent}" if power["times"] else f"1e{exponent}"


def _decorated_number(text: str) -> float:
    """Read grouped digits, a bound, a power of ten, a percentage, a currency or (12) for -12."""
    if not text.isascii() or "^" in text:
        text = _POWER_OF_TEN.sub(_as_exponent, text)
        if any(unicodedata.category(sign) == "No" for sign in text):  # 12² must not become 122.
            return math.nan
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN_SIGNS)
    bound = _BOUND.match(text)
    parts = _DECORATED.fullmatch(text, bound.end() if bound else 0) if len(text) < 60 else None
    if parts is None:
        return math.nan
    signs = re.sub(r"[^-+()]", "", parts["before"] + parts["after"])
    if signs not in ("", "+", "-", "()"):
        return math.nan
    # Nobody groups the digits of a mantissa, so either mark in one is the decimal mark.
    written = parts["digits"]
    readings = (
        [written.replace(",", ".")]
        if parts["exponent"]
        else [written, written.translate(_SWAPPED_MARKS)]
    )
    for digits in readings:
        if digits != "." and _DIGITS.fullmatch(digits):
            # Shifting the exponent keeps 12.3% exactly equal to 0.123.
            exponent = int((parts["exponent"] or "e0")[1:]) - 2 * (parts["unit"] == "%")
            size = float(re.sub(r"[,' ]", "", digits) + f"e{exponent}")
            return -size if signs in ("-", "()") else size
    return math.nan

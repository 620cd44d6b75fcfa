"""Fitting a user's names into a chart, without a font to measure them by."""

import re
import unicodedata

LINE = 50
"""The narrow letters that fit across a chart."""

_MAX_LINES = 8


def wrap(name: object, width: int) -> str:
    """Break a name into lines about ``width`` narrow letters wide, at spaces where it has any."""
    lines, used = [""], 0.0
    for word in re.findall(r"\S+\s*|\s+", str(name)):
        if used and used + letters(word.rstrip()) > width:
            lines, used = [*lines, ""], 0.0
        for letter in word:
            if used >= width and not letter.isspace() and _width(letter):
                lines, used = [*lines, ""], 0.0
            lines[-1] += letter if unicodedata.category(letter) != "Cc" else " "
            used += _width(letter)
        if len(lines) > _MAX_LINES:
            return "\n".join(lines[:_MAX_LINES]) + "…"
    return "\n".join(lines)


def letters(text: str) -> float:
    """Return the width of the longest line, in narrow letters."""
    return max(sum(map(_width, line)) for line in text.split("\n"))


def _width(letter: str) -> float:
    if unicodedata.category(letter).startswith("M"):
        return 0.0
    if letter in "MW%" or unicodedata.east_asian_width(letter) in "WF":
        return 2.0
    return 1.0 + letter.isupper() / 3

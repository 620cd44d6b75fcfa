"""Knowing a unit of measurement when a heading or a label holds one."""

import re

from fewrows.table.cells.levels import spelling_key

_UNIT = re.compile(
    r"(?:in )?(?:[^\d\s]*[%°‰].*|[\w^*×·μ ]+(?:/[\w^. ]+)+|[$€£]"
    r"|[kdcmμunp]?(?:g|m|l|s|mol|hz|pa|v|w|j|iu|u)\^?[23]?|mm ?hg|bpm|ppm|ppb|kcal|fl|lbs?|ft|in|db"
    r"|(?:year|yr|month|week|day|hour|hr|minute|min|second|sec|unit|count|point|score)s?"
    r"|[ydhckf]|usd|eur|gbp|ratio|percent|a\.u)"
)
TIME_UNIT = (
    r"(?:(?:day|week|month|year|yr|hour|d[ií]a|semana|año|jour)s?|(?:tag|woch|monat|jahr)(?:en?)?"
    r"|mes(?:es|i)?|mois|giorni|день|дн(?:я|и|ей)|недел\w+|мес(?:яц\w*)?|года?|лет)"
)
_CHOICE = re.compile(r"y(?:es)?/no?|no?/y(?:es)?|m(?:ale)?/f(?:emale)?|f/m|\d/\d|[dmy]+/[my/d]{3,}")
_ENDS_IN_BRACKETS = re.compile(r"(.+?) ?[(\[]([^()\[\]]+)[)\]]")


def is_unit(text: str) -> bool:
    return bool(_UNIT.fullmatch(spelling_key(text)))


def as_unit(text: str) -> str:
    """Return the unit in a cell of a row of units, or nothing if it holds none, as ``y/n``."""
    unit = text[1:-1].strip() if text[:1] + text[-1:] in ("()", "[]") else text
    is_other = _CHOICE.fullmatch(spelling_key(unit)) or not re.search(r"[^\W\d]|[%‰°$€£]", unit)
    return "" if is_other else unit.removeprefix("in ")


def split_unit(label: str) -> tuple[str, str]:
    """Part "Systolic pressure (mmHg)" into a label and a unit."""
    label = " ".join(label.split())
    parts = _ENDS_IN_BRACKETS.fullmatch(label)
    unit = as_unit(parts[2]) if parts and is_unit(parts[2]) else ""
    return (parts[1], unit) if parts and unit else (label, "")

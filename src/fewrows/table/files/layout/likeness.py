"""How much a row is like the rows under it, which tells headings from data."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from fewrows.table.cells.dates import parse_date
from fewrows.table.cells.distinct import MISSING_MARKERS, PLACEHOLDERS, text_of
from fewrows.table.cells.levels import spelling_key
from fewrows.table.cells.numbers import parse_number, parse_numbers
from fewrows.table.cells.units import is_unit
from fewrows.table.files.grid import without_copies

_LIKE_A_UNIT = re.compile(r"[(\[].*[)\]]|[dmy]{2,4}[-./][dmy]{2}[-./][dmy]{2,4}", re.IGNORECASE)
_EDGE, _CELLS = 100, 3_000
"""Of a wide table, only so many columns at each end are compared, and about so many cells."""


@lru_cache(maxsize=1 << 14)
def form_of(text: str) -> str:
    if not math.isnan(parse_number(text)):
        return "number"
    return "word" if math.isnan(parse_date(text)) else "date"


def column_texts(rows: Sequence[list[Any]], index: int) -> Counter[str]:
    """Count what a column holds, leaving out the cells that say nothing."""
    texts = (text_of(row[index]) for row in rows if index < len(row))
    return Counter(text for text in texts if not (text in MISSING_MARKERS or text in PLACEHOLDERS))


def holds_levels(texts: Counter[str]) -> bool:
    return texts.total() >= max(6, 2 * len(texts))


@dataclass
class Likeness:
    """A row's filled cells, sorted by how they compare with their columns."""

    numbers: list[str] = field(default_factory=list)
    """Numbers over numbers, and dates over dates."""
    far_out: int = 0
    """Those of them that are further from their column's numbers than these are apart."""
    words: list[str] = field(default_factory=list)
    """Anything else over numbers or dates, unless it also occurs among them."""
    familiar: int = 0
    """Words that occur in their column."""
    novel: int = 0
    """Words over words, that do not."""
    novel_levels: int = 0
    """Those of them in a column whose values usually repeat."""
    only_dashes: bool = False

    @property
    def is_units(self) -> bool:
        if self.familiar or set(self.numbers) - {"1"}:
            return False
        units = sum(is_unit(word) or bool(_LIKE_A_UNIT.fullmatch(word)) for word in self.words)
        return self.only_dashes or units >= max(1, len(self.words) / 2, len(self.numbers))

    @property
    def is_heading(self) -> bool:
        """Whether there is good reason to think that the row is not data."""
        unlike = len(set(self.words)) >= 2 or (self.words and self.novel_levels)
        return not (self.familiar or self.numbers) and bool(unlike or self.novel_levels >= 3)

    @property
    def is_second_axis(self) -> bool:
        """Whether the numbers name the columns again, as wavenumbers do under wavelengths."""
        return self.far_out >= max(4, 0.8 * len(self.numbers)) and self._is_an_axis(1)

    @property
    def may_be_header(self) -> bool:
        foreign = len(self.words) + self.novel
        if self.familiar >= max(1, foreign):
            return False
        return len(self.words) >= len(self.numbers) or self._is_an_axis(foreign)

    def _is_an_axis(self, foreign: int) -> bool:
        """Whether the numbers could name columns: wavelengths, years, or pandas' 0, 1, 2."""
        values = [parse_number(text) for text in self.numbers]
        steps = np.diff(values)
        if not foreign:
            return len(values) > 2 and values == list(range(len(values)))
        ordered = (steps > 0).all() or (steps < 0).all()
        regular = len(values) >= 8 or len(set(steps.round(6))) == 1
        return bool(ordered and not self.familiar and (regular or self.words or self.far_out > 3))


def _spellings(row: list[Any]) -> set[str]:
    return {str(cell).strip().casefold() for cell in row}


def likeness_of(row: list[Any], below: Sequence[list[Any]]) -> Likeness:
    # A header may come again lower down, even in another order or case.
    below, own = [other for other in below if other != row], _spellings(row)
    if len(own) == len(row):
        below = [rest for rest in below if _spellings(rest[:3]) - own or _spellings(rest) != own]
    below = [without_copies(other) for other in below[: max(15, _CELLS // len(row))]]
    likeness = Likeness(only_dashes=all(t in PLACEHOLDERS for t in map(text_of, row) if t))
    for index, cell in enumerate(row):
        if _EDGE <= index < len(row) - _EDGE or (text := text_of(cell)) in MISSING_MARKERS:
            continue
        texts = column_texts(below, index)
        forms = Counter(map(form_of, texts.elements()))
        usual = max(("number", "date", "word"), key=forms.__getitem__)
        if text in PLACEHOLDERS:  # A dash is data only where it recurs, as among + and -.
            recurs = any(other[index : index + 1] == [cell] for other in below)
            likeness.familiar += recurs and (usual == "word" or not texts)
        elif not texts:
            continue
        elif usual != "word" and form_of(text) == usual:
            likeness.numbers.append(text)
            gaps = np.abs(parse_numbers(list(texts), ".") - parse_number(text)).tolist()
            likeness.far_out += len(gaps) > 4 and 2 * min(gaps) > max(gaps)
        elif forms[form_of(text)] and spelling_key(text) in map(spelling_key, texts):
            likeness.familiar += 1
        elif usual != "word":
            likeness.words.append(text)
        else:
            likeness.novel += 1
            likeness.novel_levels += holds_levels(texts)
    return likeness

"""Which spellings are one category."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import numpy as np

from fewrows.core.arrays import Ints
from fewrows.core.wording import quoted, some
from fewrows.table.cells.distinct import Cells

UNSEEN = -1
POOLED = "(other levels)"
"""The level that stands for the rare ones, and so for any that is not known."""

_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐–—−", "''\"\"----")
_NUMBER = re.compile(r"(?:\+|(-))?0*(\d+)(?:(?:\.|,(?!\d{3}$))(\d*?)0*)?")
_HETEROZYGOTE = re.compile(r"(?=.*[A-Z]/?[a-z])(?i:([a-z])/?\1)+")


@dataclass(frozen=True)
class Levels:
    """A column's categories, sorted, each in its commonest spelling."""

    names: tuple[str, ...]
    of_value: Ints
    """The level of each of the column's distinct values."""
    respelled: dict[str, str]

    def reordered(self, names: tuple[str, ...]) -> "Levels":
        return Levels(names, match_levels(self.names, names)[self.of_value], self.respelled)

    def notes(self, column: str) -> list[str]:
        pairs = [f"{quoted(rare)} as {quoted(usual)}" for rare, usual in self.respelled.items()]
        return [f"In column {quoted(column)}, read {some(pairs)}."] if pairs else []


@lru_cache(maxsize=4096)
def spelling_key(text: str) -> str:
    """Return what the spellings of one value share: ``Male`` and ``male.``, or 1 and 1.0."""
    plain = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    if len(plain) < 60 and (number := _NUMBER.fullmatch(plain)):
        sign, whole, fraction = number.groups("")
        return f"{sign}{whole}.{fraction}".removesuffix(".")
    return " ".join(plain.casefold().split()).removesuffix(".") or plain


def _case_matters(texts: Sequence[str]) -> bool:
    """Genotypes are the one common case in which AA, Aa and aa are three things."""
    return any(map(_HETEROZYGOTE.fullmatch, texts))


def find_levels(cells: Cells) -> Levels:
    texts = cells.texts
    keys = texts if _case_matters(texts) else list(map(spelling_key, texts))
    distinct = sorted(dict.fromkeys(keys))
    position = dict(zip(distinct, count()))
    of_value = np.fromiter(map(position.__getitem__, keys), np.int64, len(keys))
    usual: dict[str, str] = {}
    for _, text, key in sorted(zip((-cells.counts).tolist(), texts, keys, strict=True)):
        usual.setdefault(key, text)
    respelled = {t: usual[key] for t, key in zip(texts, keys, strict=True) if t != usual[key]}
    return Levels(tuple(usual[key] for key in distinct), of_value, respelled)


def match_levels(texts: Sequence[str], levels: Sequence[str]) -> Ints:
    """Return each text's index among ``levels``, or ``UNSEEN``."""
    exact = {level: index for index, level in enumerate(levels)}
    loose = {} if _case_matters(levels) else {spelling_key(t): i for t, i in exact.items()}
    for word, digit in (("false", "0"), ("true", "1")):
        if word in loose:
            loose.setdefault(digit, loose[word])
    found = [exact[t] if t in exact else loose.get(spelling_key(t), UNSEEN) for t in texts]
    return np.array(found, dtype=np.int64)

"""A target column as classes, and their order."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from fewrows.core.arrays import Labels
from fewrows.core.errors import InputError
from fewrows.core.wording import quoted, some
from fewrows.table.cells.codebook import Declaration
from fewrows.table.cells.distinct import PLACEHOLDERS, Cells
from fewrows.table.cells.levels import UNSEEN, find_levels, match_levels, spelling_key
from fewrows.table.cells.numbers import parse_number, parse_numbers
from fewrows.table.cells.units import TIME_UNIT, is_unit

_LEADING_NUMBER = re.compile(r"[<≤>≥]?=? ?([-−+]?\d+(?:[.,]\d+)*)")
_WORD = re.compile(r"[^\W\d_][\w ]*")
_RANK = re.compile(r"\d+ ?[-_.):=] ?[^\W\d]")
_GRADE = re.compile(
    r"(?:very )?(?:none|absent|low|mild|slight|medium|moderate|average|intermediate|high|severe"
    r"|poor|fair|good|excellent|best|small|large)|(?:stage|grade)[ _]?\d\w?"
    r"|(?:(?:stage|grade)[ _])?(?:i{1,3}|iv|v)[abc]?"
)


def without_placeholders(cells: Cells) -> Cells:
    """Take a dot for no label, and likewise a dash among numbers. Beside + a dash is a label."""
    others = [text for text in cells.texts if text not in PLACEHOLDERS]
    if len(others) == len(cells.values):
        return cells
    among_numbers = len(others) > 1 and np.isfinite(parse_numbers(others, ".")).mean() > 0.8
    return cells.without(PLACEHOLDERS if among_numbers else {".", ".."})


def other_outcome_notes(target: str, classes: Sequence[str]) -> list[str]:
    """Offer to use the order or the size of classes that seem to have one."""
    if len(classes) < 3:
        return []
    if np.isfinite(parse_numbers(classes, ".")).all():
        offer = "If they are amounts, add --outcome number; if grades, --outcome ordered."
    elif _by_leading_number(classes):
        offer = "If they are grades, add --outcome ordered."
    elif sum(bool(_GRADE.fullmatch(spelling_key(name))) for name in classes) > len(classes) * 0.6:
        offer = "If they are grades, list them with --order, lowest first, for --outcome ordered."
    else:
        return []
    return [f"{target} was read as {len(classes)} classes in no order. {offer}"]


def declared_order(column: Declaration, classes: Sequence[str]) -> tuple[str, ...]:
    """Sort the classes by a file's codes or ranks. Levels that are merely listed have no order."""
    labels = column.value_labels
    codes = [code for code, label in labels.items() if code != label]
    is_ranked = np.isfinite(parse_numbers(codes, ".")).all() if codes else column.is_ordinal
    return column.in_order(classes) if is_ranked and set(classes) <= {*labels.values()} else ()


def declared_positive(column: Declaration, classes: Sequence[str]) -> str | None:
    """Of two classes, return the one that the file codes as 1 against 0, or ranks higher."""
    order = declared_order(column, classes)
    codes = {code for code, label in column.value_labels.items() if label in classes}
    is_coded = any(map(str.isdecimal, codes))  # In surveys 1 is often yes, and 2 no.
    return order[1] if len(order) == 2 and (codes == {"0", "1"} or not is_coded) else None


def find_order(
    target: str, classes: Sequence[str], given: Sequence[str], column: Declaration
) -> tuple[str, ...]:
    """Sort the classes from lowest to highest: as given, as declared, or by their numbers."""
    listed = some([quoted(name) for name in classes], shown=12)
    if not given:
        if order := declared_order(column, classes) or _by_leading_number(classes):
            return order
        raise InputError(
            f"{target} has the classes {listed}, whose order they do not show. List them from "
            "lowest to highest in --order, as A,B,C."
        )
    # A scale may have grades that no row of this table has.
    found = match_levels([label.strip() for label in given], classes).tolist()
    order = tuple(classes[index] for index in found if index != UNSEEN)
    if absent := [quoted(name) for name in classes if name not in order]:
        raise InputError(f"--order lacks {some(absent)}. It must list all of {listed}.")
    if len(order) > len(classes):
        raise InputError(f"--order names {quoted(max(order, key=order.count))} twice.")
    return order


def look_alike_notes(classes: Labels) -> list[str]:
    """Name the labels from Python that a file's reader would have merged."""
    texts = [label for label in classes.tolist() if isinstance(label, str)]
    levels = find_levels(Cells(texts, np.arange(len(texts))))
    pairs = [f"{quoted(usual)} and {quoted(rare)}" for rare, usual in levels.respelled.items()]
    if not pairs:
        return []
    return [f"The labels {some(pairs)} look alike, but are kept as separate classes."]


def respelled(labels: Labels, classes: Labels) -> Labels:
    """Return each label as the class that it spells, if any: a file's class "1" is a frame's 1."""
    given, known = labels.tolist(), classes.tolist()
    others = list(set(given).difference(known))
    found = match_levels([str(label) for label in others], list(map(str, known))).tolist()
    same = {label: known[at] for label, at in zip(others, found, strict=True) if at != UNSEEN}
    return np.array([same.get(label, label) for label in given], dtype=object) if same else labels


def find_label(text: str, classes: Labels | Sequence[Any], option: str) -> int:
    """Return the position of the class that a user named in an option, however they spelled it."""
    names = [str(label) for label in classes]
    index = int(match_levels([text.strip()], names)[0])
    if index == UNSEEN:
        known = some([quoted(name) for name in names], shown=12)
        raise InputError(f"{option} is {quoted(text)}, but the classes are {known}.")
    return index


def _by_leading_number(classes: Sequence[str]) -> tuple[str, ...]:
    """Sort labels such as ``2_mild``, or ``<10``, ``10-20`` and ``>20``; or return none."""
    ranks = {}
    for name in classes:
        start, number = _LEADING_NUMBER.match(name), parse_number(name)
        if start and np.isnan(number):
            number = parse_number(start[1])
        ranks[number, name.startswith((">", "≥")) - name.startswith(("<", "≤"))] = name
    is_clear = len(ranks) == len(classes) and np.isfinite(list(ranks)).all()
    if is_clear and _share_a_scale(classes, [number for number, _ in ranks]):
        return tuple(ranks[rank] for rank in sorted(ranks))
    return ()


def _share_a_scale(classes: Sequence[str], numbers: Sequence[float]) -> bool:
    """Numbers compare if they have one unit, or are ranks; 6 months and 1 year do not."""
    words = [word.casefold() for name in classes for word in _WORD.findall(name)[:1]]
    singulars = {word[0] + word[1:].rstrip("sen") for word in words}
    if len(singulars) <= 1 or all(map(_RANK.match, classes)):
        return True
    count_up = np.ptp(numbers) == len(numbers) - 1
    has_units = any(is_unit(word) or re.fullmatch(TIME_UNIT, word) for word in words)
    return bool(count_up and len(singulars) == len(words) and not has_units)

"""Whether a variable's cells are its codes or their labels."""

import re
from dataclasses import replace
from typing import Any

from fewrows.core.wording import quoted, some
from fewrows.table.cells.codebook import Declaration
from fewrows.table.cells.distinct import as_text
from fewrows.table.cells.levels import UNSEEN, match_levels
from fewrows.table.cells.no_answer import means_no_answer

_FEW_ROWS = 10
_MISSING_CODE = re.compile(r"-[789]|-9[6-9]|-?99+[6-9]")


def holds_categories(
    labels: dict[str, str], cells: list[Any], trained_levels: tuple[str, ...] | None
) -> bool:
    """Tell a category from a number with some labelled values, such as the ends of a scale.

    For a model's column, only ask whether it knows the labels, as opposed to only their codes.
    """
    if not labels:
        return False
    if trained_levels is not None:
        known_codes, known_labels = (
            (match_levels(list(texts), trained_levels) != UNSEEN).sum()
            for texts in (labels, labels.values())
        )
        return bool(trained_levels) and known_labels >= known_codes
    codes = [as_text(cell) for cell in cells if cell != ""]
    answers = [code for code, label in labels.items() if not means_no_answer(label)]
    present = set(codes) - (labels.keys() - answers)
    # A few rows may all lie at the ends of a scale, so then go by the gaps between its labels.
    steps = [int(code) for code in answers if code.isdecimal()]
    if len(codes) < _FEW_ROWS and steps and max(steps) - min(steps) >= 2 * len(steps):
        return False
    return len(present.intersection(answers)) > 2 * len(present.difference(answers))


def _is_no_answer(code: str, labels: dict[str, str]) -> bool:
    """A labelled 999 or -9 is none in any language, unless it is a bound or ends a scale."""
    is_on_scale = re.search(r"\d\d", labels[code]) or code[1:] in labels
    # Codes for no answer lie outside the usual ones: a 1 labelled "Refused" is an answer.
    is_worded = means_no_answer(labels[code]) and code not in set("12345")
    return is_worded or bool(_MISSING_CODE.fullmatch(code) and not is_on_scale)


def as_numbers(
    name: str, column: Declaration, cells: list[Any], notes: list[str]
) -> tuple[Declaration, list[Any]]:
    """Make the codes with labels such as "Refused" missing, and add what was done to ``notes``."""
    labels, codes = column.value_labels, set(map(as_text, cells))
    gaps = [code for code in labels if _is_no_answer(code, labels)]
    kept = {code: label for code, label in labels.items() if code not in gaps}
    for group, finding, action in (
        (kept, "labels for only some of its values", "its values were read and not the labels"),
        (gaps, "codes for no answer", "those were read as missing"),
    ):
        if pairs := [f"{code} is {quoted(labels[code])}" for code in group if code in codes]:
            notes.append(f"Column {quoted(name)} has {finding} ({some(pairs)}), so {action}.")
    column = replace(column, value_labels=kept, missing_codes=(*column.missing_codes, *gaps))
    return column, ["" if as_text(cell) in gaps else cell for cell in cells]

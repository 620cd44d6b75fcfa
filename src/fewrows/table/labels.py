"""The target column, as classes."""

import numpy as np

from fewrows.errors import InputError
from fewrows.numerics.arrays import Labels
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.levels import UNSEEN, find_levels, match_levels
from fewrows.table.cells.numbers import parse_numbers
from fewrows.table.limits import MAX_CLASSES, check_limit
from fewrows.table.wording import quoted, some


def read_labels(name: str, cells: Cells, forced: bool) -> tuple[Labels, list[str]]:
    """Return the labels of the rows that have one, as text, and notes.

    ``forced`` says that the user vouches for the values being classes.
    """
    levels = find_levels(cells)
    classes, target = levels.names, f"The target column {quoted(name)}"
    codes = levels.of_value[cells.codes[cells.codes >= 0]]
    if not classes:
        raise InputError(f"{target} is empty. Fill in the labels, or choose another --target.")
    if len(classes) == 1:
        raise InputError(
            f"{target} has one class only ({quoted(classes[0])}). A classifier needs rows of at "
            "least two."
        )
    if not forced:
        _refuse_other_than_classes(target, classes, len(codes))
    check_limit(len(classes), MAX_CLASSES, "classes", target, "Merge some of them.")
    notes = levels.notes(name)
    if lone := [quoted(classes[code]) for code in np.flatnonzero(np.bincount(codes) == 1)]:
        notes.append(f"Only one row has the label {some(lone)}. Check for a typing mistake.")
    return np.array(classes, dtype=object)[codes], notes


def look_alike_notes(classes: Labels) -> list[str]:
    """Name the labels from Python that a file's reader would have merged."""
    texts = [label for label in classes.tolist() if isinstance(label, str)]
    levels = find_levels(Cells(texts, np.arange(len(texts))))
    pairs = [f"{quoted(usual)} and {quoted(rare)}" for rare, usual in levels.respelled.items()]
    return [f"The labels {some(pairs)} look alike, but are kept as separate classes."] * bool(pairs)


def find_label(text: str, classes: Labels, option: str) -> int:
    """Return the position of the class that a user named in an option, however they spelled it."""
    names = [str(label) for label in classes]
    index = int(match_levels([text.strip()], names)[0])
    if index == UNSEEN:
        known = some([quoted(name) for name in names], shown=12)
        raise InputError(f"{option} is {quoted(text)}, but the classes are {known}.")
    return index


def _refuse_other_than_classes(target: str, classes: tuple[str, ...], n_rows: int) -> None:
    count, numbers = len(classes), parse_numbers(classes, ".")
    mostly_distinct = count > max(5, n_rows / 2)
    problem = f"{count:,} different values in {n_rows:,} rows"
    way_out = "If they really are classes, name the column in --categorical too."
    if np.isfinite(numbers).mean() > 0.8:
        numbers = numbers[np.isfinite(numbers)]
        fractional = (numbers != np.floor(numbers)).any()
        numbered = numbers.min() in (0, 1) and np.ptp(numbers) < count
        if mostly_distinct or count > (10 if fractional else MAX_CLASSES if numbered else 20):
            raise InputError(
                f"{target} looks continuous, with {problem}, and fewrows predicts classes. "
                f"Group the values into classes, or choose another --target. {way_out}"
            )
    elif mostly_distinct and count >= 10:
        raise InputError(
            f"{target} has {problem}, like an identifier. Choose another --target. {way_out}"
        )

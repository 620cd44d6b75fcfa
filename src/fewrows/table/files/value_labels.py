"""Whether a variable's cells are its codes or their labels."""

from dataclasses import replace
from functools import partial

from fewrows.core.wording import quoted, some
from fewrows.table.cells.codebook import Declaration
from fewrows.table.cells.distinct import as_text
from fewrows.table.cells.levels import UNSEEN, match_levels
from fewrows.table.cells.no_answer import means_no_answer
from fewrows.table.columns.schema import Schema
from fewrows.table.files.grid import Grid
from fewrows.table.names import name_key

_FEW_ROWS = 10


def with_value_labels(grid: Grid, schema: Schema | None) -> Grid:
    """Put labels in place of a category's codes. A model's ``schema`` says which those are."""
    if not any(column.value_labels for column in grid.declared.values()):
        return grid
    names, *data = (cells for _, cells in grid.rows())
    trained = {name_key(schema.names[j]): schema.levels[j] for j in schema.used} if schema else {}
    declared, notes, categories = dict(grid.declared), list(grid.notes), set()
    changes: dict[int, dict[str, str]] = {}
    for at, name in enumerate(names):
        if not (labels := declared[name].value_labels):
            continue
        codes = [as_text(cells[at]) for cells in data if cells[at] != ""]
        levels = trained.get(name_key(name))
        if _are_categories(labels, codes) if levels is None else _fit(labels, levels):
            changes[at] = labels
            categories.add(name)
        elif not levels:
            declared[name], said = _as_numbers(name, declared[name], set(codes))
            changes[at] = dict.fromkeys(declared[name].missing_codes, "")
            notes += said

    for at, texts in changes.items():
        for cells in data:
            cells[at] = texts.get(as_text(cells[at]), cells[at])
    rows = partial(enumerate, [names, *data])
    return replace(
        grid, rows=rows, notes=notes, declared=declared, categories=frozenset(categories)
    )


def _are_categories(labels: dict[str, str], codes: list[str]) -> bool:
    """Tell a category from a number with some labelled values, such as the ends of a scale."""
    answers = [code for code, label in labels.items() if not means_no_answer(label)]
    present = set(codes) - (labels.keys() - answers)
    # A few rows may all lie at the ends of a scale, so then go by the gaps between its labels.
    steps = [int(code) for code in answers if code.isdecimal()]
    if len(codes) < _FEW_ROWS and steps and max(steps) - min(steps) >= 2 * len(steps):
        return False
    return len(present.intersection(answers)) > 2 * len(present.difference(answers))


def _fit(labels: dict[str, str], levels: tuple[str, ...]) -> bool:
    """Whether a model knows these labels, as opposed to only their codes, or a number."""
    known_codes, known_labels = (
        (match_levels(list(texts), levels) != UNSEEN).sum() for texts in (labels, labels.values())
    )
    return bool(levels) and known_labels >= known_codes


def _as_numbers(name: str, column: Declaration, codes: set[str]) -> tuple[Declaration, list[str]]:
    """Add the codes with labels such as "Refused" to the missing codes, and say what was done."""
    labels = column.value_labels
    # Codes for no answer lie outside the usual ones: a 1 labelled "Refused" is an answer.
    gaps = [c for c, label in labels.items() if means_no_answer(label) and c not in set("12345")]
    kept = {code: label for code, label in labels.items() if code not in gaps}
    notes = []
    for group, finding, action in (
        (kept, "labels for only some of its values", "its values were read and not the labels"),
        (gaps, "codes for no answer", "those were read as missing"),
    ):
        if pairs := [f"{code} is {quoted(labels[code])}" for code in group if code in codes]:
            notes.append(f"Column {quoted(name)} has {finding} ({some(pairs)}), so {action}.")
    return replace(column, value_labels=kept, missing_codes=(*column.missing_codes, *gaps)), notes

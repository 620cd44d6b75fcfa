"""Finding a model's columns in a new table, and the likely new name of one that is not there."""

from collections.abc import Callable, Collection, Sequence
from difflib import SequenceMatcher

import numpy as np

from fewrows.core.errors import InputError
from fewrows.core.wording import quoted, some
from fewrows.table.cells.dates import parse_dates
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.levels import UNSEEN, match_levels
from fewrows.table.cells.numbers import parse_numbers
from fewrows.table.columns.schema import Schema
from fewrows.table.names import locate, name_key, require_columns

_MOST_NAMED, _MOST_COMPARED = 5, 100
_ALIKE = 0.6


def match_columns(
    schema: Schema, names: Sequence[str], cells: Callable[[int], Cells], taken: Collection[int] = ()
) -> list[int]:
    """Return the positions of the schema's used columns. Those ``taken`` are no one's new name."""
    needed = [schema.names[column] for column in schema.used]
    found = locate(needed, names)
    absent = [column for column, at in zip(schema.used, found, strict=True) if at is None]
    if absent:
        known, claimed = set(map(name_key, schema.names)), {*found, *taken}
        spare = [
            at for at, name in enumerate(names) if at not in claimed and name_key(name) not in known
        ]
        candidates = {names[at]: cells(at) for at in spare[:_MOST_COMPARED]}
        if hints := _likely_names(schema, absent[:_MOST_NAMED], candidates):
            listed = some([quoted(schema.names[column]) for column in absent])
            raise InputError(
                f"The table has no column {listed}, which the model needs. Did you mean "
                f"{', '.join(hints)}? If so, rename {'it' if len(hints) == 1 else 'them'}."
            )
    return require_columns(needed, names, "which the model needs")


def _likely_names(schema: Schema, absent: list[int], candidates: dict[str, Cells]) -> list[str]:
    """Pair absent columns with candidates, the likeliest pair first."""
    pairs = []
    for column in absent:
        for name, cells in candidates.items():
            by_name = SequenceMatcher(None, name_key(name), name_key(schema.names[column])).ratio()
            by_values = _likeness_of_values(schema, column, cells)
            if max(by_name, by_values) >= _ALIKE:
                pairs.append((by_name + by_values, column, name, by_values >= _ALIKE))
    hints: dict[int, str] = {}
    used = set()
    for _, column, name, values_agree in sorted(pairs, reverse=True):
        if column not in hints and name not in used:
            reason = " (their values are alike)" if values_agree else ""
            hints[column] = f"{quoted(name)} for {quoted(schema.names[column])}{reason}"
            used.add(name)
    return [hints[column] for column in sorted(hints)]


def _likeness_of_values(schema: Schema, column: int, cells: Cells) -> float:
    """Return the share of cells that fit, less if they cover little of what training had."""
    if not cells.values:
        return 0.0
    if schema.kinds[column] == "category":
        levels = match_levels(cells.texts, schema.levels[column])
        fits = levels != UNSEEN
        covered = len(set(levels[fits])) / len(schema.levels[column])
    else:
        is_date = schema.kinds[column] == "date"
        values = parse_dates(cells.values, "dmy") if is_date else parse_numbers(cells.values, ".")
        low, high = schema.low[column], schema.high[column]
        fits = (values >= low) & (values <= high)
        covered = np.ptp(values[fits]) / (high - low) if fits.any() and high > low else 0
    return float(cells.counts @ fits / cells.counts.sum() * np.sqrt(covered))

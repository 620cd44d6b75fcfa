"""The rows of a validation that the model has already learned from."""

from copy import copy
from typing import Any

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.description import describe_model
from fewrows.core.errors import Caution, InputError
from fewrows.core.wording import cite_rows
from fewrows.equation.recalibration import Recalibrated
from fewrows.table.columns.model import TableModel

_LEAST_NEW_ROWS, _MOST_ROWS_OF_A_SUBJECT = 10, 12


def find_new_rows(
    model: Any, X: Any, groups: Ints | None, lines: Ints | None = None
) -> tuple[Ints, tuple[Caution, ...]]:
    """Return the positions of the rows to score. A subject goes with any one of their rows."""
    is_seen, rate = np.zeros(len(X), dtype=bool), 0.0
    if describe_model(model).reads_tables and (table := model.encoder_.model_).fingerprints:
        cells = table.by_column(_encoded(table, X))
        for prints in table.fingerprints:
            is_seen |= (matches := prints.matches(cells))
            rate += prints.false_rate * matches.any()
    if groups is not None:
        is_subject = np.bincount(groups)[groups] <= _MOST_ROWS_OF_A_SUBJECT
        is_seen |= is_subject & np.isin(groups, groups[is_seen])
    new, seen = np.flatnonzero(~is_seen), np.flatnonzero(is_seen)
    if not len(seen):
        return new, ()
    found = (
        f"{len(seen):,} of these {len(X):,} rows are those that the model was fitted or "
        f"recalibrated on, or of the same subjects ({cite_rows(seen, lines)})."
    )
    if len(new) < _LEAST_NEW_ROWS:
        raise InputError(f"{found} They validate nothing: give rows that it has never seen.")
    by_chance = round(rate * len(new) / (1 - min(rate, 0.5)))
    doubt = f" About {by_chance:,} may be new rows that match by chance." if by_chance else ""
    text = f"{found}{doubt} Only the other {len(new):,} were scored."
    return new, (Caution("development_rows", text, handled=True),)


def remembering(model: Any, X: Any, groups: Ints | None) -> Any:
    """Return a copy of the model, less any recalibration, that counts these rows as seen."""
    if not describe_model(model).reads_tables:
        return model
    model = copy(model.model if isinstance(model, Recalibrated) else model)
    model.encoder_ = copy(model.encoder_)
    table = model.encoder_.model_
    model.encoder_.model_ = table.with_fingerprints(_encoded(table, X), groups)
    return model


def _encoded(table: TableModel, X: Any) -> Floats:
    return table.encoding(table.parse(X).all_columns())

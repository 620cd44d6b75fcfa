"""The rows of a validation that the model has already learned from.

A study's model knows its rows by their fingerprints. Its equation is to be shared and keeps
nothing of any row, so it can only notice a cohort whose means are too close to its own.
"""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import chdtr

from fewrows.core.arrays import Floats, Ints
from fewrows.core.description import describe_model
from fewrows.core.errors import Caution, InputError
from fewrows.core.wording import cite_rows
from fewrows.equation.recalibration import Recalibrated
from fewrows.table.columns.model import TableModel

_LEAST_NEW_ROWS, _MOST_ROWS_OF_A_SUBJECT, _UNLIKELY = 10, 12, 1e-4


def find_new_rows(
    model: Any, X: Any, groups: Ints | None, lines: Ints | None = None
) -> tuple[Ints, tuple[Caution, ...]]:
    """Return the positions of the rows to score. A subject goes with any one of their rows."""
    everyone = np.arange(len(X))
    if not describe_model(model).reads_tables or not model.encoder_.model_.schema.used:
        return everyone, ()
    table = model.encoder_.model_
    values, is_seen, rate = table.parse(X).all_columns(), np.zeros(len(X), dtype=bool), 0.0
    for prints in table.fingerprints:
        is_seen |= (matches := prints.matches(table.by_column(table.encoding(values))))
        rate += prints.chance * matches.any()
    if not is_seen.any():
        text = (
            "The means of these rows are too close to those of training for chance. If the model "
            "was fitted on most of them, the scores are too good and validate nothing."
        )
        return everyone, (Caution("development_rows", text),) if _are_alike(table, values) else ()
    if groups is not None:
        is_subject = np.bincount(groups)[groups] <= _MOST_ROWS_OF_A_SUBJECT
        is_seen |= is_subject & np.isin(groups, groups[is_seen])
    new, seen = everyone[~is_seen], everyone[is_seen]
    count = f"{len(seen):,} of" if len(new) else "all"
    found = (
        f"The model has already learned from {count} these {len(X):,} rows "
        f"({cite_rows(seen, lines)}){'' if groups is None else ', or from their subjects'}."
    )
    if len(new) < _LEAST_NEW_ROWS:
        left = "Too few are left" if len(new) else "None is left"
        raise InputError(f"{found} {left} to score: validate on rows that it has never seen.")
    by_chance = round(rate * len(new) / (1 - min(rate, 0.5)))
    doubt = f" About {by_chance:,} may be new rows that match by chance." if by_chance else ""
    text = f"{found}{doubt} Only the other {len(new):,} were scored."
    return new, (Caution("development_rows", text, handled=True),)


def remembering(model: Any, X: Any, groups: Ints | None) -> Any:
    """Return a copy of the model that counts these rows as seen."""
    if not describe_model(model).reads_tables:
        return model
    table = model.encoder_.model_
    encoded = table.encoding(table.parse(X).all_columns())
    return _with_table(model, table.with_fingerprints(encoded, groups))


def forgetting(model: Any) -> Any:
    """Return a copy of the model with no fingerprints."""
    return _with_table(model, replace(model.encoder_.model_, fingerprints=()))


def _with_table(model: Any, table: TableModel) -> Any:
    model = copy(model)
    if isinstance(model, Recalibrated):
        model.model = _with_table(model.model, table)
    else:
        model.encoder_ = copy(model.encoder_)
        model.encoder_.model_ = table
    return model


def _are_alike(table: TableModel, values: Floats) -> bool:
    """Whether the means are closer to those of training than a second sample's would be.

    For a second sample, their squared distance over 1/m + 1/n is at least χ², with as many degrees
    of freedom as a typical row's squared distance.
    """
    then, domain, used = table.summaries, table.schema.domain, table.schema.used
    if then is None or not 2 / 3 < len(values) / then.n_rows < 3 / 2:
        return False
    known = ~np.isnan(values)
    means = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    if then.n_rows == len(values) and np.allclose(then.mean[used], means[used]):
        return True
    if domain is None:
        return False
    gap = replace(domain, center=then.mean[domain.columns]).distance(means[None])[0] ** 2
    freedom = min(np.median(domain.distance(values)) ** 2, len(domain.axes) + 1)
    return bool(chdtr(freedom, gap / (1 / then.n_rows + 1 / len(values))) < _UNLIKELY)

"""What undermines an estimate, found before any model is fitted."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewrows.errors import Caution
from fewrows.evaluation.rows import Rows
from fewrows.numerics.copies import find_copies
from fewrows.numerics.wild_values import find_wild_values
from fewrows.study.leaks import giveaways, running_numbers
from fewrows.table.columns.doubts import Doubts
from fewrows.table.columns.follow_up import follow_up_cautions
from fewrows.table.columns.model import TypedTable
from fewrows.table.wording import counted, some


@dataclass(frozen=True, eq=False)
class Examined:
    rows: Rows
    """With any copies kept together."""
    cautions: tuple[Caution, ...]
    notes: tuple[str, ...]


def examine(rows: Rows, table: TypedTable, target: Any, leaves_out_codes: bool) -> Examined:
    """Run every check. Only a model that ``leaves_out_codes`` is safe from identifiers."""
    schema, y, doubts = table.schema, rows.y, Doubts(*table)
    seen = schema.used if leaves_out_codes else schema.used + schema.columns_of("identifier")
    cautions = []
    if seen:
        cautions += [*running_numbers(table, rows.outcome.rankable(y), seen)][:1]
        cautions += giveaways(table, y, seen)
    if target is not None and y.ndim == 1:
        cautions += follow_up_cautions(str(target), len(np.unique(y)), *table)
    if rows.groups is None:
        cautions += doubts.about_subjects()
    if schema.used and (copies := find_copies(table.values[:, schema.used], y)) is not None:
        joined = copies if rows.groups is None else _joined(rows.groups, copies)
        if rows.groups is None or joined.max() < rows.groups.max():
            rows, n_copies = replace(rows, groups=joined), len(y) - copies.max() - 1
            text = (
                f"{counted(n_copies, 'row')} of {len(y):,} are exact copies of others, more "
                "than chance explains. Copies were kept in one fold, so they cannot flatter the "
                "scores; but if they are a mistake, delete them."
            )
            cautions.append(Caution("copied_rows", text))
    cautions += [*doubts.about_cells(), *_wild_targets(y)]
    return Examined(rows, tuple(cautions), tuple(doubts.about_codes()))


def _joined(groups: Any, copies: Any) -> Any:
    """Merge the groups that share a copied row."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_groups = groups.max() + 1
    links = coo_array(
        (np.ones(len(groups)), (groups, n_groups + copies)), (n_groups + len(groups),) * 2
    )
    return np.unique_inverse(connected_components(links, directed=False)[1][groups])[1]


def _wild_targets(y: Any) -> list[Caution]:
    if y.dtype.kind != "f" or y.ndim > 1 or not len(wild := find_wild_values(y)):
        return []
    values = some([f"{value:.10g}" for value in y[wild]])
    text = (
        f"The target is {values} in {counted(len(wild), 'row')}, "
        "far from its other values. That dominates RMSE and R², so correct it if it is a mistake."
    )
    return [Caution("wild_target", text)]

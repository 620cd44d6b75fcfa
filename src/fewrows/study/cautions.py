"""What undermines an estimate, found before any model is fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewrows.core.arrays import Ints
from fewrows.core.errors import Caution, InputError
from fewrows.core.wording import counted, option, quoted, some
from fewrows.evaluation.folds import are_centres
from fewrows.evaluation.rows import Rows
from fewrows.numerics.copies import find_copies, find_relabelled_copies
from fewrows.outcomes.protocol import Targets
from fewrows.study.leaks import giveaways, running_numbers
from fewrows.table.columns.doubts import Doubts, find_odd_targets
from fewrows.table.columns.follow_up import follow_up_cautions
from fewrows.table.columns.model import TypedTable

_FEW_FOLLOWED, _SMALL_SHARE = 20, 0.1


@dataclass(frozen=True, eq=False)
class Examined:
    rows: Rows
    """With any copies kept together."""
    cautions: tuple[Caution, ...]
    notes: tuple[str, ...] = ()


def examine(rows: Rows, table: TypedTable, target: Any, leaves_out_codes: bool) -> Examined:
    """Run every check. Only a model that ``leaves_out_codes`` is safe from identifiers."""
    schema, y, doubts = table.schema, rows.y, Doubts(*table)
    seen = schema.used if leaves_out_codes else schema.used + schema.columns_of("identifier")
    cautions = []
    if seen:
        cautions += [*running_numbers(table, rows.outcome.rankable(y), seen)][:1]
        cautions += giveaways(table, y, seen)
    if y.ndim == 1:
        cautions += follow_up_cautions(
            "y" if target is None else str(target), len(np.unique(y)), *table
        )
    cautions += doubts.about_subjects(rows.groups)
    found = examine_rows(rows, table)
    return Examined(found.rows, (*cautions, *found.cautions), tuple(doubts.about_codes()))


def examine_rows(rows: Rows, table: TypedTable) -> Examined:
    """Run the checks that also bear on the validation of a fitted model."""
    rows, cautions = _with_copies_joined(rows, table)
    cautions += [*Doubts(*table).about_cells(), *_odd_targets(rows.y), *_late_horizon(rows)]
    return Examined(rows, tuple(cautions))


def _with_copies_joined(rows: Rows, table: TypedTable) -> tuple[Rows, list[Caution]]:
    if (found := _copies(table, rows.y)) is None:
        return rows, []
    (copies, seen), groups = found, rows.groups
    joined = copies if groups is None else _joined(groups, copies)
    if groups is not None and joined.max() == 0 < groups.max():
        raise InputError(f"{seen} They link all the groups, so none is new. Delete the copies.")
    if groups is not None and are_centres(rows.outcome.strata(rows.y), joined):
        effect = "Within a centre each counts as evidence, so the intervals are too narrow"
    elif groups is None or joined.max() < groups.max():
        effect = "Copies were kept together, so they cannot flatter the scores"
    else:
        return rows, []
    text = f"{seen} {effect}. If they are a mistake, delete them."
    return replace(rows, groups=joined), [Caution("copied_rows", text)]


def _copies(table: TypedTable, y: Targets) -> tuple[Ints, str] | None:
    """Return the sets of copies, and a sentence that counts them."""
    if not (used := table.schema.used):
        return None
    values, kind = table.values[:, used], "exact copies of others"
    if (copies := find_copies(values, y)) is None:
        if (relabelled := find_relabelled_copies(values, y)) is None:
            return None
        column, copies = relabelled
        kind = f"copies of others in all but column {quoted(table.schema.names[used[column]])}"
    count = counted(len(y) - copies.max() - 1, "row")
    return copies, f"{count} of {len(y):,} are {kind}, more than chance explains."


def _joined(groups: Ints, copies: Ints) -> Ints:
    """Merge the groups that share a copied row."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_groups = groups.max() + 1
    links = coo_array(
        (np.ones(len(groups)), (groups, n_groups + copies)), (n_groups + len(groups),) * 2
    )
    return np.unique_inverse(connected_components(links, directed=False)[1][groups])[1]


def _odd_targets(y: Targets) -> Iterator[Caution]:
    """Look at a number, or at the times of follow-up."""
    values = y.reshape(len(y), -1)[:, 0]
    if y.dtype.kind == "f" and len(odd := find_odd_targets(values)):
        listed = some([f"{value:.10g}" for value in np.unique(values[odd])])
        yield Caution(
            "wild_target",
            f"The target is {listed} in {counted(len(odd), 'row')}, apart from its other values. "
            "That distorts the scores, so correct it if it is a mistake or a code for a missing "
            "value.",
        )


def _late_horizon(rows: Rows) -> Iterator[Caution]:
    """Notice that a few rows must stand in for the many who were censored before the horizon."""
    facts = rows.outcome.facts(rows.y)
    if (seen := facts.get("follow_up")) is None:
        return
    n_lost = seen["n_censored_before_horizon"]
    n_followed = len(rows.y) - seen["n_events_by_horizon"] - n_lost
    if n_followed < min(_FEW_FOLLOWED, _SMALL_SHARE * len(rows.y), n_lost):
        yield Caution(
            "late_horizon",
            f"The scores at the horizon, {facts['horizon']:.10g}, rest on "
            f"{counted(n_followed, 'row')} still followed and free of the event, standing in for "
            f"{n_lost:,} censored earlier. Give an earlier {option('horizon')}.",
        )

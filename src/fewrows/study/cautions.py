"""What would undermine an estimate: found before any fit, and mended where that is clear."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from fewrows.core.arrays import Ints
from fewrows.core.errors import Caution, InputError
from fewrows.core.wording import counted, option, quoted, some
from fewrows.evaluation.folds import are_centres
from fewrows.evaluation.rows import Rows
from fewrows.numerics.copies import find_copies
from fewrows.numerics.replicates import linked_sets
from fewrows.outcomes.censoring import follow_up_of
from fewrows.outcomes.protocol import Targets
from fewrows.study.hindsight import find_hindsight, find_late_entry
from fewrows.study.leaks import find_giveaways, running_numbers
from fewrows.study.subjects import SubjectSearch
from fewrows.table.cells.distinct import Cells
from fewrows.table.columns.doubts import Doubts, find_odd_targets
from fewrows.table.columns.encoding import fit_encoding
from fewrows.table.columns.follow_up import follow_up_cautions
from fewrows.table.columns.model import TypedTable

_FEW_FOLLOWED, _SMALL_SHARE, _LEAST_GROUPS = 20, 0.1, 10


@dataclass(frozen=True, kw_only=True)
class Known:
    """What is known of a table beyond its typed cells."""

    target: str = "y"
    codes: Mapping[str, Cells] = field(default_factory=dict)
    """The columns that are no inputs, but may name subjects."""
    id: str | None = None
    vouched: Collection[str] = ()
    """The columns that the user says are predictors."""
    can_leave_out: bool = True
    """False for another package's estimator, which may need every column and sees identifiers."""


@dataclass(frozen=True, eq=False)
class Examined:
    rows: Rows
    """With any that belong together in one group."""
    cautions: tuple[Caution, ...] = ()
    notes: tuple[str, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    """The columns that no model may see, each with the reason."""
    has_new_groups: bool = False
    """Whether subjects were found that the user's groups had split."""


def examine(rows: Rows, table: TypedTable, known: Known) -> Examined:
    """Run every check."""
    schema, y = table.schema, rows.y
    found = examine_rows(rows, table, known)
    left_out = dict(found.left_out)
    seen = schema.used + ([] if known.can_leave_out else schema.columns_of("identifier"))
    seen = [j for j in seen if schema.names[j] not in left_out]
    once = _independent(found.rows)
    distinct = table._replace(values=table.values[once])
    if y.ndim == 1:
        cautions = [*_giveaways(distinct, y[once], seen)]
        cautions += follow_up_cautions(known.target, y.astype(np.float64), *table)
    else:
        _refuse_late_entry(table, y, [j for j in seen if schema.names[j] not in known.vouched])
        cautions = [*_hindsight(distinct, y[once], seen, known)]
        handled = [name for c in cautions if c.handled for name in c.remedy["keep"]]
        left_out |= dict.fromkeys(handled, "it is known only after follow-up began")
    cautions += [*running_numbers(table, rows.outcome.rankable(y), seen)][:1]
    if schema.used and all(schema.names[j] in left_out for j in schema.used):
        said = [caution.text for caution in (*cautions, *found.cautions) if caution.handled]
        raise InputError(" ".join(["No column is left to learn from.", *said]))
    notes = tuple(Doubts(*table).about_codes())
    return replace(found, cautions=(*cautions, *found.cautions), notes=notes, left_out=left_out)


def examine_rows(rows: Rows, table: TypedTable, known: Known) -> Examined:
    """Run the checks that also bear on the validation of a fitted model."""
    copies = find_copies(table.values[:, table.schema.used], rows.y) if table.schema.used else None
    grouped, cautions = (rows, []) if copies is None else _with_copies_joined(rows, copies)
    found = _with_subjects_joined(rows, grouped, table, known)
    cautions += [*found.cautions, *Doubts(*table).about_cells()]
    return replace(found, cautions=(*cautions, *_odd_targets(rows.y, table), *_late_horizon(rows)))


def _with_copies_joined(rows: Rows, copies: Ints) -> tuple[Rows, list[Caution]]:
    groups, joined = rows.groups, _joined(rows.groups, copies)
    count = counted(len(copies) - copies.max() - 1, "row")
    seen = f"{count} of {len(copies):,} are exact copies of others, more than chance explains."
    if groups is not None and joined.max() == 0 < groups.max():
        raise InputError(f"{seen} They link all the groups, so none is new. Delete the copies.")
    in_centres = groups is not None and are_centres(rows.outcome.strata(rows.y), joined)
    if in_centres:
        effect = "Within a centre each counts as evidence, so the intervals are too narrow"
    elif groups is None or joined.max() < groups.max():
        effect = "Copies were kept in one fold"
    else:
        return rows, []
    text = f"{seen} {effect}. If they are a mistake, delete them."
    return replace(rows, groups=joined), [Caution("copied_rows", text, handled=not in_centres)]


def _with_subjects_joined(given: Rows, rows: Rows, table: TypedTable, known: Known) -> Examined:
    """``rows`` are those ``given``, with any copies joined."""
    groups, y = given.groups, rows.outcome.rankable(rows.y)
    if groups is not None and groups.max() == len(groups) - 1:
        return Examined(rows)  # The user says that each row stands alone.
    if not table.schema.used or not (
        found := SubjectSearch(table, y, known.codes, known.id, groups).find()
    ):
        return Examined(rows)
    if vouched := [quoted(name) for name in found.columns if name in known.vouched]:
        text = (
            f"As you asked, {some(vouched)} is a predictor. If it names subjects, the scores hold "
            "only for further rows of the same subjects, and are too good for new ones."
        )
        said = (Caution("repeated_subjects", text, handled=True),)
        return Examined(rows, said if found.is_plain else ())
    used = {table.schema.names[j] for j in table.schema.used}
    labels = [
        name for name in found.columns if name in used and known.can_leave_out and found.is_plain
    ]
    joined, sizes = _joined(rows.groups, found.sets), np.bincount(found.sets)
    is_new = rows.groups is None or joined.max() < rows.groups.max()
    seen = (
        f"{sizes[sizes > 1].sum():,} rows form {counted((sizes > 1).sum(), 'set')}, "
        f"{found.sign}, as repeated subjects or replicates do."
    )
    effects, is_handled = [], True
    if not found.is_plain:
        advice = "If they are subjects, the scores are too good: name that column in --group."
        effects, is_handled = [advice] if is_new else [], False
    elif groups is not None and joined.max() < min(groups.max(), _LEAST_GROUPS - 1):
        effects, is_handled = ["They cross the groups, so the scores may be too good."], False
    elif groups is not None and are_centres(rows.outcome.strata(rows.y), joined):
        effects, is_handled = ["Within a centre the intervals are therefore too narrow."], False
    elif is_new:
        effects, rows = ["Each set was kept in one fold."], replace(rows, groups=joined)
    remedy: dict[str, object] = {"categorical": labels} if labels else {}
    if labels:
        effects.append(
            f"The models did not learn from {some(list(map(quoted, labels)))}; if that is a real "
            "predictor, name it in --categorical or --keep."
        )
    if not is_handled:
        remedy = {"group": found.columns[0]} if found.columns else {}
    caution = Caution("repeated_subjects", " ".join([seen, *effects]), remedy, is_handled)
    left_out = dict.fromkeys(labels, "it only says which rows belong together")
    return Examined(rows, (caution,) if effects else (), (), left_out, is_new and is_handled)


def _joined(groups: Ints | None, sets: Ints) -> Ints:
    """Merge the groups that share a set."""
    if groups is None:
        return sets
    merged = linked_sets(groups, len(groups) + sets, 2 * len(groups))
    return np.unique_inverse(merged[groups])[1]


def _independent(rows: Rows) -> Ints:
    """Return one row for each outcome of each subject, as any of their own values tells theirs."""
    if rows.groups is None or rows.groups.max() < _LEAST_GROUPS:
        return np.arange(len(rows.y))
    return np.sort(np.unique(np.c_[rows.groups, rows.y], axis=0, return_index=True)[1])


def _giveaways(table: TypedTable, y: Targets, columns: list[int]) -> Iterator[Caution]:
    """Flag a column that gives the outcome away, but keep it: it may be a real marker."""
    if columns and (found := find_giveaways(table, y, columns)):
        yield Caution(
            "giveaway",
            f"The outcome can be read from {'' if len(found) == 1 else 'each of '}"
            f"{some(list(found.values()))} alone. If that is a copy or a consequence of the "
            "outcome, and not known beforehand, the scores mean nothing: leave it out with "
            "--ignore.",
            {"ignore": [table.schema.names[j] for j in found]},
        )


def _refuse_late_entry(table: TypedTable, y: Targets, columns: list[int]) -> None:
    if found := [j for j in find_late_entry(table, follow_up_of(y)) if j in columns]:
        raise InputError(
            f"Column {quoted(table.schema.names[found[0]])} seems to hold the time at which each "
            "row starts, and late entry is not modelled. Give one row for each subject, with the "
            "time from entry to exit. If the column is only known afterwards, leave it out with "
            "--ignore; if it is a real predictor, name it in --keep."
        )


def _hindsight(table: TypedTable, y: Targets, seen: list[int], known: Known) -> Iterator[Caution]:
    names, follow_up = table.schema.names, follow_up_of(y)
    found = {hint.column: hint for hint in find_hindsight(table, follow_up) if hint.column in seen}
    signs = {j: f"Column {quoted(names[j])} {hint.sign}." for j, hint in found.items()}
    plain = {j for j, hint in found.items() if hint.is_plain}
    for j, part in (find_giveaways(table, follow_up.codes, seen) if seen else {}).items():
        signs.setdefault(j, f"Who had the event can be read from {part}.")
        plain.add(j)
    gone = [
        j for j in signs if j in plain and known.can_leave_out and names[j] not in known.vouched
    ]
    if gone:
        said = " ".join(signs.pop(j) for j in gone[:5])
        yield Caution(
            "hindsight",
            f"{said} That cannot be known when follow-up starts, so the models did not learn from "
            f"{some([quoted(names[j]) for j in gone])}. To use a column anyway, name it in --keep.",
            {"keep": [names[j] for j in gone]},
            handled=True,
        )
    if left := [j for j in signs if j not in gone]:
        yield Caution(
            "giveaway",
            f"{' '.join(signs[j] for j in left[:5])} Unless that is known when follow-up starts, "
            "the scores are too good: leave it out with --ignore.",
            {"ignore": [names[j] for j in left]},
        )


def _odd_targets(y: Targets, table: TypedTable) -> Iterator[Caution]:
    """Look at a number, or at the times of follow-up."""
    values = y.reshape(len(y), -1)[:, 0]
    if y.dtype.kind != "f" or not len(find_odd_targets(values)):
        return
    if len(odd := find_odd_targets(values, fit_encoding(*table)(table.values))):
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
    n_followed = seen["n_followed_to_horizon"]
    if n_followed < min(_FEW_FOLLOWED, _SMALL_SHARE * len(rows.y), n_lost):
        yield Caution(
            "late_horizon",
            f"The scores at the horizon, {facts['horizon']:.10g}, rest on "
            f"{counted(n_followed, 'row')} still followed and free of the event, standing in for "
            f"{n_lost:,} censored earlier. Give an earlier {option('horizon')}.",
        )

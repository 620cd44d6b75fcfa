"""Notes on the folds: where they differ from what was asked, and where they have few rows."""

from collections.abc import Iterator

import numpy as np

from fewrows.core.errors import InputError
from fewrows.core.folds import count_by_class
from fewrows.evaluation.folds import DEFAULT_SPLITS, FEW_GROUPS, FoldPlan, unit_name

_FEW_IN_A_STRATUM = 10
_ENOUGH_TO_VALIDATE = 100  # Collins, Ogundimu and Altman (2016)


def plan_notes(plan: FoldPlan, n_splits: int | None, n_repeats: int) -> Iterator[str]:
    """Yield the notes of a cross-validation."""
    counts, unit = count_by_class(plan.strata, plan.units), unit_name(plan.groups)
    n_units, fewest = plan.units.max() + 1, counts[counts > 1].min()
    rarest = plan.outcome.name_strata(np.flatnonzero(counts == fewest))
    if (counts == 1).any():
        yield (
            f"There is only one {unit} of {plan.outcome.name_strata(np.flatnonzero(counts == 1))}. "
            "Such rows stay in the model but cannot be assessed, so they enter no score."
        )
    n_splits, is_dealt = n_splits or DEFAULT_SPLITS, plan.training_rows is None
    if is_dealt and plan.n_folds < n_splits and not plan.has_centres:
        yield (
            f"{plan.n_folds} folds were used instead of {n_splits}, because there are only "
            f"{fewest} {unit}s of {rarest}. Each model was trained on fewer rows, so the scores "
            "may be a little low."
        )
    if is_dealt and len(plan.folds) < n_repeats:
        yield "Each group is a fold of its own, so the cross-validation was run once, not repeated."
    if plan.groups is not None and n_units < FEW_GROUPS:
        yield (
            f"There are only {n_units} groups. However many rows they hold, they say little "
            "about a new group: read the intervals, not the estimates."
        )
    elif fewest < _FEW_IN_A_STRATUM:
        yield (
            f"With only {fewest} {unit}s of {rarest}, the scores are very uncertain: read the "
            "intervals, not the estimates."
        )


def validation_notes(plan: FoldPlan) -> Iterator[str]:
    """Refuse rows that cannot score a fixed model, and note any stratum with few of them."""
    counts, unit = count_by_class(plan.strata, plan.units), unit_name(plan.groups)
    counts = np.pad(counts, (0, plan.outcome.n_strata - len(counts)))
    fewest = counts[counts > 0].min()
    if (plan.y == plan.y[0]).all():
        raise InputError("Every row has the same outcome, so these rows cannot validate a model.")
    if plan.units.max() == 0:
        raise InputError("There is only one group, which gives no interval. Leave out the groups.")
    if not counts.all():
        absent = plan.outcome.name_strata(np.flatnonzero(counts == 0))
        yield f"There is no row of {absent}, so the scores say nothing of it."
    if fewest < _ENOUGH_TO_VALIDATE and not plan.has_centres:
        rarest = plan.outcome.name_strata(np.flatnonzero(counts == fewest))
        yield (
            f"With only {fewest} {unit}s of {rarest}, where about {_ENOUGH_TO_VALIDATE} are "
            "advised for a validation, read the intervals, not the estimates."
        )

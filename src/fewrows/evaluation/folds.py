"""Which rows are held out together, and which of them can be scored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.errors import InputError
from fewrows.core.folds import assign_folds, count_by_class
from fewrows.core.validation import draw_seeds
from fewrows.outcomes.protocol import Outcome, Targets

DEFAULT_SPLITS = 5

_DEALS = 50
FEW_GROUPS = 10
_ROWS_OF_A_CENTRE = 10


@dataclass(frozen=True, eq=False)
class FoldPlan:
    """The targets and the folds. A *unit* is a group, or a row where there are no groups."""

    outcome: Outcome
    y: Targets
    groups: Ints | None
    folds: Ints
    """(repeats, rows), with -1 for a row that is never held out."""
    training_rows: Sequence[Ints] | None = None
    """Each fold's, if the user gave them. Otherwise a fold trains on all the other rows."""
    is_fixed: bool = False
    """Whether no scored row was used in training, so that only sampling error remains."""
    scorable: Bools | None = None
    """Overrides `assessed`, for a plan derived from another."""
    centres: Ints | None = None
    """Each row's centre, in a plan whose units are the rows of a few centres."""
    instability: float = 0.0
    """The share of the predictions' variance that is due to the choice of training rows."""

    @property
    def units(self) -> Ints:
        return _units(len(self.y), self.groups)

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    @cached_property
    def strata(self) -> Ints:
        return self.outcome.strata(self.y)

    @cached_property
    def assessed(self) -> Bools:
        """Mark the rows that are scored: held out, and of a stratum with two or more units."""
        if self.scorable is not None:
            return self.scorable
        is_spread = count_by_class(self.strata, self.units)[self.strata] > 1
        return (is_spread | self.is_fixed) & (self.folds[0] >= 0)

    @cached_property
    def blocks(self) -> Ints:
        """Number, like ``folds``, the sets of rows that share both a fold and any centre."""
        return self.folds if self.centres is None else self.folds + self.n_folds * self.centres

    @property
    def has_centres(self) -> bool:
        """Whether there are a few groups that can each be scored on their own."""
        return self.groups is not None and are_centres(self.strata, self.groups)

    @cached_property
    def within_centres(self) -> "FoldPlan":
        """This plan or, for a few centres, one in which their rows count as independent.

        A centre is scored by a model that never saw it, as in an external validation.
        """
        if not self.has_centres:
            return self
        return replace(
            self, groups=None, centres=self.groups, is_fixed=True, scorable=self.assessed
        )

    def splits(self) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training rows and the held-out rows of each fold, repeat by repeat."""
        for index, (folds, fold) in enumerate(product(self.folds, range(self.n_folds))):
            given = self.training_rows
            train = np.flatnonzero(folds != fold) if given is None else given[index]
            yield train, np.flatnonzero(folds == fold)

    def gather(self, by_fold: Sequence[Floats]) -> Floats:
        """Put the predictions for each of `splits` into an array (repeats, rows, k)."""
        held_out = np.full((*self.folds.shape, by_fold[0].shape[-1]), np.nan)
        for index, (predictions, (_, rows)) in enumerate(zip(by_fold, self.splits(), strict=True)):
            held_out[index // self.n_folds, rows] = predictions
        return held_out

    def null_predictions(self) -> Floats:
        """Return the null model's, which in a validation learns from the scored rows themselves."""
        by_fold = []
        for train, test in self.splits():
            null = self.outcome.null_prediction(self.y, train if len(train) else test)
            by_fold.append(np.tile(null, (len(test), 1)))
        return self.gather(by_fold)


def plan_folds(
    outcome: Outcome,
    y: Targets,
    groups: Ints | None,
    n_splits: int | None,
    n_repeats: int,
    seed: int,
) -> FoldPlan:
    """Assign stratified folds, no more of them than the smallest scored stratum has units.

    Without ``n_splits``, a few centres are left out one at a time.
    """
    strata, units = outcome.strata(y), _units(len(y), groups)
    counts = count_by_class(strata, units)
    if np.count_nonzero(counts > 1) < min(2, len(counts)):
        unit = unit_name(groups)
        raise InputError(
            f"Cannot estimate the error, because there is only one {unit} of "
            f"{outcome.name_strata(np.flatnonzero(counts == 1))}. Add {unit}s, or fit without an "
            "evaluation."
        )
    if n_splits is None and groups is not None and are_centres(strata, groups):
        return FoldPlan(outcome, y, groups, groups[None])
    n_folds = min(n_splits or DEFAULT_SPLITS, counts[counts > 1].min())
    if n_folds == units.max() + 1:
        n_repeats = 1
    folds = [deal_folds(strata, groups, n_folds, s) for s in draw_seeds(seed, n_repeats)]
    return FoldPlan(outcome, y, groups, np.array(folds))


def are_centres(strata: Ints, groups: Ints) -> bool:
    """Whether the groups are a few sizeable samples, as of hospitals, rather than subjects."""
    sizes, is_mixed = np.bincount(groups), count_by_class(groups, strata) > min(1, strata.max())
    return bool(
        1 < len(sizes) <= FEW_GROUPS
        and np.median(sizes) >= _ROWS_OF_A_CENTRE
        and sizes[is_mixed].sum() > len(groups) / 2
    )


def deal_folds(strata: Ints, groups: Ints | None, n_folds: int, seed: int) -> Ints:
    """Return each row's fold, such that no fold holds all of a stratum that can be scored."""
    needed = np.minimum(count_by_class(strata, _units(len(strata), groups)), 2)
    for deal in draw_seeds(seed, _DEALS):  # Only groups that mix strata can need a second try.
        folds = assign_folds(strata, n_folds, groups, deal)
        if (count_by_class(strata, folds) >= needed).all():
            return folds
    raise InputError(
        f"The groups cannot be dealt into {n_folds} folds that each leave every outcome to train "
        "on. Merge the rarest outcomes, or add groups that hold them."
    )


def _units(n_rows: int, groups: Ints | None) -> Ints:
    return np.arange(n_rows) if groups is None else groups


def unit_name(groups: Ints | None) -> str:
    return "row" if groups is None else "group"

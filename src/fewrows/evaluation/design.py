"""Which rows are held out together, and which of them can be scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewrows.errors import InputError
from fewrows.numerics.arrays import Bools, Ints, Labels
from fewrows.numerics.folds import assign_folds, count_by_class
from fewrows.numerics.validation import check_labels, draw_seeds, encode_groups, encode_labels

_DEALS = 50
_FEW_GROUPS = 10
_FEW_OF_A_CLASS = 10


@dataclass(frozen=True, eq=False)
class Design:
    """The labels and the folds. A *unit* is a group, or a row where there are no groups."""

    classes: Labels
    y: Ints
    groups: Ints | None
    folds: Ints  # (repeats, rows)

    @property
    def units(self) -> Ints:
        return _units(self.y, self.groups)

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    @property
    def units_per_class(self) -> Ints:
        return count_by_class(self.y, self.units)

    @property
    def assessed(self) -> Bools:
        """Mark the rows of the classes that can be learned from one unit and tried on another."""
        return self.units_per_class[self.y] > 1

    def splits(self) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training rows and the held-out rows of each fold, repeat by repeat."""
        for folds in self.folds:
            for fold in range(self.n_folds):
                yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def make_design(
    labels: Any, groups: Any, n_rows: int, n_splits: int, n_repeats: int, seed: int
) -> Design:
    """Deal stratified folds, no more of them than the rarest class that can be scored has units."""
    try:
        classes, y = encode_labels(check_labels(labels))
        groups = encode_groups(groups, n_rows)
    except ValueError as error:
        raise InputError(str(error)) from None
    if len(y) != n_rows:
        raise InputError(f"y has {len(y)} labels; expected one label for each of {n_rows} rows.")
    units = _units(y, groups)
    counts = count_by_class(y, units)
    if np.count_nonzero(counts > 1) < 2:
        unit = _unit_name(groups)
        raise InputError(
            f"Cannot estimate the error: that takes two classes with at least two {unit}s each, "
            f"and there is only one {unit} of {_listed(classes[counts == 1])}. Add {unit}s, or "
            "fit without an evaluation."
        )
    n_folds = min(n_splits, counts[counts > 1].min())
    if n_folds == units.max() + 1:
        n_repeats = 1
    folds = [deal_folds(y, groups, n_folds, s) for s in draw_seeds(seed, n_repeats)]
    return Design(classes, y, groups, np.array(folds))


def deal_folds(y: Ints, groups: Ints | None, n_folds: int, seed: int) -> Ints:
    """Return each row's fold, such that no fold holds all of a class that can be scored."""
    needed = np.minimum(count_by_class(y, _units(y, groups)), 2)
    for deal in draw_seeds(seed, _DEALS):  # Only groups that mix classes can need a second deal.
        folds = assign_folds(y, n_folds, groups, deal)
        if (count_by_class(y, folds) >= needed).all():
            return folds
    raise InputError(
        f"The groups cannot be dealt into {n_folds} folds that each leave every class to train "
        "on. Merge the rarest classes, or add groups that hold them."
    )


def design_notes(design: Design, n_splits: int, n_repeats: int) -> Iterator[str]:
    """Say where the design is not the one asked for, and where it is thin."""
    counts, unit = design.units_per_class, _unit_name(design.groups)
    n_units, fewest = design.units.max() + 1, counts[counts > 1].min()
    rarest = _listed(design.classes[counts == fewest])
    if (counts == 1).any():
        yield (
            f"There is only one {unit} of {_listed(design.classes[counts == 1])}. Such a class "
            "stays in the model but cannot be assessed, so its rows enter no score."
        )
    if design.n_folds < n_splits:
        yield (
            f"{design.n_folds} folds were used instead of {n_splits}, because there are only "
            f"{fewest} {unit}s of {rarest}. Each model was trained on fewer rows, so the scores "
            "may be a little low."
        )
    if len(design.folds) < n_repeats:
        yield "Each group is a fold of its own, so the cross-validation was run once, not repeated."
    if design.groups is not None and n_units < _FEW_GROUPS:
        yield (
            f"There are only {n_units} groups. However many rows they hold, they say little "
            "about a new group: read the intervals, not the estimates."
        )
    elif fewest < _FEW_OF_A_CLASS:
        yield (
            f"With only {fewest} {unit}s of {rarest}, balanced accuracy and ROC AUC are very "
            "uncertain: read the intervals, not the estimates."
        )


def _units(y: Ints, groups: Ints | None) -> Ints:
    return np.arange(len(y)) if groups is None else groups


def _unit_name(groups: Ints | None) -> str:
    return "row" if groups is None else "group"


def _listed(classes: Labels, at_most: int = 8) -> str:
    names = ", ".join(f'"{label}"' for label in classes[:at_most])
    more = f" and {len(classes) - at_most} more" if len(classes) > at_most else ""
    return f"class {names}" if len(classes) == 1 else f"each of the classes {names}{more}"

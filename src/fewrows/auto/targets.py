"""Checks of the target and the groups that an estimator on a raw table is given."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d

from fewrows.errors import InputError
from fewrows.numerics.arrays import Floats, Ints, Labels
from fewrows.numerics.validation import as_array
from fewrows.table.wording import some

_WILD_GAP = 6.0
_MAX_WILD_SHARE = 0.02
_MIN_ROWS_TO_JUDGE = 15


def check_numbers(y: ArrayLike | None) -> Floats:
    """Return a numeric target as finite floats that are not all alike."""
    if y is None:
        raise InputError("A regressor requires y to be passed, but the target y is None.")
    given = column_or_1d(as_array(y), warn=True)
    if given.dtype.kind in "mM":
        raise InputError("y holds dates or durations. Turn them into numbers, such as days.")
    numbers = pd.to_numeric(pd.Series(given), errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if (bad := ~np.isfinite(numbers)).any():
        row = bad.argmax()
        found = "is missing (NaN or None)" if pd.isna(given[row]) else f"holds '{given[row]}'"
        raise InputError(
            f"y {found} at position {row}, where a finite number is needed. Correct it, or leave "
            "out that row."
        )
    if len(numbers) and numbers.min() == numbers.max():
        rows = "its one sample" if len(numbers) == 1 else "every row"
        raise InputError(f"y is constant: {numbers[0]:g} in {rows}. There is nothing to predict.")
    return numbers


def tame_wild_values(y: Floats) -> tuple[Floats, list[str]]:
    """Return ``y`` with any wild value pulled in to the others' range, and a note that says so.

    The few values farthest from the median are wild if they are six times as far as all the rest.
    A long tail thins out by smaller steps than that.
    """
    distances = np.abs(y - np.median(y))
    order = np.argsort(-distances, kind="stable")
    most = max(1, int(_MAX_WILD_SHARE * len(y)))
    if np.count_nonzero(distances) < max(_MIN_ROWS_TO_JUDGE, 2 * most):
        return y, []
    gaps = np.flatnonzero(distances[order[:most]] > _WILD_GAP * distances[order[1 : most + 1]])
    if not gaps.size:
        return y, []
    wild, others = np.sort(order[: gaps[-1] + 1]), y[order[gaps[-1] + 1 :]]
    note = (
        f"The target is {some([f'{y[row]:g} at position {row}' for row in wild])} (counting rows "
        f"from 0), far from its other values, {others.min():g} to {others.max():g}. The fit takes "
        "the nearer end of that range instead. If it is a typing error or a code for a missing "
        "value, correct it or leave out the row."
    )
    return np.clip(y, others.min(), others.max()), [note]


def check_order(order: Sequence[Any] | None, classes: Labels) -> Ints | None:
    """Return each class's rank, from 0. ``order`` may name more, since a fold lacks some."""
    if order is None:
        return None
    if isinstance(order, str | set | frozenset) or not np.iterable(order):
        raise InputError(f"order must list the labels from lowest to highest; got {order!r}.")
    labels = pd.Index(list(order), dtype=object)
    if labels.has_duplicates:
        raise InputError(f"order names {labels[labels.duplicated()][0]!r} twice.")
    places = labels.get_indexer(pd.Index(classes.tolist(), dtype=object))
    if (places < 0).any():
        raise InputError(
            f"order lacks the label {classes.tolist()[places.argmin()]!r}. List all of "
            f"{some(list(map(repr, classes.tolist())), shown=12)} from lowest to highest."
        )
    return places.argsort().argsort().astype(np.int64)


def weights_as_groups_notes(groups: ArrayLike | None, y: Any) -> list[str]:
    """Return a note if the groups look like weights, which scikit-learn's ``fit`` takes third."""
    values = np.asarray(groups)
    if values.dtype.kind not in "fiu" or values.min() < 0:
        return []
    by_class = len(np.unique(y)) == len(np.unique(np.column_stack([y, values]), axis=0)) < len(y)
    if not ((values % 1).any() or by_class):
        return []
    note = (
        "The third argument of fit is groups, and these groups look like weights. Pass weights "
        "as sample_weight=. If they do name subjects or batches, pass them as text."
    )
    return [note]

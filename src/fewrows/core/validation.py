"""Checks of an estimator's arguments that scikit-learn keeps private or lacks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.core.errors import InputError

_SMALLEST_TARGET, _LARGEST_TARGET = 1e-50, 1e50


def as_array(values: Any) -> Labels:
    """Like ``np.asarray``, which would turn a list's numbers and NaNs into text beside text."""
    array = np.asarray(values)
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        return np.asarray(values, dtype=object)
    return array


def check_labels(y: ArrayLike | None) -> Labels:
    """Return one label per row, in its own type; scikit-learn makes floats of nullable columns."""
    if y is None:
        raise ValueError("A classifier requires y to be passed, but the target y is None.")
    labels = column_or_1d(as_array(y), warn=True)
    if (missing := pd.isna(labels)).any():
        raise ValueError(
            f"y is missing at position {missing.argmax()} (NaN or None). Leave out the rows that "
            "have no label."
        )
    if labels.dtype != object:
        return labels
    is_text = [isinstance(label, str) for label in labels]
    if any(is_text) and not all(is_text):
        raise ValueError("y mixes text with other values; make every label text, or none.")
    return np.asarray(y).ravel() if all(is_text) else pd.Series(labels).infer_objects().to_numpy()


def encode_labels(y: Labels) -> tuple[Labels, Ints]:
    """Return the sorted classes and each row's index into them."""
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y holds one class only ({classes[0]}); a classifier needs two or more.")
    return classes, codes.astype(np.int64)


def index_labels(y: Labels, classes: Labels) -> Ints:
    """Return each label's index into the ``classes`` of an earlier fit."""
    index = {label: code for code, label in enumerate(classes.tolist())}
    if unknown := [label for label in y.tolist() if label not in index]:
        raise InputError(f"y holds {unknown[0]!r}, which is not one of {list(index)}.")
    return np.array([index[label] for label in y.tolist()])


def check_numbers(y: ArrayLike | None, *, allow_constant: bool = False) -> Floats:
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
    if not allow_constant and len(numbers) and numbers.min() == numbers.max():
        rows = "its one sample" if len(numbers) == 1 else "every row"
        raise InputError(f"y is constant: {numbers[0]:g} in {rows}. There is nothing to predict.")
    if 0 < (size := np.abs(numbers).max(initial=0.0)) < _SMALLEST_TARGET or size > _LARGEST_TARGET:
        raise InputError(
            f"The target's largest value is of the order of 1e{np.log10(size):.0f}, too extreme "
            "for its errors to be squared. Give it in another unit, or as its logarithm."
        )
    return numbers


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
            f"{', '.join(map(repr, classes.tolist()))} from lowest to highest."
        )
    return places.argsort().argsort().astype(np.int64)


def encode_groups(groups: ArrayLike | None, n_rows: int) -> Ints | None:
    """Number the groups from 0, in order of first appearance."""
    if groups is None:
        return None
    values = as_array(groups)
    if values.shape != (n_rows,):
        raise ValueError(f"groups has shape {values.shape}; expected ({n_rows},).")
    codes = pd.factorize(values)[0].astype(np.int64)
    if (codes < 0).any():
        raise ValueError(f"groups is missing at position {codes.argmin()}; every row needs one.")
    return codes


def is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except (NotFittedError, TypeError):
        return False
    return True


def draw_seeds(random_state: Any, count: int) -> list[int]:
    """Return one seed per piece of work, so that no result depends on who does the work."""
    return check_random_state(random_state).randint(2**31 - 1, size=count).tolist()

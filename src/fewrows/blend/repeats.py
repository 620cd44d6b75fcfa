"""Tables whose rows recur exactly.

The members learn from one copy of each row, and so only what carries over to unseen rows. If the
copies are no accident, new rows will repeat old ones too, and the blend recalls their outcomes.
"""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from fewrows.blend.targets import units_of_copies
from fewrows.core.arrays import Floats, Ints
from fewrows.core.records import Record, require
from fewrows.core.training import TrainingRows

_PRIOR_ROWS = 2.0 ** np.arange(-2, 11)


class Repeats(Record):
    """A row that n training rows match gets (a · prediction + their outcomes' sum) / (a + n)."""

    rows: Annotated[Floats, "patterns features"]
    counts: Annotated[Floats, "patterns"]
    sums: Annotated[Floats, "patterns outputs"]
    prior_rows: float

    def check(self) -> None:
        require(self.prior_rows > 0 and (self.counts > 0).all(), "counts must be positive")

    def __call__(self, X: Floats, predictions: Floats) -> Floats:
        known = {key: pattern for pattern, key in enumerate(_keys(self.rows))}
        patterns = np.array([known.get(key, -1) for key in _keys(X)])
        found, recalled = patterns[patterns >= 0], predictions.reshape(len(X), -1).copy()
        totals = self.prior_rows * recalled[patterns >= 0] + self.sums[found]
        recalled[patterns >= 0] = totals / (self.prior_rows + self.counts[found, None])
        return recalled.reshape(predictions.shape)


def without_copies(rows: TrainingRows[Any]) -> TrainingRows[Any]:
    """If rows were copied, give weight to one of each alone, and hold out like rows together.

    Copies that counted as independent rows would make every member overconfident.
    """
    kept = rows.with_weight()
    if (copies := units_of_copies(kept.X, kept.y, quiet=rows.groups is not None)) is None:
        return rows
    used, groups = np.flatnonzero(rows.weights), rows.groups
    if groups is None:
        groups = np.zeros(len(rows.y), np.int64)
        groups[used] = copies
    alike = np.column_stack([copies, groups[used], kept.y])
    weights, first = np.zeros(len(groups)), used[np.unique(alike, axis=0, return_index=True)[1]]
    weights[first] = rows.weights[first]
    return replace(rows, weights=weights, groups=groups)


def stand_ins(rows: TrainingRows[Any]) -> Ints:
    """Return each row's position or, for a weightless copy, that of the row that was fitted."""
    keys, fitted = _keys(rows.X), np.flatnonzero(rows.weights)
    position = {keys[row]: row for row in fitted}
    return np.array([i if rows.weights[i] else position.get(key, i) for i, key in enumerate(keys)])


def fit_repeats(given: TrainingRows[Any], held_out: Floats) -> Repeats | None:
    """Choose a by the squared error of each row, given ``held_out`` and the others that match it.

    A table that was pasted whole says nothing of new rows.
    """
    kept = given.with_weight()
    X, weights = kept.X, kept.weights
    Y = np.eye(kept.n_classes)[kept.y] if kept.n_classes else kept.y[:, None]
    if np.gcd.reduce(np.unique(np.hstack([X, Y]), axis=0, return_counts=True)[1]) > 1:
        return None
    rows, patterns = np.unique(X, axis=0, return_inverse=True)
    patterns, own = patterns.ravel(), weights[:, None] * Y
    counts, sums = np.bincount(patterns, weights), np.zeros((len(rows), Y.shape[1]))
    np.add.at(sums, patterns, own)
    predicted = held_out[given.weights > 0].reshape(Y.shape)
    a, n_others = _PRIOR_ROWS[:, None, None], (counts[patterns] - weights)[:, None]
    recalled = (a * predicted + sums[patterns] - own) / (a + n_others)
    errors = np.sum((recalled - Y) ** 2, axis=2) @ weights
    return Repeats(rows, counts.astype(np.float64), sums, float(_PRIOR_ROWS[errors.argmin()]))


def _keys(X: Floats) -> list[bytes]:
    return [row.tobytes() for row in X + 0.0]  # Adding zero makes -0.0 and 0.0 alike.

"""Shapley values of a function's columns, from antithetic permutations."""

from collections.abc import Callable

import numpy as np

from fewrows.core.arrays import Floats, Ints

_USUAL_REFERENCES, _MAX_REFERENCES = 8, 64
_USUAL_STEPS, _MAX_STEPS = 320, 1200  # For each row explained.
_BATCH_CELLS = 1_000_000


def n_references_for(n_columns: int, speed: int = 1) -> int:
    """Return how many reference rows are affordable; each costs two predictions a column."""
    usual, most = (speed * steps // max(2 * n_columns, 1) for steps in (_USUAL_STEPS, _MAX_STEPS))
    return int(np.clip(max(usual, min(most, _USUAL_REFERENCES)), 1, _MAX_REFERENCES))


def shapley_values(
    function: Callable[[Floats], Floats], rows: Floats, references: Floats
) -> Floats:
    """Return (rows, 1 + columns): the references' mean output, then each column's part.

    ``function`` gives (rows, outputs), and a row's largest output is the one explained. From each
    reference, the cells become the row's one by one, in a seeded order and then in its reverse; a
    column's part is the mean change at its step. So the parts sum to the output. They are exact
    where at most two columns act together, as in a linear predictor.
    """
    rng = np.random.default_rng(0)
    output = function(rows).argmax(axis=1)
    starts = function(references)[:, output]
    parts = np.zeros(rows.shape)
    for reference, start in zip(references, starts, strict=True):
        order = rng.permutation(rows.shape[1])
        for walk in (order, order[::-1]):
            parts[:, walk] += _changes(function, rows, output, reference, start, walk)
    return np.column_stack([starts.mean(axis=0), parts / (2 * len(references))])


def _changes(
    function: Callable[[Floats], Floats],
    rows: Floats,
    output: Ints,
    reference: Floats,
    start: Floats,
    walk: Ints,
) -> Floats:
    """Return the change (rows, steps) at each step. One that alters no cell costs nothing."""
    is_same = (rows == reference) | (np.isnan(rows) & np.isnan(reference))
    row, step = np.nonzero(~is_same[:, walk])
    step_of_column, size = np.argsort(walk), 1 + _BATCH_CELLS // max(len(walk), 1)
    reached = np.empty(len(row))
    for batch in (slice(first, first + size) for first in range(0, len(row), size)):
        mixed = np.where(step_of_column <= step[batch, None], rows[row[batch]], reference)
        reached[batch] = function(mixed)[np.arange(len(mixed)), output[row[batch]]]
    is_first = np.diff(row, prepend=-1) > 0
    changes = np.zeros(rows.shape)
    changes[row, step] = reached - np.where(is_first, start[row], np.roll(reached, 1))
    return changes

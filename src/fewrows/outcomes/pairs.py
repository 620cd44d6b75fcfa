"""How often the row that had the event first has the higher score, fold by fold."""

from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.outcomes.intervals import Score

_BLOCK = 256  # Rows compared with all the others at once, which bounds the memory.


class Pairs(NamedTuple):
    """Rows i and j are a pair of weight earlier[i] · later[j] if place[i] < place[j]."""

    place: Ints
    earlier: Floats
    later: Floats

    def take(self, rows: Ints) -> "Pairs":
        return Pairs(self.place[rows], self.earlier[rows], self.later[rows])


def pair_score(pairs: Pairs, scores: Floats, folds: Ints) -> Score:
    """Score (repeats, rows) within folds, each counting by its rows and not by their square.

    The ``sizes`` are those of two equal classes whose AUC would vary as much under chance:
    2 W² / Σ d², for pairs of total weight W and each row's Σ ±w as d; see `_sums_by_row`. Rows
    that make no pair give NaN; if only the folds part them, the score is the null model's.
    """
    sums = np.zeros((3, len(pairs.place)))
    for fold in np.unique(folds):
        repeat, rows = np.nonzero(folds == fold)
        sums[:, rows] += _sums_by_row(pairs.take(rows), scores[repeat, rows]) / len(rows)
    (agreeing, compared, net), total = sums, sums[1].sum() / 2
    if not total:
        last = pairs.place[pairs.later > 0].max(initial=0)
        chance = 0.5 if pairs.earlier[pairs.place < last].any() else np.nan
        return Score(np.array([chance]), np.ones(2, np.int64), compared)
    estimate = agreeing.sum() / 2 / total
    return Score(
        by_stratum=np.array([estimate]),
        sizes=np.full(2, max(round(2 * total**2 / (net @ net)), 1)),
        influence=(agreeing - estimate * compared) / total,
    )


def _sums_by_row(pairs: Pairs, scores: Floats) -> Floats:
    """Return three sums over each row's pairs: Σ w a, Σ w and Σ ±w.

    w is a pair's weight; a is 1 if the earlier row has the higher score, and ½ for a tie; the sign
    is + where this row is the earlier one.
    """
    sums, leading = np.zeros((3, len(scores))), np.flatnonzero(pairs.earlier)
    for start in range(0, len(leading), _BLOCK):
        rows = leading[start : start + _BLOCK]
        weights = pairs.earlier[rows, None] * pairs.later * (pairs.place[rows, None] < pairs.place)
        agreeing = weights * (np.sign(scores[rows, None] - scores) + 1) / 2
        as_first, as_second = weights.sum(axis=1), weights.sum(axis=0)
        sums[:, rows] += agreeing.sum(axis=1), as_first, as_first
        sums += agreeing.sum(axis=0), as_second, -as_second
    return sums

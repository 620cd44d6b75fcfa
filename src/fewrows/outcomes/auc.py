"""The area under the ROC curve, fold by fold, and how much each row moves it."""

from dataclasses import replace

import numpy as np
import scipy  # scipy.stats loads on first use, which spares `predict` the wait.

from fewrows.core.arrays import Floats, Ints
from fewrows.outcomes.intervals import Score
from fewrows.outcomes.metric import known_mean, mean_score, shares_of_error


def auc_score(y: Ints, scores: Floats, folds: Ints) -> Score:
    """The mean over classes of the AUC of one class against the rest, by DeLong's placements.

    A row's placement is the share of its fold's rows on the other side that it is ranked
    correctly against, a tie counting half. The mean placement of either side is the AUC.
    """
    classes, y = np.unique(y, return_inverse=True)
    inside = y[:, None] == np.arange(len(classes))
    placements = np.empty((*folds.shape, len(classes)))
    for fold in np.unique(folds):
        repeat, rows = np.nonzero(folds == fold)
        placements[repeat, rows] = _placements(scores[repeat, rows][:, classes], inside[rows])
    by_row = known_mean(placements, axis=0)
    shares = [shares_of_error(*pair) for pair in zip(by_row.T, inside.T.astype(int), strict=True)]
    score = mean_score(placements[:, np.arange(len(y)), y], y)
    # A class that no fold holds beside another gets 0.5. With only one class the AUC is undefined.
    by_class = np.nan_to_num(score.by_stratum, nan=0.5 if len(classes) > 1 else np.nan)
    return replace(score, by_stratum=by_class, influence=np.mean(shares, axis=0))


def _placements(scores: Floats, inside: Floats) -> Floats:
    rank_on_own_side = np.where(
        inside,
        scipy.stats.rankdata(np.where(inside, scores, np.inf), axis=0),
        scipy.stats.rankdata(np.where(inside, np.inf, scores), axis=0),
    )
    n_inside = inside.sum(axis=0)
    n_opposite = np.where(inside, len(inside) - n_inside, n_inside)
    beaten = (scipy.stats.rankdata(scores, axis=0) - rank_on_own_side) / np.where(
        n_opposite, n_opposite, np.nan
    )
    return np.where(inside, beaten, 1.0 - beaten)

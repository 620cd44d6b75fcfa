"""The five scores, computed fold by fold, and how much each row moves them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import rankdata

from fewrows.evaluation.design import Design
from fewrows.evaluation.fitting import Answers
from fewrows.numerics.arrays import Floats, Ints

METRICS = ("accuracy", "balanced_accuracy", "roc_auc", "log_loss", "brier")
LOSSES = ("log_loss", "brier")
CLASS_MEANS = ("balanced_accuracy", "roc_auc")

_SMALLEST_PROBABILITY = np.finfo(np.float64).eps  # As in scikit-learn's log_loss.


@dataclass(frozen=True, eq=False)
class Score:
    """One metric's mean over folds, with the two views of its spread that the intervals use.

    ``by_stratum`` has one value per class for balanced accuracy and ROC AUC, and else just one.
    ``by_fold`` is NaN for a fold that cannot give the metric. ``influence`` holds each assessed
    row's share of the estimate's error, to first order; it sums to zero.
    """

    by_stratum: Floats
    by_fold: Floats
    influence: Floats

    @property
    def estimate(self) -> float:
        return float(self.by_stratum.mean())

    def __sub__(self, other: Self) -> "Score":
        return Score(
            self.by_stratum - other.by_stratum,
            self.by_fold - other.by_fold,
            self.influence - other.influence,
        )


def score_answers(answers: Answers, design: Design) -> dict[str, Score]:
    """Return each of ``METRICS``, over the rows that can be assessed."""
    rows = design.assessed
    y, proba = design.y[rows], answers.proba[:, rows]
    folds = design.folds[:, rows] + design.n_folds * np.arange(len(design.folds))[:, None]
    correct = (answers.predicted[:, rows] == y).astype(np.float64)
    of_truth = np.maximum(proba[:, np.arange(len(y)), y], _SMALLEST_PROBABILITY)
    together = np.zeros_like(y)
    scores = (
        _mean_score(correct, folds, together),
        _mean_score(correct, folds, y),
        _auc_score(proba, folds, y),
        _mean_score(-np.log(of_truth), folds, together),
        _mean_score(brier_by_row(proba, y), folds, together),
    )
    return dict(zip(METRICS, scores, strict=True))


def brier_by_row(proba: Floats, y: Ints) -> Floats:
    """Return Σ_c (p_c - [y = c])² for ``proba`` of shape (..., rows, classes)."""
    return ((proba - (y[:, None] == np.arange(proba.shape[-1]))) ** 2).sum(axis=-1)


def _mean_score(values: Floats, folds: Ints, strata: Ints) -> Score:
    """Average ``values`` (repeats, rows) in each fold, then over folds, then over strata.

    A stratum is averaged over the folds that have it, so a fold may lack a class.
    """
    strata = np.unique(strata, return_inverse=True)[1]
    shape = (folds.max() + 1, strata.max() + 1)
    totals, counts = np.zeros(shape), np.zeros(shape)
    np.add.at(totals, (folds, strata), values)
    np.add.at(counts, (folds, strata), 1.0)
    cells = np.divide(totals, counts, out=np.full(shape, np.nan), where=counts > 0)
    # With no fold to give it, an AUC is that of guessing.
    by_stratum = np.nan_to_num(_known_mean(cells, axis=0), nan=0.5)
    by_fold = by_stratum.mean() + _known_mean(cells - by_stratum, axis=1)
    influence = _shares_of_error(_known_mean(values, axis=0), strata) / shape[1]
    return Score(by_stratum, by_fold, influence)


def _auc_score(proba: Floats, folds: Ints, y: Ints) -> Score:
    """The mean over classes of the AUC of one class against the rest, by DeLong's placements.

    A row's placement is the share of its fold's rows on the other side that it is ranked
    correctly against, a tie counting half. The mean placement of either side is the AUC.
    """
    classes, y = np.unique(y, return_inverse=True)
    inside = y[:, None] == np.arange(len(classes))
    placements = np.empty((*folds.shape, len(classes)))
    for fold in np.unique(folds):
        repeat, rows = np.nonzero(folds == fold)
        placements[repeat, rows] = _placements(proba[repeat, rows][:, classes], inside[rows])
    score = _mean_score(placements[:, np.arange(len(y)), y], folds, y)
    by_row = _known_mean(placements, axis=0)
    shares = [_shares_of_error(*pair) for pair in zip(by_row.T, inside.T.astype(int), strict=True)]
    return Score(score.by_stratum, score.by_fold, np.mean(shares, axis=0))


def _placements(scores: Floats, inside: Floats) -> Floats:
    rank_on_own_side = np.where(
        inside,
        rankdata(np.where(inside, scores, np.inf), axis=0),
        rankdata(np.where(inside, np.inf, scores), axis=0),
    )
    n_inside = inside.sum(axis=0)
    n_opposite = np.where(inside, len(inside) - n_inside, n_inside)
    beaten = (rankdata(scores, axis=0) - rank_on_own_side) / np.where(
        n_opposite, n_opposite, np.nan
    )
    return np.where(inside, beaten, 1.0 - beaten)


def _shares_of_error(values: Floats, strata: Ints) -> Floats:
    """Return (value - its stratum's mean) / the stratum's size, and 0 for a NaN."""
    known = ~np.isnan(values)
    sizes = np.maximum(np.bincount(strata, known), 1.0)
    means = np.bincount(strata, np.where(known, values, 0.0)) / sizes
    return np.where(known, (values - means[strata]) / sizes[strata], 0.0)


def _known_mean(values: Floats, axis: int) -> Floats:
    """Like ``np.nanmean``, without its warning where every value is NaN."""
    counts = (~np.isnan(values)).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(counts, counts, np.nan)

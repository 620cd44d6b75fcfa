"""The numbers behind the performance plots, from held-out predictions.

Probabilities are never averaged over repeats, since that would describe an ensemble of models,
which does better than the one delivered.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve

from fewrows.evaluation.result import Result
from fewrows.numerics.arrays import Bools, Floats, Ints
from fewrows.outcomes.intervals import wilson

_GRID = np.linspace(0.0, 1.0, 201)
_CASES_PER_BIN, _MIN_BINS, _MAX_BINS = 20, 3, 8


class Curve(NamedTuple):
    x: Floats
    y: Floats


class HeldOut(NamedTuple):
    """One class against the rest. The arrays have an entry per assessed row and repeat."""

    code: int
    label: object
    truth: Bools
    proba: Floats
    folds: Ints
    """Numbered through all the repeats."""
    n_repeats: int


def classes_of_interest(result: Result) -> list[HeldOut]:
    """Return the positive class of two; of several, that one and then the others by size."""
    sizes = np.bincount(result.y[result.assessed], minlength=len(result.outcome.classes))
    is_other = [label != result.outcome.positive for label in result.outcome.classes]
    codes = [code for code in np.lexsort((-sizes, is_other)) if sizes[code]]
    folds = result.folds + result.n_splits * np.arange(result.n_repeats)[:, None]
    return [
        HeldOut(
            code,
            result.outcome.classes[code],
            np.tile(result.y[result.assessed] == code, result.n_repeats),
            result.held_out[:, result.assessed, code].ravel(),
            folds[:, result.assessed].ravel(),
            result.n_repeats,
        )
        for code in (codes[:1] if len(result.outcome.classes) == 2 else codes)
    ]


def mean_roc(held_out: HeldOut) -> Curve:
    """Average the folds' ROC curves at each false positive rate.

    Its area is then the mean of the folds' AUCs, as in the summary; one pooled curve would lie
    lower. A fold that lacks either side has no curve. If all do, they are pooled.
    """
    truth, proba, folds = held_out.truth, held_out.proba, held_out.folds
    parts = [folds == fold for fold in np.unique(folds)]
    parts = [part for part in parts if 0 < truth[part].sum() < part.sum()] or [folds >= 0]
    heights = np.mean([np.interp(_GRID, *_roc(truth[p], proba[p])) for p in parts], axis=0)
    return Curve(np.r_[0.0, _GRID], np.r_[0.0, heights])


def _roc(truth: Bools, proba: Floats) -> Curve:
    cuts = np.r_[np.inf, np.unique(proba)[::-1]]
    return Curve(_share_from(proba[~truth], cuts), _share_from(proba[truth], cuts))


def _share_from(values: Floats, cuts: Floats) -> Floats:
    """Return the share of ``values`` at or above each cut."""
    return 1.0 - np.searchsorted(np.sort(values), cuts) / len(values)


def precision_by_recall(held_out: HeldOut) -> Curve:
    """Return the precision at the highest threshold that reaches each recall."""
    precision, recall, _ = precision_recall_curve(held_out.truth, held_out.proba)
    reached = np.searchsorted(recall[::-1], _GRID[1:] - 1e-12)
    return Curve(_GRID[1:], precision[::-1][reached])


def calibration_bins(held_out: HeldOut) -> pd.DataFrame:
    """Compare predicted and observed shares in bins of equal width, without the empty ones.

    ``low`` and ``high`` are Wilson's 95% limits, for which a row counts once however often it
    was predicted.
    """
    truth, proba, n_repeats = held_out.truth, held_out.proba, held_out.n_repeats
    n_cases = min(truth.sum(), (~truth).sum()) / n_repeats
    n_bins = int(np.clip(n_cases / _CASES_PER_BIN, _MIN_BINS, _MAX_BINS))
    # Edges span the predictions, so that those of a rare class do not all share the first bin.
    edges = np.linspace(proba.min(), proba.max(), n_bins + 1)[1:-1]
    groups = pd.DataFrame({"predicted": proba, "observed": truth}).groupby(
        edges.searchsorted(proba)
    )
    bins = groups.mean().assign(rows=groups.size() / n_repeats)
    low, high = wilson(bins.observed, bins.rows)
    return bins.assign(low=low, high=high)


def rates_by_threshold(held_out: HeldOut, thresholds: Floats) -> pd.DataFrame:
    """Tabulate what follows from calling a row positive when its probability reaches a threshold.

    ``ppv`` and ``npv`` are NaN where no row gets that call. ``net_benefit`` is Vickers and
    Elkin's: true positives less false positives times the threshold's odds, per row.
    """
    truth, proba = held_out.truth, held_out.proba
    prevalence = truth.mean()
    sensitivity = _share_from(proba[truth], thresholds)
    specificity = 1.0 - _share_from(proba[~truth], thresholds)
    true_positives = pd.Series(prevalence * sensitivity, thresholds)
    true_negatives = pd.Series((1 - prevalence) * specificity, thresholds)
    false_positives = (1 - prevalence) * (1 - specificity)
    odds = thresholds / (1 - thresholds)
    return pd.DataFrame(
        {
            "sensitivity": sensitivity,
            "specificity": specificity,
            "ppv": true_positives / (true_positives + false_positives),
            "npv": true_negatives / (true_negatives + prevalence * (1 - sensitivity)),
            "net_benefit": true_positives - false_positives * odds,
            "net_benefit_of_all": prevalence - (1 - prevalence) * odds,
        }
    ).rename_axis("threshold")


def confusion_counts(result: Result) -> Floats:
    """Count the assessed rows by true and predicted class, as a mean over the repeats."""
    n_classes = len(result.outcome.classes)
    cells = (result.y * n_classes + result.held_out[..., -1].astype(int))[
        :, result.assessed
    ].ravel()
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, -1) / result.n_repeats


def rates_by_class(result: Result) -> pd.DataFrame:
    """Tabulate each assessed class against the rest; ``ppv`` is NaN if it is never predicted."""
    counts = pd.DataFrame(confusion_counts(result), result.outcome.classes, result.outcome.classes)
    right, rows, called = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    return pd.DataFrame(
        {
            "rows": rows.round().astype(int),
            "sensitivity": right / rows,
            "specificity": 1 - (called - right) / (rows.sum() - rows),
            "ppv": right / called,
        }
    ).loc[rows.to_numpy() > 0]

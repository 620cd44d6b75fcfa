"""The scores of predicted classes and their probabilities."""

from dataclasses import replace

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.outcomes.auc import auc_score
from fewrows.outcomes.intervals import LOSS_OF_MISSES, RATE, Score
from fewrows.outcomes.metric import Metric, mean_score

_SMALLEST_PROBABILITY = np.finfo(np.float64).eps  # As in scikit-learn's log_loss.


def _log_loss(y: Ints, held_out: Floats, folds: Ints) -> Score:
    of_truth = held_out[:, np.arange(len(y)), y]
    return mean_score(-np.log(np.maximum(of_truth, _SMALLEST_PROBABILITY)))


def brier_by_row(y: Ints, proba: Floats) -> Floats:
    """Return Σ_c (p_c - [y = c])² for ``proba`` of shape (..., rows, classes)."""
    return ((proba - (y[:, None] == np.arange(proba.shape[-1]))) ** 2).sum(axis=-1)


METRICS = {
    "accuracy": Metric(
        title="Accuracy",
        name="accuracy",
        meaning="The share of rows that get the right class.",
        scorer=lambda y, held_out, folds: mean_score(1.0 * (held_out[..., -1] == y)),
        scale=RATE,
        is_share=True,
    ),
    "balanced_accuracy": Metric(
        title="Balanced accuracy",
        name="balanced accuracy",
        meaning="Accuracy with every class counted equally, however rare it is.",
        scorer=lambda y, held_out, folds: mean_score(1.0 * (held_out[..., -1] == y), y),
        scale=RATE,
        is_share=True,
        chance=lambda score: 1 / len(score.sizes),
    ),
    "roc_auc": Metric(
        title="ROC AUC",
        name="ROC AUC",
        meaning="How often a row of a class outranks a row of another. 0.5 is chance.",
        scorer=auc_score,
        scale=RATE,
        chance=lambda score: 0.5,
    ),
    "log_loss": Metric(
        title="Log-loss",
        name="log-loss",
        meaning="The error of the probabilities, in which a confident mistake costs most.",
        scorer=_log_loss,
        scale=LOSS_OF_MISSES,
        bounds=(0.0, np.inf),
        lower_is_better=True,
    ),
    "brier": Metric(
        title="Brier score",
        name="Brier score",
        meaning="The squared error of the probabilities, summed over classes, from 0 to 2.",
        scorer=lambda y, held_out, folds: mean_score(brier_by_row(y, held_out[..., :-1])),
        scale=LOSS_OF_MISSES,
        bounds=(0.0, 2.0),
        lower_is_better=True,
    ),
}

METRICS_OF_TWO = METRICS | {
    "brier": replace(
        METRICS["brier"],
        meaning="The mean squared error of the probability, from 0 to 1.",
        shown_times=0.5,
    )
}


def grade_error(order: Ints) -> Metric:
    grades = np.argsort(order)

    def scorer(y: Ints, held_out: Floats, folds: Ints) -> Score:
        return mean_score(1.0 * abs(grades[held_out[..., -1].astype(np.int64)] - grades[y]))

    return Metric(
        title="Error in grades",
        name="mean error in grades",
        meaning="How many grades the class that is called is from the true one, on average.",
        scorer=scorer,
        scale=LOSS_OF_MISSES,
        bounds=(0.0, len(order) - 1.0),
        lower_is_better=True,
        has_units=True,
    )


def ranked_probability_score(order: Ints) -> Metric:
    """The mean, over the cuts between ordered classes, of (P(up to the cut) - [it was])²."""

    def scorer(y: Ints, held_out: Floats, folds: Ints) -> Score:
        errors = np.cumsum(held_out[..., order] - (y[:, None] == order), axis=-1)[..., :-1]
        return mean_score((errors**2).mean(axis=-1))

    return Metric(
        title="Ranked probability score",
        name="ranked probability score",
        meaning="The error of the probabilities, in which a far miss costs more than a near one.",
        scorer=scorer,
        scale=LOSS_OF_MISSES,
        lower_is_better=True,
    )

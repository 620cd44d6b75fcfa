"""What an evaluation found, as plain data.

A *summary* is a frame with the rows accuracy, balanced_accuracy, roc_auc, log_loss and brier, and
the columns estimate, low and high (a 95% interval). No cell of one is ever NaN.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from fewrows.numerics.arrays import Bools, Floats, Ints, Labels


@dataclass(frozen=True, eq=False)
class Rival:
    """A baseline or a member of the blend, scored on the same folds as the estimator.

    Attributes
    ----------
    summary : DataFrame
        Its own scores and intervals.
    difference : DataFrame
        The estimator's score minus the rival's, with a paired interval, laid out like
        ``summary``. The estimator is ahead where this is negative for log_loss and brier, and
        positive for the other metrics.
    """

    summary: pd.DataFrame
    difference: pd.DataFrame


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """The whole procedure, run again on shuffled labels.

    Attributes
    ----------
    observed : float
        ROC AUC over one repeat of the cross-validation, with the real labels.
    shuffled : ndarray of shape (n_permutations,)
        The same statistic for each shuffle.
    scheme : {"rows", "whole groups", "within groups"}
        How labels moved: freely; from group to group, where each group has one label; or else
        among the rows of a group, with groups of one size also swapping their sets of labels.
    """

    observed: float
    shuffled: Floats
    scheme: Literal["rows", "whole groups", "within groups"]

    @property
    def p_value(self) -> float:
        """The share of runs, the real one included, that scored at least ``observed``."""
        as_good = np.count_nonzero(self.shuffled >= self.observed - 1e-12)
        return (1 + int(as_good)) / (1 + len(self.shuffled))


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """Scores on the same held-out folds after training on part of each training fold.

    Attributes
    ----------
    scores : DataFrame
        Columns n_rows (the mean size of the training set, rising), metric, estimate, low and
        high. The largest size is the main evaluation.
    gain : DataFrame
        The score with all training rows minus the score with about half of them, with a paired
        interval, laid out like a summary.
    """

    scores: pd.DataFrame
    gain: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of a repeated cross-validation.

    Attributes
    ----------
    summary : DataFrame
        Rows accuracy, balanced_accuracy, roc_auc, log_loss and brier; columns estimate, low and
        high. With several classes roc_auc is the mean of each class against the rest. brier is
        summed over classes, so it runs from 0 to 2.
    baselines : dict of str to Rival
        "class_shares" and "logistic".
    members : dict of str to Rival
        Each member of a blend, by name; empty for any other estimator.
    importance : DataFrame or None
        One row per column of X, by name, largest first: the rise in the Brier score when that
        column is shuffled in the held-out folds, as estimate, low and high. Of a very wide table
        only the columns that a screening singled out are listed, and a note says so.
    permutation_test : PermutationTest or None
    learning_curve : LearningCurve or None
    notes : tuple of str
        What a reader should know about this run, in whole sentences.
    classes : ndarray of shape (n_classes,)
        The sorted labels, in their own type.
    positive : label or None
        The class of interest, one of ``classes``. With two classes it defaults to the second.
    y : ndarray of shape (n_rows,)
        Each row's class, as an index into ``classes``.
    assessed : ndarray of bool of shape (n_rows,)
        False for the rows of a class with one row or group, which enter no score.
    folds : ndarray of shape (n_repeats, n_rows)
        The fold, from 0, in which each row was held out.
    proba : ndarray of shape (n_repeats, n_rows, n_classes)
        The held-out probabilities.
    predicted : ndarray of shape (n_repeats, n_rows)
        The held-out predictions, as indices into ``classes``.
    n_groups : int or None
        How many groups were kept whole, if any were given.
    random_state : int
        The seed that repeats the splits and shuffles.
    """

    summary: pd.DataFrame
    baselines: dict[str, Rival]
    members: dict[str, Rival]
    importance: pd.DataFrame | None
    permutation_test: PermutationTest | None
    learning_curve: LearningCurve | None
    notes: tuple[str, ...]
    classes: Labels
    positive: Any
    y: Ints
    assessed: Bools
    folds: Ints
    proba: Floats
    predicted: Ints
    n_groups: int | None
    random_state: int

    @property
    def n_splits(self) -> int:
        """The number of folds used, which can be fewer than were asked for."""
        return int(self.folds.max()) + 1

    @property
    def n_repeats(self) -> int:
        """The number of repeats used, which can be fewer than were asked for."""
        return len(self.folds)

    @property
    def predictions(self) -> pd.DataFrame:
        """The held-out predictions, one line per row and repeat.

        The columns are row (its position in X), repeat and fold, all counted from 0; label,
        prediction, and one ``p_<label>`` per class.
        """
        repeat, row = np.indices(self.folds.shape).reshape(2, -1)
        by_class = self.proba.reshape(len(row), -1).T
        return pd.DataFrame(
            {
                "row": row,
                "repeat": repeat,
                "fold": self.folds.ravel(),
                "label": self.classes[self.y[row]],
                "prediction": self.classes[self.predicted.ravel()],
                **{f"p_{label}": p for label, p in zip(self.classes, by_class, strict=True)},
            }
        )

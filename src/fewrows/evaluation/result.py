"""What an evaluation found, as plain data.

A *summary* is a frame with a row for each of the outcome's metrics, and the columns estimate, low
and high (a 95% interval). No cell of one is ever NaN.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from fewrows.numerics.arrays import Bools, Floats, Ints
from fewrows.outcomes.protocol import Outcome, Targets


@dataclass(frozen=True, eq=False)
class Rival:
    """A baseline or a member of the blend, scored on the same folds as the estimator.

    Attributes
    ----------
    summary : DataFrame
        Its own scores and intervals.
    difference : DataFrame
        The estimator's score minus the rival's, with a paired interval, laid out like
        ``summary``. The estimator is ahead where this is negative for a loss, and else positive.
    """

    summary: pd.DataFrame
    difference: pd.DataFrame


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """The whole procedure, run again on shuffled labels.

    Attributes
    ----------
    observed : float
        The outcome's ranking metric over one repeat of the cross-validation, with the real targets.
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
    """What a repeated cross-validation found; `fewrows.Evaluation` describes the public fields."""

    estimator: Any
    summary: pd.DataFrame
    baselines: dict[str, Rival]
    members: dict[str, Rival]
    importance: pd.DataFrame | None
    permutation_test: PermutationTest | None
    learning_curve: LearningCurve | None
    notes: tuple[str, ...]
    outcome: Outcome
    y: Targets
    assessed: Bools
    """False for the rows that enter no score."""
    folds: Ints
    """(repeats, rows): the fold in which each row was held out."""
    held_out: Floats
    """(repeats, rows, k): the outcome's predictions."""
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

        The columns are row (its position in X), repeat and fold, all counted from 0; then what was
        observed, and what was predicted.
        """
        repeat, row = np.indices(self.folds.shape).reshape(2, -1)
        return pd.DataFrame(
            {
                "row": row,
                "repeat": repeat,
                "fold": self.folds.ravel(),
                **self.outcome.observed_columns(self.y[row]),
                **self.outcome.predicted_columns(self.held_out.reshape(len(row), -1)),
            }
        )

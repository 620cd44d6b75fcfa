"""What an evaluation found, as plain data.

A *summary* is a frame with a row for each metric that the predictions can give, and the columns
estimate, low and high (a 95% interval). Only a measure of calibration may lack its interval,
which is then NaN.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from fewrows.core.arrays import Bools, Floats, Ints, Labels
from fewrows.core.errors import Caution
from fewrows.outcomes.intervals import Sampling
from fewrows.outcomes.population import Population
from fewrows.outcomes.protocol import Outcome, Targets
from fewrows.outcomes.sample_size import SampleSize


@dataclass(frozen=True)
class SignificanceTest:
    name: str
    p_value: float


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
    test : object or None
        For the estimator without some columns, the ``name`` and ``p_value`` of their test.
    is_recalibrated : bool
        Whether it is an existing score to which each fold fitted a new intercept and slope.
    calibration : DataFrame or None
        For a baseline other than the null model, its own measures of calibration.
    """

    summary: pd.DataFrame
    difference: pd.DataFrame
    held_out: Floats = field(repr=False)
    test: SignificanceTest | None = None
    is_recalibrated: bool = False
    calibration: pd.DataFrame | None = field(default=None, repr=False)
    sampling: Sampling | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """The whole procedure, run again on shuffled targets.

    Attributes
    ----------
    observed : float
        The outcome's ranking metric over one repeat of the cross-validation, with the real targets.
    shuffled : ndarray of shape (n_permutations,)
        The same statistic for each shuffle.
    scheme : {"rows", "whole groups", "within groups"}
        How targets moved: freely; from group to group, where each group has one target; or else
        among the rows of a group, with groups of one size also swapping their sets of targets.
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


@dataclass(frozen=True, eq=False)
class Effect:
    """How the estimates move with one column, by each fold's model that measured it."""

    kind: str
    """A number, a date (in days since 1970) or a category."""
    grid: Floats | tuple[str, ...]
    """Rising values, or levels."""
    values: Floats
    """The rows' own values, or each level's number of rows."""
    curves: Floats
    """(folds, grid, the outcome's ``explained``), about the mean estimate."""


@dataclass(frozen=True, eq=False)
class FoldEquations:
    """The equation that a study delivers, as each fold fitted it."""

    estimator: Any
    """An unfitted copy."""
    name: str | None
    """Its key among the baselines, or None if it is the estimator itself."""
    columns: list[list[Any]]
    by_size: pd.DataFrame | None
    """If it chooses columns: n_columns, metric, estimate, low and high."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """The scores of held-out predictions; `fewrows.Evaluation` describes the public fields."""

    estimator: Any
    outcome: Outcome
    y: Targets
    groups: Labels | None
    """Each row's group, as the user named it."""
    assessed: Bools
    """False for the rows that enter no score."""
    folds: Ints
    """(repeats, rows): the fold in which each row was held out, or -1 if it never was."""
    held_out: Floats
    """(repeats, rows, k): the outcome's predictions."""
    summary: pd.DataFrame
    calibration: pd.DataFrame
    sampling: Sampling
    """Of the assessed rows: what the intervals take to be independent."""
    baselines: dict[str, Rival]
    """The null model, the equation, and then those that the user compares with."""
    members: dict[str, Rival]
    signal_test: SignificanceTest | None = None
    subgroups: pd.DataFrame | None = None
    within_groups: "Result | None" = None
    """For a few centres: the same predictions, with intervals for new rows of those centres."""
    importance: pd.DataFrame | None = None
    effects: dict[Any, Effect] = field(default_factory=dict)
    """For the columns that matter most, in that order."""
    instability: Floats | None = None
    """(fits, some rows): each fold's model's estimate for the same rows."""
    equations: FoldEquations | None = None
    sample_size: SampleSize | None = None
    permutation_test: PermutationTest | None = None
    learning_curve: LearningCurve | None = None
    is_validation: bool = False
    """Whether a fitted model was scored as it is, with no cross-validation."""
    cohorts: pd.DataFrame | None = None
    """Of a validation: each column as it was in development and as it is now."""
    recalibrated: "Result | None" = None
    """Of a validation: the cross-validation of the model with a new intercept and slope."""
    population: Population | None = None
    """For a case-control sample: where thresholds, predictive values and net benefit apply."""
    has_own_splits: bool = False
    """Whether the user gave the folds."""
    notes: tuple[str, ...] = ()
    cautions: tuple[Caution, ...] = ()
    random_state: int = 0

    @property
    def n_groups(self) -> int | None:
        """How many groups were kept whole, if any were given."""
        return None if self.groups is None else len(pd.unique(self.groups))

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
        observed, what was predicted, and any group.
        """
        repeat, row = np.nonzero(self.folds >= 0)
        return pd.DataFrame(
            {
                "row": row,
                "repeat": repeat,
                "fold": self.folds[repeat, row],
                **self.outcome.observed_columns(self.y[row]),
                **self.outcome.predicted_columns(self.held_out[repeat, row]),
                **({} if self.groups is None else {"group": self.groups[row]}),
            }
        )

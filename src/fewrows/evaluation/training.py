"""Fitting a copy of the estimator to a fold's training rows."""

import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.errors import TableWarning
from fewrows.core.folds import count_by_class
from fewrows.evaluation.folds import FoldPlan, deal_folds
from fewrows.evaluation.routing import fit_copy
from fewrows.outcomes.protocol import Targets
from fewrows.table.frames import Table, take_rows

_INNER_FOLDS = 3


def quietly() -> AbstractContextManager[object]:
    """Drop warnings about a fold's rows, whose positions are not those of the user's table."""
    return warnings.catch_warnings(action="ignore", category=TableWarning)


@dataclass(frozen=True, eq=False)
class Trainer:
    """All that a worker needs in order to fit any fold."""

    estimator: Any
    X: Table
    plan: FoldPlan
    seed: int

    def fit(self, rows: Ints) -> Any:
        return self.fit_with_note(rows)[0]

    def fit_with_note(self, rows: Ints) -> tuple[Any, str | None]:
        """Fit, add any missing probabilities or curves, and return a note if that was needed."""
        model, outcome = self._fit_copy(rows), self.plan.outcome
        if (shortfall := outcome.shortfall(model)) is None:
            return model, None
        return outcome.complete(model, *self._held_out_scores(model, rows)), shortfall

    def hold_out(self, train: Ints, test: Ints) -> Floats:
        with quietly():
            return self.plan.outcome.predict(self.fit(train), take_rows(self.X, test))

    def groups_of(self, rows: Ints) -> Ints | None:
        return None if self.plan.groups is None else self.plan.groups[rows]

    def _fit_copy(self, rows: Ints) -> Any:
        y, strata = self.plan.outcome.decode(self.plan.y[rows]), self.plan.strata[rows]
        return fit_copy(
            self.estimator, take_rows(self.X, rows), y, strata, self.groups_of(rows), self.seed
        )

    def _held_out_scores(self, model: Any, rows: Ints) -> tuple[Floats, Targets]:
        """Return raw scores and their targets from a cross-validation within the training rows."""
        raw_scores = self.plan.outcome.raw_scores
        strata = np.unique(self.plan.strata[rows], return_inverse=True)[1]
        folds = deal_folds(strata, self.groups_of(rows), _INNER_FOLDS, self.seed)
        # The only unit of a stratum is never held out, so every inner model knows every stratum.
        units = self.plan.units[rows]
        folds[np.isin(units, units[count_by_class(strata, units)[strata] == 1])] = -1
        # In-sample scores are the fallback, used only if no unit can be held out.
        scores = raw_scores(model, take_rows(self.X, rows))
        for fold in np.unique(folds[folds >= 0]):
            inner = self._fit_copy(rows[folds != fold])
            scores[folds == fold] = raw_scores(inner, take_rows(self.X, rows[folds == fold]))
        used = folds >= 0 if (folds >= 0).any() else folds < 0
        return scores[used], self.plan.y[rows[used]]

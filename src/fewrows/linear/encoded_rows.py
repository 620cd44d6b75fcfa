"""A training table as the ridge fits see it, of which any set of columns can be fitted."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.linear.curves import CurveSearch
from fewrows.linear.likelihoods import Likelihood
from fewrows.linear.selection import forward_selection
from fewrows.linear.tuning import RidgeFit, fit_ridge, tuning_folds


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """The rows that have weight. ``sources`` gives the table's column behind each of X's."""

    X: Floats
    sources: Ints
    likelihood: Likelihood
    weights: Floats
    groups: Ints | None
    seed: int
    judge_of_curves: Likelihood | None = None
    """The outcome as it was observed, if columns may have curves. ``likelihood`` may be taught."""

    def choose(self, keep: list[int], count: int) -> list[int]:
        return forward_selection(self.X, self.sources, self.likelihood, self.weights, keep, count)

    def terms(self, columns: list[int]) -> Floats:
        return self.X[:, np.isin(self.sources, columns)]

    def fit(self, columns: list[int]) -> RidgeFit:
        X, judge = self.terms(columns), self.judge_of_curves
        straight = fit_ridge(X, self.likelihood, self.weights, self.groups, self.seed)
        if judge is None:
            return straight
        folds = tuning_folds(judge, self.groups, self.seed)
        search = CurveSearch(X, judge, self.weights, folds, straight.model.penalty)
        return search.fit(curves, self.likelihood) if (curves := search.choose()) else straight

    def held_out_of_choosing(self, keep: list[int], count: int) -> list[Floats]:
        """Return held-out predictions for each number of columns, chosen anew in every fold."""
        folds = tuning_folds(self.likelihood, self.groups, self.seed)
        predictions = np.empty((count, len(folds)))
        for fold in range(folds.max() + 1):
            others, own = self.take(folds != fold), self.take(folds == fold)
            chosen = others.choose(keep, count)
            for size in range(count):
                columns = chosen[: size + 1]
                predictions[size, folds == fold] = others.fit(columns).model(own.terms(columns))
        return list(predictions)

    def take(self, rows: Bools) -> Self:
        return replace(
            self,
            X=self.X[rows],
            likelihood=self.likelihood.take(rows),
            weights=self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            judge_of_curves=self.judge_of_curves and self.judge_of_curves.take(rows),
        )

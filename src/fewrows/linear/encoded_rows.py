"""A training table as the ridge fits see it, of which any set of columns can be fitted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.linear.curves import CurveSearch
from fewrows.linear.likelihoods import Likelihood
from fewrows.linear.logarithms import MANY_COLUMNS, columns_to_log, fit_log_ridge, logged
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

    @cached_property
    def is_logged(self) -> Bools:
        """Mark a table's intensities, if held-out rows clearly favour their logarithms."""
        judge, marked = self.judge_of_curves, np.zeros(self.X.shape[1], bool)
        if judge is not None and len(columns := columns_to_log(self.X)) >= MANY_COLUMNS:
            raw, logs = (self._search(X)[1] for X in (self.X, logged(self.X, columns)))
            marked[columns] = logs.is_clearly_better(raw)
        return marked

    def choose(self, keep: list[int], count: int) -> list[int]:
        X = logged(self.X, np.flatnonzero(self.is_logged))
        return forward_selection(X, self.sources, self.likelihood, self.weights, keep, count)

    def terms(self, columns: list[int]) -> Floats:
        return self.X[:, np.isin(self.sources, columns)]

    def fit(self, columns: list[int]) -> RidgeFit:
        X, arguments = self.terms(columns), (self.likelihood, self.weights, self.groups, self.seed)
        if self.judge_of_curves is None:
            return fit_ridge(X, *arguments)
        if (is_logged := self.is_logged[np.isin(self.sources, columns)]).any():
            return fit_log_ridge(X, np.flatnonzero(is_logged), *arguments)
        straight, search = self._search(X)
        return search.fit(curves, self.likelihood) if (curves := search.choose()) else straight

    def _search(self, X: Floats) -> tuple[RidgeFit, CurveSearch]:
        """Return the straight fit, and the means to compare others at its penalty."""
        judge = self.judge_of_curves or self.likelihood
        straight = fit_ridge(X, self.likelihood, self.weights, self.groups, self.seed)
        folds = tuning_folds(judge, self.groups, self.seed)
        return straight, CurveSearch(X, judge, self.weights, folds, straight.model.penalty)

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

"""Evaluating a multi-task model, whose rows' tasks travel through the folds as a column."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import clone, config_context
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from fewrows.core.arrays import Floats, Labels


def _has_proba(wrapper: "TaskColumn") -> bool:
    return hasattr(wrapper.estimator, "predict_proba")


class TaskColumn(BaseEstimator):
    """A multi-task estimator, or a pipeline that ends in one, that finds the tasks in ``column``.

    ``keyword`` is the name under which its ``fit`` takes them. A row of a task that was not in
    training gets the mean of the known tasks' predictions.
    """

    def __init__(self, estimator: Any, column: Any, keyword: str) -> None:
        self.estimator = estimator
        self.column = column
        self.keyword = keyword

    def fit(self, X: pd.DataFrame, y: Any, **keywords: Any) -> Self:
        tasks = X[self.column].to_numpy(str)
        self.estimator_, self.tasks_ = clone(self.estimator), np.unique(tasks)
        with config_context(enable_metadata_routing=False):
            self.estimator_.fit(X.drop(columns=self.column), y, **{self.keyword: tasks}, **keywords)
        return self

    @property
    def classes_(self) -> Labels:
        return self.estimator_.classes_

    @available_if(_has_proba)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return self._answers(self.estimator_.predict_proba, X)

    def predict(self, X: pd.DataFrame) -> Labels:
        if hasattr(self, "predict_proba"):
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        return self._answers(self.estimator_.predict, X)

    def _answers(self, method: Any, X: pd.DataFrame) -> Floats:
        tasks, rest = X[self.column].to_numpy(str), X.drop(columns=self.column)
        is_new = ~np.isin(tasks, self.tasks_)
        with config_context(enable_metadata_routing=False):
            answers = method(rest, tasks=np.where(is_new, self.tasks_[0], tasks))
            if is_new.any():
                by_task = [
                    method(rest[is_new], tasks=np.full(is_new.sum(), t)) for t in self.tasks_
                ]
                answers[is_new] = np.mean(by_task, axis=0)
        return answers

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)

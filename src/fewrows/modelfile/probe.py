"""A last check of a loaded estimator: that its records, each valid alone, work together."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from fewrows.core.records import require

_MAX_FEATURES = 10**7


def check_parts_agree(model: Any) -> None:
    """Run one row through the model, and raise ValueError unless the answer makes sense."""
    require(isinstance(model, BaseEstimator), "it holds no estimator")
    n_features = model.n_features_in_
    require(0 < n_features <= _MAX_FEATURES, "the number of columns is out of range")
    names = getattr(model, "feature_names_in_", range(n_features))
    require(len(names) == n_features, "the columns and their names differ in number")
    takes_tables = model.__sklearn_tags__().input_tags.string
    row = np.full((1, n_features), np.nan if takes_tables else 0.0)
    tasks = {"tasks": model.tasks_[-1:]} if hasattr(model, "tasks_") else {}
    methods = ("predict_proba", "decision_function", "predict", "transform")
    method = next(name for name in methods if hasattr(model, name))
    with warnings.catch_warnings(action="ignore"):
        answer = np.asarray(getattr(model, method)(row, **tasks))
    require(np.isfinite(answer).all(), "its predictions are not finite")
    if method == "predict_proba":
        require(answer.shape == (1, len(model.classes_)), "labels and scores differ in number")

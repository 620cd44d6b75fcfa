"""The peers that the benchmarks fit for themselves."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

# On these of tables/, to save time, in place of the default of 1,000.
CATBOOST_ITERATIONS = {"autos": 200, "colon": 100, "lsvt": 200, "musk1": 200}


def plain_encoder() -> Any:
    """Medians and z-scores for numbers; one column per level for text."""
    return make_column_transformer(
        (
            make_pipeline(
                SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
            ),
            make_column_selector(dtype_include="number"),
        ),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_exclude="number"),
        ),
    )


def tuned_logistic(n_folds: int = 5) -> Pipeline:
    """Ridge logistic regression, 10 values of C chosen by log-loss."""
    search = LogisticRegressionCV(Cs=10, cv=n_folds, scoring="neg_log_loss", max_iter=1000)
    return make_pipeline(plain_encoder(), search)


def fit_tuned_svc(X: np.ndarray, y: np.ndarray) -> CalibratedClassifierCV:
    """An RBF SVC from a 4 x 4 grid on 3 folds, then Platt scaling, on encoded columns."""
    grid = {"C": [0.1, 1, 10, 100], "gamma": np.array([0.03, 0.2, 1, 5]) / X.shape[1]}
    best = GridSearchCV(SVC(), grid, cv=3, refit=False).fit(X, y).best_params_
    return CalibratedClassifierCV(SVC(**best), ensemble=False).fit(X, y)


def with_text_filled(X: pd.DataFrame) -> pd.DataFrame:
    """CatBoost takes no missing category."""
    return X.fillna(dict.fromkeys(X.select_dtypes(exclude="number"), "missing"))


def fit_catboost(X: pd.DataFrame, y: np.ndarray, iterations: int | None = None) -> Any:
    """CatBoost at its defaults on one thread, with native categories."""
    from catboost import CatBoostClassifier

    text = list(X.select_dtypes(exclude="number"))
    model = CatBoostClassifier(
        iterations=iterations, thread_count=1, verbose=False, allow_writing_files=False
    )
    return model.fit(with_text_filled(X), y, cat_features=text)


def fit_catboost_regressor(X: pd.DataFrame, y: np.ndarray) -> Any:
    """The same for a number, but with 200 iterations above 60 columns."""
    from catboost import CatBoostRegressor

    text = list(X.select_dtypes(exclude="number"))
    iterations = 200 if X.shape[1] > 60 else None
    model = CatBoostRegressor(iterations, thread_count=1, verbose=False, allow_writing_files=False)
    return model.fit(with_text_filled(X), y, cat_features=text)

"""Score the two main peers, a plain regression and CatBoost, for the benchmarks that read them.

A file of scores that is already there is left alone.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

from benchmarks.accuracy import FOLDS, PEERS, score
from benchmarks.common import data_parser, load_table, table_names
from benchmarks.peers import (
    CATBOOST_ITERATIONS,
    fit_catboost,
    fit_catboost_regressor,
    plain_encoder,
    tuned_logistic,
    with_text_filled,
)


def _iterations(name: str, folder: str, n_columns: int, n_classes: int) -> int | None:
    if folder == "tables":
        return CATBOOST_ITERATIONS.get(name)
    size = n_columns * (n_classes if n_classes > 2 else 1)
    return 100 if size > 1000 else 200 if size > 100 else None


def score_classes(data: Path, name: str, folder: str) -> Iterator[dict[str, Any]]:
    X, y = load_table(data, name, folder)
    classes = np.unique(y)
    iterations = _iterations(name, folder, X.shape[1], len(classes))
    for train, test in FOLDS.split(X, y):
        old, new = (X.iloc[train], y[train]), X.iloc[test]
        answers = {
            "logistic": tuned_logistic().fit(*old).predict_proba(new),
            "catboost": fit_catboost(*old, iterations).predict_proba(with_text_filled(new)),
        }
        for peer, proba in answers.items():
            yield {"dataset": name, "peer": peer, **score(y[test], proba, classes)}


def score_numbers(data: Path, name: str, folder: str) -> Iterator[dict[str, Any]]:
    X, text = load_table(data, name, folder)
    y = text.astype(float)
    ridge = make_pipeline(plain_encoder(), RidgeCV(np.logspace(-3, 4, 15)))
    predictions = {"ridge": np.empty_like(y), "catboost": np.empty_like(y)}
    for train, test in KFold(5, shuffle=True, random_state=0).split(X):
        old, new = (X.iloc[train], y[train]), X.iloc[test]
        predictions["ridge"][test] = ridge.fit(*old).predict(new)
        predictions["catboost"][test] = fit_catboost_regressor(*old).predict(with_text_filled(new))
    for peer, predicted in predictions.items():
        yield {"dataset": name, "peer": peer, "rmse": root_mean_squared_error(y, predicted)}


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    work = [(folder, file, score_classes) for folder, (file, _) in PEERS.items()]
    for folder, file, score_table in [*work, ("regression", "regression_peers.csv", score_numbers)]:
        names = table_names(data, folder)
        if names and not (data / file).exists():
            rows = [row for name in names for row in score_table(data, name, folder)]
            pd.DataFrame(rows).to_csv(data / file, index=False, encoding="utf-8")
            print(data / file)


if __name__ == "__main__":
    main()

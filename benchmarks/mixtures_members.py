"""The tuned regressor and the class densities, each alone, against the peers' stored scores."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold

from benchmarks.common import data_parser, load_table, print_table, set_aside, table_names
from fewrows import MixtureOfExpertsRegressorCV, TableEncoder
from fewrows.mixtures.density_classifier import ClassDensityClassifier

Folds = Iterator[tuple[np.ndarray, ...]]


def encoded_folds(X: pd.DataFrame, y: np.ndarray, splitter: type) -> Folds:
    """Yield the peers' folds, each encoded from its training rows."""
    for train, test in splitter(5, shuffle=True, random_state=0).split(X, y):
        encoder = TableEncoder().fit(X.iloc[train])
        yield encoder.transform(X.iloc[train]), y[train], encoder.transform(X.iloc[test]), y[test]


def regressor_errors(X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
    """Return the RMSE on the test rows, and that of ``cv_predictions_``."""
    fresh, own = [], []
    for X_train, y_train, X_test, y_test in encoded_folds(X, y.astype(float), KFold):
        model = MixtureOfExpertsRegressorCV().fit(X_train, y_train)
        fresh.append([y_test, model.predict(X_test)])
        own.append([y_train, model.cv_predictions_])
    return np.array([root_mean_squared_error(*np.hstack(pairs)) for pairs in (fresh, own)])


def density_errors(X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
    """Return the log-loss on the test rows, and that of ``cv_proba_``."""
    losses = []
    for X_train, y_train, X_test, y_test in encoded_folds(X, y, StratifiedKFold):
        model = ClassDensityClassifier().fit(X_train, y_train)
        fresh = log_loss(y_test, model.predict_proba(X_test), labels=model.classes_)
        losses.append([fresh, log_loss(y_train, model.cv_proba_)])
    return np.mean(losses, axis=0)


def report(data: Path, folder: str, errors: Callable[..., np.ndarray], peers: pd.DataFrame) -> None:
    names = table_names(data, folder)
    fresh, own = np.transpose([errors(*load_table(data, name, folder)) for name in names])
    ratios = peers.loc[names].rdiv(fresh, axis=0).assign(held_out=own / fresh)
    parts = {
        "development": ratios.drop(set_aside(names)),
        "set aside": ratios.loc[set_aside(names)],
    }
    print_table(
        [folder, *(f"Error over {peer}'s" for peer in peers), "Own held-out error over test error"],
        (
            [f"{part}, {len(rows)}", *(summarise(rows[column]) for column in rows)]
            for part, rows in parts.items()
        ),
    )
    print(ratios.iloc[:, 0].sort_values().round(2).to_dict(), end="\n\n")


def summarise(ratios: pd.Series) -> str:
    """Return the geometric mean and, in brackets, the median."""
    return f"{gmean(ratios):.2f} ({ratios.median():.2f})"


def peer_errors(file: Path, error: str, peers: list[str]) -> pd.DataFrame:
    return pd.read_csv(file).pivot_table(error, "dataset", "peer")[peers]


if __name__ == "__main__":
    data = data_parser(__doc__).parse_args().data
    rmse = peer_errors(data / "regression_peers.csv", "rmse", ["ridge", "catboost"])
    report(data, "regression", regressor_errors, rmse)
    for folder, file in (("tables", "peers.csv"), ("more", "more_peers.csv")):
        losses = peer_errors(data / file, "log_loss", ["logistic", "catboost"])
        report(data, folder, density_errors, losses)

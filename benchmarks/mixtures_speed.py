"""CPU time of the self-tuning linear mixture against a tuned SVC, on one thread; and growth."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification, make_friedman1
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.common import (
    cpu_seconds,
    data_parser,
    in_fresh_process,
    load_table,
    print_table,
    table_names,
)
from benchmarks.meter import peak_megabytes
from benchmarks.peers import fit_tuned_svc, plain_encoder
from fewrows import MixtureOfExpertsClassifierCV, MixtureOfExpertsRegressorCV
from fewrows.mixtures.density_classifier import ClassDensityClassifier

SHAPES = [(2000, 30, 2), (20000, 30, 2), (100, 2000, 2), (100, 20000, 2), (2000, 30, 50)]


def training_set(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the encoded training rows of a table's first fold."""
    X, y = load_table(data, name)
    train, _ = next(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    return plain_encoder().fit_transform(X.iloc[train]), y[train]


def time_fit(X: np.ndarray, y: np.ndarray, repeats: int = 3) -> float:
    return cpu_seconds(partial(MixtureOfExpertsClassifierCV().fit, X, y), repeats)


def peak_over_tables(data: Path) -> float:
    with threadpool_limits(1):
        for name in table_names(data):
            time_fit(*training_set(data, name), repeats=1)
    return peak_megabytes()


def report_tables(data: Path) -> None:
    times = {}
    for name in table_names(data):
        X, y = training_set(data, name)
        mixture, svc = time_fit(X, y), cpu_seconds(partial(fit_tuned_svc, X, y), repeats=3)
        times[name] = [mixture, svc, mixture / svc]
    times["median"] = np.median(list(times.values()), axis=0)
    print_table(
        ["Table", "Mixture, CPU s", "Tuned SVC, CPU s", "Ratio"],
        ([name, *(f"{value:.3f}" for value in row)] for name, row in times.items()),
    )
    peak = in_fresh_process(peak_over_tables, data)
    print(f"Peak memory of a process that fits the mixture to every table: {peak:.0f} MB\n")


def growth_row(n_rows: int, n_columns: int, n_classes: int) -> list[object]:
    X, y = make_classification(
        n_rows, n_columns, n_informative=10, n_classes=n_classes, random_state=0
    )
    curved = make_friedman1(n_rows, n_columns, noise=1.0, random_state=0)
    times = [
        time_fit(X, y),
        cpu_seconds(partial(ClassDensityClassifier().fit, X, y)),
        cpu_seconds(partial(MixtureOfExpertsRegressorCV().fit, *curved)),
    ]
    return [n_rows, n_columns, n_classes, *(f"{seconds:.2f}" for seconds in times)]


if __name__ == "__main__":
    folder = data_parser(__doc__).parse_args().data
    warnings.filterwarnings("ignore", "The least populated class")  # from the SVC's folds
    MixtureOfExpertsClassifierCV().fit(np.eye(4), [0, 1, 0, 1])  # Compile, or load the cache.
    with threadpool_limits(1):
        report_tables(folder)
        print_table(
            ["Rows", "Columns", "Classes", "Classifier, CPU s", "Densities", "Regressor"],
            (growth_row(*s) for s in SHAPES),
        )

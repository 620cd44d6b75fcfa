"""Time and memory of AutoClassifier and of the command line. Run it on an idle machine."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import StratifiedKFold

from benchmarks import common
from benchmarks.common import cpu_seconds, load_table, print_table
from benchmarks.meter import peak_megabytes
from benchmarks.peers import CATBOOST_ITERATIONS, fit_catboost
from fewrows import AutoClassifier, evaluate

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def warm_up() -> None:
    AutoClassifier().fit(*make_classification(60, n_classes=3, n_informative=3, random_state=0))
    AutoClassifier().fit(*make_classification(60, random_state=0))


def _first_fold(data: Path, name: str) -> tuple[object, np.ndarray]:
    X, y = load_table(data, name)
    train, _ = next(FOLDS.split(X, y))
    return X.iloc[train], y[train]


def _time_our_fits(data: Path) -> tuple[list[float], float]:
    warm_up()
    folds = (_first_fold(data, name) for name in common.table_names(data))
    times = [cpu_seconds(partial(AutoClassifier().fit, *fold), repeats=3) for fold in folds]
    return times, peak_megabytes()


def fit(data: Path) -> None:
    """One fit on the first training fold of each table, beside CatBoost."""
    ours, peak = common.in_fresh_process(_time_our_fits, data)
    theirs = [
        cpu_seconds(partial(fit_catboost, *_first_fold(data, name), CATBOOST_ITERATIONS.get(name)))
        for name in common.table_names(data)
    ]
    ratios = np.divide(theirs, ours)
    cells = [f"{np.median(ours):.2f}", f"{np.median(theirs):.2f}", f"{np.median(ratios):.1f}"]
    print_table(
        ["our CPU s", "CatBoost's CPU s", "median ratio", "least ratio", "our peak MB"],
        [[*cells, f"{ratios.min():.1f}", f"{peak:.0f}"]],
    )


def _time_shape(n_rows: int, n_columns: int) -> tuple[float, float]:
    warm_up()
    X, y = make_classification(n_rows, n_columns, n_informative=10, flip_y=0.05, random_state=0)
    return cpu_seconds(partial(AutoClassifier().fit, X, y), repeats=3), peak_megabytes()


def scale(_: Path) -> None:
    """Ten times the rows, and ten times the columns."""

    def rows() -> Iterator[list[str]]:
        for shapes in (((2000, 30), (20_000, 30)), ((100, 2000), (100, 20_000))):
            (small, _), (large, peak) = (common.in_fresh_process(_time_shape, *s) for s in shapes)
            names = " to ".join(f"{n:,} x {d:,}" for n, d in shapes)
            yield [names, f"{small:.2f} to {large:.2f}", f"{large / small:.1f}", f"{peak:.0f}"]

    print_table(["rows x columns", "CPU s", "growth", "peak MB"], rows())


def workers(data: Path) -> None:
    """The wall time of evaluate on german with one worker and with two."""
    X, y = load_table(data, "german")
    warm_up()

    def seconds(n_jobs: int) -> float:
        start = time.perf_counter()
        evaluate(AutoClassifier(), X, y, n_jobs=n_jobs)
        return time.perf_counter() - start

    starting = seconds(2)
    one, two = np.median([(seconds(1), seconds(2)) for _ in range(3)], axis=0)
    times = {"one": one, "two, starting them": starting, "two, running": two}
    rows = [[name, f"{value:.1f}", f"{times['one'] / value:.2f}"] for name, value in times.items()]
    print_table(["workers", "seconds", "speed-up"], rows)


def _run_command(arguments: list[str], cache: str) -> list[str]:
    """Return the elapsed and CPU seconds and the peak memory of a command and its children."""
    # A child's peak memory starts from its parent's, so the parent is a small process.
    meter = [sys.executable, "-m", "benchmarks.meter", sys.executable, "-m", "fewrows"]
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return subprocess.check_output([*meter, *arguments], env=environment, text=True).split()


def command(data: Path) -> None:
    """Whole commands on german, beside one 5-fold cross-validation of default CatBoost."""
    table = str(data / "tables" / "german.csv")
    with tempfile.TemporaryDirectory() as scratch:
        fitting = ["fit", table, "--target", "target", "--out", scratch]
        commands = {
            "`fewrows --help`": ["--help"],
            "`fewrows fit`, first run, compiling": fitting,
            "`fewrows fit`": fitting,
            "`fewrows predict`": ["predict", f"{scratch}/model.fewrows", table],
        }
        rows = [[name, *_run_command(arguments, scratch)] for name, arguments in commands.items()]
    X, y = load_table(data, "german")
    folds = [partial(fit_catboost, X.iloc[train], y[train]) for train, _ in FOLDS.split(X, y)]
    rows.append(["CatBoost, 5 folds", "", f"{sum(map(cpu_seconds, folds)):.1f}", ""])
    print_table(["command", "elapsed s", "CPU s", "peak MB"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (fit, scale, workers, command)}
    parser = common.data_parser(__doc__)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        print(f"{parts[name].__doc__}\n")
        parts[name](options.data)


if __name__ == "__main__":
    main()

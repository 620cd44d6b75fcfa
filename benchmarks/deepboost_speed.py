"""CPU time of one DeepBoost model against LightGBM and AdaBoost, and its peak memory."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.common import cpu_seconds, in_fresh_process, print_table
from benchmarks.meter import peak_megabytes
from fewrows import DeepBoostClassifier

ROUNDS, DEPTH = 100, 3
SIZES = [(351, 34), (1_000, 24), (10_000, 50)]
TEST_ROWS = 5_000


def synthetic(n_rows: int, n_features: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(n_rows, n_features, n_informative=10, flip_y=0.05, random_state=0)


def deepboost(bins: int) -> DeepBoostClassifier:
    """One model on all rows, columns and thresholds."""
    return DeepBoostClassifier(
        n_rounds=ROUNDS, max_depth=DEPTH, max_bins=bins, n_bags=1, subsample=1.0, max_features=None
    )


def lightgbm(bins: int) -> Any:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(
        n_estimators=ROUNDS,
        max_depth=DEPTH,
        num_leaves=2**DEPTH,
        max_bin=bins,
        n_jobs=1,
        verbose=-1,
    )


def fit_times(models: list[Any], X: np.ndarray, y: np.ndarray, repeats: int) -> np.ndarray:
    """Return median CPU seconds. The models take turns, so a change in load reaches them alike."""
    times = [[cpu_seconds(partial(m.fit, X, y)) for m in models] for _ in range(repeats)]
    return np.median(times, axis=0)


def speed_rows() -> Iterator[list[str]]:
    for n_rows, n_features in SIZES:
        X, y = synthetic(n_rows + TEST_ROWS, n_features)
        train, test = (X[:n_rows], y[:n_rows]), (X[n_rows:], y[n_rows:])
        adaboost = AdaBoostClassifier(
            DecisionTreeClassifier(max_depth=DEPTH), n_estimators=ROUNDS, random_state=0
        )
        exact = fit_times([adaboost], *train, repeats=1)
        for bins in (255, 32):
            models = [deepboost(bins), lightgbm(bins)]
            times = fit_times(models, *train, repeats=15)
            yield [
                f"{n_rows:,} x {n_features}",
                str(bins),
                *(f"{1e3 * seconds:,.1f}" for seconds in (*times, *exact)),
                f"{times[1] / times[0]:.1f}",
                " / ".join(f"{100 * (1 - m.score(*test)):.1f}" for m in (*models, adaboost)),
            ]


def peak_of_fit(model: DeepBoostClassifier) -> float:
    model.fit(*synthetic(100_000, 50))
    return peak_megabytes()


def main() -> None:
    with threadpool_limits(1):
        deepboost(255).fit(*synthetic(100, 20))  # Compiles, or loads the compiled code.
        header = ["rows x columns", "bins", "DeepBoost, ms", "LightGBM, ms", "AdaBoost, ms"]
        print_table([*header, "speed over LightGBM", "test errors, %"], speed_rows())
    models = {"one model": deepboost(255), "defaults": DeepBoostClassifier()}
    print_table(
        ["100,000 x 50", "peak memory of the process, MB"],
        ([name, f"{in_fresh_process(peak_of_fit, model):.0f}"] for name, model in models.items()),
    )


if __name__ == "__main__":
    main()

"""CPU time of VMatrixClassifierCV beside a grid-searched SVC, and how both tuned machines grow."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.common import (
    cpu_seconds,
    data_parser,
    in_fresh_process,
    load_table,
    print_table,
)
from benchmarks.meter import peak_megabytes
from benchmarks.peers import plain_encoder
from fewrows import VMatrixClassifierCV, VMatrixRegressorCV

SHAPES = [(2_000, 30), (20_000, 30), (100, 2_000), (100, 20_000)]


def against_grid_search(data: Path) -> Iterator[list[object]]:
    """The search tries 5 kernels and 13 penalties, on the same encoded rows of german."""
    frame, labels = load_table(data, "german")
    for n_rows in (300, 1000):
        X, y = plain_encoder().fit_transform(frame[:n_rows]), labels[:n_rows]
        grid = {"C": np.logspace(-2, 3, 13), "gamma": np.logspace(-1.5, 0.5, 5) / X.shape[1]}
        search = cpu_seconds(partial(GridSearchCV(SVC(), grid, cv=5).fit, X, y))
        default, with_v = (
            cpu_seconds(partial(VMatrixClassifierCV(shrinkage).fit, X, y), repeats=5)
            for shrinkage in ("auto", 0.5)
        )
        ratios = [f"{search / seconds:.1f}" for seconds in (default, with_v)]
        yield [n_rows, f"{search:.2f}", f"{default:.3f}", ratios[0], f"{with_v:.3f}", ratios[1]]


def by_groups() -> Iterator[list[object]]:
    X, y = make_classification(1000, 30, n_informative=10, random_state=0)
    for n_groups in (1000, 500, 100, 10, 4, 2):
        fit = partial(VMatrixClassifierCV().fit, X, y, groups=np.arange(len(y)) % n_groups)
        yield [n_groups, f"{cpu_seconds(fit):.2f}"]


def at_scale(kind: type, n_rows: int, n_columns: int) -> list[object]:
    X, y = make_classification(n_rows, n_columns, n_informative=10, random_state=0)
    model = kind()
    with threadpool_limits(1):
        fit, predict = cpu_seconds(lambda: model.fit(X, y)), cpu_seconds(lambda: model.predict(X))
    table = f"{n_rows:,} x {n_columns:,}"
    return [kind.__name__, table, f"{fit:.2f}", f"{predict:.2f}", round(peak_megabytes())]


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    with threadpool_limits(1):
        print_table(
            ["Rows", "SVC search, s", "Default, s", "Times faster", "With V, s", "Times faster"],
            against_grid_search(data),
        )
        print_table(["Groups in 1,000 rows", "Fit, s"], by_groups())
    print_table(
        ["Estimator", "Table", "Fit, s", "Predict its rows, s", "Peak MB"],
        (
            in_fresh_process(at_scale, kind, *shape)
            for kind in (VMatrixClassifierCV, VMatrixRegressorCV)
            for shape in SHAPES
        ),
    )


if __name__ == "__main__":
    main()

"""CPU time of one fit: AutoRegressor's beside CatBoost's, and AutoClassifier's beside a release's.

`--release` is a checkout to compare with, such as one made by `git worktree add DIR 7744a06`.
"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import make_classification, make_friedman1
from sklearn.model_selection import KFold

from benchmarks import common
from benchmarks.common import cpu_seconds, in_fresh_process, load_table, print_table
from benchmarks.meter import peak_megabytes
from benchmarks.peers import fit_catboost_regressor

SHAPES = ((1000, 20, 2), (2000, 20, 2), (1500, 40, 4))  # rows, columns, classes
GROWTH = (((2000, 30), (20_000, 30)), ((100, 2000), (100, 20_000)))


def _warm_regressor() -> Any:
    from fewrows import AutoRegressor

    return AutoRegressor().fit(*make_friedman1(60, random_state=0))


def against_catboost(data: Path) -> None:
    """One fit on the first training fold of each table."""
    model, times = _warm_regressor(), []
    for name in common.table_names(data, "regression"):
        X, y = load_table(data, name, "regression")
        train, _ = next(KFold(5, shuffle=True, random_state=0).split(X))
        fold = X.iloc[train], y[train].astype(float)
        fits = model.fit, fit_catboost_regressor
        times.append([cpu_seconds(partial(fit, *fold)) for fit in fits])
    ours, theirs = np.transpose(times)
    cells = np.median(ours), np.median(theirs), np.median(theirs / ours), min(theirs / ours)
    header = ["our CPU s", "CatBoost's CPU s", "median ratio", "least ratio"]
    print_table(header, [[f"{cell:.2f}" for cell in cells]])


def _time_regressor(n_rows: int, n_columns: int) -> tuple[float, float]:
    X, y = make_friedman1(n_rows, n_columns, noise=1.0, random_state=0)
    return cpu_seconds(partial(_warm_regressor().fit, X, y)), peak_megabytes()


def growth() -> None:
    """Ten times the rows, and ten times the columns."""

    def rows() -> Iterator[list[str]]:
        for shapes in GROWTH:
            (small, _), (large, peak) = (in_fresh_process(_time_regressor, *s) for s in shapes)
            names = " to ".join(f"{n:,} x {d:,}" for n, d in shapes)
            yield [names, f"{small:.2f} to {large:.2f}", f"{large / small:.1f}", f"{peak:.0f}"]

    print_table(["rows x columns", "CPU s", "growth", "peak MB"], rows())


def _time_classifier(checkout: Path) -> list[float]:
    sys.path.insert(0, str(checkout / "src"))
    import fewrows

    assert Path(fewrows.__file__).is_relative_to(checkout)
    tables = [
        make_classification(n, d, n_informative=d // 2, n_classes=k, flip_y=0.05, random_state=0)
        for n, d, k in ((60, 10, 2), (60, 10, 3), *SHAPES)  # The first two compile the code.
    ]
    return [cpu_seconds(partial(fewrows.AutoClassifier().fit, *table), 3) for table in tables][2:]


def against_release(release: Path) -> None:
    checkouts = release.resolve(), Path(__file__).resolve().parents[1]
    times = [in_fresh_process(_time_classifier, checkout) for checkout in checkouts]
    print_table(
        ["rows x columns, classes", "release, CPU s", "now, CPU s", "ratio"],
        (
            [f"{n:,} x {d}, {k}", f"{before:.2f}", f"{now:.2f}", f"{now / before:.2f}"]
            for (n, d, k), before, now in zip(SHAPES, *times, strict=True)
        ),
    )


def main() -> None:
    parser = common.data_parser(__doc__)
    parser.add_argument("--release", type=Path, help="the checkout to compare with")
    parser.add_argument("part", choices=["catboost", "growth", "release"])
    options = parser.parse_args()
    if options.part == "catboost":
        against_catboost(options.data)
    elif options.part == "growth":
        growth()
    elif options.release is None:
        parser.error("this part needs --release")
    else:
        against_release(options.release)


if __name__ == "__main__":
    main()

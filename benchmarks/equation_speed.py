"""CPU seconds of one fit of each equation, on small, wide and long tables."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from benchmarks.common import cpu_seconds, print_table
from fewrows import EquationClassifier, EquationRegressor, EquationSurvival

CASES = [(300, 15, None), (100, 20_000, None), (20_000, 30, None), (100, 2_000, 5)]


def problems(signal: np.ndarray) -> dict[str, tuple[Any, Any]]:
    grades = np.digitize(signal, [-1.5, 0, 1.5])
    times = pd.DataFrame({"time": np.exp(-signal / 2), "event": np.arange(len(signal)) % 3 > 0})
    return {
        "two classes": (EquationClassifier(), signal > 0),
        "four classes": (EquationClassifier(), grades),
        "four, ordered": (EquationClassifier(order=range(4)), grades),
        "number": (EquationRegressor(), signal),
        "time": (EquationSurvival(), times),
    }


def timings(n_rows: int, n_columns: int, max_columns: int | None) -> list[str]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    cells = [f"{n_rows:,} x {n_columns:,}" + (f", choosing {max_columns}" if max_columns else "")]
    for model, y in problems(X[:, :5].sum(axis=1) + rng.normal(size=n_rows)).values():
        fit = clone(model).set_params(max_columns=max_columns).fit
        fit(X[:60, :10], y[:60])  # Imports and compiles.
        cells.append(f"{cpu_seconds(partial(fit, X, y)):.2f}")
    return cells


def main() -> None:
    with threadpool_limits(1):
        print_table(["table", *problems(np.zeros(1))], (timings(*case) for case in CASES))


if __name__ == "__main__":
    main()

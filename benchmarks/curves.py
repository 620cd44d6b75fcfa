"""The equation with curves against the straight one, on real tables and on simulated ones."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from benchmarks.common import data_parser, load_table, print_table, table_names
from fewrows import EquationClassifier, EquationRegressor, EquationSurvival, evaluate
from fewrows.report.export import plain
from fewrows.report.plots.times import risk_groups

MAX_COLUMNS = {"regression": 45, "tables": 100, "more": 100, "survival": 100}
N_DRAWS, SEED = 100, 2


def problem(data: Path, folder: str, name: str) -> tuple[Any, pd.DataFrame, Any, str]:
    """Return the estimator, the table, its outcome and the name of its error."""
    if folder == "survival":
        X = pd.read_csv(data / folder / f"{name}.csv", keep_default_na=False, na_values=[""])
        y = X[["time", "event"]]
        return EquationSurvival(curves=True), X.drop(columns=list(y)), y, "brier"
    X, labels = load_table(data, name, folder)
    if folder == "regression":
        return EquationRegressor(curves=True), X, labels.astype(float), "rmse"
    return EquationClassifier(curves=True), X, labels, "log_loss"


def of_folder(data: Path, folder: str) -> list[Any]:
    """The baseline of `evaluate` is the straight equation, with the same folds and seed."""
    ratios, n_straight = {}, 0
    for name in table_names(data, folder):
        model, X, y, error = problem(data, folder, name)
        if X.shape[1] <= MAX_COLUMNS[folder]:
            model.set_params(random_state=SEED)
            found = evaluate(model, X, y, n_repeats=1, random_state=SEED, importance=False)
            straight = found.baselines[found.outcome.baseline_names[1]]
            ratios[name] = found.summary.estimate[error] / straight.summary.estimate[error]
            n_straight += "knot" not in model.fit(X, y).equation_
    ranked = pd.Series(ratios).sort_values()
    best = ", ".join(f"{name} {ratio:.2f}" for name, ratio in ranked[ranked < 0.97].items())
    worst = f"{ranked.index[-1]} {ranked.iloc[-1]:.3f}"
    return [folder, len(ranked), n_straight, f"{gmean(ranked):.3f}", worst, best]


def share_curved(n_rows: int, bend: float) -> Iterator[str]:
    """Yield how often an equation of ten columns has any curve: for two classes, then a number."""
    curved = np.zeros(2)
    for seed in range(N_DRAWS):
        rng = np.random.default_rng(seed)
        X = np.column_stack([rng.normal(size=(n_rows, 5)), rng.lognormal(0, 0.6, (n_rows, 5))])
        score = X[:, 0] + X[:, 5] + bend * X[:, 1] ** 2 + rng.logistic(size=n_rows)
        fits = (EquationClassifier, score > np.median(score)), (EquationRegressor, score)
        curved += ["knot" in kind(curves=True).fit(X, y).equation_ for kind, y in fits]
    yield from (f"{share:.0%}" for share in curved / N_DRAWS)


def pbc_thirds(data: Path) -> Iterator[list[Any]]:
    """Yield the predicted and the observed risk in each third, by held-out risk."""
    model, X, y, _ = problem(data, "survival", "pbc")
    for curves in (False, True):
        thirds = risk_groups(evaluate(model.set_params(curves=curves), X, y, importance=False))
        yield [curves, *(f"{t['predicted']:.1%} / {t['observed']:.1%}" for t in plain(thirds))]


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        header = ["folder", "tables", "straight", "error ratio", "worst", "below 0.97"]
        print_table(header, (of_folder(data, folder) for folder in MAX_COLUMNS))
        print_table(["curves", "lowest third", "middle", "highest"], pbc_thirds(data))
        cases = [(n_rows, bend) for bend in (0.0, 0.5) for n_rows in (150, 600)]
        header = ["rows", "bend", "two classes", "a number"]
        print_table(header, ([*case, *share_curved(*case)] for case in cases))


if __name__ == "__main__":
    main()

"""Count the warnings and interval widths for ordinary held-out rows, and for unlikely mixes.

A mix takes each numeric column uniformly from its training range, so no one value is unusual.
"""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from benchmarks.common import data_parser, load_table, print_table, table_names
from fewrows import AutoRegressor, EquationRegressor, TableWarning

N_MIXES = 400


def is_far(model: Any, X: pd.DataFrame) -> np.ndarray:
    table = model.encoder_.model_
    if (domain := table.schema.domain) is None:
        return np.zeros(len(X), dtype=bool)
    return domain.distance(table.parse(X).all_columns()) > domain.far


def mixes(X: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    mixed = X.sample(N_MIXES, replace=True, random_state=rng)
    for name in X.select_dtypes("number"):
        if X[name].nunique() > 2:
            mixed[name] = rng.uniform(X[name].min(), X[name].max(), N_MIXES)
    return mixed


def score_table(data: Path, name: str, estimator: type) -> pd.Series:
    X, text = load_table(data, name, "regression")
    y, rng, folds = text.astype(float), np.random.default_rng(0), []
    for train, test in KFold(5, shuffle=True, random_state=0).split(X):
        model = estimator().fit(X.iloc[train], y[train])
        new, mixed = X.iloc[test], mixes(X.iloc[train], rng)
        low, high = model.predict_interval(new).T
        folds.append(
            {
                "held-out rows warned of": is_far(model, new).mean(),
                "held by 90% intervals": ((low <= y[test]) & (y[test] <= high)).mean(),
                "mixes warned of": is_far(model, mixed).mean(),
                "width for mixes over usual": np.median(np.ptp(model.predict_interval(mixed), 1))
                / np.median(high - low),
            }
        )
    return pd.DataFrame(folds).mean()


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--equation", action="store_true", help="in place of the blend")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", TableWarning)
    estimator = EquationRegressor if arguments.equation else AutoRegressor
    names = table_names(arguments.data, "regression")
    scores = pd.DataFrame({name: score_table(arguments.data, name, estimator) for name in names}).T
    scores.loc["mean"], scores.loc["median"] = scores.mean(), scores.median()
    rows = ([name, *(f"{value:.3f}" for value in row)] for name, row in scores.iterrows())
    print_table(["table", *scores], rows)


if __name__ == "__main__":
    main()

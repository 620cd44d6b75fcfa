"""What V, the invariants and the learned column scales add to VMatrixRegressorCV.

Each figure is a geometric mean, over the regression tables, of a ratio of five-fold RMSEs.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from benchmarks.common import data_parser, load_table, print_table, set_aside, table_names
from benchmarks.peers import plain_encoder
from fewrows import VMatrixRegressorCV
from fewrows.vmatrix.candidates import FOR_NUMBERS

UNLEARNED = [family._replace(learns_columns=False) for family in FOR_NUMBERS]
ROWS = ["With V", "With first moments", "Without learned scales", "`cv_predictions_`"]


def squared_errors(X: np.ndarray, y: np.ndarray, train: Any, test: Any) -> list[float]:
    """Return the default's mean squared error, and then that of each of the `ROWS`."""

    def fit(**options: Any) -> VMatrixRegressorCV:
        return VMatrixRegressorCV(**options).fit(X[train], y[train])

    shrinkage = len(train) / (len(train) + 500)
    models = [fit(), fit(v_shrinkage=shrinkage), fit(invariants="first_moments")]
    with patch.object(VMatrixRegressorCV, "_families", UNLEARNED):
        models.append(fit())
    errors = [np.mean((model.predict(X[test]) - y[test]) ** 2) for model in models]
    return [*errors, np.mean((models[0].cv_predictions_ - y[train]) ** 2)]


def log_ratios(data: Path, name: str) -> np.ndarray:
    frame, text = load_table(data, name, "regression")
    folds = []
    for train, test in KFold(5, shuffle=True, random_state=0).split(frame):
        X = plain_encoder().fit(frame.iloc[train]).transform(frame)
        folds.append(squared_errors(X, text.astype(float), train, test))
    logs = np.log(np.mean(folds, axis=0)) / 2
    return logs[1:] - logs[0]


def against_the_default(data: Path) -> Iterator[list[str]]:
    names = table_names(data, "regression")
    aside = np.isin(names, set_aside(names))
    for row, logs in zip(ROWS, np.array([log_ratios(data, name) for name in names]).T, strict=True):
        parts = (logs[~aside], logs[aside])
        yield [
            row,
            *(f"{np.exp(p.mean()):.3f} ± {p.std(ddof=1) / len(p) ** 0.5:.3f}" for p in parts),
        ]


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    with threadpool_limits(1):
        print_table(
            ["RMSE over the default's", "Development", "Set aside"], against_the_default(data)
        )


if __name__ == "__main__":
    main()

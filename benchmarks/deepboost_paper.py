"""The protocol of Cortes, Mohri and Syed (2014): our test errors beside the published ones.

Of ten folds, fold i tests, fold i + 1 picks the parameters and the other eight train.
"""

from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import ParameterGrid

from benchmarks.common import data_parser, load_table, print_table
from benchmarks.peers import plain_encoder
from fewrows import DeepBoostClassifier

N_FOLDS = 10
TABLES = ("breastcancer", "ionosphere", "german", "diabetes")
PUBLISHED_ALGORITHM = {
    "loss": "exponential",
    "n_bags": 1,
    "subsample": 1.0,
    "max_features": None,
    "learning_rate": 1.0,
    "criterion": "error",
    "margin_offset": True,
    "fit_intercept": False,
    "complexity_penalty": 0.0,
}
PAIRS = {"base": ["stump_pairs"]}
PAIRS_L1 = PAIRS | {"l1_penalty": 2.0 ** -np.arange(7)}
PAIRS_DEEP = PAIRS_L1 | {"complexity_penalty": [1e-4, 0.005, 0.01, 0.05, 0.1, 0.5]}
TREES = {"max_depth": range(1, 7)}
TREES_L1 = TREES | {"l1_penalty": 10.0 ** -np.arange(3, 8)}
TREES_DEEP = TREES_L1 | {"complexity_penalty": TREES_L1["l1_penalty"]}
LOGISTIC = {"loss": ["logistic"]}
METHODS = {  # the grid, and the published errors in the order of TABLES
    "AdaBoost, stumps": ({"base": ["stumps"]}, (4.29, 10.14, 24.3, 25.3)),
    "AdaBoost, pairs": (PAIRS, (4.37, 7.5, 25.05, 26.0)),
    "L1-AdaBoost, pairs": (PAIRS_L1, (4.08, 7.08, 24.55, 25.4)),
    "DeepBoost, pairs": (PAIRS_DEEP, (3.73, 6.38, 23.95, 25.3)),
    "AdaBoost, trees": (TREES, (2.67, 6.61, 23.9, 24.9)),
    "L1-AdaBoost, trees": (TREES_L1, (2.64, 6.57, 23.9, 24.0)),
    "DeepBoost, trees": (TREES_DEEP, (2.43, 5.01, 23.4, 23.0)),
    "Logistic boosting, trees": (TREES | LOGISTIC, (3.51, 7.4, 23.3, 25.0)),
    "L1 logistic boosting, trees": (TREES_L1 | LOGISTIC, (2.64, 6.0, 23.2, 24.6)),
    "Logistic DeepBoost, trees": (TREES_DEEP | LOGISTIC, (2.64, 4.3, 22.5, 24.6)),
}


def fold_errors(
    data: Path, table: str, candidates: list[dict[str, Any]], seed: int = 0
) -> np.ndarray:
    """Return errors in percent, of shape (folds, validation or test, candidates)."""
    frame, y = load_table(data, table)
    folds = np.random.default_rng(seed).permutation(len(y)) % N_FOLDS
    errors = np.empty((N_FOLDS, 2, len(candidates)))
    for fold in range(N_FOLDS):
        test, validation = folds == fold, folds == (fold + 1) % N_FOLDS
        train = ~test & ~validation
        X = plain_encoder().fit(frame[train]).transform(frame)
        for k, options in enumerate(candidates):
            is_wrong = DeepBoostClassifier(**options).fit(X[train], y[train]).predict(X) != y
            errors[fold, :, k] = 100 * is_wrong[validation].mean(), 100 * is_wrong[test].mean()
    return errors


def cell(data: Path, table: str, candidates: list[dict[str, Any]], published: float | None) -> str:
    errors = fold_errors(data, table, candidates)
    chosen = errors[np.arange(N_FOLDS), 1, errors[:, 0].argmin(axis=1)]
    text = f"{chosen.mean():.1f} ± {chosen.std(ddof=1):.1f}"
    return text if published is None else f"{text} ({published})"


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()

    def row(name: str, candidates: list[dict[str, Any]], published: Any) -> list[str]:
        pairs = zip(TABLES, published, strict=True)
        cells = (delayed(cell)(options.data, table, candidates, error) for table, error in pairs)
        return [name, *Parallel(options.jobs)(cells)]

    rows = [
        row(name, [PUBLISHED_ALGORITHM | point for point in ParameterGrid(grid)], published)
        for name, (grid, published) in METHODS.items()
    ]
    rows.append(row("`DeepBoostClassifier()`", [{}], [None] * len(TABLES)))
    print_table(["Error % ± s.d. (published)", *TABLES], rows)


if __name__ == "__main__":
    main()

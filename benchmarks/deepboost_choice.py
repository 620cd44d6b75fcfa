"""Two trials on the paper's protocol: choosing on the test fold, and a larger penalty.

Choosing on the test fold is not a valid estimate. It shows how low such a choice would go.
"""

import numpy as np
from sklearn.model_selection import ParameterGrid

from benchmarks.common import data_parser, print_table
from benchmarks.deepboost_paper import METHODS, PUBLISHED_ALGORITHM, TABLES, TREES, fold_errors

SMALL = [1e-3, 1e-5, 1e-7]
GRIDS = {
    "AdaBoost": TREES,
    "DeepBoost, λ and β small": TREES | {"l1_penalty": SMALL, "complexity_penalty": SMALL},
    "DeepBoost, λ from 0.03 to 0.3": TREES | {"complexity_penalty": [0.03, 0.1, 0.3]},
}


def chosen_error(errors: np.ndarray, chooser: int) -> float:
    """Return the mean test error of the candidates that are best on validation (0) or test (1)."""
    return float(errors[np.arange(len(errors)), 1, errors[:, chooser].argmin(axis=1)].mean())


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--shuffles", type=int, default=3)
    options = parser.parse_args()
    rows: dict[str, list[list[str]]] = {"validation": [], "test": []}
    for name, grid in GRIDS.items():
        candidates = [PUBLISHED_ALGORITHM | point for point in ParameterGrid(grid)]
        errors = [
            [fold_errors(options.data, table, candidates, seed) for seed in range(options.shuffles)]
            for table in TABLES
        ]
        for chooser, fold in enumerate(rows):
            means = np.array([[chosen_error(e, chooser) for e in shuffles] for shuffles in errors])
            means = np.vstack([means, means.mean(axis=0)])
            cells = [f"{m.mean():.1f} ± {m.std(ddof=1):.1f}" for m in means]
            rows[fold].append([name, fold, *cells])
    published = [
        [name, "(published)", *map(str, values), f"{np.mean(values):.1f}"]
        for name in ("AdaBoost", "DeepBoost")
        for values in [METHODS[f"{name}, trees"][1]]
    ]
    header = ["Error % ± s.d. over shuffles", "chosen on", *TABLES, "mean"]
    print_table(header, rows["validation"] + rows["test"] + published)


if __name__ == "__main__":
    main()

"""Train on 30 and 100 rows of each table and test on the rest, beside tuned logistic regression."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.accuracy import score
from benchmarks.common import data_parser, load_table, print_table, set_aside, table_names
from benchmarks.peers import tuned_logistic
from fewrows import AutoClassifier

SIZES = (30, 100)
MIN_TEST_ROWS = 25


def draw_rows(y: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw two rows of each class, which the peer's tuning needs, and the rest at random."""
    order = rng.permutation(len(y))
    rank_in_class = pd.Series(y[order]).groupby(y[order]).cumcount().to_numpy()
    return order[np.argsort(rank_in_class >= 2, kind="stable")[:size]]


def score_table(data: Path, name: str, draws: int) -> pd.DataFrame:
    X, y = load_table(data, name)
    rows = []
    for size in (size for size in SIZES if size + MIN_TEST_ROWS <= len(y)):
        for seed in range(draws):
            train = draw_rows(y, size, np.random.default_rng(seed))
            test = np.setdiff1d(np.arange(len(y)), train)
            n_folds = min(5, np.unique(y[train], return_counts=True)[1].min())
            for who, model in (("ours", AutoClassifier()), ("logistic", tuned_logistic(n_folds))):
                with warnings.catch_warnings(action="ignore"):
                    proba = model.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])
                scores = score(y[test], proba, model.classes_)
                rows.append({"size": size, "table": name, "who": who, **scores})
    return pd.DataFrame(rows)


def summary(size: int, part: str, means: pd.DataFrame) -> list[object]:
    ratios = means["log_loss", "ours"] / means["log_loss", "logistic"]
    pairs = [means[metric][["ours", "logistic"]].mean() for metric in ("accuracy", "auc")]
    return [
        size,
        part,
        *(" / ".join(f"{value:.3f}" for value in pair) for pair in pairs),
        f"{np.exp(np.log(ratios).mean()):.3f}",
        f"{(ratios < 1).sum()} of {len(ratios)}",
        f"{ratios.max():.2f} ({ratios.idxmax()})",
    ]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    names = table_names(options.data)
    tasks = (delayed(score_table)(options.data, name, options.draws) for name in names)
    scores = pd.concat(Parallel(options.jobs)(tasks))
    scores["part"] = np.where(scores["table"].isin(set_aside(names)), "set aside", "development")
    rows = [
        summary(size, part, some.pivot_table(["accuracy", "auc", "log_loss"], "table", "who"))
        for (size, part), some in scores.groupby(["size", "part"])
    ]
    header = ["rows", "tables", "accuracy, ours / logistic", "AUC, ours / logistic"]
    print_table([*header, "log-loss ratio", "tables won", "worst ratio"], rows)


if __name__ == "__main__":
    main()

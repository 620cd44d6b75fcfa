"""Score the blends on the first split of TabArena's small tables, beside its published results."""

from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import gmean
from sklearn import metrics

from benchmarks.common import data_parser, load_table, print_table
from fewrows import AutoClassifier, AutoRegressor

RIVALS = {
    "CAT (default)": "CatBoost, default",
    "CAT (tuned)": "CatBoost, tuned",
    "CAT (tuned + ensemble)": "CatBoost, tuned and ensembled",
    "AutoGluon 1.4 (best, 4h)": "AutoGluon 1.4, 4 hours",
    "TABICLV2 (default)": "TabICL v2",
    "TA-TABPFN-3 (default)": "TabPFN-3",
}
BY_TABLE = ["CAT (tuned)", "TABICLV2 (default)"]
KINDS = {"1-roc_auc": "two classes", "log_loss": "more classes", "rmse": "a number"}


def error(data: Path, name: str, metric: str) -> float:
    """Return TabArena's error: 1 - ROC AUC, the log-loss or the RMSE."""
    table, y = load_table(data, name, "arena")
    X, test = table.drop(columns=["fold0", "fold1", "fold2"]), table["fold0"].to_numpy() == 0
    if metric == "rmse":
        y = y.astype(float)
        predictions = AutoRegressor().fit(X[~test], y[~test]).predict(X[test])
        return metrics.root_mean_squared_error(y[test], predictions)
    model = AutoClassifier().fit(X[~test], y[~test])
    proba = model.predict_proba(X[test])
    if metric == "1-roc_auc":
        return 1 - metrics.roc_auc_score(y[test], proba[:, 1])
    return metrics.log_loss(y[test], proba, labels=model.classes_)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    published = pd.read_csv(options.data / "arena" / "published.csv", dtype={"splits": str})
    published = published.query("splits == '0'")
    metric_of = published.groupby("dataset")["metric"].first().sort_values(kind="stable")
    tasks = (delayed(error)(options.data, *item) for item in metric_of.items())
    ours = pd.Series(Parallel(options.jobs)(tasks), metric_of.index)
    theirs = published.pivot_table("error", index="dataset", columns="method").loc[ours.index]
    ratios, kinds = theirs.rdiv(ours, axis=0), metric_of.map(KINDS)
    parts = {"all": np.ones(len(ours), bool)} | {kind: kinds == kind for kind in KINDS.values()}
    print_table(
        ["our error over that of", *(f"{part} ({mask.sum()})" for part, mask in parts.items())],
        (
            [title, *(f"{gmean(ratios[rival][mask]):.3f}" for mask in parts.values())]
            for rival, title in RIVALS.items()
        ),
    )
    print_table(
        ["table", "outcome", "our error", *(f"over {RIVALS[rival]}" for rival in BY_TABLE)],
        (
            [name, kinds[name], f"{ours[name]:.4g}", *(f"{r:.2f}" for r in row)]
            for name, row in ratios[BY_TABLE].iterrows()
        ),
    )


if __name__ == "__main__":
    main()

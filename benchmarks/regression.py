"""Score AutoRegressor, its members and its intervals, beside the peers' stored scores."""

from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import gmean
from sklearn.model_selection import KFold

from benchmarks.common import data_parser, load_table, print_table, set_aside, table_names
from fewrows import AutoRegressor

BLEND = "AutoRegressor"
FOLDS = KFold(5, shuffle=True, random_state=0)
COVERAGES = (0.5, 0.8, 0.9, 0.95)


def score_table(data: Path, name: str) -> tuple[pd.Series, pd.Series]:
    """Return each model's RMSE, and each interval's coverage, over all held-out rows."""
    X, text = load_table(data, name, "regression")
    y, errors, inside = text.astype(float), [], []
    for train, test in FOLDS.split(X):
        model, new, truth = AutoRegressor().fit(X.iloc[train], y[train]), X.iloc[test], y[test]
        predictions = {BLEND: model.predict(new)} | model._member_predictions(new)
        errors.append(pd.DataFrame(predictions).sub(truth, axis=0))
        bounds = {coverage: model.predict_interval(new, coverage).T for coverage in COVERAGES}
        inside.append(
            pd.DataFrame({c: (low <= truth) & (truth <= high) for c, (low, high) in bounds.items()})
        )
    return (pd.concat(errors) ** 2).mean() ** 0.5, pd.concat(inside).mean()


def print_means(rmse: pd.DataFrame, parts: dict[str, list[str]]) -> None:
    ratios = rmse.div(rmse["catboost"], axis=0)
    rows = [
        [model, *(f"{gmean(r[names]):.3f} / {r[names].median():.3f}" for names in parts.values())]
        for model, r in sorted(ratios.items(), key=lambda item: gmean(item[1]))
    ]
    print_table(["RMSE over CatBoost's: geometric mean / median", *parts], rows)


def print_coverage(held: pd.DataFrame, parts: dict[str, list[str]]) -> None:
    rows = [
        [f"{asked:.0%}", *(f"{shares[names].mean():.1%}" for names in parts.values())]
        for asked, shares in held.items()
    ]
    print_table(["interval", *parts], rows)


def print_tables(ours: pd.Series, peers: pd.DataFrame, held: pd.Series, unseen: list[str]) -> None:
    singles = peers.drop(columns="average", errors="ignore")
    rows = [
        [
            f"{name}{' †' * (name in unseen)}",
            f"{ours[name]:.4g}",
            f"{ours[name] / row['catboost']:.2f}",
            f"{ours[name] / row.min():.2f} ({row.idxmin()})",
            f"{held[name]:.1%}",
        ]
        for name, row in singles.iterrows()
    ]
    print_table(["table", "RMSE", "over CatBoost's", "over the best peer's", "90% holds"], rows)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    names = table_names(options.data, "regression")
    scores = Parallel(options.jobs)(delayed(score_table)(options.data, name) for name in names)
    ours, held = (pd.DataFrame(list(part), index=names) for part in zip(*scores, strict=True))
    peers = pd.read_csv(options.data / "regression_peers.csv")
    peers = peers.pivot_table("rmse", index="dataset", columns="peer").loc[names]
    unseen = set_aside(names)
    parts = {"all": names, "development": list(np.setdiff1d(names, unseen)), "set aside": unseen}
    print_means(ours.dropna(axis=1).join(peers), parts)  # Specialists join only some tables.
    print_coverage(held, parts)
    print_tables(ours[BLEND], peers, held[0.9], unseen)


if __name__ == "__main__":
    main()

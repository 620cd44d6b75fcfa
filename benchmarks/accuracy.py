"""Score AutoClassifier and its members on a folder of tables, beside the peers' stored scores."""

from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold

from benchmarks.common import data_parser, load_table, print_table, set_aside, table_names
from fewrows import AutoClassifier

BLEND = "AutoClassifier"
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
PEERS = {"tables": ("peers.csv", "catboost"), "more": ("more_peers.csv", "logistic")}
"""By folder: the file of the peers' scores, and the peer that ratios are taken to."""


def score(y: np.ndarray, proba: np.ndarray, classes: np.ndarray) -> dict[str, float]:
    truth = y[:, None] == classes
    return {
        "accuracy": float(np.mean(classes[proba.argmax(axis=1)] == y)),
        "auc": metrics.roc_auc_score(truth, proba),
        "log_loss": metrics.log_loss(y, proba, labels=classes),
    }


def score_table(data: Path, name: str, folder: str) -> pd.DataFrame:
    """Return a row for each fold and model, in the layout of the peers' file."""
    X, y = load_table(data, name, folder)
    rows = []
    for train, test in FOLDS.split(X, y):
        model = AutoClassifier().fit(X.iloc[train], y[train])
        answers = {BLEND: model.predict_proba(X.iloc[test])}
        answers |= model.predict_member_proba(X.iloc[test])
        rows += [
            {"dataset": name, "peer": who, **score(y[test], proba, model.classes_)}
            for who, proba in answers.items()
        ]
    return pd.DataFrame(rows)


def print_means(means: pd.DataFrame, parts: dict[str, list[str]], reference: str) -> None:
    log_ratio = np.log(means["log_loss"].div(means["log_loss", reference], axis=0))
    header = [
        "model",
        "accuracy",
        "AUC",
        *(f"log-loss over {reference}'s, {part}" for part in parts),
    ]
    rows = [
        [
            model,
            *(f"{means[metric, model].mean():.3f}" for metric in ("accuracy", "auc")),
            *(f"{np.exp(log_ratio.loc[names, model].mean()):.3f}" for names in parts.values()),
        ]
        for model in log_ratio.mean().sort_values().index
    ]
    print_table(header, rows)


def print_tables(losses: pd.DataFrame, peers: list[str], unseen: list[str]) -> None:
    rows = [
        [
            f"{name}{' †' * (name in unseen)}",
            f"{row[BLEND]:.3f}",
            *(f"{row[peer]:.3f}" for peer in ("catboost", "logistic")),
            f"{row[peers].min():.3f} ({row[peers].idxmin()})",
            f"{row[BLEND] / row[peers].min():.2f}",
        ]
        for name, row in losses.iterrows()
    ]
    print_table(["table", BLEND, "CatBoost", "logistic", "best single peer", "ratio to best"], rows)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--folder", choices=PEERS, default="tables")
    options = parser.parse_args()
    names, (scores, reference) = table_names(options.data, options.folder), PEERS[options.folder]
    peers = pd.read_csv(options.data / scores).query("dataset in @names")
    tasks = (delayed(score_table)(options.data, name, options.folder) for name in names)
    ours = Parallel(options.jobs)(tasks)
    means = pd.concat([peers, *ours]).pivot_table(
        ["accuracy", "auc", "log_loss"], index="dataset", columns="peer"
    )
    means = means.dropna(axis=1)  # Specialists join only some tables.
    unseen = set_aside(names)
    developed_on = [name for name in names if name not in unseen]
    print_means(means, {"all": names, "development": developed_on, "set aside": unseen}, reference)
    print_tables(means["log_loss"], sorted(set(peers["peer"]) - {"average"}), unseen)


if __name__ == "__main__":
    main()

"""What AutoClassifier gains from knowing the order of the classes."""

from pathlib import Path

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold

from benchmarks.common import data_parser, load_table, print_table, set_aside, table_names
from fewrows import AutoClassifier

TABLES = ("admissions", "eucalyptus", "grub_damage", "streptomycin")  # Their labels sort in order.
FOLDS = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)


def losses(proba: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Return the log-loss and the ranked probability score."""
    by_cut = np.cumsum(proba - truth, axis=1)[:, :-1]
    return -np.log(proba[truth]).mean(), np.mean(by_cut**2)


def score_table(data: Path, name: str, knows_order: bool) -> np.ndarray:
    X, y = load_table(data, name, "more")
    classes, scores = np.unique(y), []
    model = AutoClassifier(order=list(classes) if knows_order else None)
    for train, test in FOLDS.split(X, y):
        proba = model.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])
        scores.append(losses(proba, y[test, None] == classes))
    return np.mean(scores, axis=0)


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    unseen = set_aside(table_names(data, "more"))

    def row(name: str) -> list[str]:
        pairs = zip(score_table(data, name, True), score_table(data, name, False), strict=True)
        cells = (f"{ours:.3f} / {plain:.3f} = {ours / plain:.3f}" for ours, plain in pairs)
        return [f"{name}{' †' * (name in unseen)}", *cells]

    header = ["table", "log-loss, with the order / without", "ranked probability score"]
    print_table(header, map(row, TABLES))


if __name__ == "__main__":
    main()

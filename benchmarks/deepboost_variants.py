"""DeepBoost's losses, multi-class objectives and families at their defaults; and the ranker."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

from benchmarks.common import data_parser, load_table, print_table
from benchmarks.peers import plain_encoder
from fewrows import DeepBoostClassifier, DeepBoostRanker, DeepBoostRegressor

TWO_CLASSES = ("heart", "ionosphere", "sonar")
MORE_CLASSES = ("glass", "seeds", "vertebral")
GRADED = ("admissions", "eucalyptus", "grub_damage", "streptomycin")
VARIANTS: dict[str, dict[str, Any]] = {
    "logistic, CompSum (default)": {},
    "logistic, Sum": {"multiclass": "sum"},
    "logistic, MaxSum": {"multiclass": "maxsum"},
    "exponential, Sum": {"loss": "exponential"},
    "hinge, Sum": {"loss": "hinge"},
    "monomials": {"base": "monomials"},
    "random splits": {"random_splits": True},
}


def splits(data: Path, table: str) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield the training and test rows of three folds, with labels numbered in sorted order."""
    frame, labels = load_table(data, table, "more" if table in GRADED else "tables")
    y = np.unique(labels, return_inverse=True)[1]
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(frame, y):
        X = plain_encoder().fit(frame.iloc[train]).transform(frame)
        yield X[train], y[train], X[test], y[test]


def variant_cell(data: Path, table: str, options: dict[str, Any]) -> str:
    if "multiclass" in options and table in TWO_CLASSES:
        return "as default"
    scores = []
    for X, y, X_test, y_test in splits(data, table):
        proba = DeepBoostClassifier(**options).fit(X, y).predict_proba(X_test)
        scores.append([log_loss(y_test, proba), 100 * np.mean(proba.argmax(axis=1) != y_test)])
    return "{:.3f} / {:.1f}".format(*np.mean(scores, axis=0))


def ranking_row(data: Path, table: str) -> list[str]:
    shares = []
    for X, y, X_test, y_test in splits(data, table):
        scores = [
            DeepBoostRanker().fit(X, y).decision_function(X_test),
            DeepBoostClassifier().fit(X, y).predict_proba(X_test) @ np.unique(y),
            DeepBoostRegressor().fit(X, y).predict(X_test),
        ]
        higher, lower = np.nonzero(y_test[:, None] > y_test)
        shares.append([np.mean(1 + np.sign(f[higher] - f[lower])) / 2 for f in scores])
    return [table, *(f"{share:.3f}" for share in np.mean(shares, axis=0))]


def main() -> None:
    data, tables = data_parser(__doc__).parse_args().data, TWO_CLASSES + MORE_CLASSES
    print_table(
        ["Pairs in order", "ranker", "classifier's expected grade", "regressor"],
        (ranking_row(data, table) for table in TWO_CLASSES + GRADED),
    )
    print_table(
        ["Log-loss / error %", *tables],
        ([name, *(variant_cell(data, t, o) for t in tables)] for name, o in VARIANTS.items()),
    )


if __name__ == "__main__":
    main()

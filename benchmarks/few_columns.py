"""Five columns chosen by EquationClassifier against five from a lasso, and both on pure noise."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.svm import l1_min_c

from benchmarks.common import data_parser, load_table, print_table, table_names
from fewrows import EquationClassifier, TableEncoder

N_COLUMNS = 5
N_NOISE_TABLES, NOISE_SHAPE = 40, (100, 200)


def fit_taught(X: pd.DataFrame, y: np.ndarray) -> EquationClassifier:
    return EquationClassifier(max_columns=N_COLUMNS).fit(X, y)


def fit_lasso(X: pd.DataFrame, y: np.ndarray) -> EquationClassifier:
    """Weaken a lasso until it uses five columns, and refit those with a tuned ridge penalty."""
    encoder = TableEncoder()
    Z = StandardScaler().fit_transform(encoder.fit_transform(X))
    for C in l1_min_c(Z, y, loss="log") * np.logspace(0, 3, 60):
        lasso = LogisticRegression(
            C=C, l1_ratio=1, solver="liblinear", intercept_scaling=10, random_state=0
        )
        sizes = np.abs(lasso.fit(Z, y).coef_[0])
        used = pd.unique(encoder.source_columns_[np.argsort(-sizes)[: np.count_nonzero(sizes)]])
        if len(used) >= N_COLUMNS:
            break
    return EquationClassifier().fit(X.iloc[:, used[:N_COLUMNS]], y)


def fit_all(X: pd.DataFrame, y: np.ndarray) -> EquationClassifier:
    return EquationClassifier().fit(X, y)


def held_out_loss(fit: Callable[..., EquationClassifier], X: pd.DataFrame, y: np.ndarray) -> float:
    splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0).split(X, y)
    losses = [log_loss(y[b], fit(X.iloc[a], y[a]).predict_proba(X.iloc[b])) for a, b in splits]
    return float(np.mean(losses))


def two_class_tables(data: Path) -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    folders = {name: part for part in ("tables", "more") for name in table_names(data, part)}
    tables = {name: load_table(data, name, folders[name]) for name in sorted(folders)}
    return {name: (X, y) for name, (X, y) in tables.items() if len(set(y)) == 2}


def compare(data: Path, jobs: int) -> None:
    tables = two_class_tables(data)
    names = [name for name, (X, _) in tables.items() if X.shape[1] > N_COLUMNS]
    fits = fit_taught, fit_lasso, fit_all
    found = Parallel(jobs)(delayed(held_out_loss)(f, *tables[name]) for name in names for f in fits)
    ours, lasso, whole = np.reshape(found, (len(names), -1)).T
    unseen = np.isin(names, list(tables)[::3])  # Its own settings were chosen on the rest.

    def summary(part: str, chosen: np.ndarray) -> list[object]:
        means = (np.exp(np.log(ours / other)[chosen].mean()) for other in (lasso, whole))
        return [part, chosen.sum(), (ours < lasso)[chosen].sum(), *(f"{m:.3f}" for m in means)]

    parts = {"development": ~unseen, "set aside": unseen, "all": unseen | ~unseen}
    header = ["tables", "number", "better than the lasso on", "over the lasso", "over all columns"]
    print_table(header, (summary(*part) for part in parts.items()))
    rows = (
        [name, *(f"{x:.3f}" for x in row)]
        for name, *row in zip(names, ours, lasso, whole, strict=True)
    )
    print_table(["log-loss", "five, taught", "five, lasso", "all columns"], rows)


def noise_scores(seed: int) -> Iterator[float]:
    """Yield the AUC and the log-loss: choosing in every fold, then once on all rows."""
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=NOISE_SHAPE)).add_prefix("x")
    y, folds = np.arange(len(X)) % 2, StratifiedKFold(5, shuffle=True, random_state=0)
    for model, table in (
        (EquationClassifier(max_columns=N_COLUMNS), X),
        (EquationClassifier(), X[fit_taught(X, y).columns_]),
    ):
        risk = cross_val_predict(model, table, y, cv=folds, method="predict_proba")[:, 1]
        yield from (roc_auc_score(y, risk), log_loss(y, risk))


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    compare(options.data, options.jobs)
    scores = np.array([list(noise_scores(seed)) for seed in range(N_NOISE_TABLES)])
    errors = scores.std(axis=0, ddof=1) / np.sqrt(len(scores))
    cells = [f"{m:.3f} ± {e:.3f}" for m, e in zip(scores.mean(axis=0), errors, strict=True)]
    rows = [["in every fold", *cells[:2]], ["once, on all rows", *cells[2:]]]
    print_table(["noise: columns chosen", "AUC", "log-loss"], rows)


if __name__ == "__main__":
    main()

"""AutoSurvival against ridge Cox regression and a random survival forest, on real tables.

The Brier score is Graf's over all held-out rows, averaged over the 10th to 80th percentiles of the
event times. Concordance is Harrell's, of the mean risk at those times, averaged over five folds.
Both, and the peers, come from scikit-survival. With --speed, fits are timed instead.
"""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import brier_score, concordance_index_censored
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

from benchmarks.common import cpu_seconds, data_parser, print_table, set_aside, table_names
from fewrows import AutoSurvival, EquationSurvival
from fewrows.outcomes.survival_models import survival_at


def load(data: Path, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    frame = pd.read_csv(data / "survival" / f"{name}.csv", keep_default_na=False, na_values=[""])
    return frame.drop(columns=["time", "event"]), Surv.from_dataframe("event", "time", frame)


def horizons_of(y: np.ndarray) -> np.ndarray:
    return np.unique(np.percentile(y["time"][y["event"]], np.arange(10, 90, 10)))


def folds_of(y: np.ndarray, shuffle: int) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(StratifiedKFold(5, shuffle=True, random_state=shuffle).split(y, y["event"]))


def scores_of(y: np.ndarray, survival: np.ndarray, shuffle: int) -> tuple[float, float]:
    """Return the Brier score and the concordance of held-out curves at `horizons_of`."""
    by_fold = [
        concordance_index_censored(y["event"][rows], y["time"][rows], -survival[rows].mean(axis=1))
        for _, rows in folds_of(y, shuffle)
    ]
    return brier_score(y, y, survival, horizons_of(y))[1].mean(), np.mean([c[0] for c in by_fold])


def cross_validate(name: str, X: pd.DataFrame, y: np.ndarray, shuffle: int) -> tuple[float, float]:
    survival = np.empty((len(y), len(horizons_of(y))))
    for train, test in folds_of(y, shuffle):
        model = clone(MODELS[name]).fit(X.iloc[train], y[train])
        model = getattr(model, "best_estimator_", model)
        survival[test] = survival_at(model, X.iloc[test], horizons_of(y))
    return scores_of(y, survival, shuffle)


def _on_numbers(model: Any) -> Any:
    """Medians, z-scores and one-hot levels."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=levels
    )
    return make_pipeline(columns, model)


def _partial_likelihood(model: Any, X: pd.DataFrame, y: np.ndarray) -> float:
    scores, at_risk = model.predict(X), y["time"][y["event"], None] <= y["time"]
    return float(np.sum(scores[y["event"]] - np.log(at_risk @ np.exp(scores))))


MODELS = {
    "cox": GridSearchCV(
        _on_numbers(CoxPHSurvivalAnalysis()),
        {"coxphsurvivalanalysis__alpha": [1, 10, 100]},
        scoring=_partial_likelihood,
        cv=3,
    ),
    "forest": _on_numbers(RandomSurvivalForest(200, min_samples_leaf=10, random_state=0)),
    "equation": EquationSurvival(),
    "auto": AutoSurvival(),
}


def print_accuracy(data: Path, names: list[str], shuffles: int) -> None:
    """The peers' scores on the first shuffle may be on record; otherwise they are fitted."""
    record = data / "survival_peers.csv"
    recorded = (
        pd.read_csv(record, index_col=["dataset", "peer"]) if record.exists() else pd.DataFrame()
    )
    scores = {}
    for name in names:
        X, y = load(data, name)
        for model in MODELS:
            if shuffles == 1 and (name, model) in recorded.index:
                found = [recorded.loc[(name, model), ["brier", "concordance"]].to_numpy(float)]
            else:
                found = [cross_validate(model, X, y, shuffle) for shuffle in range(shuffles)]
            scores[name, model] = np.mean(found, axis=0)
    frame = pd.DataFrame(scores, index=["brier", "concordance"]).T
    brier, concordance = (frame[column].unstack()[list(MODELS)] for column in frame)
    ratios, aside = brier.div(brier["cox"], axis=0).drop(columns="cox"), set_aside(names)
    parts = {f"{name}{' *' * (name in aside)}": [name] for name in names}
    parts |= {"Development": [n for n in names if n not in aside], "Set aside (*)": aside}
    print_table(
        ["Table", *(f"Brier, {m}" for m in ratios), *(f"C, {m}" for m in concordance)],
        (
            [
                title,
                *(f"{v:.3f}" for v in [*gmean(ratios.loc[rows]), *concordance.loc[rows].mean()]),
            ]
            for title, rows in (parts | {"All": names}).items()
        ),
    )


def print_speed(data: Path, names: list[str]) -> None:
    """Time warm fits to a training fold, in CPU seconds."""
    seconds = {}
    for name in names:
        X, y = load(data, name)
        train, _ = folds_of(y, 0)[0]
        fits = [partial(clone(MODELS[m]).fit, X.iloc[train], y[train]) for m in ("auto", "forest")]
        fits[0]()
        seconds[name] = [cpu_seconds(fit, repeats=3) for fit in fits]
    seconds["Geometric mean"] = gmean(list(seconds.values()))
    print_table(
        ["Table", "AutoSurvival, s", "Forest, s", "Times as fast"],
        ([name, f"{a:.3f}", f"{b:.3f}", f"{b / a:.1f}"] for name, (a, b) in seconds.items()),
    )


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--shuffles", type=int, default=1, help="ways of dealing the folds")
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    names = table_names(options.data, "survival")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        if options.speed:
            print_speed(options.data, names)
        else:
            print_accuracy(options.data, names, options.shuffles)


if __name__ == "__main__":
    main()

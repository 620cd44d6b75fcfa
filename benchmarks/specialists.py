"""The blend with and without its specialists, on spectra and on simulated tables, beside peers."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import savgol_filter
from scipy.stats import gmean, zscore
from sklearn import metrics
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import KFold, StratifiedKFold

from benchmarks import simulated_tables as simulate
from benchmarks.common import data_parser, load_table, print_table, table_names
from benchmarks.peers import fit_catboost, tuned_logistic
from fewrows import AutoClassifier, AutoRegressor, EquationClassifier

N_FRESH, N_DRAWS, FIRST_SEED = 1000, 4, 7000
GENERAL = ["deepboost", "vmatrix", "mixture"]
Fit = Callable[[pd.DataFrame, np.ndarray], Any]


class PreprocessedPLS:
    """SNV, a first derivative over a twentieth of the points, and 1 to 15 components by 5 folds."""

    def __init__(self, X: pd.DataFrame, y: np.ndarray) -> None:
        rows, errors = self._preprocess(X), np.zeros(min(15, len(y) // 2))
        for train, test in KFold(5, shuffle=True, random_state=0).split(rows):
            pls = PLSRegression(len(errors), scale=False).fit(rows[train], y[train])
            by_size = np.cumsum(pls.transform(rows[test]) * pls.y_loadings_, axis=1)
            errors += ((by_size + y[train].mean() - y[test, None]) ** 2).sum(axis=0)
        self.pls = PLSRegression(int(errors.argmin()) + 1, scale=False).fit(rows, y)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.pls.predict(self._preprocess(X))

    @staticmethod
    def _preprocess(X: pd.DataFrame) -> np.ndarray:
        return savgol_filter(zscore(X.to_numpy(), axis=1), max(5, X.shape[1] // 20) | 1, 2, deriv=1)


NUMBERS: list[Fit] = [AutoRegressor().fit, AutoRegressor([*GENERAL, "linear"]).fit]
CLASSES: list[Fit] = [AutoClassifier().fit, AutoClassifier([*GENERAL, "densities"]).fit]
PANELS: list[Fit] = [EquationClassifier(curves=c, max_columns=5).fit for c in (True, False)]
EQUATIONS: list[Fit] = [EquationClassifier(curves=c).fit for c in (True, False)]
PLS: dict[str, Fit] = {"PLS": PreprocessedPLS}
PLAIN: dict[str, Fit] = {"logistic": tuned_logistic().fit, "CatBoost": fit_catboost}
SIMULATED = [
    *((f"Spectra: {kind}", partial(simulate.spectra, kind=kind), NUMBERS, PLS)
      for kind in ("absorbance", "reflectance", "sharp peaks")),
    *((f"Intensities: {n} markers", partial(simulate.intensities, n_markers=n), CLASSES, {})
      for n in (5, 30)),
    ("The same 30: the equation", partial(simulate.intensities, n_markers=30), EQUATIONS, {}),
    ("The same 30: a panel of 5", partial(simulate.intensities, n_markers=30), PANELS, {}),
    *((f"A law: {kind}", partial(simulate.law, kind=kind), NUMBERS, {})
      for kind in ("borehole", "dose and response")),
    *((f"Classes parted by {kind}", partial(simulate.separated, kind=kind), CLASSES, PLAIN)
      for kind in ("cut-offs", "a ratio", "a sum")),
]  # fmt: skip


def error(fit: Fit, X: pd.DataFrame, y: np.ndarray, splits: list[Any]) -> float:
    """Return the RMSE or the log-loss of all held-out rows."""
    method = "predict" if y.dtype.kind == "f" else "predict_proba"
    answers = np.concatenate(
        [getattr(fit(X.iloc[train], y[train]), method)(X.iloc[test]) for train, test in splits]
    )
    score = metrics.root_mean_squared_error if y.dtype.kind == "f" else metrics.log_loss
    return float(score(np.concatenate([y[test] for _, test in splits]), answers))


def real_spectra(data: Path) -> Iterator[list[str]]:
    tables = [(name, "spectra") for name in table_names(data, "spectra")]
    for name, folder in [*tables, ("cookie_fat", "regression"), ("gasoline", "regression")]:
        X, y = load_table(data, name, folder)
        if is_number := pd.Series(pd.to_numeric(y, errors="coerce")).notna().all():
            y = y.astype(float)
        folds = (KFold if is_number else StratifiedKFold)(5, shuffle=True, random_state=0)
        fits = [*NUMBERS, PreprocessedPLS] if is_number else CLASSES
        ours, *others = (error(fit, X, y, list(folds.split(X, y))) for fit in fits)
        ratios = [f"{ours / other:.2f}" for other in others]
        yield [name, "{} x {}".format(*X.shape), f"{ours:.3g}", *ratios]


def simulated() -> Iterator[list[str]]:
    for title, draw, fits, peers in SIMULATED:
        errors = []
        for seed, n in enumerate([60, 200] * N_DRAWS, FIRST_SEED):
            X, y = draw(np.random.default_rng(seed), n + N_FRESH)
            split = [(np.arange(n), np.arange(n, n + N_FRESH))]
            table = pd.DataFrame(X).add_prefix("x")
            errors.append([error(fit, table, y, split) for fit in [*fits, *peers.values()]])
        ours, without, *theirs = np.transpose(errors)
        beside = (f"{name} {gmean(ours / e):.2f}" for name, e in zip(peers, theirs, strict=True))
        ratios = (ours / without).reshape(-1, 2)
        yield [
            title,
            *(f"{r:.2f}" for r in gmean(ratios)),
            f"{ratios.max():.2f}",
            ", ".join(beside),
        ]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("part", choices=["spectra", "simulated"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.part == "spectra":
        header = ["table", "size", "error", "over that without", "over PLS's"]
        print_table(header, real_spectra(options.data))
    else:
        header = ["table", "over that without: 60 rows", "200 rows", "worst draw", "over peers'"]
        print_table(header, simulated())


if __name__ == "__main__":
    main()

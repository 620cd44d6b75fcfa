"""The signal test and the verdict on real tables, beside the test of an unpenalised regression."""

import warnings
from typing import Any

import numpy as np
import statsmodels.api as sm
from scipy.stats import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from statsmodels.miscmodels.ordinal_model import OrderedModel

from benchmarks.common import data_parser, print_table, table_names
from fewrows import TableEncoder, run_study


def classical_p_value(outcome: str, X: np.ndarray, y: Any, groups: Any = None) -> float:
    """Test all the columns at once: by F for a number, and else by the likelihood ratio.

    A number in groups gets a random intercept. The columns must be independent.
    """
    design, n_terms = sm.add_constant(X), X.shape[1]
    with warnings.catch_warnings(action="ignore"):  # Of separation, which leaves the ratio finite.
        if outcome == "number" and groups is None:
            return sm.OLS(y, design).fit().f_pvalue
        if outcome == "number":
            full, null = (sm.MixedLM(y, Z, groups).fit(reml=False) for Z in (design, design[:, :1]))
            gain = full.llf - null.llf
        elif outcome == "time":
            cox = sm.PHReg(np.asarray(y["time"]) + 1, X, np.asarray(y["event"]), ties="efron")
            gain = cox.fit(method="bfgs", disp=False).llf - cox.loglike(np.zeros(n_terms))
        else:
            _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
            if outcome == "ordered":
                fitted = OrderedModel(codes, X, distr="logit").fit(method="bfgs", disp=False).llf
            else:  # statsmodels overflows where the classes separate.
                model = LogisticRegression(C=1e6, max_iter=1000).fit(X, codes)
                fitted = -log_loss(codes, model.predict_proba(X), normalize=False)
                n_terms *= len(counts) - 1
            gain = fitted - counts @ np.log(counts / len(y))
    return chi2.sf(2 * gain, n_terms)


def _of_study(evaluation: Any) -> float:
    """Return NaN where the terms are more than half as many as the rows."""
    encoded = np.asarray(TableEncoder().fit_transform(evaluation._table), dtype=float)
    axes, sizes, _ = np.linalg.svd((encoded - encoded.mean(0)) / (encoded.std(0) + 1e-12), False)
    X, y = axes[:, sizes > 1e-6 * sizes[0]] * np.sqrt(len(axes)), evaluation.y
    if 2 * X.shape[1] > len(X):
        return np.nan
    if evaluation.outcome.name == "time":
        y = {"time": y[:, 0], "event": 1.0 * (y[:, 1] == 1)}
    return classical_p_value(evaluation.outcome.name, X, y)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--model", default="equation", help="as for fewrows fit")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the tables' paths")
    options = parser.parse_args()
    roles = {
        "tables": {"target": "target", "outcome": "classes"},
        "more": {"target": "target", "outcome": "classes"},
        "regression": {"target": "target", "outcome": "number"},
        "spectra": {"target": "target", "outcome": "number"},
        "arena": {"target": "target", "ignore": ["fold0", "fold1", "fold2"]},
        "survival": {"target": "time", "event": "event"},
    }

    def line(folder: str, name: str) -> list[Any]:
        path = options.data / folder / f"{name}.csv"
        with warnings.catch_warnings(action="ignore"):
            found = run_study(
                path, model=options.model, repeats=1, jobs=1, **roles[folder]
            ).evaluation
            p_values = found.signal_test.p_value, _of_study(found)
        score = "{:.2f} ({:.2f} to {:.2f})".format(*found.summary.loc[found.outcome.ranking])
        strength = found.judgement.strength.estimate
        return [f"{folder}/{name}", len(found.y), *map("{:.2g}".format, p_values), score, strength]

    tables = [(folder, name) for folder in roles for name in table_names(options.data, folder)]
    lines = (
        line(folder, name)
        for folder, name in tables
        if name != "published" and any(part in f"{folder}/{name}" for part in options.only)
    )
    print_table(["table", "rows", "our p", "classical p", "ranking score", "strength"], lines)


if __name__ == "__main__":
    main()

"""A small table with every kind of column, and a fitted equation for every kind of outcome."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.base import clone

from fewrows import EquationClassifier, EquationRegressor, EquationSurvival
from fewrows.linear.likelihoods import Squared
from fewrows.numerics.prediction_intervals import find_range

ORDER = ["mild", "moderate", "grave"]
EQUATIONS = {
    "two": EquationClassifier(),
    "several": EquationClassifier(),
    "ordered": EquationClassifier(order=ORDER),
    "number": EquationRegressor(),
    "time": EquationSurvival(),
}


def clinic(n_rows=160, seed=0):
    """Return the table, and a signal that age and site drive."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.normal(60, 10, n_rows).round(),
            "site": rng.choice(["north", "south", "south", "west"], n_rows),
            "noise": rng.normal(size=n_rows).round(2),
            "sex": rng.choice(["f", "m"], n_rows),
            "seen": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 900, n_rows), "D"),
        }
    )
    signal = (X.age - 60) / 6 + 2.0 * (X.site == "west") + rng.normal(size=n_rows)
    X.loc[::9, ["age", "site"]] = np.nan
    return X, signal.to_numpy()


def new_patients():
    """Return rows with gaps where training had none, an unseen level and absurd values."""
    X = clinic(30, seed=1)[0]
    X.loc[1, ["noise", "sex", "seen"]] = None
    X.loc[2, "site"], X.loc[3, "age"], X.loc[4, "age"] = "east", 999, -5
    return X


def target(outcome, signal):
    graded = np.array(ORDER)[np.digitize(signal, [-0.7, 1.2])]
    times = pd.DataFrame(
        {"time": 300 * np.exp(-signal / 2), "event": np.arange(len(signal)) % 4 > 0}
    )
    by_outcome = {"two": np.where(signal > 0.5, "yes", "no"), "number": np.abs(signal + 4)}
    return (by_outcome | {"several": graded, "ordered": graded, "time": times})[outcome]


@cache
def fitted_equation(outcome):
    X, signal = clinic()
    return clone(EQUATIONS[outcome]).fit(X, target(outcome, signal))


def laboratory(n_rows=400, seed=0):
    """Return a table, and a signal that is logarithmic, U-shaped and straight in its columns."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "bilirubin": rng.lognormal(0, 1.2, n_rows).round(2) + 0.01,
            "sodium": rng.normal(140, 4, n_rows).round(),
            "age": rng.normal(60, 10, n_rows).round(),
        }
    )
    truth = 1.5 * np.log(X.bilirubin) + np.hypot(X.sodium - 140, 1) / 2 + (X.age - 60) / 10 - 1.7
    return X, (truth + rng.normal(size=n_rows)).to_numpy()


@cache
def curved_equation(outcome):
    X, signal = laboratory()
    return clone(EQUATIONS[outcome]).set_params(curves=True).fit(X, target(outcome, signal))


def squared(y):
    return Squared(y, find_range(y))

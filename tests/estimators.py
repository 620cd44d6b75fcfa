"""One table of every public estimator, which drives the tests that they all must pass.

The first entry of a class stands for it in scikit-learn's checks, and later ones are its variants.
"""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.base import clone, is_regressor

import fewrows as fr

ESTIMATORS = {
    "auto": fr.AutoClassifier(),
    "auto_regressor": fr.AutoRegressor(),
    "auto_survival": fr.AutoSurvival(),
    "equation": fr.EquationClassifier(),
    "equation_few": fr.EquationClassifier(max_columns=2),
    "equation_regressor": fr.EquationRegressor(),
    "equation_survival": fr.EquationSurvival(),
    "deepboost": fr.DeepBoostClassifier(n_bags=2, n_rounds=30),
    "deepboost_hinge": fr.DeepBoostClassifier(loss="hinge", base="stumps", n_bags=1, n_rounds=10),
    "deepboost_monomials": fr.DeepBoostClassifier(base="monomials", n_bags=1, n_rounds=20),
    "deepboost_ranker": fr.DeepBoostRanker(n_bags=2, n_rounds=20),
    "deepboost_regressor": fr.DeepBoostRegressor(n_bags=2, n_rounds=30),
    "vmatrix": fr.VMatrixClassifier(),
    "vmatrix_cv": fr.VMatrixClassifierCV(),
    "vmatrix_regressor": fr.VMatrixRegressorCV(),
    "epsilon_fredholm": fr.EpsilonVSVC(risk="fredholm"),
    "epsilon_weighted": fr.EpsilonVSVC(risk="weighted"),
    "mixture": fr.MixtureOfExpertsClassifier(n_experts=3, n_starts=2),
    "mixture_rbf": fr.MixtureOfExpertsClassifier(n_experts=2, n_starts=1, kernel="rbf"),
    "mixture_cv": fr.MixtureOfExpertsClassifierCV(n_experts=3, n_starts=1),
    "mixture_regressor": fr.MixtureOfExpertsRegressor(n_experts=2, n_starts=1),
    "mixture_regressor_cv": fr.MixtureOfExpertsRegressorCV(n_experts=2, n_starts=1),
    "multitask_classifier": fr.MultiTaskClassifier(strength=(0.3, 0.03), cv=3),
    "multitask_regressor": fr.MultiTaskRegressor(strength=(0.3, 0.03), cv=3),
    "table_encoder": fr.TableEncoder(),
}


def is_survival(estimator):
    return hasattr(estimator, "predict_survival")


def sample_for(estimator, n_rows=45, seed=0):
    """Return X, y and the keywords that both fit and predict take. y rises with dose - age."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)).round(3), columns=["dose", "age", "µg"])
    signal = (X["dose"] - X["age"] + 0.3 * rng.normal(size=n_rows)).to_numpy()
    if estimator.__sklearn_tags__().input_tags.string:
        X["site"] = rng.choice(["north", "south", "None"], n_rows)
        X["seen"] = [f"2024-03-{day:02}" for day in rng.integers(1, 29, n_rows)]
        X.loc[::7, ["age", "site"]] = np.nan
    multitask = isinstance(estimator, fr.MultiTaskClassifier | fr.MultiTaskRegressor)
    keywords = {"tasks": np.array(["a", "b"])[np.arange(n_rows) % 2]} if multitask else {}
    return X, _target_for(estimator, signal), keywords


def _target_for(estimator, signal):
    if is_survival(estimator):
        return pd.DataFrame({"time": np.exp(2 - signal), "event": np.arange(len(signal)) % 4 > 0})
    if is_regressor(estimator):
        return signal
    cuts = [0] if isinstance(estimator, fr.DeepBoostRanker) else [-0.6, 0.6]
    return np.array(["low", "mid", "top"])[np.digitize(signal, cuts)]


@cache
def fitted(name):
    """Return the entry, fitted. Tests share it, so they must not change it."""
    X, y, keywords = sample_for(ESTIMATORS[name])
    return clone(ESTIMATORS[name]).fit(X, y, **keywords)


def method_of(model):
    """Name the method that gives the most detailed numeric answer."""
    methods = ("predict_proba", "decision_function", "predict", "transform")
    return next(method for method in methods if hasattr(model, method))


def answers(model):
    """Return the model's numeric answers for rows that it was not fitted on."""
    X, _, keywords = sample_for(model, n_rows=8, seed=1)
    return getattr(model, method_of(model))(X, **keywords)

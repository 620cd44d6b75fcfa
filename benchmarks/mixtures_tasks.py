"""Multi-task regression on the schools, and Gaussian experts on the cars."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import BayesianRidge, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import data_parser, print_table
from fewrows import MixtureOfExpertsRegressor, MixtureOfExpertsRegressorCV, MultiTaskRegressor

N_SPLITS = 5
TRAINING_SHARE = 0.2
NEW_TASK_ROWS = 10

Scores = Iterator[tuple[str, float]]


def ridge() -> Pipeline:
    return make_pipeline(StandardScaler(), RidgeCV(np.geomspace(1e-2, 1e4, 13)))


def rank_within(schools: np.ndarray, seed: int) -> np.ndarray:
    """Number each school's pupils from 0, in random order."""
    draws = pd.Series(np.random.default_rng(seed).random(len(schools)))
    return draws.groupby(schools).rank().to_numpy() - 1


def separate_ridges(
    X: np.ndarray, y: np.ndarray, schools: np.ndarray, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    predicted = np.empty(len(y))
    for school in np.unique(schools[test]):
        own = schools == school
        predicted[own] = ridge().fit(X[own & train], y[own & train]).predict(X[own])
    return predicted[test]


def known_schools(X: np.ndarray, y: np.ndarray, schools: np.ndarray, seed: int) -> Scores:
    train = rank_within(schools, seed) < np.round(TRAINING_SHARE * np.bincount(schools)[schools])
    test = ~train
    yield (
        "one ridge model per school",
        r2_score(y[test], separate_ridges(X, y, schools, train, test)),
    )
    yield "one pooled ridge model", ridge().fit(X[train], y[train]).score(X[test], y[test])
    for options in ({}, {"penalty": "l21"}, {"common_model": False}):
        model = MultiTaskRegressor(**options).fit(X[train], y[train], tasks=schools[train])
        yield f"`{model}`", model.score(X[test], y[test], tasks=schools[test])


def new_schools(X: np.ndarray, y: np.ndarray, schools: np.ndarray, seed: int) -> Scores:
    """Fit on four schools in five, and meet the others through a few pupils each."""
    old = schools % N_SPLITS != seed
    few = ~old & (rank_within(schools, seed) < NEW_TASK_ROWS)
    test = ~old & ~few
    yield "one ridge model per school", r2_score(y[test], separate_ridges(X, y, schools, few, test))
    pooled = ridge().fit(X[old | few], y[old | few])
    yield "one pooled ridge model", pooled.score(X[test], y[test])
    model = MultiTaskRegressor().fit(X[old], y[old], tasks=schools[old])
    for school in np.unique(schools[few]):
        rows = few & (schools == school)
        model.add_task(X[rows], y[rows], school)
    yield "`add_task`", model.score(X[test], y[test], tasks=schools[test])


def report_schools(data: Path) -> None:
    frame = pd.read_csv(data / "other" / "school.csv")
    y, schools = frame.pop("target").to_numpy(float), frame.pop("school").to_numpy()
    X = frame.to_numpy(float)
    for title, protocol in (("Known schools", known_schools), ("New schools", new_schools)):
        scores = pd.DataFrame(dict(protocol(X, y, schools, seed)) for seed in range(N_SPLITS))
        rows = ([name, f"{r2.mean():.3f} ± {r2.std():.3f}"] for name, r2 in scores.items())
        print_table([title, "R²"], rows)


def car_scores(model: Any, X: np.ndarray, y: np.ndarray) -> list[str]:
    has_std = not isinstance(model, RandomForestRegressor)
    pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model)
    predicted = np.empty((2, len(y)))
    for train, test in KFold(N_SPLITS, shuffle=True, random_state=0).split(X):
        options = {"return_std": True} if has_std else {}
        predicted[:, test] = pipeline.fit(X[train], y[train]).predict(X[test], **options)
    mean, std = predicted
    rmse = f"{np.sqrt(np.mean((y - mean) ** 2)):.2f}"
    if not has_std:
        return [rmse, "", ""]
    covered = np.mean(np.abs(y - mean) <= norm.ppf(0.975) * std)
    return [rmse, f"{-norm.logpdf(y, mean, std).mean():.2f}", f"{covered:.1%}"]


def report_cars(data: Path) -> None:
    frame = pd.read_csv(data / "other" / "autompg.csv")
    y = frame.pop("target").to_numpy(float)
    models = [
        MixtureOfExpertsRegressor(),
        MixtureOfExpertsRegressor(kernel="rbf"),
        MixtureOfExpertsRegressorCV(),
        BayesianRidge(),
        RandomForestRegressor(300, random_state=0),
    ]
    print_table(
        ["Cars", "RMSE", "Negative log-density", "Inside the 95% interval"],
        ([f"`{model}`", *car_scores(model, frame.to_numpy(float), y)] for model in models),
    )


if __name__ == "__main__":
    folder = data_parser(__doc__).parse_args().data
    report_cars(folder)
    report_schools(folder)

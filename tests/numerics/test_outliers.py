import numpy as np
import pytest
from sklearn.base import clone

import fewrows as fr
from fewrows.mixtures.density_classifier import ClassDensityClassifier
from tests.estimators import ESTIMATORS

LEARNERS = {
    name: model
    for name, model in ESTIMATORS.items()
    if name.startswith(("deepboost", "vmatrix", "epsilon", "mixture", "multitask"))
} | {"densities": ClassDensityClassifier()}


@pytest.mark.parametrize("name", LEARNERS)
def test_one_outlier_in_training_does_no_harm(rng, name):
    X = rng.normal(size=(400, 3))
    y = X[:, 0] + 0.3 * X[:, 1]
    if "regressor" not in name:
        y = y > 0
    spoiled = X[:100].copy()
    spoiled[7, 0] = 1e9
    clean, outliers = (clone(LEARNERS[name]).fit(rows, y[:100]) for rows in (X[:100], spoiled))
    assert outliers.score(X[100:], y[100:]) > clean.score(X[100:], y[100:]) - 0.12


def test_far_outside_the_data_the_probabilities_fade_to_the_class_shares(rng):
    X = rng.normal(size=(100, 2))
    y = X[:, 0] > 0.5
    proba = fr.VMatrixClassifierCV().fit(X, y).predict_proba([[2, 0], [20, 0], [1e300, 0]])[:, 1]
    assert proba[0] > 0.95 > proba[1] > proba[2]
    assert proba[2] == pytest.approx(y.mean(), abs=0.03)


def test_a_mixture_grows_no_surer_beyond_its_limits(rng):
    X = rng.normal(size=(60, 2))
    model = clone(ESTIMATORS["mixture"]).fit(X, X[:, 0] + rng.normal(size=60) > 0)
    np.testing.assert_allclose(*model.predict_proba([[10, 0], [999, 0]]))


def test_a_linear_model_keeps_its_coefficients_and_extrapolates(rng):
    X = rng.normal(100, 1, size=(60, 2))
    y = X @ [1, 2]
    X[0, 0] = -1e9
    model = fr.MultiTaskRegressor(strength=0.01).fit(X, y)
    new = np.array([[100, 0], [500, 100]])
    np.testing.assert_allclose(model.predict(new), new @ model.coef_[0] + model.intercept_[0])

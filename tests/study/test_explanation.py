from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB

from fewrows import EquationClassifier, EquationRegressor, InputError, evaluate, explain, load
from fewrows.numerics.shapley import shapley_values
from fewrows.outcomes.choice import outcome_of
from fewrows.report.plots.columns import effect_series
from tests.estimators import ESTIMATORS, fitted, sample_for
from tests.modelfile.freeze import FROZEN

UNEXPLAINED = ("table_encoder", "deepboost_ranker", "multitask_classifier", "multitask_regressor")


@given(st.integers(0, 999))
def test_pairs_of_columns_get_their_exact_shapley_values(seed):
    rng = np.random.default_rng(seed)
    form, rows, references = rng.normal(size=(4, 4)), *rng.integers(-1, 2, (2, 3, 4)).astype(float)

    def function(X):
        return np.sum(X @ form * X + np.sin(X), axis=1, keepdims=True)

    expected = np.zeros((3, 4))
    for reference in references:
        for order in permutations(range(4)):
            mixed = np.tile(reference, (3, 1))
            for column in order:
                before = function(mixed)
                mixed[:, column] = rows[:, column]
                expected[:, column] += (function(mixed) - before)[:, 0] / (3 * 24)
    np.testing.assert_allclose(
        shapley_values(function, rows, references)[:, 1:], expected, atol=1e-9
    )


def assert_sums_to_the_prediction(model):
    X = sample_for(model, n_rows=8, seed=1)[0]
    parts, outcome = explain(model, X), outcome_of(model)
    estimates = outcome.estimate(model, X)[:, list(outcome.explained.values())]
    assert list(parts) == ["baseline", *X]
    np.testing.assert_allclose(parts.sum(axis=1), estimates.max(axis=1), atol=1e-6)
    np.testing.assert_allclose(explain(model, X[3:4]), parts[3:4], atol=1e-6)


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if name not in UNEXPLAINED])
def test_a_rows_parts_are_its_own_and_sum_to_its_prediction(name):
    assert_sums_to_the_prediction(fitted(name))


def test_a_file_of_format_1_is_explained():
    assert_sums_to_the_prediction(load(FROZEN / "v1" / "auto.fewrows"))


def test_an_equations_parts_are_its_terms(rng):
    X = rng.uniform(size=(400, 3))
    model = EquationRegressor().fit(X, X @ [4, -2, 0] + rng.normal(0, 0.01, 400))
    np.testing.assert_allclose(
        explain(model, X).iloc[:, 1:], (X - X.mean(axis=0)) * [4, -2, 0], atol=0.04
    )


def test_a_named_class_is_the_one_explained():
    model = load(FROZEN / "v1" / "auto.fewrows")
    X = sample_for(model, n_rows=4, seed=1)[0]
    np.testing.assert_allclose(
        explain(model, X, positive="low").sum(axis=1), model.predict_proba(X)[:, 0]
    )


def test_anothers_model_is_refused():
    with pytest.raises(InputError, match="GaussianNB cannot be explained"):
        explain(GaussianNB().fit(np.eye(4), [0, 1, 0, 1]), np.eye(4))


def test_the_effects_on_ordered_classes_are_on_a_class_or_above(rng):
    X, order = rng.normal(size=(150, 1)), ["poor", "fair", "good"]
    y = np.array(order)[np.digitize(3 * X[:, 0] + rng.logistic(size=150), [-2, 2])]
    model = EquationClassifier(order=order)
    result = evaluate(model, X, y, positive="fair", n_repeats=1)
    curve = effect_series(result, *result.effects.values())["fair or above"].mean(axis=0)
    assert (np.diff(curve) >= 0).all()
    assert np.ptp(curve) > 0.5
    parts = explain(model.fit(X, y), X[:5], positive="fair")
    np.testing.assert_allclose(parts.sum(axis=1), model.predict_proba(X[:5])[:, 0])

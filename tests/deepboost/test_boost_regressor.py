"""The regressor, against scikit-learn's trees, a convex solver and enumeration."""

from itertools import product

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.metrics import root_mean_squared_error as rmse

from fewrows import DeepBoostRegressor
from fewrows.deepboost.pruning import finish_valued_tree
from tests.deepboost.oracles import ONE_MODEL, complexity

seeds = st.integers(0, 10_000)


def one_model(**options):
    return DeepBoostRegressor(**ONE_MODEL | {"random_splits": False, "tol": 0} | options)


def table(seed=0, n_rows=200, n_values=20):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, n_values, (n_rows, 3)).astype(float)
    y = X[:, 0] * (X[:, 1] > n_values / 3) + rng.normal(size=n_rows)
    return X, y, 1 + rng.random(n_rows)


def outputs_of(model, X):
    """Return (trees, rows), by walking down each tree."""
    trees, values = model.model_.hypotheses, model.model_.leaf_values
    outputs = np.empty((len(trees), len(X)))
    for (j, node), (i, row) in product(enumerate(trees.root), enumerate(X)):
        while (split := node - trees.n_classes) >= 0:
            asked = trees.question[split]
            goes_right = row[trees.feature[asked]] > trees.threshold[asked]
            node = (trees.right if goes_right else trees.left)[split]
        outputs[j, i] = values[j, node]
    return outputs


def objective(model, X, y, weights, alpha):
    sizes, shares = model.model_.hypotheses.sizes(), weights / weights.sum()
    r = complexity("trees", sizes, weights.sum(), X.shape[1])
    prices = (sizes > 0) * (model.complexity_penalty * r + model.l1_penalty)
    residuals = y - alpha @ outputs_of(model, X)
    return cp.norm(cp.multiply(np.sqrt(shares), residuals)) + prices @ cp.abs(alpha)


@given(seeds)
def test_without_a_penalty_it_is_gradient_boosting(seed):
    X, y, weights = table(seed)
    shared = {"max_depth": 2, "learning_rate": 1.0}
    ours = one_model(n_rounds=2, complexity_penalty=0, leaf_ridge=1e-9, **shared)
    theirs = GradientBoostingRegressor(n_estimators=2, random_state=0, **shared)
    np.testing.assert_allclose(
        ours.fit(X, y, weights).predict(X), theirs.fit(X, y, weights).predict(X), atol=1e-6
    )


def test_it_reaches_the_optimum_over_the_trees_found():
    X, y, weights = table(n_rows=50, n_values=4)
    model = one_model(n_rounds=4000, max_depth=2, complexity_penalty=0.1, l1_penalty=0.02)
    model.fit(X, y, weights)
    alpha = cp.Variable(len(model.model_.alphas))
    best = cp.Problem(cp.Minimize(objective(model, X, y, weights, alpha))).solve("CLARABEL")
    assert model.objective_[-1] == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("random_splits", [False, True])
def test_the_objective_is_the_stored_models_and_never_rises(random_splits):
    X, y, weights = table(n_rows=80)
    model = DeepBoostRegressor(
        n_bags=1, n_rounds=40, max_features=2, complexity_penalty=0.05, random_splits=random_splits
    ).fit(X, y, weights)
    alphas = model.model_.alphas
    stored = objective(model, X, y, weights, cp.Constant(alphas)).value
    assert model.objective_[-1] == pytest.approx(stored)
    assert np.diff(model.objective_).max() <= 1e-12
    np.testing.assert_allclose(model.predict(X + 0.25), alphas @ outputs_of(model, X + 0.25))


@given(seeds, st.floats(0, 1))
def test_the_pruning_is_the_best_of_all(seed, price):
    rng = np.random.default_rng(seed)
    bits = rng.integers(0, 2, (3, 50), dtype=np.uint8)
    moments, penalties = np.c_[rng.normal(size=50), rng.random(50)], price * np.sqrt(np.arange(8.0))

    def prunings(rows, depth):
        gradient, share = moments[rows].sum(axis=0)
        yield gradient**2 / (share + 0.5), 0
        if depth < 3:
            sides = (list(prunings(rows & (bits[depth] == b), depth + 1)) for b in (0, 1))
            yield from ((a[0] + b[0], a[1] + b[1] + 1) for a, b in product(*sides))

    nodes = np.zeros((15, 3), np.int64)
    nodes[:7, 0], nodes[:7, 2] = [0, 1, 1, 2, 2, 2, 2], 2 * np.arange(7) + 1
    votes, values, splits = np.empty(50, np.uint16), np.empty(8), np.empty((7, 5))
    _, size = finish_valued_tree(nodes, 15, bits, moments, penalties, splits, 0, votes, values, 0.5)
    best = max(np.sqrt(worth) - penalties[size] for worth, size in prunings(np.ones(50, bool), 0))
    assert moments[:, 0] @ values[votes] - penalties[size] == pytest.approx(best)


def test_the_defaults_are_accurate_and_their_held_out_error_is_the_fresh_one():
    X, y = make_friedman1(2400, noise=1, random_state=0)
    model = DeepBoostRegressor(n_folds=10).fit(X[:400], y[:400])
    fresh = rmse(y[400:], model.predict(X[400:]))
    assert fresh < 1.75
    assert fresh < rmse(y[:400], model.cv_predictions_) < 1.3 * fresh
    assert model.feature_importances_[:5].sum() > 0.9


def test_a_rows_target_does_not_reach_its_held_out_prediction(rng):
    X, y = rng.normal(size=(60, 3)), rng.normal(size=60)
    model = DeepBoostRegressor(n_bags=4, n_folds=4)
    before = model.fit(X, y).cv_predictions_
    after = model.fit(X, y + 3 * (np.arange(60) == 7)).cv_predictions_
    assert before[7] == after[7]
    assert not np.allclose(before, after)


def test_held_out_predictions_know_nothing_of_a_rows_group(rng):
    groups = np.repeat(np.arange(50), 4)
    X, y = rng.normal(size=(50, 8))[groups], rng.normal(size=50)[groups]
    model = DeepBoostRegressor(n_bags=5, n_folds=5, n_rounds=60)
    errors = [rmse(y, model.fit(X, y, groups=g).cv_predictions_) / y.std() for g in (None, groups)]
    assert errors[0] < 0.6 < 0.95 < errors[1]
    assert not hasattr(one_model(n_rounds=1).fit(X, y), "cv_predictions_")


@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
def test_the_unit_of_the_target_changes_nothing(rng, unit):
    X = rng.normal(size=(60, 3))
    y, model = X[:, 0] + rng.normal(size=60), DeepBoostRegressor(n_bags=2)
    np.testing.assert_allclose(model.fit(X, unit * y).predict(X) / unit, model.fit(X, y).predict(X))


@pytest.mark.parametrize("outlier", [300, -1e9, 1e300])
@pytest.mark.filterwarnings("error")
def test_one_outlier_and_one_outlying_target_cost_little(outlier):
    X, y = make_friedman1(1200, noise=1, random_state=0)
    model = DeepBoostRegressor(n_bags=4, n_folds=4)
    clean = rmse(y[200:], model.fit(X[:200], y[:200]).predict(X[200:]))
    X[3, 0] = y[5] = outlier
    assert rmse(y[200:], model.fit(X[:200], y[:200]).predict(X[200:])) < 1.1 * clean


def test_a_far_target_that_is_repeated_is_learned():
    X = np.r_[np.arange(40.0), [40] * 10][:, None]
    y = np.where(X[:, 0] < 40, X[:, 0], 1000)
    assert DeepBoostRegressor(n_bags=2).fit(X, y).predict([[40]]) == pytest.approx(1000, rel=0.01)


def test_a_rare_event_keeps_its_mean(rng):
    X, y = rng.normal(size=(200, 2)), 1.0 * (np.arange(200) < 2)
    assert DeepBoostRegressor(n_bags=2).fit(X, y).predict(X).mean() == pytest.approx(0.01, rel=0.2)


@pytest.mark.filterwarnings("error")
def test_a_constant_target_or_table_gives_the_mean():
    X, y, _ = table(n_rows=20)
    np.testing.assert_allclose(DeepBoostRegressor().fit(X, 0 * y + 0.1).predict(X), 0.1)
    np.testing.assert_allclose(DeepBoostRegressor().fit(0 * X, y).predict(X), y.mean())


def test_trees_print_with_their_values():
    model = one_model(n_rounds=1, leaf_ridge=1e-9).fit(pd.DataFrame({"dose": [1, 5]}), [10, 12])
    assert model.export_text().splitlines()[-2:] == [
        "    dose <= 3 or missing: -1",
        "    dose > 3: +1",
    ]

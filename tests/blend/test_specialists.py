"""The members for intensities, nearly exact laws and sharp rules, and the equation's logarithms."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.metrics import log_loss

from fewrows import AutoClassifier, AutoRegressor, AutoSurvival, EquationRegressor, load, save
from fewrows.linear.logarithms import columns_to_log
from fewrows.linear.members import RidgeRegressorMember
from fewrows.vmatrix.marginal_likelihood import LEAST_NOISE, Term, negative_log_likelihood
from fewrows.vmatrix.warps import WarpedKernelRegressor, cost_of_warps

pytestmark = pytest.mark.filterwarnings("ignore::fewrows.TableWarning")
FOR_CLASSES = ["deepboost", "vmatrix", "mixture", "densities"]
FOR_NUMBERS = ["deepboost", "vmatrix", "mixture", "linear"]


def intensities(n_rows, n_columns=20):
    rng = np.random.default_rng(0)
    logs = 1.5 * rng.normal(size=(n_rows, n_columns))
    signal = logs[:, 0] - logs[:, 1] + logs[:, 2] - logs[:, 3]
    return np.exp(logs + 5), signal + 0.5 * rng.normal(size=n_rows)


def saturating(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = np.c_[np.exp(rng.uniform(-4, 2, (n_rows, 2))), rng.normal(size=n_rows)]
    return X, X[:, 0] / (X[:, 0] + 0.3 + X[:, 1]) + 0.003 * rng.normal(size=n_rows)


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def assert_survives_saving(model, X, path):
    save(model, path / "model.fewrows")
    method = "predict_proba" if hasattr(model, "classes_") else "predict"
    loaded = load(path / "model.fewrows")
    np.testing.assert_array_equal(getattr(loaded, method)(X), getattr(model, method)(X))


def test_logarithms_are_taken_only_where_most_columns_are_positive_and_skewed():
    rng = np.random.default_rng(0)
    skewed, even = rng.lognormal(size=(200, 3)), rng.normal(size=(200, 4))
    assert columns_to_log(np.c_[even[:, :2], skewed, even > 0]).tolist() == [2, 3, 4]
    assert not len(columns_to_log(np.c_[even, skewed]))
    assert not len(columns_to_log(skewed - 1))


def test_the_member_is_ridge_regression_on_logged_columns_and_takes_zeros():
    X, y = intensities(80)
    member = RidgeRegressorMember(logarithms=True).fit(X, y)
    by_hand = RidgeRegressorMember().fit(np.log(X), y)
    np.testing.assert_allclose(member.predict(X), by_hand.predict(np.log(X)), atol=1e-9)
    assert np.isfinite(member.predict(np.outer([0, -1, 1e100], np.ones(20)))).all()
    assert (member.model_.limits.lowest > X.min(axis=0) / 4).all()  # What a new zero counts as.
    X[X < 20] = 0
    assert rmse(member.fit(X, y), X, y) < 0.5 * y.std()


def test_each_blend_gains_from_logarithms(tmp_path):
    X, y = intensities(500)
    model, without = (m.fit(X[:80], y[:80]) for m in (AutoRegressor(), AutoRegressor(FOR_NUMBERS)))
    assert rmse(model, X[80:], y[80:]) < 0.7 * rmse(without, X[80:], y[80:])
    assert_survives_saving(model, X, tmp_path)
    with_logs, without = (
        log_loss(y[80:] > 0, m.fit(X[:80, :6], y[:80] > 0).predict_proba(X[80:, :6]))
        for m in (AutoClassifier(), AutoClassifier(FOR_CLASSES))
    )
    assert with_logs < 0.9 * without
    times = pd.DataFrame({"time": np.exp(-y / 2), "event": np.arange(500) % 5 > 0})
    assert AutoSurvival().fit(X[:80], times[:80]).member_weights_["logarithms"] > 0.2


def test_a_panel_of_intensities_is_chosen_and_fitted_on_the_scale_that_predicts():
    X, y = intensities(400)
    panel = EquationRegressor(curves=True, max_columns=4).fit(X[:60], y[:60])
    assert sorted(panel.columns_) == ["x0", "x1", "x2", "x3"]
    assert rmse(panel, X[60:], y[60:]) < 0.75
    additive = X[:, :4].sum(axis=1) + np.random.default_rng(1).normal(0, 50, 400)
    assert EquationRegressor(curves=True).fit(X, additive).model_.curves is None


def test_the_marginal_likelihood_is_a_normal_density_at_its_best_variance():
    rng = np.random.default_rng(0)
    A, B, y, weights = *rng.normal(size=(2, 15, 3)), rng.normal(size=15), rng.uniform(1, 3, 15)
    C = 2 * RBF(0.5**0.5)(A) + 0.3 * Matern(nu=1.5)(B) + 1 + np.diag(0.1 / weights + LEAST_NOISE)
    best = multivariate_normal(cov=C * (y @ np.linalg.solve(C, y)) / 15).logpdf(y)
    terms = [Term("rbf", A, 2.0), Term("matern", B, 0.3)]
    value, _ = negative_log_likelihood(terms, 0.1, y[:, None], weights)
    assert value == pytest.approx(-best - 15 / 2 * np.log(2 * np.pi * np.e / 15))


def test_the_gradient_in_the_warps_matches_finite_differences():
    rng = np.random.default_rng(0)
    given = rng.normal(size=(3, 15, 2)), rng.normal(size=(15, 1)), rng.uniform(1, 3, 15)
    logs = rng.normal(-1, 0.5, 3 * 2 + 2 * 2 + 3)
    expected = approx_fprime(logs, lambda at: cost_of_warps(at, *given)[0], 1e-7)
    np.testing.assert_allclose(cost_of_warps(logs, *given)[1], expected, atol=1e-4)


def test_warps_are_learned_only_for_a_nearly_exact_law(tmp_path):
    X, y = saturating(500)
    model, without = (
        m.fit(X[:100], y[:100]) for m in (AutoRegressor(), AutoRegressor(FOR_NUMBERS))
    )
    assert rmse(model, X[100:], y[100:]) < 0.7 * rmse(without, X[100:], y[100:])
    low, high = model.predict_interval(X[100:]).T
    assert np.mean((low <= y[100:]) & (y[100:] <= high)) > 0.83
    assert_survives_saving(model, X, tmp_path)
    noisy = y + np.random.default_rng(1).normal(0, 0.3, 500)
    assert list(AutoRegressor().fit(X[:100], noisy[:100]).members_) == FOR_NUMBERS


def test_a_rows_outcome_does_not_reach_its_own_held_out_prediction():
    X, y = saturating(60)
    row = np.argsort(y)[30]
    changed = y + 0.1 * (np.arange(60) == row)
    before, after = (WarpedKernelRegressor().fit(X, t).cv_predictions_ for t in (y, changed))
    assert after[row] == pytest.approx(before[row], abs=1e-4)
    assert np.abs(after - before).max() > 0.01


def test_a_sharp_rule_is_placed_exactly(tmp_path):
    X = np.random.default_rng(0).lognormal(size=(700, 4))
    y = (X[:, 0] > 0.6) & (X[:, 1] < 1.8)
    model, without = (
        m.fit(X[:150], y[:150]) for m in (AutoClassifier(), AutoClassifier(FOR_CLASSES))
    )
    losses = [log_loss(y[150:], m.predict_proba(X[150:])) for m in (model, without)]
    assert losses[0] < 0.9 * losses[1]
    assert model.member_weights_["rules"] > 0.3
    assert_survives_saving(model, X, tmp_path)

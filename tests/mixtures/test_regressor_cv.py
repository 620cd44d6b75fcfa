import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_predict
from sklearn.preprocessing import StandardScaler

from fewrows import MixtureOfExpertsRegressor as Regressor
from fewrows import MixtureOfExpertsRegressorCV as RegressorCV
from fewrows.mixtures.problem import Examples, make_problem
from fewrows.mixtures.tuning import carry_over

pytestmark = pytest.mark.filterwarnings("error")


def rmse(y, predictions):
    return np.sqrt(np.mean((y - predictions) ** 2))


@pytest.fixture
def linear(rng):
    X = rng.normal(size=(90, 4))
    return X, 500 + 40 * (X @ [1.0, -0.5, 0.2, 0.0] + rng.normal(size=90))


def test_one_expert_is_weighted_ridge_regression(linear, rng):
    """At the optimum, λ|w| pulls as a ridge of n λ v / |w| does, for noise of variance v."""
    X, y = linear
    weights = rng.integers(1, 4, len(y))
    model = RegressorCV(1, strengths=0.1, n_starts=1, tol=1e-13).fit(X, y, weights)
    expert, n_rows = model.model_.mixtures[0], weights.sum()
    penalty = 0.1 * 10 * np.sqrt(X.shape[1] / n_rows)
    alpha = n_rows * penalty * np.exp(expert.log_variances[0]) / np.linalg.norm(expert.coef[1])
    Z = StandardScaler().fit_transform(X, sample_weight=weights)
    np.testing.assert_allclose(model.predict(X), Ridge(alpha).fit(Z, y, weights).predict(Z), 1e-6)


def test_held_out_predictions_are_those_of_refitting_in_each_fold(linear):
    X, y = linear
    model = RegressorCV(1, strengths=0.03, n_starts=1, cv=KFold(3)).fit(X, y)
    refitted = cross_val_predict(Regressor(1, n_starts=1, tol=1e-10), X, y, cv=KFold(3))
    np.testing.assert_allclose(model.cv_predictions_, refitted, atol=1e-3 * y.std())


def test_two_regimes_and_their_noise_are_recovered(rng):
    X = rng.normal(size=(900, 3))
    mean, noise = 1e6 + 200 * np.abs(X[:, 0]), np.where(X[:, 0] > 0, 60.0, 20.0)
    y = rng.normal(mean, noise)
    model = RegressorCV(4, n_starts=1).fit(X[:400], y[:400])
    predicted, std = model.predict(X[400:], return_std=True)
    assert rmse(mean[400:], predicted) < 15
    assert np.median(np.abs(std / noise[400:] - 1)) < 0.3
    sparse = RegressorCV(penalty="l1", n_starts=1).fit(X[:400], y[:400])
    assert rmse(mean[400:], sparse.predict(X[400:])) < 15


@pytest.mark.parametrize(("n_rows", "n_columns"), [(100, 5), (300, 30)])
def test_a_precise_response_is_not_put_down_to_noise(rng, n_rows, n_columns):
    X = rng.normal(size=(n_rows, n_columns))
    y = X @ rng.normal(size=n_columns) + 0.01 * rng.normal(size=n_rows)
    assert rmse(y, RegressorCV().fit(X, y).cv_predictions_) < 0.02


def test_tuning_follows_the_data(rng):
    X, noise = rng.normal(size=(200, 6)), rng.normal(size=200)
    assert RegressorCV().fit(X, noise).strength_ >= 0.1
    assert RegressorCV().fit(X, np.abs(X[:, 0]) + 0.1 * noise).strength_ <= 0.03
    model = RegressorCV(2, kernel=[None, "poly"], degrees=2, n_starts=1)
    assert model.fit(X, (X**2).sum(axis=1) + 0.1 * noise).kernel_ == "poly"


def test_a_held_out_row_does_not_reach_its_fold(linear):
    X, y = linear
    model = RegressorCV(strengths=0.03, cv=KFold(2))
    before = model.fit(X, y).cv_predictions_
    X[0], y[:45] = 1e3, -7 * y[:45]
    np.testing.assert_array_equal(model.fit(X, y).cv_predictions_[1:45], before[1:45])


def test_groups_are_held_out_whole(rng):
    groups = np.arange(30).repeat(5)
    X, y = rng.normal(size=(30, 40))[groups], rng.normal(size=30)[groups]
    assert rmse(y, RegressorCV().fit(X, y).cv_predictions_) < 0.5 * y.std()
    assert rmse(y, RegressorCV().fit(X, y, groups=groups).cv_predictions_) > 0.9 * y.std()


def test_a_row_that_no_split_holds_out_gets_the_mean(linear):
    X, y = linear
    model = RegressorCV(2, cv=PredefinedSplit(np.repeat([0, -1, -1], 30))).fit(X, y)
    np.testing.assert_allclose(model.cv_predictions_[30:], y.mean())
    assert rmse(y[:30], model.cv_predictions_[:30]) < y[:30].std()


def test_a_mixture_is_carried_to_other_units_unchanged(linear, mixture_for):
    X, y = linear
    sample = Examples(X, y, np.ones(90), 0, np.arange(90))
    old, new = (make_problem(s, "trace", None, 0) for s in (sample.take(np.arange(20)), sample))
    mixture = mixture_for(old)
    before = old.average([mixture], (None,)).mean_and_std(X)
    after = new.average(carry_over([mixture], old, new, X), (None,)).mean_and_std(X)
    np.testing.assert_allclose(after, before)


@given(
    n_rows=st.integers(1, 12),
    n_columns=st.integers(1, 20),
    n_values=st.integers(1, 12),
    size=st.sampled_from([0.0, 1e-12, 1.0, 1e12]),
    kernel=st.sampled_from([None, "rbf"]),
)
def test_tiny_and_degenerate_tables_give_finite_results(n_rows, n_columns, n_values, size, kernel):
    X = size * np.random.default_rng(0).normal(size=(n_rows, n_columns))
    y = size * (0.1 + np.arange(n_rows) % n_values)
    model = RegressorCV(3, kernel=kernel, gammas=1, n_starts=1, tol=0.01).fit(X, y)
    assert np.isfinite(model.cv_predictions_).all()
    assert np.isfinite(model.predict(1e6 * X + 1, return_std=True)).all()
    if n_values == 1:
        np.testing.assert_allclose(model.predict(X), y, atol=1e-3 * size)


def test_rounding_error_does_not_steer_the_fit(linear):
    X, y = linear
    y = y + 80 * np.abs(X[:, 3])
    expected = RegressorCV().fit(X, y).predict(X)
    found = RegressorCV().fit(0.7 * X, 3 * y).predict(0.7 * X) / 3
    np.testing.assert_allclose(found, expected, atol=0.005 * y.std())

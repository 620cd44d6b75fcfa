import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error as rmse

from fewrows import VMatrixRegressorCV
from fewrows.vmatrix.candidates import FOR_NUMBERS
from fewrows.vmatrix.column_scales import learn_column_scales

each_path = pytest.mark.parametrize(
    "model",
    [
        VMatrixRegressorCV(),
        VMatrixRegressorCV(0.3),
        VMatrixRegressorCV(max_exact_rows=1, n_landmarks=40),
    ],
    ids=["exact", "with V", "low rank"],
)


@pytest.fixture
def table(rng):
    X = rng.normal(size=(60, 3))
    return X, X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(0, 0.2, 60)


def test_one_candidate_is_ridge_regression_refitted_without_each_group(monkeypatch, rng, table):
    monkeypatch.setattr(
        VMatrixRegressorCV, "_families", [FOR_NUMBERS[0]._replace(penalties=np.array([2.0]))]
    )
    X, y = table
    weights, groups = rng.uniform(1, 3, 60), np.arange(60) % 7
    model = VMatrixRegressorCV().fit(X, y, sample_weight=weights, groups=groups)
    Z = X / np.sqrt(3 * np.cov(X.T, aweights=weights, ddof=0).diagonal())
    assert_allclose(model.predict(X), Ridge(2.0).fit(Z, y, weights).predict(Z), atol=1e-7)
    for held in groups == np.arange(7)[:, None]:
        ridge = Ridge(2.0).fit(Z[~held], y[~held], weights[~held])
        assert_allclose(model.cv_predictions_[held], ridge.predict(Z[held]), atol=1e-7)


def test_a_groups_targets_never_reach_its_column_scales(monkeypatch, table):
    monkeypatch.setattr(
        VMatrixRegressorCV, "_families", [FOR_NUMBERS[1]._replace(penalties=np.array([0.1]))]
    )
    X, y = table
    groups = np.arange(60) // 3
    before, after = (
        VMatrixRegressorCV().fit(X, target, groups=groups).cv_predictions_
        for target in (y, y + 5 * (groups == 0))
    )
    assert_allclose(after[:3], before[:3], atol=1e-6)
    assert np.abs(after - before).max() > 0.1


@pytest.mark.parametrize("n_rows", [150, 250])
def test_learned_scales_find_the_columns_that_matter(n_rows):
    X, y = make_friedman1(1000, noise=1, random_state=0)
    model = VMatrixRegressorCV().fit(X[:n_rows], y[:n_rows])
    error = rmse(y[n_rows:], model.predict(X[n_rows:]))
    assert error < 1.7
    assert model.kernel_weights_["Matérn, learned scales"] > 0.7
    assert rmse(y[:n_rows], model.cv_predictions_) == pytest.approx(error, rel=0.25)


@pytest.mark.parametrize("kind", ["plain", "discrete", "wide"])
def test_noise_is_not_fitted_by_the_held_out_predictions(rng, kind):
    ratios = []
    for _ in range(8):
        X, y = rng.normal(size=(40, 200 if kind == "wide" else 6)), rng.normal(size=40)
        model = VMatrixRegressorCV().fit(X[:, :3] > 0 if kind == "discrete" else X, y)
        ratios.append(rmse(y, model.cv_predictions_) / y.std())
    assert 0.99 < np.mean(ratios) < 1.1


@each_path
def test_predictions_follow_the_units_of_the_columns_and_the_target(table, model):
    X, y = table
    expected = clone(model).fit(X, y).predict(X + 0.1)
    units = np.array([-1, 1e6, 1e-4])
    changed = clone(model).fit(X * units + 5, 1e9 - 1e3 * y).predict((X + 0.1) * units + 5)
    assert_allclose((1e9 - changed) / 1e3, expected, atol=1e-4)


@each_path
def test_each_output_is_tuned_on_its_own(rng, model):
    X = rng.normal(size=(160, 2))
    Y = np.column_stack([X @ [1e3, 2e3], rng.normal(size=160), np.full(160, 0.1)])
    model = clone(model).fit(X[:80], Y[:80])
    line, noise, constant = model.predict(X[80:].clip(-3, 3)).T
    assert model.cv_predictions_.shape == (80, 3)
    assert_allclose(line, X[80:].clip(-3, 3) @ [1e3, 2e3], atol=0.1)
    assert noise.std() < 0.4
    assert_allclose(constant, 0.1)


def test_weights_equal_copies_that_are_held_out_together(rng, table):
    X, y = table
    counts = rng.integers(4, size=len(y))
    copies = np.repeat(np.arange(len(y)), counts)
    weighted = VMatrixRegressorCV().fit(X, y, sample_weight=counts)
    repeated = VMatrixRegressorCV().fit(X[copies], y[copies], groups=copies)
    assert_allclose(weighted.predict(X), repeated.predict(X), atol=1e-5)
    assert_allclose(weighted.cv_predictions_[copies], repeated.cv_predictions_, atol=1e-5)
    assert_array_equal(weighted.cv_predictions_[counts == 0], weighted.predict(X[counts == 0]))


def test_the_low_rank_path_is_exact_when_every_row_is_a_landmark(table):
    exact, low_rank = (VMatrixRegressorCV(max_exact_rows=n).fit(*table) for n in (60, 1))
    assert_allclose(low_rank.cv_predictions_, exact.cv_predictions_, atol=1e-3)
    assert_allclose(low_rank.predict(table[0] + 0.2), exact.predict(table[0] + 0.2), atol=1e-3)


def test_invariants_hold(table):
    X, y = table
    residuals = VMatrixRegressorCV(invariants="first_moments").fit(X, y).predict(X) - y
    assert_allclose(X.T @ residuals / len(X), 0, atol=1e-4)


@pytest.mark.filterwarnings("error")
@each_path
@pytest.mark.parametrize("X", [np.ones((9, 2)), np.eye(2), np.eye(3).repeat(70, axis=0)], ids=len)
def test_degenerate_tables_give_predictions_within_the_targets(model, X):
    predictions = clone(model).fit(X, np.arange(len(X)) % 2).predict(X)
    assert ((predictions > -0.01) & (predictions < 1.01)).all()


def test_scales_stay_bounded_when_one_discrete_column_decides_the_target():
    rng = np.random.default_rng(4)
    X = rng.integers(4, size=(60, 4)) * rng.uniform(0.1, 0.3, 4)
    Y = np.sin(30 * X[:, :1]) + rng.normal(0, 1e-3, (60, 1))
    scales = learn_column_scales(X, Y, np.ones(60), seed=0)
    assert 10 * scales[1:].max() < scales[0] < 150

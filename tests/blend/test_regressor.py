import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewrows import AutoRegressor, InputError, TableWarning, load, save
from fewrows.blend.targets import winsorize_outliers
from tests.estimators import sample_for

X, Y, _ = sample_for(AutoRegressor(), n_rows=80)
X_NEW, Y_NEW, _ = sample_for(AutoRegressor(), n_rows=400, seed=1)


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.fixture(scope="module")
def model():
    return AutoRegressor().fit(X, Y)


def test_the_blend_is_the_weighted_mean_of_its_members(model):
    members, weights = model._member_predictions(X_NEW), model.member_weights_
    assert sum(weights.values()) == pytest.approx(1)
    np.testing.assert_allclose(model.predict(X_NEW), sum(weights[m] * members[m] for m in members))
    assert rmse(model.predict(X_NEW) - Y_NEW) < 0.4 * Y_NEW.std()


def test_units_do_not_matter(model):
    other = AutoRegressor(n_jobs=2).fit(X, 1e-9 * Y)
    np.testing.assert_allclose(1e9 * other.predict(X_NEW), model.predict(X_NEW), atol=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("draw", "highest"),
    [
        (lambda rng, signal: np.exp(signal + rng.normal(0, 0.4, len(signal))), np.inf),
        (lambda rng, signal: rng.poisson(np.exp(signal - 0.5)), np.inf),
        (lambda rng, signal: np.clip(0.5 + signal / 2 + rng.normal(0, 0.1, len(signal)), 0, 1), 1),
    ],
    ids=["skewed", "count", "share"],
)
def test_awkward_targets_need_no_set_up(rng, draw, highest, tmp_path):
    rows = rng.uniform(-1.5, 1.5, size=(2200, 3))
    y = draw(rng, rows[:, 0])
    save(AutoRegressor().fit(rows[:200], y[:200]), tmp_path / "model")
    model = load(tmp_path / "model")
    predictions, bounds = model.predict(rows[200:]), model.predict_interval(rows[200:])
    assert predictions.mean() == pytest.approx(y.mean(), rel=0.15)
    assert rmse(predictions - y[200:]) < 0.85 * y.std()
    assert np.mean((bounds[:, 0] <= y[200:]) & (y[200:] <= bounds[:, 1])) > 0.85
    with pytest.warns(TableWarning, match="far outside"):
        far = np.c_[model.predict(30 * rows), model.predict_interval(30 * rows, 0.999)]
    assert 0 <= far.min() <= far.max() <= highest


def test_intervals_widen_with_a_column_that_only_changes_the_noise(rng):
    rows = pd.DataFrame({"dose": rng.normal(size=300), "lab": rng.choice(["good", "poor"], 300)})
    y = rows.dose + np.where(rows.lab == "poor", 1.5, 0.3) * rng.normal(size=300)
    widths = np.ptp(AutoRegressor().fit(rows, y).predict_interval(rows), axis=1)
    assert widths[rows.lab == "poor"].mean() > 3 * widths[rows.lab == "good"].mean()


def test_an_outlier_is_named_and_does_little_harm(model):
    with pytest.warns(TableWarning, match="999 at position 17"):
        spoilt = AutoRegressor().fit(X, np.where(np.arange(80) == 17, 999, Y))
    assert rmse(spoilt.predict(X_NEW) - Y_NEW) < 1.3 * rmse(model.predict(X_NEW) - Y_NEW)


@given(st.integers(1, 300), st.sampled_from(["normal", "exponential", "poisson", "random"]))
def test_ordinary_targets_are_left_alone(n_rows, law):
    y = 1.0 * getattr(np.random.default_rng(n_rows), law)(size=n_rows)
    tamed, notes = winsorize_outliers(y)
    assert not notes
    np.testing.assert_array_equal(tamed, y)


@pytest.mark.filterwarnings("error")
def test_rows_of_zero_weight_change_nothing():
    weights = np.arange(80) >= 10
    first, second = (
        AutoRegressor().fit(X, y, sample_weight=weights).predict_interval(X_NEW)
        for y in (Y, np.where(weights, Y, 1e6))
    )
    np.testing.assert_allclose(first, second)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([2.5] * 4, "constant: 2.5 in every row"),
        ([1, 2, "high", 4], "'high' at position 2"),
        ([1, None, 3, 4], r"missing \(NaN or None\) at position 1"),
        ([1, 2, 3, np.inf], "'inf' at position 3"),
        (pd.date_range("2024", periods=4), "dates"),
    ],
)
def test_a_target_that_cannot_be_learned_is_refused(y, message):
    with pytest.raises(InputError, match=message):
        AutoRegressor().fit(X[:4], y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("table", [X[["site"]], np.ones((80, 1)), np.eye(80, 300), X[:3]])
def test_any_table_goes_in(table):
    low, high = AutoRegressor().fit(table, Y[: len(table)]).predict_interval(table).T
    assert np.isfinite(high - low).all()
    assert (low < high).all()


@pytest.mark.filterwarnings("error")
def test_subjects_with_one_value_each_are_not_taken_for_weights(rng):
    subjects = np.arange(60) // 3
    X, y = rng.normal(size=(60, 2)), rng.normal(size=20)[subjects]
    assert AutoRegressor(["linear"]).fit(X, y, subjects).member_weights_ == {"linear": 1.0}

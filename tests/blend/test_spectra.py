"""Spectra: finding them, preprocessing them, and the member that does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from scipy.stats import zscore

from fewrows import AutoClassifier, AutoRegressor, AutoSurvival, InputError, load, save
from fewrows.core.description import describe_model
from fewrows.numerics.spectra import Preprocessing, find_spectra
from fewrows.vmatrix.spectra import SpectraRegressor

pytestmark = pytest.mark.filterwarnings("ignore::fewrows.TableWarning")
GENERAL = ["deepboost", "vmatrix", "mixture", "linear"]
N_POINTS = 80


def scattered(n_rows, seed=0, interference=0.01):
    """Return absorbances of four bands under scatter and a drifting baseline, and one amount."""
    rng, at = np.random.default_rng(seed), np.linspace(0, 1, N_POINTS)
    bands = np.exp(-(((at - np.array([[0.25], [0.5], [0.65], [0.85]])) / 0.05) ** 2))
    amounts = np.c_[rng.normal(1, 0.1, n_rows), rng.normal(1, interference, (n_rows, 3))]
    drift = rng.normal(size=(n_rows, 4)) @ np.vander(at, 4).T
    X = rng.lognormal(0, 0.5, (n_rows, 1)) * (amounts @ bands + 0.3 * drift)
    return X + rng.normal(0, 0.002, X.shape), zscore(amounts[:, 0]) + rng.normal(0, 0.1, n_rows)


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(2, 15), st.integers(0, 2), st.sampled_from(["none", "before", "after"]))
def test_preprocessing_is_scipys_filter_and_a_z_score_of_each_row(half, derivative, snv):
    X = np.random.default_rng(half).normal(size=(4, 50))
    steps = Preprocessing(np.arange(5, 50), 2 * half + 1, derivative, snv)
    spectra = zscore(X[:, 5:], axis=1) if snv == "before" else X[:, 5:]
    expected = savgol_filter(spectra, steps.width, 2, deriv=derivative)[:, steps.middles - 5]
    np.testing.assert_allclose(
        steps(X), zscore(expected, axis=1) if snv == "after" else expected, atol=1e-10
    )


def test_the_rounding_error_of_a_flat_or_straight_row_is_not_blown_up():
    X = np.array([np.full(40, 0.1), 0.3 + 0.7 * np.arange(40)])
    assert not Preprocessing(np.arange(40), 7, 2, "after")(X).any()


def test_spectra_are_found_between_other_columns_despite_a_dead_pixel_and_an_outlier():
    rng, (first, _), (second, _) = np.random.default_rng(0), scattered(40), scattered(40, 1)
    first[:, 30], first[3, 50] = rng.normal(0, 1e-6, 40), 1e9
    related = 100 * first[:, :1] + rng.normal(size=(40, 1))
    X = np.hstack([related, first, 1000 * second, rng.normal(size=(40, 3))])
    assert [(run[0], run[-1]) for run in find_spectra(X)] == [(1, 80), (81, 160)]


@pytest.mark.parametrize("common", [0, 1, 10])
def test_columns_in_no_order_are_no_spectrum_however_correlated(common):
    rng = np.random.default_rng(0)
    assert not find_spectra(rng.normal(size=(30, 500)) + common * rng.normal(size=(30, 1)))
    assert not find_spectra(rng.permutation(scattered(30)[0], axis=1))


def test_the_blend_follows_the_member_and_uses_the_columns_beside_a_spectrum(tmp_path):
    spectra, y = scattered(360)
    heat = np.random.default_rng(1).normal(size=360)
    X, y = np.c_[20 + 50 * heat, spectra], y + heat / 2
    model = AutoRegressor().fit(X[:60], y[:60])
    without = AutoRegressor(GENERAL).fit(X[:60], y[:60])
    assert rmse(model, X[60:], y[60:]) < 0.6 * rmse(without, X[60:], y[60:])
    assert model.member_weights_["spectra"] > 0.8
    (sentence,) = [text for text in describe_model(model).remarks if "Savitzky" in text]
    assert sentence.startswith("A total of 80 adjacent predictors")
    assert "SNV" in sentence.partition("went to")[2]
    save(model, tmp_path / "model.fewrows")
    np.testing.assert_array_equal(load(tmp_path / "model.fewrows").predict(X), model.predict(X))


def test_classes_and_times_gain_too():
    X, signal = scattered(380)
    labels = signal > 0
    assert AutoClassifier().fit(X[:80], labels[:80]).score(X[80:], labels[80:]) > 0.9
    time = np.random.default_rng(0).exponential(size=380) / np.exp(2 * signal)
    y = pd.DataFrame({"time": time, "event": np.arange(380) % 4 > 0})
    with_member, without = (
        model.fit(X[:80], y[:80]).score(X[80:], y[80:])
        for model in (AutoSurvival(), AutoSurvival(["deepboost", "vmatrix", "linear"]))
    )
    assert with_member > without + 0.03


def test_a_spectrum_beyond_the_columns_limits_keeps_its_shape():
    X, y = scattered(80)
    model = AutoRegressor("spectra").fit(X[:60], y[:60])
    assert not np.allclose(model.limits_(30 * X[60:]), 30 * X[60:])
    assert rmse(model, 30 * X[60:], y[60:]) < 0.4


def test_held_out_predictions_do_not_flatter_the_member():
    ratios = []
    for seed in range(6):
        X, y = scattered(340, seed)
        y += np.random.default_rng(seed + 9).normal(size=340)
        member = SpectraRegressor().fit(X[:40], y[:40])
        ratios.append(np.std(member.cv_predictions_ - y[:40]) / rmse(member, X[40:], y[40:]))
    assert 0.9 < np.mean(ratios) < 1.15


def test_a_table_without_spectra_is_fitted_as_if_there_were_no_such_member():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 20))
    y = X[:, 0] + rng.normal(size=40)
    model = AutoRegressor().fit(X, y)
    assert model.member_weights_ == AutoRegressor(GENERAL).fit(X, y).member_weights_
    assert "spectra" not in [member.name for member in describe_model(AutoRegressor()).members]
    with pytest.raises(InputError, match="does not suit spectra"):
        AutoRegressor("spectra").fit(X, y)


def test_a_saved_view_cannot_read_beyond_the_table():
    view = SpectraRegressor().fit(*scattered(20)).model_.expansions[0].view
    with pytest.raises(ValueError, match="must read columns"):
        replace(view, spectra=(replace(view.spectra[0], columns=np.arange(1, N_POINTS + 1)),))

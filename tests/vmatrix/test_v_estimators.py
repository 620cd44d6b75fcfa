import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris, make_moons
from sklearn.metrics import log_loss

from fewrows import (
    EpsilonVSVC,
    VMatrixClassifier,
    VMatrixClassifierCV,
    VMatrixRegressorCV,
    v_matrix,
)
from fewrows.core.errors import InputError

SELF_TUNING = [
    VMatrixClassifierCV(),
    VMatrixClassifierCV(1),
    VMatrixClassifierCV(max_exact_rows=1, n_landmarks=25),
]
ESTIMATORS = [
    *SELF_TUNING,
    VMatrixClassifierCV(invariants="first_moments"),
    VMatrixClassifier(),
    EpsilonVSVC("weighted"),
    EpsilonVSVC("fredholm"),
]


def awkward_tables():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(24, 3)), np.arange(24) % 2
    return {
        "duplicate rows": (np.tile(X[:5], (5, 1))[:24], y),
        "ties": (X.round(), y),
        "constant column": (np.c_[X, np.full(24, 0.1)], y),
        "identical rows": (np.full((24, 3), 0.1), y),
        "one-row class": (X, np.r_[2, y[1:]]),
        "two rows": (X[:2], y[:2]),
        "only indicators": (1.0 * (X > 0), y),
        "huge values": (1e12 * X + 1e15, y),
        "2,000 columns": (rng.normal(size=(24, 2000)), y),
        "12 classes": (X, np.arange(24) // 2),
    }


@pytest.fixture
def table(rng):
    X = rng.normal(size=(60, 4))
    return X, np.digitize(X[:, 0] + X[:, 1] ** 2 + rng.normal(0, 0.5, 60), [0, 1.5])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("name", awkward_tables())
def test_awkward_tables_give_probabilities(model, name):
    X, y = awkward_tables()[name]
    proba = clone(model).fit(X, y).predict_proba(np.vstack([X, X + 1e6]))
    assert np.isfinite(proba).all()
    assert_allclose(proba.sum(axis=1), 1)


@pytest.mark.parametrize("model", ESTIMATORS, ids=repr)
def test_every_estimator_learns_iris_and_returns_its_labels(model):
    iris = load_iris()
    X, y = iris.data, iris.target_names[iris.target]
    model = clone(model).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.9
    assert log_loss(y[1::2], model.predict_proba(X[1::2])) < 0.3


@pytest.mark.parametrize("model", SELF_TUNING, ids=repr)
def test_probabilities_ignore_units_and_signs_and_follow_relabelling(table, model):
    X, y = table
    expected = clone(model).fit(X, y).predict_proba(X + 0.1)
    units = np.array([-1, 1e6, -1e-4, 3])
    changed = clone(model).fit(X * units + 5, 2 - y).predict_proba((X + 0.1) * units + 5)
    assert_allclose(changed[:, ::-1], expected, atol=1e-7)


@pytest.mark.parametrize("invariants", [None, "first_moments"])
def test_weights_equal_copies_that_are_held_out_together(rng, table, invariants):
    X, y = table
    counts = rng.integers(4, size=len(y))
    copies = np.repeat(np.arange(len(y)), counts)
    weighted = VMatrixClassifierCV(invariants=invariants).fit(X, y, sample_weight=counts)
    repeated = VMatrixClassifierCV(invariants=invariants).fit(X[copies], y[copies], groups=copies)
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-5)
    assert_allclose(weighted.cv_proba_[copies], repeated.cv_proba_, atol=1e-5)
    assert_allclose(weighted.cv_proba_[counts == 0], weighted.predict_proba(X[counts == 0]))


@pytest.mark.parametrize("model", SELF_TUNING[:2], ids=repr)
def test_groups_stop_replicates_from_passing_as_signal(rng, model):
    subjects = np.repeat(np.arange(40), 4)
    X = rng.normal(size=(40, 5))[subjects] + 0.01 * rng.normal(size=(160, 5))
    y = subjects % 2
    assert log_loss(y, clone(model).fit(X, y).cv_proba_) < 0.1
    assert log_loss(y, clone(model).fit(X, y, groups=subjects.astype(str)).cv_proba_) > 0.55


@pytest.mark.parametrize(("given", "used"), [(1 / 60, 1), (1e9, 10)])
def test_shares_and_survey_weights_are_rescaled(table, given, used):
    actual, expected = (
        VMatrixClassifierCV().fit(*table, sample_weight=np.full(60, weight)).cv_proba_
        for weight in (given, used)
    )
    assert_allclose(actual, expected, atol=1e-8)


def test_a_single_group_falls_back_to_rows(table):
    grouped = VMatrixClassifierCV().fit(*table, groups=["a"] * 60)
    assert_array_equal(grouped.cv_proba_, VMatrixClassifierCV().fit(*table).cv_proba_)


def test_noise_scores_near_the_class_entropy_with_a_positive_slope(rng):
    losses = []
    for X in rng.normal(size=(15, 220, 5)):
        y = np.arange(220) % 2
        model = VMatrixClassifierCV().fit(X[:20], y[:20])
        assert model.model_.calibration.slope > 0
        losses.append(log_loss(y[20:], model.predict_proba(X[20:])))
    assert np.mean(losses) == pytest.approx(np.log(2), abs=0.1)


@pytest.mark.parametrize("kind", ["discrete", "repeated", "wide"])
def test_the_held_out_loss_tracks_the_loss_on_fresh_rows(rng, kind):
    gaps = []
    for _ in range(12):
        X = rng.normal(size=(360, 150 if kind == "wide" else 3))
        X = 1.0 * (X > 0) if kind == "discrete" else X
        y = X[:, 0] - X[:, 1] + rng.logistic(size=360) > 0
        rows = rng.integers(80, size=360) if kind == "repeated" else np.arange(360)
        train, fresh = rows[:60], rows[60:]
        model = VMatrixClassifierCV().fit(X[train], y[train])
        fresh_loss = log_loss(y[fresh], model.predict_proba(X[fresh]))
        gaps.append(log_loss(y[train], model.cv_proba_) - fresh_loss)
    # The calibration sees all 60 rows, which is worth up to 0.06; the rest is sampling error.
    assert -0.1 < np.mean(gaps) < 0.05


def test_the_low_rank_path_is_exact_when_every_row_is_a_landmark(table):
    X, y = table
    exact, low_rank = VMatrixClassifierCV(1), VMatrixClassifierCV(max_exact_rows=10)
    assert_allclose(low_rank.fit(X, y).cv_proba_, exact.fit(X, y).cv_proba_, atol=1e-5)
    assert_allclose(low_rank.predict_proba(X + 0.2), exact.predict_proba(X + 0.2), atol=1e-5)


def test_many_rows_are_fitted_and_predicted_without_a_square_matrix():
    X, y = make_moons(6000, noise=0.2, random_state=0)
    tracemalloc.start()
    model = VMatrixClassifierCV(n_landmarks=100).fit(X, y)
    accuracy = model.score(np.tile(X, (10, 1)), np.tile(y, 10))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.96
    assert peak < 8 * len(X) ** 2 / 8
    assert model.kernel_weights_["linear"] == 0
    assert sum(model.kernel_weights_.values()) == pytest.approx(1)


def test_v_is_used_on_few_rows_or_with_unlabelled_rows():
    X, y = make_moons(250, noise=0.2, random_state=0)
    assert VMatrixClassifierCV().fit(X[:100], y[:100]).v_shrinkage_ == pytest.approx(1 / 6)
    assert VMatrixClassifierCV().fit(X, y).v_shrinkage_ == 1
    here, there = (VMatrixClassifierCV().fit(X, y, X + shift) for shift in (0, 1))
    assert here.v_shrinkage_ == pytest.approx(1 / 3)
    assert np.abs(here.cv_proba_ - there.cv_proba_).max() > 0.01
    with pytest.raises(ValueError, match="max_exact_rows=100"):
        VMatrixClassifierCV(max_exact_rows=100).fit(X, y, X)


@pytest.mark.parametrize("noise", [0.1, 0.6])
def test_penalties_by_decades_do_as_well_as_whole_paths(monkeypatch, noise):
    X, y = make_moons(1260, noise=noise, random_state=0)
    by_decades = VMatrixClassifierCV().fit(X[:260], y[:260])
    monkeypatch.setattr("fewrows.vmatrix.solver.FEW_ROWS", 260)
    whole = VMatrixClassifierCV().fit(X[:260], y[:260])
    actual, expected = (log_loss(y[260:], m.predict_proba(X[260:])) for m in (by_decades, whole))
    assert actual != expected
    assert actual == pytest.approx(expected, abs=0.01)


def test_a_faint_peak_under_strong_scatter_is_found(rng):
    wavelengths, y = np.linspace(0, 1, 100), np.arange(140) % 2
    scatter = rng.lognormal(0, 0.5, (140, 4)) @ np.vander(wavelengths, 4).T
    peak = 0.01 * np.exp(-(((wavelengths - 0.5) / 0.05) ** 2))
    X = scatter + y[:, None] * peak + rng.normal(0, 1e-3, scatter.shape)
    model = VMatrixClassifierCV().fit(X[:40], y[:40])
    assert model.kernel_weights_["linear, unclipped"] > 0.9
    assert model.score(X[40:], y[40:]) > 0.95


def test_the_tuned_model_keeps_its_invariants(table):
    X, y = table
    scores = VMatrixClassifierCV(invariants="first_moments").fit(X, y).predict_raw_proba(X)
    assert_allclose(X.T @ scores / len(X), X.T @ np.eye(3)[y] / len(X), atol=1e-3)


@pytest.mark.parametrize(
    ("fit", "remedy"),
    [
        (VMatrixClassifier().fit, "VMatrixClassifierCV"),
        (EpsilonVSVC().fit, "VMatrixClassifierCV"),
        (VMatrixClassifierCV(max_exact_rows=10**6).fit, "max_exact_rows"),
        (VMatrixClassifierCV(n_landmarks=10**6).fit, "n_landmarks"),
        (lambda X, y: v_matrix(X), "VMatrixClassifierCV"),
    ],
)
def test_a_size_that_will_not_fit_is_refused_with_the_remedy(rng, fit, remedy):
    with pytest.raises(InputError, match=f"100,000 rows.*GB.*{remedy}"):
        fit(rng.normal(size=(100_000, 2)), np.arange(100_000) % 2)


@pytest.mark.parametrize(
    ("estimator", "name", "value"),
    [
        (VMatrixClassifier, "kernel", "sigmoid"),
        (VMatrixClassifier, "alpha", 0),
        (VMatrixClassifier, "gamma", "auto"),
        (VMatrixClassifier, "degree", 1.5),
        (VMatrixClassifier, "coef0", -1),
        (VMatrixClassifier, "v_shrinkage", 2),
        (VMatrixClassifier, "v_kernel", "box"),
        (VMatrixClassifier, "invariants", "third_moments"),
        (VMatrixClassifier, "invariants", lambda X: X[0]),
        (VMatrixClassifier, "kernel", lambda A, B: A),
        (VMatrixClassifier, "kernel", "precomputed"),
        (VMatrixClassifierCV, "v_shrinkage", 0),
        (VMatrixClassifierCV, "n_landmarks", 0),
        (VMatrixClassifierCV, "two_sided", "no"),
        (EpsilonVSVC, "risk", "hinge"),
        (EpsilonVSVC, "epsilon", 0.5),
        (EpsilonVSVC, "C", np.nan),
    ],
)
def test_a_bad_parameter_is_named(table, estimator, name, value):
    with pytest.raises(ValueError, match=name):
        estimator(**{name: value}).fit(*table)


def test_records_refuse_parts_that_do_not_fit_together(table):
    average = VMatrixClassifierCV().fit(*table).model_
    with pytest.raises(ValueError, match="every column"):
        replace(average, n_features=5)
    with pytest.raises(ValueError, match="coefficients"):
        replace(average.expansions[0], kernels=())
    X, y = table
    machine = VMatrixClassifier("precomputed").fit(X @ X.T, y).model_
    with pytest.raises(ValueError, match="support"):
        replace(machine, support=machine.support + 1)


@pytest.mark.parametrize("model", [*ESTIMATORS[-4:], VMatrixRegressorCV()], ids=repr)
def test_an_explanation_starts_from_a_row_amid_the_data(table, model):
    X, y = table
    assert_allclose(clone(model).fit(X + 100, y)._typical_row(), 100, atol=0.5)

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.decomposition import KernelPCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale

from benchmarks.mixtures_paper import make_ring
from fewrows import MixtureOfExpertsClassifier as Classifier
from fewrows import MixtureOfExpertsClassifierCV as ClassifierCV
from fewrows import MixtureOfExpertsRegressor as Regressor
from fewrows.mixtures.features import fit_kernel_basis
from fewrows.mixtures.kernels import KernelChoice

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
CLASSIFIERS = pytest.mark.parametrize("estimator", [Classifier, ClassifierCV])


@pytest.fixture
def xor(rng):
    X = rng.normal(size=(500, 4))
    y = X[:, 0] * X[:, 1] > 0
    return X[:200], y[:200], X[200:], y[200:]


@CLASSIFIERS
def test_ring_is_learned_and_its_plane_found(estimator):
    X, y = make_ring(0, 400)
    model = estimator().fit(X[::4], y[::4])
    assert model.score(X[1::4], y[1::4]) > 0.8
    assert LogisticRegression().fit(X[::4], y[::4]).score(X[1::4], y[1::4]) < 0.65
    plane = np.linalg.svd(X[:, :50] - X[:, :50].mean(axis=0), full_matrices=False)[0][:, :2]
    found = np.linalg.qr(model.transform(X)[:, :2])[0]
    assert np.linalg.svdvals(plane.T @ found).min() > 0.9


@pytest.mark.parametrize(
    "options",
    [
        {"solver": "apg"},
        {"solver": "em"},
        {"penalty": "l1"},
        {"penalty": "l1", "solver": "em"},
        {"penalty": None},
        {"kernel": "rbf"},
        {"kernel": "poly"},
        {"kernel": "rbf", "max_rank": 30},
    ],
    ids=str,
)
def test_every_variant_learns_xor(xor, options):
    model = Classifier(8, n_starts=2, **options).fit(*xor[:2])
    assert model.score(*xor[2:]) > 0.85
    assert len(model.components_) <= model.max_rank
    assert all(curve[-1] < curve[0] for curve in model.objective_curves_)


def test_one_expert_is_ridge_logistic_regression(rng):
    X = scale(rng.normal(size=(200, 4)))
    y = X[:, 0] + rng.normal(size=200) > 0
    model = Classifier(1, expert_strength=0.2, n_starts=1, tol=1e-12).fit(X, y)
    penalty = 0.2 * np.linalg.norm(X.T @ (y - y.mean()))
    length = np.linalg.norm(model.model_.mixtures[0].coef[1])
    ridge = LogisticRegression(C=length / penalty, tol=1e-10).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), ridge.predict_proba(X), atol=1e-4)


def test_a_linear_kernel_gives_the_linear_model(rng):
    X = rng.normal(size=(80, 4))
    y = X[:, 0] + rng.normal(size=80) > 0
    plain, kernel = (
        Classifier(1, n_starts=1, tol=1e-12, **options).fit(X[:60], y[:60]).predict_proba(X[60:])
        for options in ({}, {"kernel": "poly", "degree": 1})
    )
    np.testing.assert_allclose(kernel, plain, atol=1e-5)


def test_kernel_features_are_kernel_principal_components(rng):
    X, new = scale(rng.normal(size=(30, 3))), rng.normal(size=(5, 3))
    basis = fit_kernel_basis(
        X, np.full(30, 1 / 30), None, np.arange(30), KernelChoice("rbf", 1.5, 1, 15), 0
    )
    expected = KernelPCA(15, kernel="rbf", gamma=0.5).fit(X).transform(new)
    np.testing.assert_allclose(np.abs(basis(new)), np.abs(expected), atol=1e-7)


def test_l1_drops_columns_exactly_and_strengths_act_separately(xor):
    sparse = Classifier(4, penalty="l1", n_starts=1, gate_strength=0.5, expert_strength=0.5)
    X, y, _, _ = xor
    assert not sparse.fit(X, X[:, 0] > 0).components_[:, 1:].any()
    ungated = Classifier(4, solver="apg", n_starts=1, gate_strength=1e3).fit(X, y)
    assert np.ptp(ungated.gate_weights(X), axis=0).max() < 1e-12
    assert ungated.model_.mixtures[0].coef.any()


@pytest.mark.parametrize("kernel", [None, "rbf"])
def test_what_was_learned_is_consistent(xor, kernel, monkeypatch):
    X, y, new, _ = xor
    model = Classifier(n_starts=3, kernel=kernel).fit(X, y)
    proba, shared, gate = model.predict_proba(new), model.transform(new), model.gate_weights(new)
    np.testing.assert_allclose(model.transform(X).mean(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(model.model_.proba_in_plane(shared), proba)
    assert gate.shape == (len(new), model.n_live_experts_.sum())
    np.testing.assert_allclose(gate[:, : model.n_live_experts_[0]].sum(axis=1), 1 / 3)
    assert model.gate_weights(X).sum(axis=0).min() >= 1 / 3
    monkeypatch.setattr("fewrows.core.chunks._CHUNK_CELLS", 500)
    np.testing.assert_allclose(model.predict_proba(new), proba)


@pytest.mark.parametrize("estimator", [Classifier, Regressor])
def test_whole_weights_equal_repeated_rows_in_any_order(xor, rng, estimator):
    X, y, new, _ = xor
    counts = rng.integers(0, 3, len(y))
    rows = rng.permutation(np.arange(len(y)).repeat(counts))
    weighted = estimator(n_starts=2).fit(X, y, sample_weight=counts)
    repeated = estimator(n_starts=2).fit(X[rows], y[rows])
    np.testing.assert_array_equal(weighted.gate_weights(new), repeated.gate_weights(new))


@CLASSIFIERS
def test_the_seed_decides_the_fit(xor, estimator):
    first, again, other = (
        estimator(random_state=seed).fit(*xor[:2]).predict_proba(xor[2]) for seed in (0, 0, 1)
    )
    assert (first == again).all()
    assert (first != other).any()


@given(
    n_rows=st.integers(2, 12),
    n_columns=st.integers(1, 20),
    n_classes=st.integers(2, 12),
    size=st.sampled_from([0.0, 1e-12, 1.0, 1e12]),
    options=st.sampled_from([{}, {"kernel": "rbf"}, {"kernel": "poly"}, {"penalty": "l1"}]),
)
def test_tiny_and_degenerate_tables_give_finite_results(
    n_rows, n_columns, n_classes, size, options
):
    X = size * (np.random.default_rng(0).normal(size=(n_rows, n_columns)) + 0.1)
    y = np.arange(n_rows) % n_classes
    far = np.vstack([X, 1e6 * X + 1])
    for estimator in (Classifier, ClassifierCV):
        proba = estimator(20, n_starts=1, tol=0.01, **options).fit(X, y).predict_proba(far)
        np.testing.assert_allclose(proba.sum(axis=1), 1)
        assert proba.min() > 0
    mean, std = Regressor(20, n_starts=1, **options).fit(X, size * y).predict(far, return_std=True)
    assert np.isfinite(mean).all()
    assert (std > 0).all()


@CLASSIFIERS
def test_xor_corners_have_no_linear_signal_and_are_still_learned(estimator):
    X = np.tile([[0.0, 0], [0, 1], [1, 0], [1, 1]], (10, 1))
    y = X[:, 0] != X[:, 1]
    assert estimator().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("solver", ["lbfgs", "apg", "em"])
def test_stopping_short_warns(xor, solver):
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert Classifier(4, solver=solver, max_iter=2, n_starts=1).fit(*xor[:2]).n_iter_ == 2


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (Classifier, {"n_experts": 0}),
        (Classifier, {"n_starts": 1.5}),
        (Classifier, {"solver": "lbfgs", "penalty": "l1"}),
        (Classifier, {"kernel": "linear"}),
        (Classifier, {"gate_strength": np.nan}),
        (Regressor, {"degree": 11}),
        (ClassifierCV, {"penalty": None}),
        (ClassifierCV, {"strengths": []}),
        (ClassifierCV, {"gate_ratio": 0}),
        (ClassifierCV, {"cv": 1}),
    ],
)
def test_a_bad_parameter_is_named(xor, estimator, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        estimator(**options).fit(*xor[:2])


def test_tuning_follows_the_data(rng):
    X = rng.normal(size=(300, 8))
    assert ClassifierCV().fit(X, rng.integers(0, 2, 300)).strength_ >= 0.1
    assert ClassifierCV().fit(X, X[:, 0] > 0).strength_ <= 0.03
    model = ClassifierCV(kernel=[None, "poly"], degrees=2, n_starts=1)
    assert model.fit(X, (X**2).sum(axis=1) > 7.3).kernel_ == "poly"


@pytest.mark.parametrize("penalty", ["trace", "l1"])
def test_held_out_probabilities_are_good_on_three_classes(penalty):
    X, y = load_wine(return_X_y=True)
    model = ClassifierCV(4, penalty=penalty, n_starts=1).fit(X, y)
    assert log_loss(y, model.predict_proba(X)) < log_loss(y, model.cv_proba_) < 0.2


@pytest.mark.parametrize("seed", [2, 6])
def test_wide_noise_is_not_fitted_at_the_weakest_penalty(seed):
    """On these tables the held-out loss leaps at the second strength, and then falls."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(1060, 200)), rng.random(1060) < 0.5
    model = ClassifierCV().fit(X[:60], y[:60])
    assert log_loss(y[60:], model.predict_proba(X[60:])) < log_loss(y[:60], model.cv_proba_) + 0.2


def test_a_held_out_row_does_not_reach_its_fold(xor):
    X, y, _, _ = xor
    model = ClassifierCV(strengths=0.03, cv=KFold(2))
    before = model.fit(X, y).cv_proba_
    X[0], y[:100] = 1e3, ~y[:100]
    np.testing.assert_array_equal(model.fit(X, y).cv_proba_[1:100], before[1:100])


def test_groups_are_held_out_whole(rng):
    groups = np.arange(40).repeat(5)
    X, y = rng.normal(size=(40, 60))[groups], (np.arange(40) % 2)[groups]
    assert log_loss(y, ClassifierCV().fit(X, y).cv_proba_) < 0.2
    assert log_loss(y, ClassifierCV().fit(X, y, groups=groups).cv_proba_) > 0.5
    lone = ClassifierCV().fit(X, y, groups=np.zeros(200))
    assert lone.score(X, y) == 1
    with pytest.raises(ValueError, match="divides a group"):
        ClassifierCV(cv=list(KFold(3).split(X))).fit(X, y, groups=groups)


def test_the_chosen_kernel_parameters_are_shown(rng):
    X, y = rng.normal(size=(30, 2)), np.arange(30) % 2
    rbf = ClassifierCV(kernel="rbf", gammas=0.7).fit(X, y)
    poly = ClassifierCV(kernel="poly", degrees=3).fit(X, y)
    assert (rbf.gamma_, rbf.degree_, poly.gamma_, poly.degree_) == (0.7, None, None, 3)


def test_regressor_finds_two_regimes_and_their_noise(rng):
    X = rng.normal(size=(1600, 3))
    right = X[:, 0] > 0
    y = 1e6 + 100 * (2 * np.abs(X[:, 0]) + np.where(right, 1.0, 0.2) * rng.normal(size=1600))
    model = Regressor().fit(X[:600], y[:600])
    mean, std = model.predict(X[600:], return_std=True)
    assert model.score(X[600:], y[600:]) > 0.65
    assert np.median(std[right[600:]]) == pytest.approx(100, rel=0.2)
    assert np.median(std[~right[600:]]) < 40
    assert 0.92 < np.mean(np.abs(y[600:] - mean) < 1.96 * std) < 0.995


@pytest.mark.parametrize("kernel", [None, "rbf"])
def test_regressor_is_not_overconfident_where_it_could_interpolate(rng, kernel):
    X = rng.normal(size=(400, 100))
    y = X[:, :5].sum(axis=1) + rng.normal(size=400)
    mean, std = Regressor(kernel=kernel).fit(X[:60], y[:60]).predict(X[60:], return_std=True)
    assert np.mean(np.abs(y[60:] - mean) < 1.96 * std) > 0.85


def test_records_refuse_parts_that_do_not_fit(xor):
    record = Classifier(n_starts=1).fit(*xor[:2]).model_
    (mixture,) = record.mixtures
    for damage in (
        lambda: replace(mixture, n_experts=0),
        lambda: replace(record, mixtures=(), descents=()),
        lambda: replace(record, mixtures=(replace(mixture, coef=mixture.coef[:, :1]),)),
        lambda: replace(record.features, components=record.features.components[:, :1]),
    ):
        with pytest.raises(ValueError, match=r"need|differ"):
            damage()


def test_predicting_does_not_import_numba(xor):
    script = (
        "import pickle, sys, fewrows; fewrows.MultiTaskRegressor;"
        "pickle.load(sys.stdin.buffer).predict([[0] * 4]); print('numba' in sys.modules)"
    )
    model = pickle.dumps(ClassifierCV().fit(*xor[:2]))
    done = subprocess.run([sys.executable, "-c", script], input=model, capture_output=True)
    assert done.stdout.strip() == b"False"

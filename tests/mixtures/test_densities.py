from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import multivariate_normal, multivariate_t
from sklearn.datasets import load_wine
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold
from sklearn.utils.estimator_checks import check_estimator

from fewrows.mixtures import density_fit
from fewrows.mixtures.density_classifier import ClassDensityClassifier as Densities
from fewrows.mixtures.density_fit import fit_densities

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def wine(rng):
    X, y = load_wine(return_X_y=True)
    order = rng.permutation(len(y))
    return X[order], y[order]


def test_scikit_learn_conventions():
    check_estimator(Densities(cv=2), on_skip=None)


def test_every_candidate_is_bayes_rule_on_scipys_t_densities(wine):
    X, y = wine
    model = fit_densities(X, y, np.ones(len(y)), 3)
    Z, sizes = model.features(X)[0], np.bincount(y)
    scatter = np.array([(sizes[c] - 1) * np.cov(Z[y == c].T) for c in range(3)])
    pooled = scatter.sum(axis=0) / (len(y) - 3)
    own = 0.9 * (scatter + pooled) / sizes[:, None, None] + 0.1 * pooled
    log_densities = [
        [
            multivariate_t(Z[y == c].mean(axis=0), shapes[c] + ridge * np.eye(13), df=12).logpdf(Z)
            for c in range(3)
        ]
        for shapes, ridge in product([[pooled] * 3, own], model.ridges)
    ]
    expected = [
        softmax(power * np.array(scores) + np.log(sizes + 0.5)[:, None], axis=0)
        for power, scores in product(model.powers, log_densities)
    ]
    np.testing.assert_allclose(model.candidate_proba(model.scores(X)), expected, atol=1e-9)


def test_normal_classes_of_different_spread_come_near_the_bayes_loss(rng):
    laws = [multivariate_normal([0, 0, 0], 1), multivariate_normal([1, 0, 0], [4, 4, 0.25])]
    y = np.arange(3000) % 2
    X = np.where(y[:, None], laws[1].rvs(3000, rng), laws[0].rvs(3000, rng))
    best = softmax(np.column_stack([law.logpdf(X[400:]) for law in laws]), axis=1)
    proba = Densities().fit(X[:400], y[:400]).predict_proba(X[400:])
    assert log_loss(y[400:], proba) < 1.1 * log_loss(y[400:], best)


def test_a_faint_band_under_large_baselines_is_found(rng):
    y = np.arange(160) % 3
    X = rng.normal(size=(160, 4)) @ rng.normal(size=(4, 120)) + 2e-3 * rng.normal(size=(160, 120))
    X += 0.02 * rng.normal(size=(3, 120))[y]
    assert Densities().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.95


def test_certainty_only_falls_beyond_the_data(wine, rng):
    X, y = wine
    model = Densities().fit(X, y)
    densities = model.model_.densities
    directions = rng.normal(size=(50, 13))
    directions *= X.std(axis=0) / np.linalg.norm(directions, axis=1, keepdims=True)
    edge = densities.features.radius * directions
    rays = [X.mean(axis=0) + times * edge for times in (1.01, 1.5, 3, 10, 1e6)]
    leads = [np.ptp(densities.scores(rows), axis=1) for rows in rays]
    assert (np.diff(leads, axis=0) < 0).all()
    shares = np.tile(np.bincount(y) / len(y), (50, 1))
    np.testing.assert_allclose(model.predict_proba(rays[-1]), shares, atol=0.002)


def test_a_held_out_row_does_not_reach_its_fold(rng):
    X, y = rng.normal(size=(60, 80)), np.arange(60) % 2
    model = Densities(cv=list(KFold(2).split(X))[:1])
    before = model.fit(X, y).cv_proba_
    X[0], y[:30] = 1e3, 1 - y[:30]
    np.testing.assert_array_equal(model.fit(X, y).cv_proba_[1:30], before[1:30])


def test_groups_are_held_out_whole(rng):
    groups = np.arange(30).repeat(5)
    X, y = rng.normal(size=(30, 40))[groups], groups % 2
    assert log_loss(y, Densities().fit(X, y).cv_proba_) < 0.2
    assert log_loss(y, Densities().fit(X, y, groups=groups).cv_proba_) > 0.55


def test_randomised_components_serve_as_well_as_exact_ones(rng, monkeypatch):
    y = np.arange(200) % 2
    X = (rng.normal(size=(200, 5)) + y[:, None]) @ rng.normal(size=(5, 70))
    exact = Densities(cv=3).fit(X, y).predict_proba(X)
    monkeypatch.setattr(density_fit, "_MAX_EXACT_SIDE", 10)
    np.testing.assert_allclose(Densities(cv=3).fit(X, y).predict_proba(X), exact, atol=0.01)


@given(
    n_rows=st.integers(2, 12),
    n_columns=st.sampled_from([1, 5, 70]),
    n_classes=st.integers(2, 6),
    size=st.sampled_from([0.0, 1e-12, 1.0, 1e12]),
)
def test_tiny_and_degenerate_tables_give_probabilities(n_rows, n_columns, n_classes, size):
    X = size * np.random.default_rng(0).normal(size=(n_rows, n_columns))
    model = Densities(cv=3).fit(X, np.arange(n_rows) % n_classes)
    for proba in (model.cv_proba_, model.predict_proba(np.vstack([X, 1e6 * X + 1]))):
        np.testing.assert_allclose(proba.sum(axis=1), 1)
        assert proba.min() > 0


def test_a_class_of_two_rows_is_reported_as_held(wine):
    X, y = wine
    assert not Densities().fit(X, y)._describe().holds_rows
    assert Densities().fit(X, np.r_[3, 3, y[2:]])._describe().holds_rows


def test_records_refuse_parts_that_do_not_fit(wine):
    record = Densities().fit(*wine).model_
    densities = record.densities
    for part, change in (
        (record, {"weights": record.weights[1:]}),
        (densities, {"centers": densities.centers[:, 1:]}),
        (densities, {"ridges": -densities.ridges}),
        (densities.features, {"components": densities.features.components[:, 1:]}),
    ):
        with pytest.raises(ValueError, match=r"one weight|differ|positive"):
            replace(part, **change)

"""Held-out predictions are as good as those of fresh rows, and no better."""

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from fewrows import DeepBoostClassifier
from fewrows.deepboost import solver
from fewrows.deepboost.bags import DealtRows
from fewrows.deepboost.settings import classifier_settings
from tests.deepboost.oracles import grid_table


def yes_no_table(rng, n_rows):
    X = rng.integers(0, 2, (n_rows, 3)).astype(float)
    return X, (2 * X[:, 0] + X[:, 1] - 1.5 + rng.logistic(size=n_rows) > 0).astype(int)


@pytest.mark.parametrize("options", [{}, {"base": "monomials"}, {"loss": "hinge"}], ids=str)
def test_a_repeated_pattern_is_not_held_out_by_its_label(rng, options):
    (X, y), (X_new, y_new) = yes_no_table(rng, 300), yes_no_table(rng, 3000)
    model = DeepBoostClassifier(n_folds=10, n_bags=10, n_rounds=15, **options).fit(X, y)
    fresh = model.predict_proba(X_new)
    assert roc_auc_score(y, model.cv_proba_[:, 1]) > 0.62
    assert log_loss(y, model.cv_proba_) == pytest.approx(log_loss(y_new, fresh), abs=0.1)


@pytest.mark.parametrize("as_counts", [False, True])
def test_the_hinge_is_calibrated_on_repeated_patterns(rng, as_counts):
    (X, y), (X_new, y_new) = yes_no_table(rng, 300), yes_no_table(rng, 3000)
    rows, counts = np.unique(np.c_[X, y], axis=0, return_counts=True)
    table = (rows[:, :3], rows[:, 3], counts) if as_counts else (X, y)
    model = DeepBoostClassifier("hinge", n_rounds=15).fit(*table)
    assert log_loss(y_new, model.predict_proba(X_new)) < 0.61


def test_a_weighted_row_is_held_out_whole(rng):
    X, y = rng.normal(size=(200, 5)), np.arange(200) % 2
    model = DeepBoostClassifier(n_folds=5, n_bags=5).fit(X, y, np.full(200, 20))
    assert roc_auc_score(y, model.cv_proba_[:, 1]) < 0.6


def test_a_folds_labels_do_not_calibrate_its_own_probabilities(rng):

    params = DeepBoostClassifier("hinge", n_folds=3, n_bags=3).get_params()
    settings = classifier_settings(params, n_features=1, n_classes=2)
    scores, y = rng.normal(size=(30, 2)), rng.integers(0, 2, 30)
    folds = DealtRows(np.arange(30), np.ones(30), np.arange(30) % 3)
    first = folds.fold == 0
    before, after = (solver._fit_link(settings, scores, z, folds)[1] for z in (y, y ^ first))
    np.testing.assert_array_equal(before[first], after[first])
    assert not np.allclose(before[~first], after[~first])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"loss": "exponential"},
        {"base": "monomials"},
        {"loss": "hinge"},
        {"multiclass": "maxsum"},
    ],
    ids=str,
)
def test_a_class_of_zero_weight_is_listed_but_never_expected(options):
    X, y = grid_table(3, n_rows=90)
    model = DeepBoostClassifier(n_bags=3, n_folds=3, n_rounds=15, **options).fit(X, y, y != 1)
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.cv_proba_.shape == (90, 3)
    calibrated = "hinge" in options.values() or "maxsum" in options.values()
    assert model.predict_proba(X)[:, 1].mean() < (0.06 if calibrated else 1e-4)
    assert model.score(X[y != 1], y[y != 1]) > 0.85

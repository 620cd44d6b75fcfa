import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from fewrows import AutoClassifier, AutoRegressor
from fewrows.blend.screening import cross_screen, is_mostly_noise, noise_columns
from fewrows.core.training import TrainingRows


def table(rng, shifts, n_rows=150):
    y = np.arange(n_rows) % 2
    return rng.normal(size=(n_rows, len(shifts))) + np.outer(y, shifts), y


@pytest.mark.parametrize(
    "shifts",
    [[0] * 100, [0.4] * 100, [2] + [0.25] * 100, [2] + [0] * 8],
    ids=["all noise", "all weak", "one strong and many weak", "few columns"],
)
def test_nothing_is_screened_out_without_clear_evidence(rng, shifts):
    assert not is_mostly_noise(*table(rng, shifts))


def test_noise_is_hidden_from_all_but_the_trees_and_the_blend_gains(rng):
    shifts = [1.5] * 3 + [0] * 200
    (X, y), (X_new, y_new) = table(rng, shifts), table(rng, shifts, 1000)
    model = AutoClassifier().fit(X, y)
    assert model.noise_columns_.min() >= 3
    assert len(model.noise_columns_) > 190

    altered = X_new.copy()
    altered[:, model.noise_columns_] += 5
    before, after = model.predict_member_proba(X_new), model.predict_member_proba(altered)
    unmoved = [name for name in before if np.allclose(before[name], after[name])]
    assert unmoved == ["vmatrix", "mixture", "densities"]

    unscreened = AutoClassifier().fit(X, y, groups=np.arange(len(y)))
    assert not unscreened.noise_columns_.size
    ours, theirs = (log_loss(y_new, m.predict_proba(X_new)) for m in (model, unscreened))
    assert ours < 0.9 * theirs


def test_a_folds_columns_are_chosen_without_its_rows(rng):
    X, y = table(rng, [2, 0.6, 0.6, 0.6] + [0] * 60)
    test, hidden = cross_screen(TrainingRows(X, y, np.ones(150), None, 2), 0).folds[0]
    X[test, 10] += 9 * y[test] - 4.5
    after = cross_screen(TrainingRows(X, y, np.ones(150), None, 2), 0)
    assert 10 not in after.hidden
    np.testing.assert_array_equal(after.folds[0][1], hidden)


def test_the_screen_does_not_flatter_the_held_out_probabilities(rng, monkeypatch):
    monkeypatch.setattr("fewrows.blend.screening.is_mostly_noise", lambda X, y: True)
    aucs = []
    for _ in range(4):
        X, y = table(rng, [0] * 200, 60)
        model = AutoClassifier(["deepboost", "vmatrix"]).fit(X, y)
        assert len(model.noise_columns_) > 190
        aucs.append(roc_auc_score(y, model.members_["vmatrix"].cv_proba_[:, 1]))
    assert np.mean(aucs) < 0.6  # The best of 200 columns has about 0.72 on the rows that chose it.


def test_a_number_is_screened_too_and_every_member_stays_honest(rng):
    X = rng.normal(size=(500, 60))
    y = 100 + 20 * X[:, 0] + 10 * rng.normal(size=500)
    model = AutoRegressor().fit(X[:100], y[:100])
    assert len(model.noise_columns_) > 50
    fresh = model._member_predictions(X[100:])
    for name, member in model.members_.items():
        ratio = np.std(member.cv_predictions_ - y[:100]) / np.std(fresh[name] - y[100:])
        assert 0.85 < ratio < 1.3


@pytest.mark.parametrize("as_classes", [False, True])
def test_a_column_with_a_u_shaped_effect_is_not_hidden(rng, as_classes):
    X = rng.normal(size=(200, 300))
    X[:, 1] = np.linspace(-2, 2, 200)
    y = X[:, 0] + X[:, 1] ** 2 + 0.3 * rng.normal(size=200)
    model = AutoClassifier().fit(X, y > 1.3) if as_classes else AutoRegressor().fit(X, y)
    assert model.noise_columns_.min() >= 2
    assert len(model.noise_columns_) > 290


def test_no_column_is_hidden_where_every_one_has_a_trend(rng):
    assert not noise_columns(*table(rng, [2] * 12)).size

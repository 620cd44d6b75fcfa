import numpy as np
import pytest
from sklearn.metrics import log_loss

from fewrows import AutoClassifier, AutoRegressor, load, save
from fewrows.blend.repeats import _PRIOR_ROWS, fit_repeats
from fewrows.core.training import TrainingRows

pytestmark = pytest.mark.filterwarnings("ignore::fewrows.TableWarning")


@pytest.fixture
def noise(rng):
    """Forty rows of noise, and the positions of a table that draws from them again and again."""
    return rng.normal(size=(40, 4)), rng.normal(size=40), rng.integers(0, 40, 120)


def test_recurring_rows_are_recalled_and_unseen_ones_stay_in_doubt(noise, rng, tmp_path):
    X, y, drawn = noise
    save(AutoClassifier().fit(X[drawn], y[drawn] > 0), tmp_path / "model.fewrows")
    model = load(tmp_path / "model.fewrows")
    assert log_loss(y[drawn] > 0, model.predict_proba(X[drawn])) < 0.1
    unseen = model.predict_proba(rng.normal(size=(400, 4)))
    assert log_loss(np.arange(400) % 2, unseen) < 0.8


@pytest.mark.parametrize("has_groups", [False, True])
def test_copies_teach_the_members_nothing(noise, rng, has_groups):
    X, y, drawn = noise
    once, new = drawn[np.sort(np.unique(drawn, return_index=True)[1])], rng.normal(size=(50, 4))
    copied, plain = (
        AutoClassifier(["vmatrix"]).fit(X[rows], y[rows] > 0, rows if has_groups else None)
        for rows in (drawn, once)
    )
    np.testing.assert_allclose(copied.predict_proba(new), plain.predict_proba(new), atol=1e-6)


def test_a_number_is_recalled_and_its_interval_follows(noise):
    X, y, drawn = noise
    model = AutoRegressor().fit(X[drawn], y[drawn])
    low, high = model.predict_interval(X[drawn]).T
    assert model.score(X[drawn], y[drawn]) > 0.98
    assert np.mean((low <= y[drawn]) & (y[drawn] <= high)) > 0.95


def test_nothing_is_recalled_of_a_paste_of_groups_or_for_a_file_without_rows(noise):
    X, y, drawn = noise
    assert AutoClassifier().fit(np.tile(X, (2, 1)), np.tile(y > 0, 2)).repeats_ is None
    assert AutoClassifier().fit(X[drawn], y[drawn] > 0, groups=drawn).repeats_ is None
    assert AutoClassifier(["densities"]).fit(X[drawn], y[drawn] > 0).repeats_ is None


def test_the_prior_is_that_of_leaving_out_each_row_in_turn(noise, rng):
    X, y, drawn = noise
    y, guess, weights = y[drawn] + rng.normal(0, 2, 120), X[drawn, 0] / 10, drawn % 3 / 2
    repeats = fit_repeats(TrainingRows(X[drawn], y, weights, None, 0), guess)

    def error(a, row):
        others = weights * (drawn == drawn[row]) * (np.arange(120) != row)
        return weights[row] * ((a * guess[row] + others @ y) / (a + others.sum()) - y[row]) ** 2

    best = min(_PRIOR_ROWS, key=lambda a: sum(error(a, row) for row in range(120)))
    assert repeats.prior_rows == best > _PRIOR_ROWS[0]
    alike = weights * (drawn == 1)
    expected = [(best * 5 + alike @ y) / (best + alike.sum()), 5]
    np.testing.assert_allclose(repeats(X[[1, 0]], np.full(2, 5.0)), expected)

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from fewrows.linear.cox import Cox
from fewrows.linear.likelihoods import class_likelihood
from fewrows.linear.members import RidgeClassifierMember, RidgeRegressorMember, RidgeSurvivalMember
from fewrows.linear.selection import forward_selection
from fewrows.linear.tuning import PENALTIES, fit_ridge, tuning_folds
from fewrows.numerics.survival import FollowUp, concordance
from tests.equations import squared

LIKELIHOODS = {
    "two": lambda s: class_likelihood(np.digitize(s, [0]), 2),
    "three": lambda s: class_likelihood(np.digitize(s, [-0.5, 0.5]), 3),
    "ordered": lambda s: class_likelihood(np.digitize(s, [-0.5, 0.5]), 3, ordered=True),
    "number": squared,
    "time": lambda s: Cox(FollowUp.of(np.exp(-s), np.arange(len(s)) % 4 > 0)),
}
each_outcome = pytest.mark.parametrize("outcome", LIKELIHOODS)


def fit(X, likelihood, groups=None, **options):
    return fit_ridge(X, likelihood, np.ones(len(X)), groups, 0, **options)


def last(predictions):
    return predictions.reshape(len(predictions), -1)[:, -1]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_it_is_scikit_learns_model_at_the_penalty_that_the_folds_favour(n_classes, rng):
    y = np.arange(80) % n_classes
    X = rng.normal(size=(80, 25))
    X[:, :n_classes] += 1.5 * np.eye(n_classes)[y]
    Z, likelihood = StandardScaler().fit_transform(X), class_likelihood(y, n_classes)
    folds, grid = tuning_folds(likelihood, None, 0), PENALTIES[3:14]

    def oracle(penalty, rows):
        return LogisticRegression(C=1 / penalty, tol=1e-8, max_iter=999).fit(Z[rows], y[rows])

    def held_out_loss(penalty, k):
        proba = oracle(penalty, folds != k).predict_proba(Z[folds == k])
        return log_loss(y[folds == k], proba, normalize=False)

    shares = softmax([-sum(held_out_loss(penalty, k) for k in range(5)) for penalty in grid])
    model = fit(X, likelihood).model
    assert np.log(model.penalty) == pytest.approx(shares @ np.log(grid), abs=0.05)
    assert model(X) == pytest.approx(oracle(model.penalty, folds >= 0).predict_proba(Z), abs=1e-5)


@each_outcome
def test_groups_keep_it_from_trusting_replicates(outcome, rng):
    groups = np.repeat(np.arange(30), 4)
    X = rng.normal(size=(30, 50))[groups] + 0.05 * rng.normal(size=(120, 50))
    likelihood = LIKELIHOODS[outcome](rng.normal(size=30)[groups])
    X_new = rng.normal(size=(200, 50))
    careful, misled = (last(fit(X, likelihood, g).model(X_new)).std() for g in (groups, None))
    assert careful < misled / 2


@each_outcome
def test_held_out_predictions_know_signal_and_not_noise(outcome, rng):
    def correlation(n_columns, strength):
        X = rng.normal(size=(150, n_columns))
        signal = strength * X[:, 0] + rng.normal(size=150)
        held_out = fit(X, LIKELIHOODS[outcome](signal), average=True).held_out
        return np.corrcoef(last(held_out), signal)[0, 1]

    assert correlation(300, 0.0) < 0.2
    assert correlation(3, 2.0) > 0.7


@each_outcome
def test_one_outlier_changes_little(outcome, rng):
    X = rng.normal(size=(150, 3))
    likelihood = LIKELIHOODS[outcome](X[:, 0] + rng.normal(size=150))
    outliers = X.copy()
    outliers[0, 0] = 1e9
    clean, spoilt = (last(fit(table, likelihood).model(X)) for table in (X, outliers))
    assert np.corrcoef(clean, spoilt)[0, 1] > 0.97


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("counts", [[6, 3, 1], [0, 7, 3], [7, 0, 3], [7, 3, 0]])
def test_without_information_it_gives_the_class_shares(counts, ordered):
    likelihood = class_likelihood(np.repeat([0, 1, 2], counts), 3, ordered)
    proba = fit(np.ones((10, 3)), likelihood).model(np.zeros((1, 3)))
    assert proba[0] == pytest.approx(np.array(counts) / 10, abs=1e-3)


@each_outcome
def test_selection_finds_the_columns_that_matter_and_no_copy_of_them(outcome, rng):
    X = rng.normal(size=(300, 60))
    X[:, 8] = X[:, 7]
    level = rng.integers(0, 4, 300)
    signal = 1.5 * X[:, 7] - X[:, 30] + 2.0 * (level % 2 - 0.5) + rng.normal(size=300)
    X, sources = np.c_[X, np.eye(4)[level]], np.r_[np.arange(60), [60] * 4]
    chosen = forward_selection(X, sources, LIKELIHOODS[outcome](signal), np.ones(300), [3], 4)
    assert chosen[0] == 3
    assert set(chosen[1:]) in ({7, 30, 60}, {8, 30, 60})


def test_selection_takes_the_columns_that_a_refit_of_each_would(rng):
    X = rng.normal(size=(60, 12)) @ rng.normal(size=(12, 12))
    y, Z = X @ rng.normal(size=12) + rng.normal(size=60), StandardScaler().fit_transform(X)

    def cost(columns):
        A, centred = Z[:, columns], y - y.mean()
        return -centred @ A @ np.linalg.solve(A.T @ A + 3 * np.eye(len(columns)), A.T @ centred)

    def grow(chosen, among=range(12)):
        while len(chosen) < 4:
            chosen.append(min(set(among) - set(chosen), key=lambda j: cost([*chosen, j])))
        return chosen

    chosen = grow([])
    for doubted in chosen[:-1]:
        chosen = grow([j for j in chosen if j != doubted])
    found = forward_selection(X, np.arange(12), squared(y), np.ones(60), [], 4)
    assert found == grow([], among=chosen)


def test_selection_drops_a_column_that_later_ones_make_needless(rng):
    a, b, noise = rng.normal(size=(3, 200))
    X, likelihood = np.c_[a + b + 0.7 * noise, a, b], squared(a + b)
    one, two = (forward_selection(X, np.arange(3), likelihood, np.ones(200), [], k) for k in (1, 2))
    assert (one, set(two)) == ([0], {1, 2})


def test_members_ignore_rows_of_zero_weight_and_still_predict_them(rng):
    X = rng.normal(size=(80, 3))
    signal, weights = X[:, 0] + rng.normal(size=80) / 2, np.arange(80) < 60
    times = pd.DataFrame({"time": np.exp(-signal), "event": np.arange(80) % 4 > 0})
    for member, y, held_out in [
        (RidgeClassifierMember(ordered=True), np.digitize(signal, [-1, 1]), "cv_proba_"),
        (RidgeRegressorMember(), signal, "cv_predictions_"),
        (RidgeSurvivalMember(), times, "cv_predictions_"),
    ]:
        alone = getattr(member.fit(X[:60], y[:60]), held_out)
        weighted = getattr(member.fit(X, y, sample_weight=weights), held_out)
        assert weighted[:60] == pytest.approx(alone)
        assert concordance(FollowUp.of(-signal, np.ones(80)), last(weighted)) > 0.75

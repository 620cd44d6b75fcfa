import cvxpy as cp
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import scale

from fewrows import MultiTaskClassifier, MultiTaskRegressor
from fewrows.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("error:::fewrows")


def related_tasks(rng, n_tasks, n_rows, n_features=12):
    """Tasks of unequal size whose coefficients lie in the plane of the first two columns."""
    tasks = rng.choice(n_tasks, n_rows, p=rng.dirichlet(np.full(n_tasks, 20)))
    X = scale(rng.normal(size=(n_rows, n_features)))
    signal = (X[:, :2] * 2 * rng.normal(size=(n_tasks, 2))[tasks]).sum(axis=1)
    return X, scale(signal + 0.5 * rng.normal(size=n_rows)), tasks


@pytest.mark.parametrize("common_model", [False, True])
@pytest.mark.parametrize("penalty", ["trace", "l21"])
@pytest.mark.parametrize("estimator", [MultiTaskRegressor, MultiTaskClassifier])
def test_fit_matches_cvxpy(rng, estimator, penalty, common_model):
    X, y, tasks = related_tasks(rng, 3, 60, 4)
    member = np.eye(3)[tasks]
    if common_model:
        terms, member, free = (
            np.c_[X, np.ones(60)],
            np.c_[member, np.full(60, 3**-0.25)],
            np.full((60, 1), 3**-0.5),
        )
    else:
        terms, free = X, member
    W, c = cp.Variable((member.shape[1], terms.shape[1])), cp.Variable(free.shape[1])
    outputs = cp.sum(cp.multiply(member @ W, terms), axis=1) + free @ c
    if estimator is MultiTaskClassifier:
        y = (y > 0).astype(int)
        loss = cp.sum(cp.logistic(outputs)) - y @ outputs
    else:
        loss = cp.sum_squares(outputs - y) / 2
    loss += 0.01 * cp.sum_squares(c) / 2
    at_zero = W == 0
    cp.Problem(cp.Minimize(loss), [at_zero]).solve(solver=cp.CLARABEL)
    if penalty == "trace":
        size, zeroing = cp.normNuc(W), np.linalg.norm(at_zero.dual_value, 2)
    else:
        size, zeroing = cp.sum(cp.norm(W, axis=0)), np.linalg.norm(at_zero.dual_value, axis=0).max()
    cp.Problem(cp.Minimize(loss + 0.2 * zeroing * size)).solve(solver=cp.CLARABEL)

    model = estimator(penalty, strength=0.2, common_model=common_model, tol=1e-12).fit(X, y, tasks)
    fitted = (model.coef_[tasks] * X).sum(axis=1) + model.intercept_[tasks]
    np.testing.assert_allclose(fitted, outputs.value, atol=2e-3)


@pytest.mark.parametrize("penalty", ["trace", "l21"])
def test_strength_one_is_where_the_coefficients_vanish(rng, penalty):
    data = related_tasks(rng, 4, 100)
    assert not MultiTaskRegressor(penalty, strength=1.01).fit(*data).coef_.any()
    assert MultiTaskRegressor(penalty, strength=0.99).fit(*data).coef_.any()


@pytest.mark.parametrize("penalty", ["trace", "l21"])
def test_sharing_beats_separate_models_on_known_and_new_tasks(rng, penalty):
    X, y, tasks = related_tasks(rng, 24, 2400)
    X, y = 100 * X + 7, 50 * y + 1000
    rank = np.array([np.sum(tasks[:i] == task) for i, task in enumerate(tasks)])
    train = rank < np.where(tasks < 20, 14, 5)
    founders = train & (tasks < 20)
    model = MultiTaskRegressor(penalty).fit(X[founders], y[founders], tasks=tasks[founders])
    before, separate = model.coef_, np.empty(len(y))
    for task in range(24):
        own = tasks == task
        separate[own] = Ridge(1e4).fit(X[own & train], y[own & train]).predict(X[own])
        if task >= 20:
            model.add_task(X[own & train], y[own & train], task)
    np.testing.assert_array_equal(model.coef_[:20], before)
    shared = model.predict(X, tasks=tasks)
    for rows in (~train & (tasks < 20), ~train & (tasks >= 20)):
        assert np.mean((shared - y)[rows] ** 2) < 0.6 * np.mean((separate - y)[rows] ** 2)


def test_an_added_task_is_ridge_logistic_regression_in_the_subspace(rng):
    X, y, tasks = related_tasks(rng, 6, 300)
    # Mirrored tasks make the mean model zero, which scikit-learn's ridge shrinks towards.
    model = MultiTaskClassifier(strength=0.1, tol=1e-12)
    model.fit(np.r_[X, X], np.r_[y > 0, y <= 0], tasks=np.r_[tasks, tasks + 6])
    features = np.c_[X, np.ones(300)] @ np.c_[model.coef_, model.intercept_].T / np.sqrt(12)
    labels = X[:10, 0] > 0
    ridge = LogisticRegression(fit_intercept=False, tol=1e-10).fit(features[:10], labels)
    proba = model.add_task(X[:10], labels, 99).predict_proba(X, tasks=99)
    np.testing.assert_allclose(proba, ridge.predict_proba(features), atol=1e-4)


def test_three_classes_named_tasks_and_tasks_of_one_row(rng):
    X, y, tasks = related_tasks(rng, 4, 400, 3)
    labels = np.array(["low", "mid", "high"])[np.digitize(y, [-0.4, 0.4])]
    names = np.array(["a", "b", "c", "d", "lonely"])[np.r_[4, tasks[1:]]]
    model = MultiTaskClassifier(cv=3).fit(X[:200], labels[:200], tasks=names[:200])
    assert model.score(X[200:], labels[200:], tasks=names[200:]) > 0.7
    model.add_task(X[:1], ["mid"], "a longer name")
    assert model.coef_.shape == (6, 3, 3)
    np.testing.assert_allclose(model.predict_proba(X, "a longer name").sum(axis=1), 1)


def test_whole_weights_equal_repeated_rows(rng):
    X, y, tasks = related_tasks(rng, 4, 100)
    counts = rng.integers(0, 3, 100)
    rows = np.arange(100).repeat(counts)
    weighted = MultiTaskRegressor(strength=0.1).fit(X, y, tasks, sample_weight=counts)
    repeated = MultiTaskRegressor(strength=0.1).fit(X[rows], y[rows], tasks[rows])
    np.testing.assert_allclose(weighted.coef_, repeated.coef_, atol=1e-8)


def test_groups_stop_copies_from_choosing_the_penalty(rng):
    groups = np.arange(30).repeat(5)
    data = rng.normal(size=(30, 30))[groups], rng.normal(size=30)[groups], groups % 2
    assert MultiTaskRegressor(cv=3).fit(*data).strength_ < 0.05
    assert MultiTaskRegressor(cv=3).fit(*data, groups=groups).strength_ > 0.05


def test_mistakes_about_tasks_are_explained(rng):
    X, y, tasks = related_tasks(rng, 3, 30)
    model = MultiTaskClassifier(strength=0.3).fit(X, y > 0, tasks)
    for call, message in [
        (lambda: model.predict(X, tasks + 1), "Unknown task 3"),
        (lambda: model.predict(X, "0"), "Unknown task '0'"),
        (lambda: model.predict(X), "has 3 tasks"),
        (lambda: model.predict(X, tasks[1:]), "shape"),
        (lambda: model.fit(X, y > 0, ["a"] * 29 + [np.nan]), "missing at position 29"),
        (lambda: model.add_task(X, y > 0, 2), "already fitted"),
        (lambda: model.add_task(X, y > 0, "new"), "one name like 0"),
        (lambda: model.add_task(X, np.full(30, 7), 3), "y holds 7"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    assert model.tasks_.tolist() == [0, 1, 2]


def test_stopping_short_warns(rng):
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        MultiTaskRegressor(strength=0.01, max_iter=2).fit(*related_tasks(rng, 3, 60))

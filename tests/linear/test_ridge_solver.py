import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize
from sklearn.linear_model import LogisticRegression, Ridge
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.miscmodels.ordinal_model import OrderedModel

from fewrows.linear.cox import Cox
from fewrows.linear.likelihoods import class_likelihood
from fewrows.linear.solver import Solution, principal_design, ridge_solver
from fewrows.numerics.survival import FollowUp
from tests.equations import squared


def solve(X, likelihood, penalty, weights=None):
    """Return the coefficients, the scores (rows, outputs) and the link."""
    weights = np.ones(len(X)) if weights is None else weights
    Z, axes = principal_design(X - X.mean(axis=0))
    start = Solution.zero(likelihood, 1, Z.shape[1])
    found = ridge_solver(likelihood, Z, weights[None], exact=True)(penalty, start)
    scores = found.scores(Z)[0]
    link = likelihood.link(scores, found.log_gaps[0], weights)
    return found.weights[0, :, 1:] @ axes.T, scores.T, link


def sample(rng, n_rows=90, n_columns=4):
    X = rng.normal(size=(n_rows, n_columns))
    return X, X[:, 0] - 0.5 * X[:, 1] + rng.logistic(size=n_rows)


@pytest.mark.parametrize(("n_classes", "n_columns"), [(2, 4), (3, 4), (3, 200)])
def test_logistic_regression_is_scikit_learns(n_classes, n_columns, rng):
    X, signal = sample(rng, n_columns=n_columns)
    y, weights = np.digitize(signal, [0, 1][: n_classes - 1]), rng.uniform(0.2, 3, len(X))
    _, scores, link = solve(X, class_likelihood(y, n_classes), 4.0, weights)
    oracle = LogisticRegression(C=1 / 4.0, tol=1e-10, max_iter=1000).fit(X, y, weights)
    assert link(scores) == pytest.approx(oracle.predict_proba(X), abs=1e-5)


def test_proportional_odds_is_statsmodels(rng):
    X, signal = sample(rng)
    y = np.digitize(signal, [-1.5, 0, 0.4, 2])
    coefficients, scores, link = solve(X, class_likelihood(y, 5, ordered=True), 1e-9)
    oracle = OrderedModel(y, X, distr="logit").fit(method="newton", disp=False)
    assert coefficients[0] == pytest.approx(oracle.params[:4], abs=1e-5)
    assert link(scores) == pytest.approx(oracle.predict(X), abs=1e-5)


@pytest.mark.parametrize("n_columns", [4, 200])
def test_linear_regression_is_scikit_learns(n_columns, rng):
    X, y = sample(rng, n_columns=n_columns)
    weights = rng.uniform(0.2, 3, len(X))
    coefficients, scores, _ = solve(X, squared(y), 4.0, weights)
    oracle = Ridge(alpha=4.0).fit(X, y, weights)
    assert coefficients[0] == pytest.approx(oracle.coef_)
    assert scores[:, 0] == pytest.approx(oracle.predict(X))


def tied_times(rng):
    X, signal = sample(rng)
    return X, FollowUp.of(np.floor(4 * np.exp(-signal / 3)), rng.random(len(X)) < 0.7)


def test_cox_with_ties_and_zero_times_is_statsmodels(rng):
    X, y = tied_times(rng)
    y.time[:3] = 0
    oracle = PHReg(y.time, X, y.event, ties="efron").fit()
    assert solve(X, Cox(y), 1e-9)[0][0] == pytest.approx(oracle.params, abs=1e-5)


def test_weighted_cox_with_ties_is_the_optimum_of_efrons_likelihood(rng):
    X, y = tied_times(rng)
    weights = rng.integers(1, 4, len(X)).astype(float)

    def loss(b):
        risks, total = weights * np.exp(X @ b), -(weights * y.event) @ X @ b
        for t in np.unique(y.time[y.event]):
            dying = y.event & (y.time == t)
            gone = np.linspace(0, risks[dying].sum(), dying.sum(), endpoint=False)
            total += weights[dying].mean() * np.log(risks[y.time >= t].sum() - gone).sum()
        return total

    expected = minimize(loss, np.zeros(X.shape[1])).x
    assert solve(X, Cox(y), 1e-9, weights)[0][0] == pytest.approx(expected, abs=1e-4)


def test_baseline_survival_is_statsmodels_at_its_knots_and_close_between(rng):
    X, signal = sample(rng, n_rows=300)
    y = FollowUp.of(np.exp(-signal / 2), rng.random(300) < 0.7)
    _, scores, link = solve(X, Cox(y), 1e-9)
    oracle = PHReg(y.time, X, y.event).fit()
    event_times, hazard_before, _ = oracle.baseline_cumulative_hazard[0]
    between = np.quantile(y.time, [0.2, 0.5, 0.8])
    for times, error in (link.times[link.times < event_times[-1]], 1e-3), (between, 0.03):
        # statsmodels gives the hazard just before each event, so read it at the next one.
        hazard = hazard_before[np.searchsorted(event_times, times, side="right")]
        expected = np.exp(-np.outer(np.exp(X @ oracle.params), hazard))
        assert link.survival(scores[:, 0], times) == pytest.approx(expected, abs=error)


def test_cox_on_fractions_of_events_is_the_convex_optimum(rng):
    X, y = tied_times(rng)
    X, y = X[:25], y.take(slice(25))
    likelihood = Cox(y).taught(X[:, 0], 0.75)
    assert likelihood.expected_events.sum() == pytest.approx(y.event.sum())
    b = cp.Variable(4)
    loss = sum(
        share * (cp.log_sum_exp(X[y.time >= t] @ b) - x @ b)
        for share, t, x in zip(likelihood.expected_events, y.time, X, strict=True)
    )
    cp.Problem(cp.Minimize(loss + 2.0 * cp.sum_squares(b) / 2)).solve()
    assert solve(X, likelihood, 2.0)[0][0] == pytest.approx(b.value, abs=1e-3)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(seed=st.integers(0, 999), kind=st.integers(0, 4))
def test_a_row_of_zero_weight_is_absent_and_slopes_are_derivatives(seed, kind):
    rng = np.random.default_rng(seed)
    y, used = rng.integers(0, 4, 12), np.arange(12) % 3 > 0
    likelihood = [
        class_likelihood(y % 2, 2),
        class_likelihood(y, 4),
        class_likelihood(y, 4, ordered=True),
        squared(y / 3),
        Cox(FollowUp.of(y.astype(float), rng.random(12) < 0.7)),
    ][kind]
    weights, size = used * rng.uniform(0.5, 2, (1, 12)), 12 * likelihood.n_outputs
    point = rng.normal(size=size + likelihood.n_gaps)

    def at(point):
        return likelihood.loss(weights)(point[:size].reshape(1, -1, 12), point[None, size:])

    slopes = np.r_[at(point).slope.ravel(), at(point).gap_slope.ravel()]
    assert slopes == pytest.approx(approx_fprime(point, lambda p: at(p).value[0]), abs=1e-4)
    fewer = likelihood.take(used).loss(weights[:, used])
    scores = point[:size].reshape(1, -1, 12)[:, :, used]
    assert fewer(scores, point[None, size:]).value == pytest.approx(at(point).value)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.linear_model import GammaRegressor

from fewrows.numerics.prediction_intervals import (
    _gamma_regression,
    find_range,
    fit_prediction_intervals,
)

NOISE = {
    "even": lambda X: np.ones(len(X)),
    "grows with the prediction": lambda X: np.exp(0.6 * X[:, 0]),
    "steps with another column": lambda X: np.where(X[:, 1] > 0, 2.0, 0.4),
    "grows both ways": lambda X: 0.3 + np.abs(X[:, 2]),
}


def draw(rng, n_rows, noise):
    X = rng.normal(size=(n_rows, 8))
    return X, X[:, 0] + NOISE[noise](X) * rng.normal(size=n_rows), X[:, 0]


def fit(X, y, held_out):
    return fit_prediction_intervals(X, y, held_out, np.ones(len(y)), find_range(y))


def covered(bounds, y):
    return (bounds[:, 0] <= y) & (y <= bounds[:, 1])


@pytest.mark.parametrize("noise", NOISE)
def test_quiet_and_noisy_rows_are_both_covered(rng, noise):
    intervals, (X, y, predictions) = fit(*draw(rng, 1500, noise)), draw(rng, 8000, noise)
    inside = covered(intervals(X, predictions, 0.9), y)
    for half in np.array_split(np.argsort(NOISE[noise](X), kind="stable"), 2):
        assert inside[half].mean() == pytest.approx(0.9, abs=0.035)


def test_thirty_rows_are_enough_on_average(rng):
    X, y, predictions = draw(rng, 2000, "even")
    shares = [
        covered(fit(*draw(rng, 30, "even"))(X, predictions, 0.9), y).mean() for _ in range(60)
    ]
    assert 0.88 < np.mean(shares) < 0.93


def test_normal_errors_give_the_normal_quantiles(rng):
    X, y, predictions = draw(rng, 20_000, "even")
    errors = fit(X, y, predictions)(X, predictions, 0.8) - predictions[:, None]
    np.testing.assert_allclose(errors.mean(axis=0), norm.ppf([0.1, 0.9]), atol=0.04)


def test_the_scale_is_a_gamma_regression(rng):
    terms, weights = np.c_[np.ones(80), rng.normal(size=(80, 2))], rng.uniform(0.5, 1.5, 80)
    sizes = np.exp(terms @ [1, 0.5, -0.3]) * rng.exponential(size=80)
    oracle = GammaRegressor(alpha=4 / weights.sum(), tol=1e-10).fit(terms[:, 1:], sizes, weights)
    fitted, _ = _gamma_regression(terms, sizes, weights, np.array([0, 4, 4]))
    np.testing.assert_allclose(fitted, [oracle.intercept_, *oracle.coef_], atol=1e-5)


@given(st.integers(2, 60), st.floats(0.01, 0.98), st.floats(-8, 8))
def test_intervals_hold_the_prediction_nest_and_respect_zero(n_rows, coverage, exponent):
    rng = np.random.default_rng(n_rows)
    X, (y, held_out) = rng.normal(size=(n_rows, 2)), 10**exponent * rng.lognormal(size=(2, n_rows))
    intervals = fit(X, y, held_out)
    predictions = intervals.possible(held_out)
    narrow, wide = (intervals(X, predictions, c) for c in (coverage, coverage + 0.019))
    in_order = np.c_[np.zeros(n_rows), wide[:, 0], narrow[:, 0], predictions, narrow[:, 1]]
    assert (np.diff(np.c_[in_order, wide[:, 1]]) >= 0).all()


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([-1, 2], (-np.inf, np.inf)),
        ([3, 40], (0, np.inf)),
        ([-3, -1], (-np.inf, 0)),
        (np.linspace(0.2, 0.97, 50), (0, np.inf)),
        (np.linspace(55, 100, 200), (0, np.inf)),
        ([0.2, 0.6, 0.8, 0.9, 0.97, 0.98, 0.985, 0.99, 0.999], (0, 1)),
        ([20, 60, 80, 90, 97, 98, 98.5, 99, 100], (0, 100)),
        ([12, 20, 25] + [30] * 5, (0, 30)),
    ],
)
def test_the_range_of_an_outcome(y, expected):
    possible = find_range(np.array(y, float))
    assert (possible.low, possible.high) == expected


@pytest.mark.parametrize("coverage", [0, 1, 90, "0.9", np.nan])
def test_coverage_is_a_fraction(rng, coverage):
    X, y, predictions = draw(rng, 20, "even")
    with pytest.raises(ValueError, match="coverage must be"):
        fit(X, y, predictions)(X, predictions, coverage)

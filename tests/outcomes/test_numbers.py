import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LinearRegression

from fewrows import InputError, evaluate
from fewrows.evaluation.scoring import Scores
from tests.evaluation.plans import plan_of
from tests.follow_up import followed_up

QUICK = {"n_repeats": 1, "importance": False}


@pytest.fixture
def table(rng):
    X = rng.normal(size=(150, 3))
    return X, 500 + 40 * X[:, 1] + 20 * rng.normal(size=150)


def test_the_scores_are_scikit_learns(table):
    result = evaluate(LinearRegression(), *table, n_repeats=1)
    rows, found = result.predictions, result.summary.estimate
    pair = rows["observed"], rows["prediction"]
    assert list(found.index) == ["rmse", "mae", "r2", "interval_coverage"]
    assert found["rmse"] == pytest.approx(metrics.root_mean_squared_error(*pair))
    assert found["mae"] == pytest.approx(metrics.mean_absolute_error(*pair))
    assert found["r2"] == pytest.approx(metrics.r2_score(*pair), abs=0.003)
    assert found["interval_coverage"] == pytest.approx(pair[0].between(rows.low, rows.high).mean())
    assert found["interval_coverage"] == pytest.approx(0.9, abs=0.04)
    assert result.summary.low["rmse"] < 20 < result.summary.high["rmse"]
    assert list(result.baselines) == ["mean", "linear"]
    assert result.importance.index[0] == "x1"


def test_units_change_nothing_but_the_units(table):
    X, y = table
    ours, tiny = (evaluate(LinearRegression(), X, y * unit, **QUICK) for unit in (1, 1e-9))
    scale = np.array([[1e-9], [1e-9], [1], [1]])
    np.testing.assert_allclose(tiny.summary, ours.summary * scale)
    np.testing.assert_allclose(
        tiny.baselines["mean"].difference, ours.baselines["mean"].difference * scale, atol=1e-15
    )


def test_noise_scores_as_noise(rng):
    X, y = rng.normal(size=(80, 5)), rng.exponential(size=80)
    result = evaluate(LinearRegression(), X, y, **QUICK, n_permutations=19, learning_curve=True)
    assert result.summary.low["r2"] < 0
    assert result.permutation_test.p_value > 0.05


@pytest.mark.parametrize("metric", ["rmse", "mae", "r2"])
def test_influence_predicts_the_spread_over_fresh_samples(metric, rng):
    estimates, variances = [], []
    for seed in range(150):
        predicted = rng.normal(size=200)
        plan = plan_of(predicted + rng.normal(size=200), None, 3, 1, seed, LinearRegression())
        score = Scores.of(np.tile(predicted[:, None], (1, 1, 3)), plan).by_name[metric]
        estimates.append(score.estimate)
        variances.append(score.influence @ score.influence)
    assert np.sqrt(np.mean(variances)) == pytest.approx(np.std(estimates), rel=0.17)


def test_a_skewed_target_widens_both_sides_of_r2_as_the_manual_says(rng):
    predicted = rng.lognormal(sigma=0.6, size=400)
    y = predicted + 0.4 * rng.normal(size=400)
    plan = plan_of(y, None, 5, 1, 0, LinearRegression())
    found = Scores.of(np.tile(predicted[:, None], (1, 1, 3)), plan).summary().loc["r2"]

    jackknife = [np.log(1 - metrics.r2_score(y[k], predicted[k])) for k in ~np.eye(400, dtype=bool)]
    u = stats.t.ppf(0.975, 399) ** 2 / 400
    seen = u * 400 * 399 * np.var(jackknife) * 5 / 4
    unseen = (2 + 2 * min(stats.skew(y), 2) ** 2) * u
    down = np.sqrt(seen + found.estimate * unseen) + 10 * u / 4
    up = np.sqrt(seen + unseen)
    log_ratios = np.log((1 - found[["high", "low"]]) / (1 - found.estimate))
    np.testing.assert_allclose(log_ratios, [-down, up], rtol=0.03)


def test_what_does_not_apply_to_a_number_is_refused(table):
    with pytest.raises(InputError, match=r"--threshold .* does not apply to a number"):
        evaluate(LinearRegression(), *table, threshold=0.2)
    with pytest.raises(InputError, match="constant"):
        evaluate(LinearRegression(), table[0], np.ones(150))
    with pytest.raises(InputError, match="Use AutoSurvival"):
        evaluate(LinearRegression(), *followed_up())

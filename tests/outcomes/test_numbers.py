import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression

from fewrows import InputError, evaluate
from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.scoring import Scores
from fewrows.outcomes.numbers import Numbers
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


@pytest.mark.parametrize("sigma", [0.01, 0.5], ids=["normal", "skewed"])
def test_intervals_hold_the_population_scores_and_are_no_wider_than_need_be(sigma, rng):
    def draw(n_rows):
        predicted = rng.lognormal(sigma=sigma, size=n_rows)
        return predicted * rng.lognormal(-(sigma**2) / 2, sigma, n_rows), predicted

    scorers = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
    population, found = draw(200_000), []
    truth = np.array([scorer(*population) for scorer in scorers])
    for _ in range(200):
        y, predicted = draw(100)
        plan = FoldPlan(Numbers(), y, None, np.zeros((1, 100), int), is_fixed=True)
        found.append(Scores.of(np.tile(predicted[:, None], (1, 1, 3)), plan).summary()[:3])
    estimate, low, high = np.transpose(found, (2, 0, 1))
    assert ((low < truth) & (truth < high)).mean(axis=0).min() > 0.9
    needed = 3.92 * np.sqrt(np.mean((estimate - truth) ** 2, axis=0))
    assert np.mean((high - low).mean(axis=0) / needed) < 1.3


def test_what_does_not_apply_to_a_number_is_refused(table):
    with pytest.raises(InputError, match=r"--threshold .* does not apply to a number"):
        evaluate(LinearRegression(), *table, threshold=0.2)
    with pytest.raises(InputError, match="constant"):
        evaluate(LinearRegression(), table[0], np.ones(150))
    with pytest.raises(InputError, match="Use AutoSurvival"):
        evaluate(LinearRegression(), *followed_up())

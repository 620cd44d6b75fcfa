import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.scoring import Scores
from fewrows.outcomes.classes import Classes, most_probable
from fewrows.outcomes.numbers import Numbers
from fewrows.outcomes.sample_size import least_rows_for_a_number, least_rows_for_risks

TWO = Classes(np.arange(2), positive=1)


def calibration_of(outcome, y, predictions):
    plan = FoldPlan(outcome, y, None, np.zeros((1, len(y)), dtype=int), is_fixed=True)
    return Scores.of(predictions[None], plan, outcome.calibration).summary()


def of_risks(y, risk):
    return calibration_of(TWO, y, most_probable(np.column_stack([1 - risk, risk])))


def test_the_slope_and_intercept_of_risks_are_statsmodels(rng):
    risk = expit(rng.normal(-1, 2, 800))
    y = 1 * (rng.random(800) < expit(0.4 + 0.6 * logit(risk)))
    found, binomial = of_risks(y, risk), sm.families.Binomial()
    free = sm.GLM(y, sm.add_constant(logit(risk)), binomial).fit()
    offset = sm.GLM(y, np.ones(800), binomial, offset=logit(risk)).fit(cov_type="HC0")
    assert found.loc["slope"].tolist() == pytest.approx(
        [free.params[1], *free.conf_int()[1]], abs=0.01
    )
    assert found.loc["intercept"].tolist() == pytest.approx(
        [*offset.params, *offset.conf_int()[0]], abs=0.005
    )
    assert found.estimate["observed_to_expected"] == pytest.approx(y.sum() / risk.sum())


def test_the_intervals_hold_perfect_calibration(rng):
    held = []
    for _ in range(200):
        risk = expit(rng.normal(-1.5, 1.2, 150))
        found = of_risks(1 * (rng.random(150) < risk), risk)
        held.append((found.low < [1, 0, 1]) & (found.high > [1, 0, 1]))
    assert np.mean(held, axis=0) == pytest.approx(0.96, abs=0.035)


@pytest.mark.parametrize("risk", [np.full(40, 0.5), np.arange(40) % 2 * 0.9 + 0.05])
def test_constant_or_separating_risks_say_nothing_of_the_slope(risk):
    slope = of_risks(np.arange(40) % 2, risk).loc["slope"]
    assert -100 < slope.low < 1 < slope.high < 100


def test_a_numbers_slope_is_least_squares(rng):
    predicted = rng.normal(10, 2, 500)
    y = 3 + 0.8 * predicted + rng.normal(size=500) * predicted / 10
    found = calibration_of(Numbers(), y, predicted[:, None])
    line = sm.OLS(y, sm.add_constant(predicted)).fit(cov_type="HC1")
    assert found.loc["slope"].tolist() == pytest.approx(
        [line.params[1], *line.conf_int()[1]], abs=0.003
    )
    assert found.estimate["intercept"] == pytest.approx(np.mean(y - predicted))


def test_the_least_sample_is_that_of_rileys_worked_examples():
    null = 0.174 * np.log(0.174) + 0.826 * np.log(0.826)
    assert least_rows_for_risks(24, 0.288, 1 - np.exp(2 * null), 0.174) == 662
    assert least_rows_for_a_number(25, 0.2) == 918
    assert least_rows_for_risks(24, -0.01, 0.75, 0.5) is least_rows_for_a_number(25, 0.0) is None

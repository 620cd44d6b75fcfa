import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit

from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.scoring import Scores
from fewrows.numerics.survival import FollowUp
from fewrows.outcomes.classes import Classes, most_probable
from fewrows.outcomes.cox_slope import cox_slope
from fewrows.outcomes.numbers import Numbers
from fewrows.outcomes.sample_size import (
    least_rows_for_a_number,
    least_rows_for_risks,
    least_rows_for_times,
)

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


def test_the_mean_of_a_number_is_pinned_down_to_a_tenth_but_the_risk_of_times_is_not():
    least = least_rows_for_a_number(3, 0.5, variation=2.0)
    low, high = stats.t.interval(0.95, least - 4, loc=1, scale=2 * np.sqrt(0.5 / least))
    assert least > least_rows_for_a_number(3, 0.5) == 237
    assert (low, high) == pytest.approx((0.9, 1.1), abs=1e-4)
    assert least_rows_for_times(3, concordance=0.8, event_share=0.5) < 100


def test_a_numbers_slope_does_not_depend_on_where_zero_is(rng):
    predicted = rng.normal(0, 0.05, 200)
    y = predicted + rng.normal(0, 0.01, 200)
    near, far = (calibration_of(Numbers(), y + c, predicted[:, None] + c) for c in (0, 1e7))
    assert far.loc["slope"].tolist() == pytest.approx(near.loc["slope"].tolist(), abs=1e-5)
    assert near.loc["observed_to_expected", ["low", "high"]].isna().all()


def test_each_centre_has_its_own_intercept_in_the_slope(rng):
    centre = np.repeat([0, 1], 300)
    z = rng.normal(size=600) + centre
    y = 1 * (rng.random(600) < expit(z - 3 * centre))
    plan = FoldPlan(TWO, y, centre, np.zeros((1, 600), int), is_fixed=True).within_centres
    predictions = most_probable(np.column_stack([expit(-z), expit(z)]))[None]
    found = Scores.of(predictions, plan, TWO.calibration).summary().estimate["slope"]
    adjusted = sm.Logit(y, np.column_stack([z, centre, 1 - centre])).fit(disp=False)
    assert found == pytest.approx(adjusted.params[0], abs=1e-3)


@pytest.mark.parametrize("digits", [0, 6], ids=["tied", "distinct"])
def test_the_slope_of_times_is_coxs(digits, rng):
    index, blocks = rng.normal(size=300), np.arange(300) % 3
    time = (5 * rng.exponential(size=300) / np.exp(0.7 * index + blocks)).round(digits)
    event = rng.random(300) < 0.7
    found = cox_slope(FollowUp.of(time, event), index, blocks)
    cox = sm.PHReg(time + 1, index[:, None], event, strata=blocks, ties="efron").fit()
    assert found.value == pytest.approx(cox.params[0], abs=1e-4)
    assert np.sqrt(found.least_variance) == pytest.approx(cox.bse[0], rel=1e-3)
    assert np.linalg.norm(found.influence) == pytest.approx(cox.bse[0], rel=0.25)

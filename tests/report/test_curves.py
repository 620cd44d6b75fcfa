import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from patsy import build_design_matrices, dmatrix
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import (
    average_precision_score,
    confusion_matrix,
    precision_score,
    recall_score,
    roc_auc_score,
    roc_curve,
)

from fewrows import evaluate
from fewrows.outcomes.intervals import Sampling
from fewrows.outcomes.risks import Risks
from fewrows.report import curves
from fewrows.report.plots.classes import confusion_counts, rates_by_class
from fewrows.report.smoothing import smooth_numbers, smooth_risks
from fewrows.report.thresholds import RATES, rates_by_threshold, round_thresholds


def risks_of(happened, risk, weights=None):
    weights = np.ones(len(happened)) if weights is None else np.array(weights, dtype=float)
    return Risks("a", np.array(happened, dtype=bool), np.atleast_2d(risk), weights)


def rates_at(threshold, risks, units=None):
    units = np.arange(len(risks.weights)) if units is None else units
    return rates_by_threshold(risks, np.array([threshold]), Sampling(units)).iloc[0]


def test_the_roc_curve_is_that_of_the_held_out_predictions(binary):
    (ill,) = curves.questions(binary)
    curve, pooled = curves.roc(ill), (np.tile(ill.happened, len(ill.risk)), ill.risk.ravel())
    false, found, _ = roc_curve(*pooled)
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(roc_auc_score(*pooled))
    assert curve.y[curve.x == 0].max() == pytest.approx(found[false == 0].max())


def test_a_constant_model_lies_on_the_diagonal():
    curve = curves.roc(risks_of([1, 1, 0, 1, 0, 0], [0.3] * 6))
    np.testing.assert_allclose(curve.y, curve.x, atol=1e-12)


def test_precision_averages_to_average_precision(rng):
    risk, weights = rng.random(300), rng.integers(3, size=300)
    risks = risks_of(rng.random(300) < risk, risk, weights)
    expected = average_precision_score(risks.happened, risk, sample_weight=weights)
    assert curves.precision_by_recall(risks).y.mean() == pytest.approx(expected, abs=5e-3)


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 10), st.integers(0, 3)), max_size=30),
    st.integers(1, 9),
)
def test_rates_equal_weighted_counting(rows, tenths):
    happened, risk, weights = map(np.array, zip((True, 5, 1), (False, 5, 1), *rows, strict=True))
    risk, threshold = risk / 10, tenths / 10
    rates = rates_at(threshold, risks_of(happened, risk, weights))
    tn, fp, fn, tp = confusion_matrix(happened, risk >= threshold, sample_weight=weights).ravel()
    for name, (right, wrong) in zip(RATES, [(tp, fn), (tn, fp), (tp, fp), (tn, fn)], strict=True):
        expected = pytest.approx(right / (right + wrong)) if right + wrong else None
        assert (rates[name] and rates[name].estimate) == expected
    odds = threshold / (1 - threshold)
    assert rates.net_benefit == pytest.approx((tp - fp * odds) / weights.sum())


def test_an_interval_counts_a_row_once_however_often_it_is_predicted_or_copied():
    happened, risk = np.arange(400) < 200, np.tile([0.9, 0.9, 0.9, 0.1], 100)
    wilson = binomtest(150, 200).proportion_ci(method="wilson")
    repeated = rates_at(0.5, risks_of(happened, [risk] * 3))
    copied = rates_at(0.5, risks_of(happened.repeat(4), risk.repeat(4)), np.arange(1600) // 4)
    for found in (repeated.sensitivity, copied.sensitivity):
        assert (found.low, found.high) == pytest.approx(tuple(wilson), abs=2e-3)


def test_thresholds_lie_among_the_risks_that_occur(rng):
    risk = rng.beta(1, 40, 1000)
    found = round_thresholds(risks_of(rng.random(1000) < risk, risk))
    assert len(found) >= 4
    assert risk.min() < min(found) < max(found) < risk.max()


@pytest.mark.parametrize("is_risk", [True, False])
def test_the_smooth_curve_and_its_band_equal_statsmodels_spline(rng, is_risk):
    units = np.arange(1200) // 4
    x = rng.normal(size=300)[units] + 0.1 * rng.normal(size=1200)
    y = x + 0.3 * x**2 + rng.logistic(size=300)[units]
    if is_risk:
        found = smooth_risks(risks_of(y > 0, [expit(x)] * 2), Sampling(units))
    else:
        found = smooth_numbers(y, np.array([x] * 2), Sampling(units))
    low, *inner, high = np.quantile(x, [0.05, 0.35, 0.65, 0.95])
    spline = dmatrix(
        f"cr(x, knots={list(map(float, inner))}, lower_bound={low}, upper_bound={high}) - 1",
        {"x": x},
    )
    family = sm.families.Binomial() if is_risk else sm.families.Gaussian()
    fit = sm.GLM(y > 0 if is_risk else y, spline, family).fit(
        cov_type="cluster", cov_kwds={"groups": units}
    )
    grid = logit(found.predicted) if is_risk else found.predicted
    (at_grid,) = build_design_matrices([spline.design_info], {"x": grid})
    expected = fit.get_prediction(np.asarray(at_grid))
    np.testing.assert_allclose(found.observed, expected.predicted_mean, atol=0.01)
    widening = (found[3] - found[2]) / np.ptp(expected.conf_int(), axis=1)
    assert 1 < widening.min() < np.median(widening) < 1.15


def test_rates_by_class_equal_scikit_learn(awkward):
    rates, table = rates_by_class(awkward.evaluation), awkward.evaluation.predictions
    pair = table.label, table.prediction
    estimates = rates[list(RATES)].map(lambda rate: rate.estimate)
    np.testing.assert_allclose(confusion_counts(awkward.evaluation), confusion_matrix(*pair))
    np.testing.assert_allclose(estimates.sensitivity, recall_score(*pair, average=None))
    np.testing.assert_allclose(estimates.ppv, precision_score(*pair, average=None))
    for label, specificity in zip(rates.label, estimates.specificity, strict=True):
        assert specificity == pytest.approx(recall_score(pair[0] != label, pair[1] != label))


def test_a_one_row_class_enters_no_curve(rng):
    y = np.repeat([10, 20, 30], [12, 1, 18])
    result = evaluate(LogisticRegression(), rng.normal(size=(31, 2)), y, n_splits=2, positive=20)
    assert [risks.label for risks in curves.questions(result)] == ["30", "10"]
    assert rates_by_class(result)[["label", "n_rows"]].to_numpy().tolist() == [[10, 12], [30, 18]]

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score

from fewrows.numerics.survival import FollowUp, censoring_weights, round_horizon
from fewrows.outcomes.sample_size import least_rows_for_risks, least_rows_for_times
from fewrows.outcomes.times import Times
from tests.follow_up import followed_up
from tests.survival_oracles import concordance, cox_regression, kaplan_meier

HORIZON = 6.0
OUTCOME = Times((HORIZON,))
METRICS = {**OUTCOME.metrics, **OUTCOME.calibration}


def predicted(n_rows=300, **options):
    X, y = followed_up(n_rows, **options)
    scores = (X["a"] + 0.3 * X["c"]).round(1).to_numpy()
    return OUTCOME.encode(y), np.column_stack([expit(scores), scores])


def score(name, y, predictions):
    return METRICS[name].scorer(y, predictions[None], np.zeros((1, len(y)), int))


@pytest.mark.parametrize("is_tied", [False, True])
def test_the_scores_are_those_of_other_libraries(is_tied):
    y, predictions = predicted(700, is_tied=is_tied)
    (time, event), (risk, scores) = y.T, predictions.T
    happened = (event == 1) & (time <= HORIZON)
    # Censoring a little later makes events count first at a tie.
    uncensored = kaplan_meier(1 + time + 1e-6 * (1 - event), 1 - event)
    chance = uncensored(1 + np.minimum(time, HORIZON) - 1e-9)
    weights = ((event == 1) | (time >= HORIZON)) / chance
    logistic = {"family": sm.families.Binomial(), "freq_weights": weights}
    expected = {
        "concordance": concordance(time, event, scores),
        "brier": brier_score_loss(happened, risk, sample_weight=weights),
        "roc_auc": roc_auc_score(happened, risk, sample_weight=weights),
        "slope": sm.PHReg(time + 1, np.log(-np.log1p(-risk))[:, None], event, ties="efron")
        .fit()
        .params[0],
        "slope_at_horizon": sm.GLM(happened, sm.add_constant(logit(risk)), **logistic)
        .fit()
        .params[1],
        "intercept": sm.GLM(happened, risk**0, offset=logit(risk), **logistic).fit().params[0],
        "observed_to_expected": (1 - kaplan_meier(time, event)(HORIZON)) / risk.mean(),
    }
    found = {name: score(name, y, predictions).estimate for name in METRICS}
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", METRICS)
def test_a_rows_influence_is_what_leaving_it_out_changes(name):
    y, predictions = predicted(censoring=3, is_tied=True)
    whole, rows = score(name, y, predictions), np.arange(40)
    without = [score(name, np.delete(y, i, 0), np.delete(predictions, i, 0)).estimate for i in rows]
    error = whole.estimate - np.array(without) - whole.influence[rows]
    assert np.linalg.norm(error) < 0.08 * np.linalg.norm(whole.influence[rows])
    assert whole.influence.sum() == pytest.approx(0, abs=1e-4)


def test_pairs_are_made_within_folds_which_count_by_their_rows():
    y, predictions = predicted(censoring=1e-9)
    folds = (np.arange(300) < 60).astype(int)
    predictions[:60, 1] += 100
    each = [score("concordance", y[folds == k], predictions[folds == k]).estimate for k in (0, 1)]
    found = METRICS["concordance"].scorer(y, predictions[None], folds[None])
    assert found.estimate == pytest.approx(np.average(each, weights=[239, 59]))


@given(st.lists(st.tuples(st.integers(0, 3000), st.booleans()), min_size=1, max_size=30))
@settings(max_examples=60, derandomize=True)
def test_the_default_horizon_has_an_event_before_it_and_follow_up_to_it(rows):
    time, event = np.array([*rows, (7, True)], dtype=float).T
    horizon = round_horizon(FollowUp.of(time, event))
    assert time[event == 1].min() <= horizon <= time.max()
    assert censoring_weights(FollowUp.of(time, event), horizon).mean() == pytest.approx(1)


@pytest.mark.parametrize(("longest", "horizon"), [(2600, 1500), (52, 30), (0.5, 0.3), (14, 10)])
def test_the_default_horizon_is_round(longest, horizon):
    assert round_horizon(FollowUp.of(np.linspace(0, longest, 101), np.ones(101))) == horizon


def test_the_sample_size_takes_the_r2_that_cox_regression_finds():
    X, y = followed_up(3000)
    fit = cox_regression(X, y["time"], y["event"])
    r2 = 1 - np.exp(-2 * (fit.llf - fit.model.loglike(0 * fit.params)) / len(y))
    c = concordance(y["time"], y["event"], X @ fit.params)
    found = least_rows_for_times(100, c, y["event"].mean())
    assert found == pytest.approx(least_rows_for_risks(100, r2, 0.85, 0.3), rel=0.2)
    assert least_rows_for_times(10, 0.49, 0.5) is None

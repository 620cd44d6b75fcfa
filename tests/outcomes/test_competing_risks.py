"""Competing events, against statsmodels' Aalen-Johansen estimate, enumeration and a known truth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.duration.survfunc import CumIncidenceRight

import fewrows
from fewrows.linear.cox import Cox
from fewrows.numerics import survival
from fewrows.numerics.survival import FollowUp
from tests.survival_oracles import competing_rows, fine_gray_loss

TIED_ROWS = st.lists(st.tuples(st.integers(1, 8), st.integers(0, 2)), min_size=2, max_size=25)


def aalen_johansen(time, codes, horizon):
    with np.errstate(all="ignore"):
        found = CumIncidenceRight(np.asarray(time), np.asarray(codes))
    return found.cinc[0][found.times <= horizon].max(initial=0.0)


@given(TIED_ROWS, st.integers(1, 8))
@settings(max_examples=60, derandomize=True, deadline=None)
def test_the_curve_and_the_weights_both_give_aalen_and_johansen_s_estimate(rows, horizon):
    time, codes = np.array([*rows, (4, 1), (9, 0)]).T
    follow_up = FollowUp.of(time.astype(float), codes)
    expected = pytest.approx(aalen_johansen(time, codes, horizon))
    assert 1 - survival.survival_curve(follow_up)(horizon) == expected
    weights = survival.censoring_weights(follow_up, horizon)
    assert np.mean(weights * (codes == 1) * (time <= horizon)) == expected
    assert survival.log_rank_scores(follow_up).sum() == pytest.approx(0, abs=1e-9)


def test_the_loss_is_fine_and_gray_s_and_a_weight_repeats_a_row():
    rng = np.random.default_rng(0)
    _, y, _ = competing_rows(rng, 40)
    scores, counts = rng.normal(size=40), np.where(y["event"] == 1, 1, rng.integers(0, 3, 40))
    loss = Cox(survival.check_follow_up(y)).loss(counts[None].astype(float))
    found = loss(scores[None, None].copy(), np.empty((1, 0)))

    def expected(scores):
        return fine_gray_loss(*(np.repeat(v, counts) for v in (y["time"], y["event"], scores)))

    assert found.value[0] == pytest.approx(expected(scores))
    step = 1e-6 * rng.normal(size=40)
    change = (expected(scores + step) - expected(scores - step)) / 2
    assert found.slope[0, 0] @ step == pytest.approx(change, rel=1e-4)


@pytest.mark.parametrize("name", ["EquationSurvival", "AutoSurvival"])
def test_predicted_and_scored_risks_are_the_true_cumulative_incidence(name):
    rng = np.random.default_rng(1)
    (X, y, _), (new, new_y, truth) = competing_rows(rng, 500), competing_rows(rng, 1500)
    model = getattr(fewrows, name)().fit(X, y)
    risks = 1 - model.predict_survival(new, [1.5])[:, 0]
    assert risks.mean() == pytest.approx(truth(1.5).mean(), abs=0.03)
    assert np.abs(risks - truth(1.5)).mean() < 0.05
    result = fewrows.validate(model, new, new_y, horizon=1.5)
    ratio = aalen_johansen(new_y["time"], new_y["event"], 1.5) / risks.mean()
    assert result.calibration["estimate"]["observed_to_expected"] == pytest.approx(ratio)
    brier = np.mean(truth(1.5) * (1 - risks) ** 2 + (1 - truth(1.5)) * risks**2)
    assert result.summary["estimate"]["brier"] == pytest.approx(brier, abs=0.015)


def test_a_study_remembers_which_code_is_censoring(tmp_path):
    X, y, _ = competing_rows(np.random.default_rng(0), 150)
    table = X.assign(time=y["time"], status=np.array(["C", "R", "D"])[y["event"]])
    options = {"event": "status", "positive": "R", "censored": "C", "horizon": 1, "jobs": 1}
    with pytest.warns(fewrows.TableWarning, match="'D' as competing"):
        fewrows.run_study(table, "time", model="cox", evaluate=False, **options).write(tmp_path)
    assert "Fine-Gray regression" in (tmp_path / "calculator.html").read_text("utf-8")
    X, y, _ = competing_rows(np.random.default_rng(1), 150)
    new = X.assign(time=y["time"], status=np.array(["C", "R", "D"])[y["event"]])
    with pytest.warns(fewrows.TableWarning):
        result = fewrows.open_study(tmp_path).validate(new).evaluation
    assert result.y[:, 1].tolist() == y["event"].tolist()


def test_codes_of_only_one_and_two_may_be_r_s_and_get_a_warning():
    X, y, _ = competing_rows(np.random.default_rng(0), 40)
    with pytest.warns(fewrows.TableWarning, match="subtract 1"):
        fewrows.EquationSurvival().fit(X, y.assign(event=1 + (y["event"] == 1)))


def test_a_competing_event_outlasts_a_later_event_in_the_concordance():
    time, scores = np.array([9.0, 3, 2, 1]), np.arange(4.0)
    # The last row scores highest. Censored first it makes no pair, but competing it spoils two.
    assert survival.concordance(FollowUp.of(time, np.array([0, 1, 1, 0])), scores) == 1
    assert survival.concordance(FollowUp.of(time, np.array([0, 1, 1, 2])), scores) == 3 / 5

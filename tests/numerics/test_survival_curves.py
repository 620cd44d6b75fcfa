import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.duration.survfunc import SurvfuncRight

from fewrows import InputError
from fewrows.numerics import survival
from fewrows.numerics.survival import FollowUp
from tests import survival_oracles


@pytest.fixture
def tied(rng):
    return rng.integers(0, 12, 80).astype(float), rng.random(80) < 0.6


def test_weighted_curves_are_other_libraries_on_repeated_rows(tied, rng):
    weights, times = rng.integers(1, 4, 80), np.arange(0, 14, 0.5)
    repeated = [np.repeat(column, weights) for column in tied]
    expected = survival_oracles.kaplan_meier(*repeated)(times)
    assert survival.survival_curve(FollowUp.of(*tied), weights)(times) == pytest.approx(expected)
    table = SurvfuncRight(*repeated)
    expected = [(table.n_events / table.n_risk)[table.surv_times <= t].sum() for t in times]
    assert survival.nelson_aalen(FollowUp.of(*tied), weights)(times) == pytest.approx(expected)


def test_concordance_is_that_of_every_pair(tied, rng):
    (time, event), scores = tied, rng.integers(0, 5, 80).astype(float)
    expected = survival_oracles.concordance(time, event, scores)
    assert survival.concordance(FollowUp.of(time, event), scores) == pytest.approx(expected)


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), max_size=15), st.integers(0, 6))
def test_censoring_weights_give_back_kaplan_meier(rows, horizon):
    time, event = np.array([*rows, (7, False)], float).T
    weights = survival.censoring_weights(FollowUp.of(time, event), horizon)
    assert weights.mean() == pytest.approx(1)
    alive = survival.survival_curve(FollowUp.of(time, event))(horizon)
    assert np.mean(weights * ((time > horizon) | (event == 0))) == pytest.approx(alive)


@pytest.mark.parametrize(
    "y",
    [
        pd.DataFrame({"event": [1, 0], "time": [0, 2.5]}),
        pd.DataFrame({"time": [0, 2.5], "event": pd.array([True, False], "boolean")}),
        pl.DataFrame({"time": [0.0, 2.5], "event": [True, False]}),
        np.array([(True, 0), (False, 2.5)], [("Status", "?"), ("days", "f8")]),
    ],
)
def test_every_form_of_y_reads_alike(y):
    time, event, _ = survival.check_follow_up(y)
    assert (time.tolist(), event.tolist()) == ([0, 2.5], [True, False])


@pytest.mark.parametrize(
    ("time", "event", "message"),
    [
        ([1, -2], [1, 1], "time is -2 at position 1"),
        ([1, None], [1, 1], "time is missing at position 1"),
        ([1, 2], [1, 3], "event is 3 at position 1"),
        ([1, 2], ["dead", "alive"], "event must hold numbers"),
        (pd.to_timedelta([1, 2], "D"), [1, 1], "durations"),
        ([1, 2], [0, 0], "no events"),
    ],
)
def test_a_wrong_y_is_named(time, event, message):
    with pytest.raises(InputError, match=message):
        survival.check_follow_up(pd.DataFrame({"time": time, "event": event}))


def test_plain_numbers_are_no_follow_up():
    with pytest.raises(InputError, match="'time' and 'event'"):
        survival.check_follow_up(np.ones((3, 2)))

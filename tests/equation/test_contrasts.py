import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewrows.core.errors import InputError
from fewrows.equation.contrasts import reference_level, round_step


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        (["Streptomycin", "Control"], "Control"),
        (["1_indomethacin", "0_placebo"], "0_placebo"),
        (["1. Drug", "2. Placebo"], "2. Placebo"),
        (["yes", "not known", "No"], "No"),
        (["1", "0.5", "0"], "0"),
        (["current", "never smoked"], "never smoked"),
        (["south", "north", "no answer", "05"], "south"),
    ],
)
def test_the_reference_is_the_unexposed_level_or_else_the_commonest(levels, expected):
    counts = range(50, 50 - len(levels), -1)
    assert levels[reference_level("x", levels, counts)] == expected


def test_the_user_prevails_and_the_file_s_order_beats_the_commonest():
    levels, counts = ["high", "low", "none"], [30, 20, 0]
    assert reference_level("x", levels, counts, declared=["none", "low", "high"]) == 1
    assert reference_level("x", levels, counts, "High", declared=["low"]) == 0
    with pytest.raises(InputError, match=r"'medium'.*'high', 'low'"):
        reference_level("x", levels, counts, "medium")


def test_steps_suit_ages_scores_and_dates():
    assert round_step(13.0, np.array([40.5, 60.2])).text == "10"
    assert round_step(0.42, np.array([3.1, 3.6])).text == "0.5"
    assert round_step(0.42, np.array([0.0, 1.0])).text == "1"
    assert round_step(400.0, np.zeros(1), is_date=True) == (365.25, "1 year")


@given(st.floats(1e-9, 1e9))
def test_a_step_is_near_the_spread(sd):
    assert 0.249 * sd < round_step(sd, np.array([0.5])).size < 1.251 * sd

import numpy as np
import pytest

from fewrows import EquationSurvival, validate
from fewrows.report.export import as_plain_data
from fewrows.report.plots.times import kaplan_meier_curves, risk_groups
from fewrows.report.thresholds import threshold_table
from tests.follow_up import followed_up
from tests.report.conftest import findings_of, page_of
from tests.survival_oracles import kaplan_meier


def test_each_third_has_its_kaplan_meier_curve_and_its_numbers_at_risk(times):
    high = times.predictions.nlargest(50, "risk_5")
    expected = kaplan_meier(high["time"], high["event"])
    curve = next(mark for mark in kaplan_meier_curves(times).marks if mark.label == "high")
    np.testing.assert_allclose(curve.y[::2], expected(curve.x[::2]), atol=1e-12)
    group = risk_groups(times).set_index("group").loc["high"]
    assert group.observed == pytest.approx(1 - expected(5))
    assert group.at_risk == {t: (high["time"] >= float(t)).sum() for t in group.at_risk}


def test_the_page_and_its_data_state_the_horizon_and_the_follow_up(times):
    page, data = page_of(times), as_plain_data(findings_of(times))
    n_events = followed_up(150)[1]["event"].sum()
    assert "a horizon of 5," in page.text
    assert f"{n_events} events and {150 - n_events} censored" in page.text
    assert "Atrisklowmiddlehigh" in page.plots["Kaplan-Meier curves by predicted risk"]
    assert {"Calibration at the horizon", "Decision curve"} <= set(page.plots)
    assert (data["horizon"], data["follow_up"]["n_events"]) == (5, n_events)
    assert [line["group"] for line in data["risk_groups"]] == ["low", "middle", "high"]


def test_rows_that_all_get_one_risk_are_one_group():
    X, y = followed_up(60)
    result = validate(EquationSurvival().fit(X, y), 0 * X, y)
    assert list(risk_groups(result).group) == ["all"]
    assert "no evidence" in page_of(result).text


def test_numbers_at_risk_are_keyed_by_times_that_a_program_can_read():
    X, y = followed_up(60)
    y["time"] *= 1000
    at_risk = risk_groups(validate(EquationSurvival().fit(X + 0.01, y), X, y)).at_risk[0]
    assert max(map(float, at_risk)) >= 1000
    assert at_risk["0"] == 20


def test_a_censored_row_counts_among_those_flagged(times):
    for threshold, share in threshold_table(times).flagged.items():
        assert share == pytest.approx((times.predictions["risk_5"] >= threshold).mean())

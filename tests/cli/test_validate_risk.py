"""``fewrows validate-risk``: a published risk is scored as it stands."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from fewrows import open_study
from tests.report.conftest import Page
from tests.survival_oracles import competing_rows


def cohort(n=200):
    """The published risks are too high."""
    rng = np.random.default_rng(0)
    score = rng.normal(-1, 1.3, n)
    outcome = np.where(rng.random(n) < expit(score), "died", "lived")
    return pd.DataFrame({"y": outcome, "risk": expit(score + 1).round(3), "sex": ["f", "m"] * 100})


def scores(fewrows, table, options):
    table.to_csv("cohort.csv", index=False)
    outcome = fewrows(f"validate-risk cohort.csv --out run {options}")
    assert outcome.status == 0, outcome.err
    return json.loads(Path("run/evaluation.json").read_text("utf-8"))


def test_the_risks_are_scored_as_they_stand_and_then_recalibrated(fewrows):
    table = cohort()
    table.loc[:4, "risk"] = np.nan
    found = scores(fewrows, table, "--target y --risk Risk --positive died --by sex")
    died, risk = table["y"][5:] == "died", table["risk"][5:]
    assert found["metrics"]["roc_auc"]["estimate"] == pytest.approx(roc_auc_score(died, risk))
    ratio = found["calibration"]["observed_to_expected"]["estimate"]
    assert ratio == pytest.approx(died.mean() / risk.mean())
    updated = found["recalibrated"]["calibration"]["observed_to_expected"]["estimate"]
    assert updated == pytest.approx(1, abs=0.03)
    assert {line["level"] for line in found["subgroups"]} == {"f", "m"}
    assert pd.read_csv("run/predictions.csv")["row"].tolist() == list(range(7, 202))
    page = Page(Path("run/report.html").read_text("utf-8")).text
    assert "Left out 5 rows with no risk" in page
    assert "Decision curve" in page
    assert "too high on the whole" in open_study("run").verdict


@pytest.mark.parametrize(
    ("name", "form", "option"),
    [("risk", "{:.1f}%", ""), ("risk_pct", "{:.1f}", ""), ("risk", "{:.1f}", "--unit risk=%")],
)
def test_percentages_give_the_same_scores(fewrows, name, form, option):
    table = cohort()
    expected = (table["y"] == "died").mean() / table["risk"].mean()
    table[name] = (100 * table.pop("risk")).map(form.format)
    found = scores(fewrows, table, f"--target y --risk {name} --positive died {option}")
    assert found["calibration"]["observed_to_expected"]["estimate"] == pytest.approx(expected)


def test_percentages_below_one_are_never_taken_for_probabilities(fewrows):
    table = cohort().rename(columns={"risk": "risk%"})
    table.to_csv("cohort.csv", index=False)
    options = "--target y --risk risk% --positive died"
    assert "suggests percentages" in fewrows(f"validate-risk cohort.csv {options}").err
    expected = (table["y"] == "died").mean() / table["risk%"].mean()
    for unit, factor in ("%", 100), ("probability", 1):
        found = scores(fewrows, table, f"{options} --unit risk%={unit}")["calibration"]
        assert found["observed_to_expected"]["estimate"] == pytest.approx(factor * expected)


def test_one_risk_rounded_to_zero_does_not_set_the_slope(fewrows):
    table = cohort()
    table.loc[0, ["y", "risk"]] = "died", 0.0
    found = scores(fewrows, table, "--target y --risk risk --positive died")
    log_odds = logit(table[["risk"]].clip(0.005))
    expected = LogisticRegression(C=1e6).fit(log_odds, table["y"] == "died").coef_.item()
    assert found["calibration"]["slope"]["estimate"] == pytest.approx(expected, abs=0.01)
    assert "taken as rounded" in Path("run/report.html").read_text("utf-8")


def test_chances_of_survival_are_not_scored_as_risks(fewrows):
    _, y, truth = competing_rows(np.random.default_rng(0), 200)
    y.assign(risk=1 - truth(1.5)).to_csv("cohort.csv", index=False)
    options = "--target time --event event --positive 1 --horizon 1.5 --risk risk"
    assert "chances of survival" in fewrows(f"validate-risk cohort.csv {options}").err


def test_a_true_risk_by_a_horizon_is_calibrated_despite_competing_events(fewrows):
    _, y, truth = competing_rows(np.random.default_rng(0), 400)
    options = "--target time --event event --positive 1 --horizon 1.5 --risk risk"
    found = scores(fewrows, y.assign(risk=truth(1.5)), options)
    assert found["follow_up"]["n_competing"] == (y["event"] == 2).sum()
    for name in "slope", "observed_to_expected":
        assert found["calibration"][name]["low"] < 1 < found["calibration"][name]["high"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--target y --risk risk", "Say which class they are of with --positive"),
        ("--target y --risk points", "runs from 0 to 9"),
        ("--target y --risk sex", "must hold numbers"),
        ("--target points --risk risk", "one of two classes"),
        ("--target points --event y --risk risk", "--event with --horizon"),
        ("--target y --risk y", "cannot be --risk"),
    ],
)
def test_what_is_no_risk_of_this_outcome_is_refused(fewrows, options, cause):
    cohort().assign(points=np.arange(200) % 10).to_csv("cohort.csv", index=False)
    outcome = fewrows(f"validate-risk cohort.csv {options}")
    assert outcome.status == 2
    assert cause in " ".join(outcome.err.split())

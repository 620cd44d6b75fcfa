import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from fewrows import InputError, load, run_study
from tests.equations import laboratory
from tests.survival_oracles import competing_rows

QUICK = {"repeats": 1, "jobs": 1}


@pytest.fixture(scope="module")
def people():
    """Return a population in which about 5% are cases, and 400 each of its cases and controls."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"marker": rng.normal(size=100_000).round(3)})
    is_case = rng.random(len(table)) < expit(1.5 * table.marker - 3.9)
    table["y"] = np.where(is_case, "case", "control")  # The case sorts first.
    return table, table.groupby("y").sample(400, random_state=0), round(is_case.mean(), 4)


def test_thresholds_and_risks_hold_in_the_population(people, tmp_path):
    table, sample, prevalence = people
    options = {"positive": "case", "prevalence": prevalence, "threshold": 0.1, **QUICK}
    study = run_study(sample, "y", model="equation", **options)
    study.write(tmp_path)
    risk, is_case = (
        load(tmp_path / "equation.fewrows").predict_proba(table)[:, 0],
        table.y == "case",
    )
    assert risk.mean() == pytest.approx(prevalence, rel=0.15)
    found = json.loads((tmp_path / "evaluation.json").read_text("utf-8"))
    (row,) = (row for row in found["thresholds"]["rows"] if row["threshold"] == 0.1)
    flagged = risk >= 0.1
    assert row["ppv"]["low"] < is_case[flagged].mean() < row["ppv"]["high"] < 0.4
    assert row["npv"]["low"] < 1 - is_case[~flagged].mean() < row["npv"]["high"]
    assert row["flagged"] == pytest.approx(flagged.mean(), abs=0.03)
    benefit = (flagged & is_case).mean() - (flagged & ~is_case).mean() / 9
    assert row["net_benefit"] == pytest.approx(benefit, abs=0.005)
    for rate in ("sensitivity", "ppv"):
        assert found["by_class"][0][rate] == pytest.approx(row[rate])
    assert found["settings"]["threshold"] == 0.1
    assert "adjusted to a population" in (tmp_path / "calculator.html").read_text("utf-8")

    assert "do not recalibrate" not in study.validate(table[:1000]).verdict
    validation = study.validate(sample, recalibrate=True)
    assert "do not recalibrate" in validation.verdict
    updated = validation.model
    assert updated.predict_proba(sample)[:, 0].mean() == pytest.approx(0.5, abs=0.01)


def test_a_cohort_that_censors_the_competing_events_is_cautioned():
    rng = np.random.default_rng(0)
    old, new = (pd.concat(competing_rows(rng, 150)[:2], axis=1) for _ in range(2))
    options = {"event": "event", "positive": "1", "model": "equation", "evaluate": False}
    study = run_study(old, "time", **options, jobs=1)
    assert "record none" not in study.validate(new).verdict
    assert "record none" in study.validate(new.assign(event=new.event % 2)).verdict


@pytest.mark.parametrize("model", ["mixture", LogisticRegression()])
@pytest.mark.filterwarnings("ignore:A model file holds only")
def test_any_model_is_shifted_by_bayes_rule(people, model, tmp_path):
    sample = people[1][::8]
    before, after = (
        run_study(sample, "y", model=model, evaluate=False, prevalence=p, jobs=1)
        for p in (None, 0.2)
    )
    after.write(tmp_path)
    odds = [(p := s.predict(sample)).p_control / p.p_case for s in (before, after)]
    assert (odds[1] / odds[0]).to_numpy() == pytest.approx(0.25)
    if isinstance(model, str):
        saved = load(tmp_path / "model.fewrows").predict_proba(sample)
        assert saved[:, 1] / saved[:, 0] == pytest.approx(odds[1].to_numpy())


@pytest.mark.parametrize(
    ("y", "prevalence", "message"), [("ab", 5, "between 0 and 1"), ("abcd", 0.1, "two classes")]
)
def test_a_prevalence_that_cannot_apply_is_refused(y, prevalence, message):
    table = pd.DataFrame({"x": np.sin(np.arange(40)), "y": np.resize(list(y), 40)})
    with pytest.raises(InputError, match=message):
        run_study(table, "y", prevalence=prevalence, jobs=1)


@pytest.mark.filterwarnings("ignore:A model file holds only")
@pytest.mark.parametrize("curves", [True, False])
def test_the_equation_that_is_scored_is_the_one_delivered(curves, tmp_path):
    X, signal = laboratory(150)
    table = X.assign(y=signal > 0)
    beside, alone = (
        run_study(table, "y", model=model, curves=curves, **QUICK)
        for model in (LogisticRegression(max_iter=999), "equation")
    )
    assert ("knot" in beside.equation.equation_) == curves
    found = []
    for name, study in {"beside": beside, "alone": alone}.items():
        study.write(tmp_path / name)
        found.append(json.loads((tmp_path / name / "evaluation.json").read_text("utf-8")))
    for key in ("calibration", "thresholds"):
        assert found[0]["equation"][key] == found[1][key] != found[0][key]
    assert "Classification by the equation" in (tmp_path / "beside/report.html").read_text("utf-8")

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from scipy.stats import chi2
from sklearn.metrics import log_loss

from fewrows import run_study
from fewrows.report.export import as_plain_data

QUICK = {"model": "equation", "repeats": 1, "jobs": 1, "curves": False}


@pytest.fixture
def table(rng):
    X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["age", "marker"])
    ill = 1 * (rng.random(300) < expit(1.5 * X.age + 0.5 * X.marker))
    return X.assign(ill=ill, old=expit(3 * X.age + 2))


def test_an_added_column_gets_the_likelihood_ratio_test_and_a_rival_is_scored_as_supplied(table):
    study = run_study(table, "ill", added=["marker"], versus="old", **QUICK)
    baselines = as_plain_data(study.evaluation._found)["baselines"]
    full, less = (
        sm.Logit(table.ill, sm.add_constant(table[columns])).fit(disp=False).llf
        for columns in (["age", "marker"], ["age"])
    )
    p_value = pytest.approx(chi2.sf(2 * (full - less), 1), rel=1e-3)
    assert baselines["without marker"]["test"] == {
        "name": "likelihood-ratio test",
        "p_value": p_value,
    }
    assert "There is evidence of information in “marker”" in study.verdict

    supplied, mended = (baselines[k]["metrics"]["log_loss"] for k in ("old as supplied", "old"))
    assert supplied["estimate"] == pytest.approx(log_loss(table.ill, table.old))
    assert supplied["low"] > mended["estimate"]
    topics = "“marker” beyond", "“old” as supplied", "“old” after recalibration"
    assert sorted(topics, key=study.verdict.index) == list(topics)


@pytest.mark.parametrize(
    ("change", "reason"),
    [(lambda old: 1 - old, "falls as the risk"), (lambda old: old[5:], "missing in 5 rows")],
)
def test_a_risk_that_cannot_stand_as_it_is_says_why(table, change, reason):
    found = run_study(table.assign(old=change(table.old)), "ill", versus="old", **QUICK).evaluation
    assert "old as supplied" not in found.baselines
    assert any(reason in note for note in found.notes)


def test_a_risk_by_the_horizon_is_scored_as_supplied(table, rng):
    time = rng.exponential(size=300) / np.exp(table.age)
    timed = table.drop(columns="ill").assign(time=time, died=np.arange(300) > 0)
    found = run_study(timed, "time", event="died", horizon=0.5, versus="old", **QUICK).evaluation
    brier = found.baselines["old as supplied"].summary.estimate["brier"]
    assert brier == pytest.approx(np.mean((table.old - (time <= 0.5)) ** 2), abs=0.005)


def test_the_sample_size_counts_every_term_of_the_equation(table):
    gappy = table.assign(age=table.age[30:], ward=np.tile(["a", "b", "c", None], 75))
    size = run_study(gappy.drop(columns="old"), "ill", **QUICK).evaluation.sample_size
    assert size.n_parameters == len(["age", "age is missing", "marker", "b", "c", "no ward"])

"""Every command, for every kind of outcome."""

import json
import shlex
from html import unescape
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from fewrows import load, validate
from fewrows.cli.console import show_paragraphs
from fewrows.equation.published import publish
from fewrows.report.equation import tables
from fewrows.study.examples import EXAMPLES
from tests.modelfile.freeze import FROZEN
from tests.report.conftest import Page


class Kind(NamedTuple):
    options: str
    predicted: list[str]
    explained: str
    ranking: str
    least: float


KINDS = {
    "classes": Kind(
        "--positive ill --threshold 0.3", ["prediction", "p_ill", "p_well"], "p_ill", "roc_auc", 0.7
    ),
    "ordered": Kind(
        "--order none,mild,bad --positive bad",
        ["prediction", "p_bad", "p_mild", "p_none"],
        "p_bad",
        "roc_auc",
        0.7,
    ),
    "number": Kind("", ["prediction", "low", "high"], "prediction", "r2", 0.4),
    "time": Kind(
        "--event state --positive dead --horizon 5",
        ["risk_score", "risk_5"],
        "risk_5",
        "concordance",
        0.7,
    ),
}
QUICK = "--id sample --repeats 1"


def cohort(kind, seed, n_rows=60):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n_rows, 3)).round(2), columns=["dose", "age", "score"])
    table["sex"], table["sample"] = rng.choice(["f", "m"], n_rows), [f"s{n}" for n in table.index]
    signal = 2 * table["dose"] + table["age"] + 0.7 * rng.normal(size=n_rows)
    outcomes = {
        "classes": {"y": np.where(signal > 0, "ill", "well")},
        "ordered": {"y": np.array(["none", "mild", "bad"])[np.digitize(signal, [-1, 1])]},
        "number": {"y": signal.round(3)},
        "time": {
            "y": (5 * np.exp(-signal / 3)).round(2),
            "state": rng.choice(["dead", "alive"], n_rows, p=[0.8, 0.2]),
        },
    }
    return table.assign(**outcomes[kind])


def write_cohorts(kind):
    cohort(kind, 0).to_csv("old.csv", index=False)
    cohort(kind, 1).to_csv("new.csv", index=False)
    return f"fit old.csv --target y --out run {KINDS[kind].options} {QUICK}"


def succeed(fewrows, line):
    outcome = fewrows(line)
    assert outcome.status == 0, outcome.err
    return outcome


def scores(folder):
    return json.loads(Path(folder, "evaluation.json").read_text("utf-8"))


def names(folder):
    return {path.name for path in Path(folder).iterdir()}


@pytest.mark.parametrize("kind", KINDS)
def test_a_study_goes_from_fit_to_predict_to_validate(fewrows, kind):
    expected = KINDS[kind]
    succeed(fewrows, write_cohorts(kind))
    findings = {"report.html", "predictions.csv", "evaluation.json", "plan.json"}
    assert names("run") == findings | {"model.fewrows", "equation.fewrows", "calculator.html"}
    assert scores("run")["metrics"][expected.ranking]["estimate"] > expected.least
    assert "holds training rows" in succeed(fewrows, "inspect run/model.fewrows").out
    assert "holds training rows" not in succeed(fewrows, "inspect run/equation.fewrows").out

    cohort(kind, 1).head(3).to_csv("few.csv", index=False)
    parts = ["baseline", "from_dose", "from_age", "from_score", "from_sex"]
    for name in ("model", "equation"):
        table = succeed(fewrows, f"predict run/{name}.fewrows few.csv --explain").table
        assert list(table) == ["sample", *expected.predicted, "warnings", *parts]
        total = table[parts].astype(float).sum(axis=1)
        np.testing.assert_allclose(total, table[expected.explained].astype(float), atol=1e-9)

    succeed(fewrows, "validate run/model.fewrows new.csv --out second --by sex --recalibrate")
    assert names("second") == findings | {"model.fewrows"}
    validation = scores("second")
    assert validation["metrics"][expected.ranking]["estimate"] > expected.least
    assert list(validation["baselines"]) == list(scores("run")["baselines"])
    assert validation["subgroups"]
    scored = pd.read_csv("second/predictions.csv")[expected.explained]
    before, after = (
        succeed(fewrows, f"predict {folder}/model.fewrows new.csv").table[expected.explained]
        for folder in ("run", "second")
    )
    np.testing.assert_allclose(scored, before.astype(float))
    assert 0 < np.abs(after.astype(float) - scored).mean() < scored.std()


@pytest.mark.parametrize("kind", KINDS)
def test_the_reviewers_questions_and_thorough_reach_the_findings(fewrows, monkeypatch, kind):
    monkeypatch.setattr("fewrows.study.run._THOROUGH_PERMUTATIONS", 2)
    questions = "--added dose --versus score --by sex --thorough"
    succeed(fewrows, f"{write_cohorts(kind)} --model equation {questions}")
    found = scores("run")
    assert {"without dose", "score"} < set(found["baselines"])
    assert found["subgroups"]
    assert found["permutation_test"]["p_value"] == pytest.approx(1 / 3)
    assert found["learning_curve"]["scores"]
    assert load("run/model.fewrows").columns_ == ["dose", "age", "sex"]
    assert load("run/model.fewrows").equation_.equals(load("run/equation.fewrows").equation_)


def test_a_dask_cluster_gives_the_same_findings_for_every_outcome(fewrows):
    distributed = pytest.importorskip("distributed")
    local = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "processes": False,
        "dashboard_address": None,
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        for kind in KINDS:
            done = cluster.scheduler.n_tasks
            fit = f"{write_cohorts(kind)} --model linear"
            remote = fit.replace("--out run", "--out remote")
            succeed(fewrows, fit)
            succeed(fewrows, f"{remote} --scheduler {cluster.scheduler_address}")
            assert scores("remote")["metrics"] == scores("run")["metrics"]
            assert cluster.scheduler.n_tasks > done


def test_the_command_in_the_report_repeats_the_run_with_any_number_of_jobs(fewrows):
    options = "--model vmatrix --max-columns 2 --keep sex --seed 5 --ignore score --jobs 2"
    succeed(fewrows, f"{write_cohorts('classes')} {options}")
    page = unescape(Path("run/report.html").read_text(encoding="utf-8"))
    command = page[page.index("fewrows fit old.csv") :].split("<")[0]
    succeed(fewrows, " ".join([*shlex.split(command)[1:], "--out again"]))
    for name in names("run"):
        assert Path("again", name).read_bytes() == Path("run", name).read_bytes(), name
    assert "equation" in scores("run")["baselines"]
    assert load("run/equation.fewrows").columns_ == ["sex", "dose"]
    cohort("classes", 1)[["dose", "sex"]].to_csv("two.csv", index=False)
    assert len(succeed(fewrows, "predict run/equation.fewrows two.csv").table) == 60


def test_a_threshold_is_saved_and_stays_with_its_class(fewrows):
    succeed(fewrows, f"{write_cohorts('classes')} --model logistic --no-evaluate")
    for options, threshold in [
        ("", 0.3),
        ("--threshold 0.8", 0.8),
        ("--positive well --explain", 0.3),
    ]:
        table = succeed(fewrows, f"predict run/model.fewrows new.csv {options}").table
        assert ((table["prediction"] == "ill") == (table["p_ill"].astype(float) >= threshold)).all()


def test_each_horizon_gets_its_risk(fewrows):
    succeed(fewrows, f"{write_cohorts('time')} --model cox --no-evaluate")
    table = succeed(fewrows, "predict run/model.fewrows new.csv --horizon 2 --horizon 7.5").table
    survival = load("run/model.fewrows").predict_survival(cohort("time", 1), [2, 7.5])
    np.testing.assert_allclose(table[["risk_2", "risk_7.5"]].astype(float), 1 - survival)


def test_the_pages_say_which_event_is_predicted(fewrows):
    out = succeed(fewrows, f"{write_cohorts('time')} --model cox --added dose").out
    report, calculator = (
        Page(Path("run", name).read_text("utf-8")).text
        for name in ("report.html", "calculator.html")
    )
    assert "the time to 'state = dead'" in out
    assert "Risks are judged at a horizon of 5," in out
    assert "Predicting the time to “state = dead” in old.csv" in report
    assert "The outcome was the time, “y”, to “state = dead”." in report
    assert "No competing event was modelled." in report
    assert "--horizon 5 " in report
    assert "Risk of “state = dead” over time" in calculator
    assert "in the unit of “y”" in calculator


@pytest.mark.parametrize("kind", KINDS)
def test_a_recalibrated_equation_is_judged_and_printed(fewrows, kind):
    succeed(fewrows, f"{write_cohorts(kind)} --model equation --no-evaluate")
    out = succeed(fewrows, "validate run/model.fewrows new.csv --out second --recalibrate").out
    assert "a new intercept and slope" in out
    report = Page(Path("second/report.html").read_text("utf-8")).text
    saved, updated = report.split("The recalibrated equation", 1)
    terms = tables(publish(load("second/model.fewrows")))[0].lines
    coefficient = next(line.coefficient.lstrip("−") for line in terms if line.term == "dose")
    assert coefficient in updated
    assert coefficient not in saved.split("What is the equation?")[1]


def test_a_terminal_gets_the_verdict_in_paragraphs(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    show_paragraphs(["Caution.", "Scores."])
    assert capsys.readouterr().out == "Caution.\n\nScores.\n"


def test_a_version_1_file_is_validated_as_in_python(fewrows):
    path = FROZEN / "v1" / "vmatrix_cv.fewrows"
    table = cohort("ordered", 1).rename(columns={"score": "µg"})
    table["y"] = table["y"].map({"none": "low", "mild": "mid", "bad": "top"})
    table.to_csv("new.csv", index=False)
    Path("v1.fewrows").write_bytes(path.read_bytes())
    assert "--target" in fewrows("validate v1.fewrows new.csv").err
    succeed(fewrows, "validate v1.fewrows new.csv --target y --out second")
    expected = validate(load(path), table[["dose", "age", "µg"]], table["y"]).summary
    assert scores("second")["metrics"]["log_loss"] == pytest.approx(dict(expected.loc["log_loss"]))


@pytest.mark.parametrize(
    ("kind", "line", "message"),
    [
        ("number", "fit old.csv --target y --threshold 0.5", "threshold"),
        ("ordered", "fit old.csv --target y --threshold 0.5", "two classes"),
        ("classes", "fit old.csv --target y --horizon 5", "--event"),
        ("time", "fit old.csv --target y --event state --model mixture", "--model"),
        ("classes", "fit old.csv --target y --by sex --no-evaluate", "--by"),
        ("time", "fit old.csv --target y --event state", "--positive"),
        ("time", "fit old.csv --target y --event state --positive dead --horizon 1e6", "follow-up"),
        ("number", "predict run/model.fewrows new.csv --horizon 5", "horizon"),
        ("time", "predict run/model.fewrows new.csv --threshold 0.5", "threshold"),
        ("time", "predict run/model.fewrows new.csv --horizon -1", "horizon"),
        ("classes", "validate run/model.fewrows study.csv", "'y'"),
        ("classes", "validate run/model.fewrows new.csv --target sex", "'f'"),
        ("classes", "validate run/model.fewrows new.csv --out run --recalibrate", "overwrite"),
    ],
)
def test_a_question_that_does_not_fit_the_outcome_is_refused(fewrows, kind, line, message):
    succeed(fewrows, f"{write_cohorts(kind)} --model equation --no-evaluate")
    before = names(".")
    status, out, err = fewrows(line)
    assert (status, out, names(".")) == (2, "", before)
    assert message in err.splitlines()[-1]


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_demo_writes_its_table_and_fits_it(fewrows, monkeypatch, name):
    example = EXAMPLES[name]
    options = example.options | {"evaluate": False}
    quick = example._replace(make_table=lambda: example.make_table()[::5], options=options)
    monkeypatch.setitem(EXAMPLES, name, quick)
    err = succeed(fewrows, f"demo {name} --out here").err
    assert ("simulated" in err) == (name == "survival")
    assert len(succeed(fewrows, f"predict here/model.fewrows here/{example.file_name}").table) > 70
    Path("here", example.file_name).write_text("the user's own", "utf-8")
    assert fewrows(f"demo {name} --out here").status == 2

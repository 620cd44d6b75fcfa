import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from fewrows import load
from fewrows.core.command_line import command_line
from fewrows.study.plan import Plan

DOCS = Path(__file__).parents[2] / "docs"
FIT = "fit study.csv --target result --out run"
QUICK = f"{FIT} --model vmatrix --no-evaluate"


def snapshot(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_fit_writes_a_model_a_report_and_held_out_results(fewrows, study):
    study.loc[3, "result"] = None
    study.to_csv("study.csv", index=False)
    outcome = fewrows(f"{FIT} --id sample --group clinic --positive + --repeats 1")
    assert outcome.status == 0
    assert "39 rows and 2 columns" in outcome.out
    assert "Left out 1 row with no label" in outcome.err
    assert "--group clinic" in Path("run/report.html").read_text("utf-8")
    assert list(load("run/model.fewrows").feature_names_in_) == ["temperature", "grade"]

    held_out = pd.read_csv("run/predictions.csv", dtype=str).merge(study, on="sample")
    assert len(held_out) == 39
    assert (held_out["label"] == held_out["result"]).all()
    assert (held_out["row"].astype(int) == held_out["sample"].astype(int) + 2).all()
    assert (held_out["group"] == held_out["clinic"]).all()
    assert (held_out.groupby("clinic")["fold"].nunique() == 1).all()
    evaluation = json.loads(Path("run/evaluation.json").read_text("utf-8"))
    accuracy = evaluation["metrics"]["accuracy"]
    assert accuracy["low"] < accuracy["estimate"] < accuracy["high"]
    assert accuracy["estimate"] > 0.7
    assert evaluation["settings"]["positive"] == "+"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv --target result", "absent.csv"),
        ("fit study.csv --target reslut", "'result'"),
        ("fit one_class.csv --target result", "one class"),
        (f"{FIT} --positive maybe", "the classes are '+', '-1'"),
        (f"{FIT} --jobs 0", "--jobs"),
        (f"{FIT} --target grade", "--target takes one value, but was given 'result' and 'grade'"),
        (f"{FIT} --out other", "--out takes one value"),
        (f"{FIT} --order a,b --order b,a", "--order takes one value"),
        (f"{FIT} --repeats 1.5", "--repeats must be a whole number"),
        (f"{FIT} --repeats 0", "--repeats must be from 1 to 100"),
        (f"{FIT} --model forest", "--model must be one of 'auto', 'equation'"),
        (f"{FIT} --thorough --no-evaluate", "--thorough"),
        ("fit study.csv --target result --out study.csv", "must be a folder"),
        ("fit predictions.csv --target result --out .", "overwrite the input"),
    ],
)
def test_a_mistake_is_one_message_and_changes_nothing(fewrows, study, line, message):
    study.assign(result="+").to_csv("one_class.csv", index=False)
    study.to_csv("predictions.csv", index=False)
    before = snapshot(".")
    status, out, err = fewrows(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert snapshot(".") == before


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_run_leaves_the_earlier_one(fewrows, monkeypatch, failure):
    fewrows(QUICK)
    before = snapshot("run")

    def write_half(model, path):
        path.write_bytes(b"PK")
        raise failure

    monkeypatch.setattr("fewrows.study.outputs.write_model_file", write_half)
    assert fewrows(f"{QUICK} --ignore grade").status in (2, 130)
    assert snapshot("run") == before


def test_an_earlier_models_scores_are_set_aside(fewrows):
    Path("run").mkdir()
    Path("run/evaluation.json").write_text("{}", "utf-8")
    Path("run/evaluation.earlier.json").write_text("[]", "utf-8")
    assert "older than this model" in fewrows(QUICK).err
    assert not Path("run/evaluation.json").exists()
    assert Path("run/evaluation.earlier.json").read_text("utf-8") == "[]"
    assert Path("run/evaluation.earlier2.json").read_text("utf-8") == "{}"


def test_the_command_in_the_report_holds_every_setting():
    plan = Plan(
        target="y",
        ignore=["a b", "c"],
        threshold=0.0,
        thorough=True,
        jobs=2,
        header_row=0,
        transpose=True,
    )
    assert plan.command("my study.csv") == command_line(
        shlex.split(
            "fewrows fit 'my study.csv' --target y --ignore 'a b' --ignore c --model auto "
            "--threshold 0 --repeats 3 --thorough --seed 0 --header-row 0 --transpose"
        )
    )


@pytest.mark.parametrize("command", ["fit", "predict", "validate", "inspect", "demo"])
def test_help_puts_each_option_under_a_question_and_the_manual_has_it(fewrows, command):
    asked, _ = fewrows(f"{command} --help").out.split("\nHelp\n")
    _, *sections = re.split(r"^\S.*\?.*$", asked, flags=re.MULTILINE)
    options = re.findall(r"^  (?:--[\w-]+ / )?(--[\w-]+)", "".join(sections), re.MULTILINE)
    assert len(options) == asked.count("\n  --") > 0
    manual = "".join((DOCS / page).read_text("utf-8") for page in ("command-line.md", "input.md"))
    assert [option for option in options if f"`{option}" not in manual] == []

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from fewrows import load
from fewrows.cli import demo, results
from fewrows.cli.request import FitRequest
from fewrows.table.files.options import ReadOptions
from fewrows.table.training import Roles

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
    assert "--group clinic" in Path("run/report.html").read_text()
    assert list(load("run/model.fewrows").feature_names_in_) == ["temperature", "grade"]

    held_out = pd.read_csv("run/predictions.csv", dtype=str).merge(study, on="sample")
    assert len(held_out) == 39
    assert (held_out["label"] == held_out["result"]).all()
    assert (held_out["row"].astype(int) == held_out["sample"].astype(int) + 2).all()
    assert (held_out.groupby("clinic")["fold"].nunique() == 1).all()
    evaluation = json.loads(Path("run/evaluation.json").read_text())
    accuracy = evaluation["metrics"]["accuracy"]
    assert accuracy["low"] < accuracy["estimate"] < accuracy["high"]
    assert accuracy["estimate"] > 0.7
    assert evaluation["settings"]["positive"] == "+"


def test_thorough_adds_a_permutation_test_and_a_learning_curve(fewrows, monkeypatch):
    monkeypatch.setattr("fewrows.cli.fit._THOROUGH_PERMUTATIONS", 4)
    assert fewrows(f"{FIT} --model vmatrix --repeats 1 --thorough --jobs 1").status == 0
    evaluation = json.loads(Path("run/evaluation.json").read_text())
    assert evaluation["permutation_test"]["p_value"] == pytest.approx(1 / 5)
    assert evaluation["learning_curve"]["scores"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv --target result", "absent.csv"),
        ("fit study.csv --target reslut", "'result'"),
        ("fit study.csv --target temperature", "continuous"),
        ("fit one_class.csv --target result", "one class"),
        (f"{FIT} --positive maybe", "the classes are '+', '-1'"),
        (f"{FIT} --jobs 0", "--jobs"),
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

    def write_half(model, path, origin):
        path.write_bytes(b"PK")
        raise failure

    monkeypatch.setattr(results, "write_model_file", write_half)
    assert fewrows(f"{QUICK} --ignore grade").status in (2, 130)
    assert snapshot("run") == before


def test_an_earlier_models_scores_are_set_aside(fewrows):
    Path("run").mkdir()
    Path("run/evaluation.json").write_text("{}")
    Path("run/evaluation.earlier.json").write_text("[]")
    assert "older than this model" in fewrows(QUICK).err
    assert not Path("run/evaluation.json").exists()
    assert Path("run/evaluation.earlier.json").read_text() == "[]"
    assert Path("run/evaluation.earlier2.json").read_text() == "{}"


def test_the_command_in_the_report_holds_every_setting():
    request = FitRequest(
        table="my study.csv",
        roles=Roles(target="y", ignore=["a b", "c"]),
        out=Path("run"),
        reading=ReadOptions(header_row=0, separator=";"),
        thorough=True,
    )
    assert shlex.split(request.command()) == shlex.split(
        "fewrows fit 'my study.csv' --target y --ignore 'a b' --ignore c --separator ';' "
        "--header-row 0 --model auto --seed 0 --repeats 3 --thorough"
    )


def test_demo_writes_a_table_and_fits_it(fewrows, monkeypatch):
    study = load_breast_cancer(as_frame=True)
    study.update(data=study.data.iloc[::12, :4], target=study.target[::12])
    monkeypatch.setattr(demo, "load_breast_cancer", lambda as_frame: study)
    assert fewrows("demo --out here").status == 0
    assert list(load("here/model.fewrows").classes_) == ["benign", "malignant"]
    Path("here/breast_cancer.csv").write_text("the user's own")
    assert fewrows("demo --out here").status == 2

from pathlib import Path

import numpy as np
import pytest

from fewrows import VMatrixClassifierCV, load, save
from tests.modelfile.freeze import frozen_path

PREDICT = "predict run/model.fewrows"


@pytest.fixture(autouse=True)
def _model(fewrows, study):
    fit = "fit study.csv --target result --id sample --positive + --out run"
    assert fewrows(f"{fit} --model vmatrix --no-evaluate").status == 0


def test_each_row_gets_its_id_label_and_probabilities(fewrows, study):
    table = fewrows(f"{PREDICT} study.csv").table
    assert list(table) == ["sample", "prediction", "p_+", "p_-1", "warnings"]
    assert table["sample"].tolist() == study["sample"].tolist()
    model = load("run/model.fewrows")
    assert table["prediction"].tolist() == model.predict(study).tolist()
    np.testing.assert_allclose(table[["p_+", "p_-1"]].astype(float), model.predict_proba(study))
    assert set(table["warnings"]) == {""}


def test_columns_match_by_name_in_a_file_saved_another_way(fewrows, study):
    other = study.iloc[:, ::-1].assign(extra=1).drop(columns="result")
    other.to_csv("other.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    assert fewrows(f"{PREDICT} other.csv --out out.csv").out == ""
    assert Path("out.csv").read_text("utf-8") == fewrows(f"{PREDICT} study.csv").out


def test_odd_rows_are_warned_of_and_formulas_stay_text(fewrows):
    Path("new.csv").write_text(
        "sample,temperature,grade,clinic\n=1+1,99.5,mild,A\n7,37.0,new,B\n", "utf-8"
    )
    outcome = fewrows(f"{PREDICT} new.csv")
    assert outcome.table["sample"].tolist() == ["'=1+1", "7"]
    assert "far outside the training range" in outcome.table["warnings"][0]
    assert "'new' was rare or not seen in training" in outcome.table["warnings"][1]
    assert "2 of 2 rows" in outcome.err


@pytest.mark.parametrize(("option", "label"), [("", "+"), ("--positive -1", "-1")])
def test_the_threshold_applies_to_the_positive_class(fewrows, option, label):
    table = fewrows(f"{PREDICT} study.csv --threshold 0.9 {option}").table
    reaches = table[f"p_{label}"].astype(float) >= 0.9
    assert 0 < reaches.sum() < len(table)
    assert ((table["prediction"] == label) == reaches).all()


def test_a_declared_code_is_missing_in_new_rows_too(fewrows, study):
    study.assign(temperature=study["temperature"].where(study.index > 2, 999)).to_csv(
        "coded.csv", index=False
    )
    fit = "fit coded.csv --target result --model equation --repeats 1"
    assert "999 in 'temperature' (rows 2, 3, 4)" in " ".join(fewrows(fit).out.split())
    assert "999" not in fewrows(f"{fit} --missing 999").out
    predicted = fewrows("predict fewrows-run/model.fewrows coded.csv")
    assert "Read '999' as missing in 'temperature'" in predicted.err
    assert "temperature" not in "".join(predicted.table["warnings"])


def test_a_model_saved_from_python_is_applied(fewrows, study):
    model = VMatrixClassifierCV().fit(study[["temperature"]], study["result"] == "+")
    save(model, "bare.fewrows")
    table = fewrows("predict bare.fewrows study.csv").table
    expected = model.predict_proba(study[["temperature"]])[:, 1]
    np.testing.assert_allclose(table["p_True"].astype(float), expected)


def test_a_regressor_with_no_intervals_leaves_their_cells_empty(fewrows):
    Path("bare.fewrows").write_bytes(frozen_path("mixture_regressor").read_bytes())
    Path("new.csv").write_text("dose,age,µg\n1,0,0\n", encoding="utf-8")
    (row,) = fewrows("predict bare.fewrows new.csv").table.itertuples()
    assert (row.low, row.high) == ("", "")
    assert float(row.prediction) == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{PREDICT} short.csv", "'temperature'"),
        (f"{PREDICT} study.csv --out study.csv", "overwrite the input"),
        (f"{PREDICT} short.csv --join study.csv --out study.csv", "overwrite the input"),
        (f"{PREDICT} study.csv --out run/model.fewrows", "overwrite the input"),
        (f"{PREDICT} study.csv --out nowhere/out.csv", "no folder"),
        (f"{PREDICT} study.csv --threshold 50", "from 0 to 1"),
        ("predict absent.fewrows study.csv", "absent.fewrows"),
        ("predict study.csv study.csv", "not a fewrows model file"),
        ("predict regressor.fewrows study.csv", "MultiTaskRegressor"),
    ],
)
def test_a_mistake_is_one_message(fewrows, study, line, message):
    study.drop(columns="temperature").to_csv("short.csv", index=False)
    Path("regressor.fewrows").write_bytes(frozen_path("multitask_regressor").read_bytes())
    status, out, err = fewrows(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_inspect_describes_a_table_and_a_model(fewrows):
    assert "40 rows, 5 columns" in fewrows("inspect study.csv").out
    description = fewrows("inspect run/model.fewrows").out
    assert "3 levels: 'mild', 'None', 'severe'" in description
    assert "holds training rows" in description


def test_csv_is_not_written_under_another_formats_name(fewrows):
    assert "like p.csv" in fewrows(f"{PREDICT} study.csv --out p.ods").err
    assert not Path("p.ods").exists()


@pytest.mark.parametrize("name", ["run/model.fewrows", "model.bin"])
def test_inspect_calls_a_model_that_was_cut_short_damaged(fewrows, name):
    Path(name).write_bytes(Path("run/model.fewrows").read_bytes()[:900])
    status, _, err = fewrows(f"inspect {name}")
    assert status == 2
    assert "model file, or is damaged" in err

"""A labelled file, joined to its measurements, from the command line to the pages."""

from pathlib import Path

import pyreadstat


def test_pages_show_labels_and_predictions_keep_names(fewrows, study):
    study[["sample", "grade"]].to_csv("grades.csv", index=False)
    labels = {"temperature": "Fever <b>", "result": "Culture"}
    pyreadstat.write_sav(study[["sample", *labels]][::-1], "study.sav", column_labels=labels)
    tables = "grades.csv --join study.sav"
    options = "--target result --unit temperature=°C --model equation --repeats 1 --out run"
    assert fewrows(f"fit {tables} {options}").status == 0
    for page in ("report", "calculator"):
        text = Path(f"run/{page}.html").read_text(encoding="utf-8")
        assert "Fever &lt;b&gt; (°C)" in text
        assert "Culture" in text
    predicted = fewrows(f"predict run/model.fewrows {tables} --explain").table
    assert predicted["sample"].tolist() == study["sample"].tolist()
    assert "from_temperature" in predicted

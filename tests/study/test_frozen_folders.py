"""Folders as releases wrote them, less their pages. A released one is never written again.

``no_plan`` is from 0.1.0, and ``v1`` from the app, with format 1 of plan.json. Each has the table
in data/, and in expected.csv what that release predicted for it.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from fewrows import InputError, open_study
from fewrows.study.folder import PLAN_FORMAT
from fewrows.study.plan import Plan

FROZEN = Path(__file__).parent / "frozen"


@pytest.mark.filterwarnings("ignore::fewrows.TableWarning")
@pytest.mark.parametrize("folder", sorted(FROZEN.iterdir()), ids=lambda folder: folder.name)
def test_a_folder_opens_with_its_verdict_its_scores_and_its_predictions(folder):
    study, table = open_study(folder), pd.read_csv(folder / "data" / "patients.csv")
    scores = json.loads((folder / "evaluation.json").read_text("utf-8"))
    assert study.verdict == scores["verdict"]
    assert dict(study.evaluation.summary.loc["roc_auc"]) == scores["metrics"]["roc_auc"]
    assert len(study.evaluation.predictions) == len(table)
    expected = pd.read_csv(folder / "expected.csv", dtype={"prediction": str})
    columns = ["id", "prediction", "p_0", "p_1"]
    pd.testing.assert_frame_equal(study.predict(table)[columns], expected[columns])
    assert list(study.equation.predict(table)) == list(expected.prediction)


def test_the_plan_of_format_1_reads_back():
    plan = Plan(
        target="ill", positive=1, id="id", missing=999, threshold=0.2, model="equation", repeats=1
    )
    assert open_study(FROZEN / "v1").plan == plan


def test_a_folder_from_a_later_release_is_refused_by_name(tmp_path):
    folder = shutil.copytree(FROZEN / "no_plan", tmp_path / "run")
    (folder / "plan.json").write_text(json.dumps({"format": PLAN_FORMAT + 1}), "utf-8")
    with pytest.raises(InputError, match="newer fewrows"):
        open_study(folder)

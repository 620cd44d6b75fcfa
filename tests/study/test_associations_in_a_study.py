import json

import numpy as np
import pandas as pd
import pytest

from fewrows import InputError, open_study, run_study
from tests.report.conftest import Page

QUICK = {"model": "equation", "repeats": 1, "jobs": 1}


@pytest.fixture
def trial():
    rng = np.random.default_rng(0)
    arm, age = rng.choice(["<b>drug</b>", "control", "x=1"], 90), rng.normal(60, 12, 90)
    y = age / 10 + 2 * (arm == "x=1") + rng.normal(size=90)
    return pd.DataFrame({"arm": arm, "age": age, "sex": ["f", "m"] * 45, "y": y})


def test_the_page_the_folder_and_the_equation_share_the_user_s_reference(trial, tmp_path):
    study = run_study(trial, "y", reference={"Arm": "x=1"}, added="age", by="sex", **QUICK)
    study.write(tmp_path)
    terms = study.associations
    assert terms["reference"][:2].tolist() == ["x=1", "x=1"]
    assert (terms["low"][:2] < -2).all()
    assert (terms["high"][:2] > -2).all()
    pd.testing.assert_frame_equal(open_study(tmp_path).associations, terms)
    text = Page((tmp_path / "report.html").read_text("utf-8")).text
    assert "<b>drug</b>" in text[text.index("Adjusted difference") :][:200]
    assert "association of age differs by sex (F test, p" in text
    saved = json.loads((tmp_path / "evaluation.json").read_text("utf-8"))["equation"]["terms"]
    assert {"x=1", "f"} == {term["level"] for term in saved if term["kind"] == "reference"}


@pytest.mark.parametrize("reference", ["arm", "leg=control", "arm=placebo", "age=60"])
def test_a_wrong_reference_is_refused(trial, reference):
    with pytest.raises(InputError, match="reference="):
        run_study(trial, "y", reference=reference, **QUICK)

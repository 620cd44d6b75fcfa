import re

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from fewrows import AutoClassifier, DeepBoostClassifier, evaluate
from fewrows.report.drawing import inline_svg, wrap
from fewrows.report.page import render_report
from fewrows.report.verdict import verdict


def squeezed(name):
    return "".join(name.split())


def test_all_seven_parts_are_there(awkward):
    page = awkward.page
    sections = [attrs["id"] for tag, attrs in page.tags if tag == "section"]
    assert sections == ["verdict", "data", "scores", "errors", "importance", "members", "methods"]
    assert len(page.plots) == 11
    assert verdict(awkward.evaluation) in page.text
    for expected in (
        "Used: 60 rows in 30 groups",
        "Left out: 3 rows (no label)",
        "Missing: 6 cells",
        "known at the time of prediction?",
        "stratified 3-fold cross-validation (seed 0), with each of the 30 groups",
        "helps you to fill in the TRIPOD+AI",
    ):
        assert expected in page.text


def test_every_score_stands_with_its_interval(awkward):
    result = awkward.evaluation
    for scored in (result, *result.baselines.values(), *result.members.values()):
        assert "{:.3f} {:.3f} to {:.3f}".format(*scored.summary.loc["brier"]) in awkward.page.text


def test_names_appear_as_typed(awkward):
    page, context = awkward.page, awkward.context
    for text in (*awkward.X, context.table, context.target, context.command, *context.notes):
        assert text in page.text
    for name in awkward.X:
        assert squeezed(name) in page.plots["Loss from shuffling one column"]
    for label in set(awkward.y):
        assert label in page.text
        for plot in ("ROC curve", "Calibration", "Confusion matrix", "Rows and decision boundary"):
            assert squeezed(label) in page.plots[plot]
    assert not {tag for tag, _ in page.tags} & {"script", "img", "u"}


def test_every_reference_points_into_the_page(awkward):
    html, tags = awkward.page.html, awkward.page.tags
    ids = [attrs["id"] for _, attrs in tags if "id" in attrs]
    links = [v for _, attrs in tags for k, v in attrs.items() if k.endswith(("href", "src"))]
    assert len(ids) == len(set(ids))
    assert {*links, *re.findall(r"url\((.*?)\)", html)} <= {"data:,", *(f"#{id}" for id in ids)}
    assert "//" not in html
    assert len(html.encode()) < 400_000


def test_a_plot_is_the_same_each_time_whatever_the_users_settings():
    def picture():
        return inline_svg(lambda ax: ax.plot([1, 2], "o-"), "line")

    expected = picture()
    with mpl.rc_context({"text.usetex": True, "axes.facecolor": "black", "svg.fonttype": "path"}):
        settings = dict(mpl.rcParams)
        assert picture() == expected
        assert dict(mpl.rcParams) == settings


@given(st.text(st.characters(exclude_categories=["C"]), max_size=60), st.integers(30, 60))
def test_wrapping_only_adds_line_breaks(name, width):
    assert wrap(name, width).replace("\n", "") == name


def test_a_name_of_any_length_takes_a_few_lines():
    assert wrap("x" * 100_000, 40) == "\n".join(["x" * 40] * 8) + "…"


def test_without_an_evaluation_no_score_is_claimed(awkward, read_page):
    model = AutoClassifier(members=["vmatrix"]).fit(awkward.X, awkward.y)
    page = read_page(render_report(awkward.X, awkward.y, model=model))
    assert "This model was not evaluated." in page.text
    assert list(page.plots) == ["Weight of each kernel"]
    assert not re.search("AUC|ccuracy|DeepBoost|blend", page.text)


def test_a_lone_learner_shows_what_it_learned(rng, read_page):
    X = rng.normal(size=(1200, 2))
    model = DeepBoostClassifier(n_rounds=5).fit(X, X[:, 0] > 0)
    page = read_page(render_report(X, X[:, 0] > 0, model=model))
    assert list(page.plots) == ["Sizes of the rules", "Margins"]


def test_a_thorough_run_of_any_classifier(binary, read_page, tmp_path):
    binary.write_report(tmp_path / "report.html")
    page = read_page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert {"Could this be chance?", "Would more rows help?"} <= set(page.plots)
    assert "Thresholdfor“ill”" in page.plots["Decision curve"]
    assert "The positive class is “ill”." in page.text
    assert "The model was LogisticRegression()." in page.text
    assert "X, y, n_splits=3, n_repeats=2, random_state=0)" in page.text


@pytest.mark.parametrize(
    "y", [np.r_[np.arange(60) % 12, 99], np.array([True, False] * 2)], ids=["13 classes", "4 rows"]
)
def test_a_table_with_nothing_to_learn_gives_a_whole_page(y, read_page):
    X = pd.DataFrame({"same": 1.0, "empty": np.nan}, index=range(len(y)))
    result = evaluate(AutoClassifier(), X, y, n_splits=2, n_repeats=1)
    page = read_page(render_report(X, y, evaluation=result, model=AutoClassifier().fit(X, y)))
    assert "no evidence that the model beats guessing" in page.text
    assert "This ranking may be pure chance" in page.text
    assert len(page.plots) == 11
    assert not re.search(r"\b(nan|inf|None)\b", page.html)


def test_a_model_of_other_rows_is_refused_and_the_old_report_kept(binary, awkward, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(ValueError, match="fitted to other rows"):
        binary.write_report(path, awkward.model)
    with pytest.raises(ValueError, match="not fitted"):
        binary.write_report(path, LogisticRegression())
    assert path.read_text() == "earlier"

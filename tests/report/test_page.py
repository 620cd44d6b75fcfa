import re
from dataclasses import replace
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit

from fewrows import (
    AutoClassifier,
    AutoRegressor,
    DeepBoostClassifier,
    EquationClassifier,
    evaluate,
    validate,
)
from fewrows.report.findings import Findings
from fewrows.report.page import render_report
from fewrows.report.verdict import verdict, verdict_of
from tests.report.conftest import cohort, page_of

RUNS = ["binary", "rare", "number", "ordered", "validation", "centres", "short"]


def squeezed(name):
    return "".join(name.split())


def test_the_parts_follow_the_readers_questions(awkward):
    page = awkward.page
    assert page.sections == [
        *("verdict", "scores", "calibration", "thresholds", "subgroups", "columns", "formula"),
        *("sample", "data", "methods", "members"),
    ]
    assert verdict(awkward.evaluation) in page.text
    for expected in (
        "Used: 60 rows in 30 groups",
        "Left out: 3 rows (no label)",
        "Missing: 6 cells",
        "known at the time of prediction?",
        "stratified 3-fold cross-validation (seed 0), with each of the 30 groups",
        "The TRIPOD+AI checklist",
    ):
        assert expected in page.text


def test_every_score_stands_with_its_interval(awkward):
    result = awkward.evaluation
    for scored in (result, *result.baselines.values(), *result.members.values()):
        assert (
            "{:.3f} ({:.3f} to {:.3f})".format(*scored.summary.loc["log_loss"]) in awkward.page.text
        )


def test_names_appear_as_typed(awkward):
    page, context = awkward.page, awkward.context
    for text in (*awkward.X, context.table, context.target, context.command, *context.notes):
        assert text in page.text
    for name in awkward.X:
        assert squeezed(name) in page.plots["Importance of each column"]
    for label in set(awkward.y):
        assert label in page.text
        for plot in (
            "ROC curve",
            "Calibration by class",
            "Confusion matrix",
            "Rows and decision boundary",
        ):
            assert squeezed(label) in page.plots[plot]
    assert not {tag for tag, _ in page.tags} & {"script", "img", "u"}


def test_every_reference_points_into_the_page(awkward):
    html, tags = awkward.page.html, awkward.page.tags
    ids = [attrs["id"] for _, attrs in tags if "id" in attrs]
    links = [v for _, attrs in tags for k, v in attrs.items() if k.endswith(("href", "src"))]
    links = [link for link in links if not link.startswith("data:image/svg+xml,")]
    assert len(ids) == len(set(ids))
    assert {*links, *re.findall(r"url\((.*?)\)", html)} <= {"data:,", *(f"#{id}" for id in ids)}
    assert "//" not in html
    assert len(html.encode()) < 600_000


def test_without_an_evaluation_no_score_is_claimed(awkward, read_page):
    model = AutoClassifier(members=["vmatrix"]).fit(awkward.X, awkward.y)
    page = read_page(render_report(Findings(awkward.X, awkward.y, model=model)))
    assert "The model was not evaluated." in page.text
    assert list(page.plots) == ["Weight of each kernel"]
    assert not re.search("AUC|ccuracy|DeepBoost|blend", page.text)


def test_a_lone_learner_shows_what_it_learned(rng, read_page):
    X = rng.normal(size=(1200, 2))
    model = DeepBoostClassifier(n_rounds=5).fit(X, X[:, 0] > 0)
    page = read_page(render_report(Findings(X, X[:, 0] > 0, model=model)))
    assert list(page.plots) == ["Sizes of the rules", "Margins"]


def test_a_thorough_run_of_any_classifier(binary, read_page, tmp_path):
    binary.write_report(tmp_path / "report.html")
    page = read_page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert {"Could this be chance?", "Would more rows help?"} <= set(page.plots)
    assert "Thresholdfor“ill”" in page.plots["Decision curve"]
    assert "The positive class was “ill”" in page.text
    assert "The model was LogisticRegression()." in page.text
    assert "X, y, n_splits=3, n_repeats=2, random_state=0, positive='ill')" in page.text


@pytest.mark.parametrize(
    "y", [np.r_[np.arange(60) % 12, 99], np.array([True, False] * 2)], ids=["13 classes", "4 rows"]
)
def test_a_table_with_nothing_to_learn_gives_a_whole_page(y):
    X = pd.DataFrame({"same": 1.0, "empty": np.nan}, index=range(len(y)))
    result = evaluate(AutoClassifier(), X, y, n_splits=2, n_repeats=1)
    page = page_of(result, model=AutoClassifier().fit(X, y))
    assert "no evidence of a signal" in page.text
    assert "This ranking may be pure chance" in page.text
    assert not re.search(r"\b(nan|inf|None)\b", page.html)


def test_another_model_is_refused_and_the_old_report_kept(binary, awkward, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(ValueError, match="another model"):
        binary.write_report(path, awkward.model)
    with pytest.raises(ValueError, match="not fitted"):
        binary.write_report(path, LogisticRegression())
    assert path.read_text() == "earlier"


@pytest.mark.parametrize("run", RUNS)
def test_every_kind_of_run_gives_a_whole_page(request, run):
    page = page_of(request.getfixturevalue(run))
    assert verdict(request.getfixturevalue(run)) in page.text
    assert not re.search(r"\b(nan|inf|None|Undefined)\b", page.html)
    assert not re.findall(r".{20}(?:[a-z]{2}\.[A-Z]| [.,;:] ).{9}", page.text.partition("· ")[2])
    assert set(re.findall(r'href="#(.*?)"', page.html)) == set(page.sections[1:])


def test_a_rare_event_gets_the_usual_brier_score_and_the_users_threshold(rare):
    page, brier = page_of(rare), rare.summary.loc["brier"] / 2
    assert "Brier score {:.3f} ({:.3f} to {:.3f})".format(*brier) in page.text
    assert "12% (chosen)" in page.text
    assert "chosenthreshold" in page.plots["Decision curve"]
    assert "Is anything gained by adding marker?" in page.text
    assert "Is the equation better than “age”? It is clearly better" in page.text
    assert re.search(r"female\(n=\d+,\d+events\)male", page.plots["ROC AUC in each group"])


def test_the_decision_curve_has_the_equation_unless_that_is_the_model(binary, rare):
    assert page_of(binary).plots["Decision curve"].startswith("modelequationtreat")
    assert page_of(rare).plots["Decision curve"].startswith("equationtreat")


def test_a_number_is_not_spoken_of_as_a_class(number):
    page = page_of(number)
    assert {"Observed against predicted", "Residuals", "Calibration"} <= set(page.plots)
    assert f"off by {number.summary.estimate.mae:,.0f} (" in page.text
    assert not re.search("AUC|probabilit|logistic|stratified", page.text)


def test_ordered_classes_are_spoken_of_in_their_order(ordered):
    page = page_of(ordered)
    assert "mildorabovesevereorabove" in page.plots["ROC curve"]
    assert "nonemildsevere" in page.plots["Confusion matrix"]
    assert "Ranked probability score" in page.text


def test_a_validation_compares_the_cohorts_and_claims_no_cross_validation(validation):
    page = page_of(validation)
    assert "Clearly different in these rows: “age”." in page.text
    assert "missing in these rows: “noise”." in page.text
    assert "with no refitting" in page.text
    assert not re.search("cross-validation \\(|held-out|external validation", page.text)


def test_a_validation_counts_only_the_columns_that_the_model_uses():
    X, y, _ = cohort(60, 9, intercept=0.0)
    model = EquationClassifier().fit(X[:30].assign(noise=1.0), y[:30])
    text = page_of(validate(model, X[30:].drop(columns="noise"), y[30:])).text
    assert "30 rows · 3 columns" in text
    assert "noise" not in text


def test_a_recalibration_stands_beside_the_model_as_it_was_saved(validation, centres):
    page = page_of(replace(validation, recalibrated=centres))
    assert "Calibration after the update" in page.plots
    assert "With its intercept and slope refitted" in page.text


def test_a_choice_of_columns_is_shown_by_number_and_by_column(short):
    page = page_of(short)
    assert "Columnsintheequation" in page.plots["Score by number of columns"]
    assert "marker" in page.plots["How often each column was chosen"]


def test_an_evaluation_prints_its_equation_by_itself(rare, read_page, tmp_path):
    rare.write_report(tmp_path / "report.html")
    assert "formula" in read_page((tmp_path / "report.html").read_text("utf-8")).sections


def test_a_blend_for_a_number_shows_its_members(read_page):
    X, _, y = cohort(40, 7)
    page = read_page(render_report(Findings(X, y, model=AutoRegressor().fit(X, y))))
    assert {"Sizes of the rules", "Weight of each kernel"} <= set(page.plots)


def test_rows_that_were_never_held_out_enter_no_figure():
    X, y, _ = cohort(80, 8, intercept=0.0)
    result = evaluate(EquationClassifier(), X, y, cv=TimeSeriesSplit(3), importance=False)
    with np.errstate(all="raise", under="ignore"):
        page = page_of(result)
    assert "20 participants could not be assessed" in page.text
    assert not re.search(r"\bnan\b", page.html)


def test_each_figure_can_be_saved(awkward):
    links = [attrs["href"] for _, attrs in awkward.page.tags if "download" in attrs]
    saved = [ElementTree.fromstring(unquote(link.partition(",")[2])) for link in links]
    assert {svg.tag for svg in saved} == {"{http://www.w3.org/2000/svg}svg"}
    texts = {squeezed("".join(svg.itertext())) for svg in saved}
    assert set(awkward.page.plots.values()) <= texts


def test_a_subgroup_too_small_to_score_erases_no_other():
    X, y, _ = cohort(200, 10, intercept=0.0)
    sites = np.repeat(["a", "b", "c"], [100, 6, 94])
    y[sites == "b"] = "alive"
    result = evaluate(EquationClassifier(), X, y, by=sites, n_splits=2, n_repeats=1)
    page = page_of(result)
    plot = re.search('aria-label="ROC AUC in each group">(.*?)</div>', page.html)[1]
    assert "nan" not in plot
    assert plot.count("h6v6") == 2
    assert f"c (n = 94, {(y[106:] == 'event').sum()} events)" in plot
    assert "clearly above chance in subgroup “a” and subgroup “c”." in page.text
    assert "too few outcomes for a score in subgroup “b”." in page.text
    assert "A dash marks too few outcomes for a score." in page.text


def test_the_page_leads_with_the_model_to_use(binary):
    for choice, scored in (("model", binary), ("equation", binary.baselines["logistic"])):
        result = replace(binary, judgement=replace(binary.judgement, choice=choice))
        page, auc = page_of(result), scored.summary.estimate.roc_auc
        assert f"The {choice} has ROC AUC {auc:.3f}" in verdict_of(result).paragraphs[0]
        assert f"The sensitivity of the {choice} for" in page.text
        assert f"ROC AUC higher is better {auc:.3f}" in page.text

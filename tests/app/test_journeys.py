"""Whole journeys in Chromium. Each screen is checked at two widths, and saved as a picture."""

import json
import os
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fewrows import open_study
from tests.app.running import app_command, chromium, drop, running_app
from tests.browser import needs_browser
from tests.cli.test_outcomes import cohort

pytestmark = [pytest.mark.journeys, needs_browser]

_UNLABELLED = """
[...document.querySelectorAll("input:not([type=hidden]), select, textarea, progress")]
  .filter((control) => !control.labels.length && !control.ariaLabel).map((c) => c.outerHTML)"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    return tmp_path_factory.mktemp("studies")


@pytest.fixture(scope="module")
def address(shelf):
    with running_app(shelf) as (_, address):
        yield address


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.set_default_timeout(120_000)  # A first run compiles.
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def look(page, tmp_path):
    def look(name):
        assert page.evaluate(_UNLABELLED) == []
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            page.screenshot(path=tmp_path / f"{name}-{width}.png", full_page=True)

    return look


def saved(table, path):
    table.to_csv(path, index=False)
    return path


def settled(page):
    page.locator("#plan:not([aria-busy])").wait_for()


def choose(page, question, value):
    page.get_by_role("group", name=question).get_by_label(value, exact=True).check()
    settled(page)


def select(page, question, value):
    page.get_by_label(question).select_option(value)
    settled(page)


def finish(page, shelf, button=None):
    """Run, and return the study's folder."""
    with page.expect_navigation():
        (button or page.locator("#run")).click()
    page.locator("#problem, .downloads").wait_for()
    assert page.locator("#problem").all_inner_texts() == []
    return shelf / page.url.split("/")[-2]


def test_two_classes_from_the_drop_to_predictions_and_a_validation(
    page, look, address, shelf, tmp_path
):
    page.goto(address)
    assert "never leaves" in page.inner_text("main")
    look("start")
    drop(page, saved(cohort("classes", 0, 90), tmp_path / "trial & error.csv"))
    choose(page, "What is to be predicted?", "y")
    choose(page, "Which value is the event?", "ill")
    look("question")
    folder = finish(page, shelf)
    look("result")
    for link, member in (
        ("Download the manuscript", "word/document.xml"),
        ("Figures", "figures/figure-1.png"),
    ):
        with page.expect_download() as download:
            page.get_by_role("link", name=link, exact=True).click()
        with zipfile.ZipFile(download.value.path()) as archive:
            assert member in archive.namelist()
    study = open_study(folder)
    assert study.plan.positive == "ill"
    assert study.evaluation.paragraphs[0] in page.inner_text(".verdict")

    command = shlex.split(page.locator("pre").first.text_content())
    subprocess.run(
        [sys.executable, "-m", *command, "--out", tmp_path / "again"], cwd=folder, check=True
    )
    for name in ("evaluation.json", "report.html", "model.fewrows"):
        assert (tmp_path / "again" / name).read_bytes() == (folder / name).read_bytes()

    result = page.url
    for link in ("Read the report", "Open the calculator"):
        page.get_by_role("link", name=link).click()
        assert "dose" in page.inner_text("body")
        page.goto(result)
    new = cohort("classes", 1)
    new.loc[1, "dose"] = 80
    page.get_by_label("What to predict with").select_option("model")
    page.get_by_label("Predict new rows").set_input_files(saved(new, tmp_path / "new.csv"))
    predicted = pd.read_csv(finish(page, shelf) / "predictions.csv")
    look("predictions")
    with pytest.warns(UserWarning, match="warnings column"):
        np.testing.assert_allclose(predicted.p_ill, study.predict(new).p_ill)
    assert "dose" in page.locator("td.warnings").nth(1).inner_text()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as a workbook").click()
    assert download.value.suggested_filename == "predictions.xlsx"

    page.goto(result)
    page.get_by_label("Validate on another").set_input_files(tmp_path / "new.csv")
    page.get_by_label("also be tuned").check()
    validation = open_study(finish(page, shelf))
    look("validation")
    assert validation.evaluation.summary.estimate["roc_auc"] > 0.8
    assert validation.model is not None
    page.get_by_role("link", name="All studies").click()
    look("studies")


def test_a_number_in_a_messy_workbook(page, look, address, shelf, tmp_path):
    table, book = cohort("number", 0), openpyxl.Workbook()
    table["age"] = (55 + 8 * table.age).round(1)
    table.loc[:4, "age"] = 99  # It may be a code or an age, so only the user can say.
    for sheet, rows in ((book.active, table[:40]), (book.create_sheet("all <i>"), table)):
        for row in [["Results of March"], [], list(rows), *rows.to_numpy().tolist()]:
            sheet.append(row)
    book.save(tmp_path / "lab.xlsx")
    page.goto(address)
    drop(page, tmp_path / "lab.xlsx")
    assert "several sheets" in page.inner_text("#problem")
    look("sheets")
    select(page, re.compile("^Sheet$"), "all <i>")
    choose(page, "Header row", "Row 3")
    choose(page, "What is to be predicted?", "y")
    assert "read as a number" in page.inner_text(".finding")
    assert page.get_by_label("Threshold").count() == 0
    look("messy")
    page.get_by_role("button", name="Missing codes").click()
    study = open_study(finish(page, shelf))
    assert (study.plan.sheet, study.plan.header_row, len(study.plan.missing)) == ("all <i>", 3, 1)
    assert study.evaluation.summary.estimate["r2"] > 0.4


def test_ordered_classes_by_keyboard_then_changed_and_run_again(
    page, look, address, shelf, tmp_path
):
    page.goto(address)
    drop(page, saved(cohort("ordered", 0), tmp_path / "grades.csv"))
    page.locator("[name=target][value=y]").focus()
    page.keyboard.press("Space")
    settled(page)
    assert page.evaluate("document.activeElement.value") == "y"
    page.get_by_text("More about the outcome").press("Enter")
    select(page, "Kind of outcome", "ordered")
    for rank, label in enumerate(["none", "mild", "bad"], 1):
        select(page, f"Class {rank} from the lowest", label)
    look("ordered")
    first = finish(page, shelf)
    page.get_by_role("button", name="Change and run again").press("Enter")
    choose(page, "known only afterwards", "score")
    second = finish(page, shelf)
    assert "try 2 of 2" in page.inner_text("#tries")
    assert [open_study(folder).plan.ignore for folder in (first, second)] == [(), ("score",)]
    assert open_study(second).plan.order == ("none", "mild", "bad")


def test_a_time_with_a_cancelled_run_and_a_restart(page, look, tmp_path):
    shelf = tmp_path / "studies"
    with running_app(shelf) as (app, address):
        page.goto(address)
        drop(page, saved(cohort("time", 0, 80), tmp_path / "follow-up.csv"))
        choose(page, "What is to be predicted?", "y")
        select(page, "Is this a time to an event?", "state")
        choose(page, "Which value is the event?", "dead")
        page.get_by_text("How thoroughly").click()
        page.get_by_label("Thorough", exact=True).check()
        look("time")
        page.locator("#run").click()
        page.locator("progress[value]").wait_for()
        page.reload()
        look("running")
        page.get_by_role("button", name="Cancel").click()
        assert "You cancelled" in page.inner_text("#problem")
        page.locator("#run").click()
        page.locator("progress").wait_for()
        second = subprocess.run(
            app_command(shelf), capture_output=True, encoding="utf-8", check=True
        )
        assert address in second.stdout
        page.get_by_role("button", name="Quit").click()
        assert "has closed" in page.inner_text("h1")
        assert app.wait(60) == 0
    with running_app(shelf) as (_, address):
        page.goto(address)
        page.get_by_role("link", name="follow-up").click()
        assert "closed before this study finished" in page.inner_text("#problem")
        page.get_by_label("Thorough", exact=True).uncheck()
        folder = finish(page, shelf)
        scores = json.loads((folder / "evaluation.json").read_text("utf-8"))
        assert scores["metrics"]["concordance"]["estimate"] > 0.7
        page.get_by_label("Name").fill("<u>Relapse</u>")
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="<u>Relapse</u>").wait_for()
        page.get_by_role("link", name="Delete").click()
        look("delete")
        page.get_by_role("button", name="Delete it").click()
        page.get_by_text("never leaves").wait_for()
        assert not folder.exists()


def test_a_caution_offers_its_remedy_and_a_published_risk_is_validated(
    page, look, address, shelf, tmp_path
):
    table = cohort("classes", 2)
    table["age"] = (55 + 8 * table.age).round(1)
    table.loc[:4, "age"] = 99  # It may be a code or an age, so only the user can say.
    table["risk"] = (1 / (1 + np.exp(-2 * table.dose))).round(3)
    page.goto(address)
    drop(page, saved(table, tmp_path / "coded.csv"))
    choose(page, "What is to be predicted?", "y")
    first = finish(page, shelf)
    look("caution")
    second = finish(page, shelf, page.get_by_role("button", name="Run again with Missing codes"))
    assert [len(open_study(folder).plan.missing) for folder in (first, second)] == [0, 1]

    page.get_by_role("link", name="All studies").click()
    page.get_by_text("Validate a published risk").click()
    page.get_by_label("has the risk in a column").set_input_files(tmp_path / "coded.csv")
    choose(page, "What happened?", "y")
    choose(page, "holds the published risk", "risk")
    choose(page, "Which value is the event?", "ill")
    look("risk")
    auc = open_study(finish(page, shelf)).evaluation.summary.estimate["roc_auc"]
    assert auc == pytest.approx(roc_auc_score(table.y == "ill", table.risk))


def test_a_bad_or_oversized_file_is_refused_beside_the_drop_area(page, look, address, tmp_path):
    page.goto(address)
    (tmp_path / "paper.pdf").write_bytes(b"%PDF-1.7\n" + bytes(range(256)))
    drop(page, tmp_path / "paper.pdf")
    page.locator(".drop.large .problem", has_text="paper.pdf").wait_for()
    look("refused")
    page.evaluate("document.querySelector('.drop').dataset.limit = 100")
    drop(page, tmp_path / "paper.pdf")
    assert "over the limit" in page.inner_text(".drop.large .problem")


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems' desktops ignore HOME")
def test_the_shortcut_starts_the_app_on_its_folder(tmp_path):
    command = [*app_command(tmp_path / "my studies"), "--shortcut"]
    subprocess.run(command, env=os.environ | {"HOME": str(tmp_path)}, check=True)
    (shortcut,) = Path(tmp_path).rglob("fewrows.desktop")
    (line,) = (t for t in shortcut.read_text("utf-8").splitlines() if t.startswith("Exec="))
    assert shlex.split(line.removeprefix("Exec=")) == [
        *(sys.executable, "-m", "fewrows", "app", "--dir", str(tmp_path / "my studies"))
    ]

"""The calculator of a whole study, used with a keyboard as a stranger would."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from fewrows import run_study
from tests.browser import BROWSER, needs_browser
from tests.equations import ORDER, clinic, target

pytestmark = [needs_browser, pytest.mark.filterwarnings("ignore::fewrows.TableWarning")]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def opened(browser, tmp_path):
    context = browser.new_context(
        viewport={"width": 360, "height": 640}, permissions=["clipboard-read", "clipboard-write"]
    )
    page = context.new_page()

    def open_calculator(table, **options):
        options = {"model": "equation", "evaluate": False, "repeats": 1, "jobs": 1} | options
        study = run_study(table, "y", **options)
        study.write(tmp_path)
        page.goto((tmp_path / "calculator.html").as_uri())
        return page, study

    yield open_calculator
    context.close()


def value(page):
    found = page.get_attribute("#result", "data-value")
    return found and float(found)


def test_a_form_at_the_bedside(opened):
    X, signal = clinic()
    X = X[["age"]].assign(smoker=X.index % 2, aspirin=np.where(X.index % 3, None, "x"))
    table = X.assign(y=target("two", signal))
    page, study = opened(table, title="Risk <b>", unit=["age=years"], missing=["age=99"])
    assert page.title() == page.inner_text("h1") == "Risk <b>"
    assert f"160 cases, of which {(table.y == 'yes').sum()} were “yes”" in page.inner_text("header")
    assert "was not evaluated" in page.inner_text("header")
    assert value(page) is None

    age = page.get_by_label("age (years)")
    age.press_sequentially("6")
    assert (value(page), page.inner_text("#cautions")) == (None, "")
    age.press_sequentially("30")
    age.blur()
    assert value(page) is None
    assert "age (years)" in page.inner_text("#cautions")

    age.fill("63,5")
    page.get_by_label("smoker").select_option(label="1")
    page.get_by_label("aspirin").select_option(label="no")
    row = pd.DataFrame({"age": [63.5, 99], "smoker": 1, "aspirin": None})
    known, coded = study.predict(row).p_yes
    assert (value(page), page.inner_text("#assumed")) == (pytest.approx(known), "")
    age.fill("99")
    assert value(page) == pytest.approx(coded)
    assert f"age (years) = {X.age.median():g} (the median)" in page.inner_text("#assumed")

    page.click("#copy")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert f"Probability of yes: {coded:.1%}" in copied
    assert "aspirin: no" in copied
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(answer).position") == "static"
    assert page.is_visible("#date")


def test_noise_says_so_and_a_long_form_takes_a_pasted_row(opened, rng):
    X = pd.DataFrame(rng.normal(size=(80, 31)).round(3)).add_prefix("x")
    X["site"] = ["a, b", "c"] * 40
    page, study = opened(X.assign(y=["no", "no", "yes", "yes"] * 20), evaluate=True)
    assert "Do not rely on this calculator" in page.inner_text("header")
    assert "--max-columns" in page.inner_text("form")
    expected = study.predict(X[:2]).p_yes
    page.fill("#paste", X[:1].iloc[:, ::-1].to_csv())
    assert value(page) == pytest.approx(expected[0], rel=1e-9)
    page.fill("#paste", X[1:2].to_csv(sep="\t", decimal=",", header=False, index=False))
    assert value(page) == pytest.approx(expected[1], rel=1e-9)
    page.fill("#paste", X[:1].assign(site="d").drop(columns="x3").to_csv())
    assert "left empty: x3; site." in page.inner_text("#paste-warning")


def test_what_raises_the_lowest_grade_is_shown_as_raising_it(opened):
    X, signal = clinic()
    page, _ = opened(X[["age"]].assign(y=target("ordered", signal)), order=ORDER)
    page.get_by_label("age").fill("45")
    assert "Probability of mild" in page.inner_text("#headline")
    assert page.inner_text(".amount").startswith("+")
    assert page.inner_text("#end-1") == "towards mild"


def test_a_horizon_has_its_unit_and_a_doubtful_one_is_queried(opened):
    X, signal = clinic()
    time = target("time", signal).time
    table = X[["age"]].assign(y=time.clip(upper=500), event=time < 500)
    page, _ = opened(table, event="event", horizon=250, unit=["y=days"])
    page.get_by_label("age").fill("60")
    assert page.inner_text("#headline").startswith("Risk by 250 days:")
    page.get_by_label("follow-up (days)").fill("5")
    page.keyboard.press("Tab")
    assert "right unit" in page.inner_text("#horizon-warning")


def test_a_tiny_contribution_is_not_shown_as_zero(opened):
    X, signal = clinic()
    page, _ = opened(X[["age"]].assign(y=1e-7 * signal))
    page.get_by_label("age").fill("75")
    assert float(page.inner_text(".amount")) == pytest.approx(2.5e-7, rel=0.25)

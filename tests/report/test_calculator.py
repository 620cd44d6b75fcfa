import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_diabetes

from fewrows import EquationClassifier, EquationRegressor, InputError
from fewrows.equation.published import publish
from fewrows.outcomes.choice import outcome_of
from fewrows.report.calculator import render_calculator
from fewrows.report.context import RunContext
from fewrows.report.findings import Findings
from tests.browser import measure_pages, needs_browser
from tests.equations import (
    EQUATIONS,
    clinic,
    curved_equation,
    fitted_equation,
    laboratory,
    new_patients,
    target,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*unlike those in training")

HORIZON = 250
NAME, LEVEL = '</script><img src=x> & "dose" ' + "x" * 50, "<b>{{ 7*7 }}</b>"

# Types each row into the fields, found by their labels, and reads the page as a user would.
TYPE_IN = """
const measure = ({contentWindow: view, contentDocument: page}, index) => {
  const all = selector => [...page.querySelectorAll(selector)];
  const answers = TABLES[index].map(row => {
    for (const {control, textContent} of all("label")) {
      if (!(textContent in row)) continue;
      const text = row[textContent], options = [...control.options ?? []];
      const option = options.find(option => option.text === text) ?? options.at(-1);
      control.value = text && option ? option.value : text;
    }
    page.querySelector("form").dispatchEvent(new view.Event("focusout"));
    return {
      value: Number(page.getElementById("result").dataset.value),
      interval: Object.values(page.getElementById("interval")?.dataset ?? {}).map(Number),
      classes: all("#classes b").map(cell => Number(cell.dataset.value)),
      contributions: all(".contribution").map(box => Number(box.dataset.contribution)),
      answer: page.getElementById("answer").textContent,
      warnings: all("form .warning").map(warning => warning.textContent).join(""),
    };
  });
  return {
    answers,
    overflow: page.documentElement.scrollWidth - view.innerWidth,
    fetched: view.performance.getEntriesByType("resource").length + all("img, bdi b").length,
    unreachable: all("input, select").filter(c => c.labels.length !== 1 || c.tabIndex < 0).length,
    text: all("bdi, option").map(element => element.textContent),
  };
};
"""


def as_typed(X):
    return X.astype(str).where(X.notna(), "").to_dict("records")


def type_in(pages, tables, folder):
    tables = json.dumps(tables).replace("<", "\\u003c")
    script = f"const TABLES = {tables};{TYPE_IN}"
    return measure_pages(script, [(page, 320) for page in pages], folder)


def calculator(model, X, y, name=None, **interest):
    outcome, context = outcome_of(model, y, **interest), RunContext(target=name)
    return render_calculator(
        Findings(X, y, model=model, equation=model, outcome=outcome, context=context)
    )


def of_clinic(outcome):
    X, signal = clinic()
    interest = {"horizon": HORIZON} if outcome == "time" else {}
    return calculator(fitted_equation(outcome), X, target(outcome, signal), **interest)


def patients():
    """Return all but those whose age is absurd, who get no answer."""
    return pd.concat([clinic()[0], new_patients().drop([3, 4])])


@cache
def diabetes():
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.08)
    return EquationRegressor(categorical=["sex"]).fit(X, y), X


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    model, X = diabetes()
    awkward = pd.DataFrame({NAME: [LEVEL, "b"] * 10, "dose": np.arange(20.0)})
    labels = [LEVEL] * 10 + ["b"] * 10
    awkward = EquationClassifier().fit(awkward, labels), awkward, labels
    doses = [{"dose": text} for text in ("2.5", "2,5", "1,234", "3 mg", "22", "999", "-63", "")]
    cases = {
        outcome: (
            of_clinic(outcome),
            as_typed(patients()),
        )
        for outcome in EQUATIONS
    } | {
        "curved": (
            calculator(curved_equation("number"), *laboratory()),
            as_typed(laboratory()[0][:40]),
        ),
        "diabetes": (calculator(model, X, model.predict(X)), as_typed(X.astype({"sex": "Int64"}))),
        "awkward": (calculator(*awkward, NAME, positive=LEVEL, threshold=0.2), doses),
        "late": (
            of_clinic("time"),
            [{"Time from the start of follow-up": "1e9"}],
        ),
    }
    found = type_in(*zip(*cases.values(), strict=True), tmp_path_factory.mktemp("browser"))
    return dict(zip(cases, found, strict=True))


def column(view, key):
    return np.array([answer[key] for answer in view["answers"]])


@needs_browser
def test_it_gives_pythons_answers(views):
    X = patients()
    expected = fitted_equation("two").predict_proba(X)[:, 1]
    assert column(views["two"], "value") == pytest.approx(expected)
    for outcome in ("several", "ordered"):
        model = fitted_equation(outcome)
        expected = model.predict_proba(X)[:, model.ranks_.argsort()]
        assert column(views[outcome], "classes") == pytest.approx(expected)
    expected = 1 - fitted_equation("time").predict_survival(X, HORIZON)[:, 0]
    assert column(views["time"], "value") == pytest.approx(expected)
    for name, (model, rows) in {
        "number": (fitted_equation("number"), X),
        "curved": (curved_equation("number"), laboratory()[0][:40]),
        "diabetes": diabetes(),
    }.items():
        assert column(views[name], "value") == pytest.approx(model.predict(rows))
        assert column(views[name], "interval") == pytest.approx(model.predict_interval(rows))


@needs_browser
def test_contributions_lead_from_the_average_row_to_the_answer(views):
    linear = fitted_equation("two").model_
    totals = linear.scores(linear.means[None])[0] + column(views["two"], "contributions").sum(
        axis=1
    )
    assert expit(totals) == pytest.approx(column(views["two"], "value"))


@needs_browser
def test_odd_entries_are_read_as_meant_or_named(views):
    point, comma, decimals, unit, outside, far, negative, blank = views["awkward"]["answers"]
    assert point["value"] == comma["value"] > 0.5 > outside["value"]
    assert not point["warnings"]
    assert "At or above the threshold of 20%" in point["answer"]
    assert f"{NAME} = the average of its levels" in point["answer"]
    assert decimals["value"] > point["value"]  # 1,234 cannot be thousands here.
    assert outside["warnings"].startswith("Outside the range")
    for withheld in unit, far, negative:
        assert withheld["value"] is None
        assert "corrected: dose." in withheld["answer"]
        assert "threshold" not in withheld["answer"]
    assert blank["value"] is None
    (late,) = views["late"]["answers"]
    assert late["value"] is None
    assert "Enter a time above 0 and up to" in late["warnings"]


@needs_browser
def test_it_fits_a_phone_fetches_nothing_and_keeps_names_as_text(views):
    for view in views.values():
        assert (max(view["overflow"], 0), view["fetched"], view["unreachable"]) == (0, 0, 0)
    assert views["awkward"]["text"].count(NAME) == 2
    assert LEVEL in views["awkward"]["text"]


def test_an_unknown_positive_class_is_refused():
    with pytest.raises(InputError, match="none of the labels"):
        publish(fitted_equation("two"), positive="maybe")

import re
import warnings
from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from fewrows import (
    AutoClassifier,
    AutoSurvival,
    EquationClassifier,
    EquationRegressor,
    TableWarning,
    evaluate,
    validate,
)
from fewrows.report.context import RunContext
from fewrows.report.findings import Findings
from fewrows.report.page import render_report
from fewrows.study import rivals
from tests.follow_up import followed_up

NAMES = [
    "<script>alert(1)</script>",
    "$x$",
    "{{a}}",
    "_x",
    "血清クレアチニン",
    "ضغط الدم",
    'say "1.23456" & <g id="a">',
    "How often in the last month did you feel too tired to climb one flight of stairs? " + "W" * 70,
]
LABELS = ["$\\frac{a$ <b>", "_陽性", "stage IV, with metastases in two or more distant organs"]


class Page(HTMLParser):
    """A page's tags and text; that of each plot by its title."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.plots, self.text, self._plot = html, [], {}, "", None
        self.feed(html)
        self.text = re.sub(r"\s+", " ", self.text)

    @property
    def sections(self):
        return [attrs["id"] for tag, attrs in self.tags if tag == "section"]

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, attrs := dict(attrs)))
        if attrs.get("role") == "img":
            self._plot = attrs["aria-label"]
            self.plots[self._plot] = ""

    def handle_endtag(self, tag):
        if tag == "div":
            self._plot = None

    def handle_data(self, data):
        if self._plot is None:
            self.text += data
        else:
            self.plots[self._plot] += "".join(data.split())  # A plot breaks a name into lines.


@pytest.fixture(scope="session")
def read_page():
    return Page


@pytest.fixture(scope="session")
def awkward():
    """A whole run of the blend on three classes, in which every name is a trap."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, len(NAMES))), columns=NAMES)
    y = np.array(LABELS)[X.iloc[:, :3].to_numpy().argmax(axis=1)]
    X.iloc[:6, 1] = np.nan
    X[NAMES[3]] = np.where(X[NAMES[3]] > 0, LABELS[0], LABELS[2])
    options = {"n_splits": 3, "n_repeats": 1, "by": NAMES[3]}
    evaluation = evaluate(AutoClassifier(), X, y, np.arange(60) // 2, **options)
    model, equation = AutoClassifier().fit(X, y), EquationClassifier().fit(X, y)
    context = RunContext(
        table="</title><img src=x>.csv",
        target="{% y %}",
        group="<i>subject",
        rows_left_out={"no label": 3},
        notes=("Skipped the title <h1>.",),
        command="fewrows fit '<u>.csv' --target '{% y %}'",
    )
    found = Findings(X, y, evaluation=evaluation, model=model, equation=equation, context=context)
    return SimpleNamespace(
        X=X,
        y=y,
        evaluation=evaluation,
        model=model,
        context=context,
        page=Page(render_report(found)),
    )


@pytest.fixture(scope="session")
def binary():
    """Logistic regression on a linear signal, with everything that an evaluation can hold."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(120, 4))
    y = np.where(2 * X[:, 0] + rng.logistic(size=120) > 1, "ill", "well")
    options = {"positive": "ill", "n_permutations": 19, "learning_curve": True}
    return evaluate(LogisticRegression(), X, y, n_splits=3, n_repeats=2, **options)


def findings_of(evaluation, **given):
    y = evaluation.outcome.decode(evaluation.y)
    return Findings(evaluation._table, y, evaluation=evaluation, **given)


def page_of(evaluation, **given):
    return Page(render_report(findings_of(evaluation, **given)))


def cohort(n_rows, seed, intercept=-3.0):
    """Return a table, a rare event that a marker and age raise, and the event's logit."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["marker", "age", "noise"])
    X["sex"] = rng.choice(["female", "male"], n_rows)
    logit = intercept + 1.5 * X.marker + 0.5 * X.age
    return X, np.where(logit + rng.logistic(size=n_rows) > 0, "event", "alive"), logit


@pytest.fixture(scope="session")
def rare():
    """The equation on a rare event, with all that a reviewer asks for."""
    (X, y, _), model = cohort(500, 0), EquationClassifier()
    compare = rivals.without(model, X, ["marker"]) | rivals.versus(model, X.age)
    return evaluate(model, X, y, n_splits=3, n_repeats=2, compare=compare, by="sex", threshold=0.12)


@pytest.fixture(scope="session")
def number():
    X, _, logit = cohort(150, 1)
    y = 1000 * (logit + np.random.default_rng(0).normal(size=150))
    return evaluate(EquationRegressor(), X, y, n_splits=3, n_repeats=1, by="sex")


@pytest.fixture(scope="session")
def times():
    options = {"n_splits": 3, "n_repeats": 1, "horizon": 5, "by": "c"}
    return evaluate(AutoSurvival(), *followed_up(150), **options)


@pytest.fixture(scope="session")
def ordered():
    X, _, logit = cohort(150, 2)
    order = ["none", "mild", "severe"]
    y = np.array(order)[np.digitize(logit + np.random.default_rng(0).logistic(size=150), [-4, -2])]
    return evaluate(EquationClassifier(order=order), X, y, n_splits=3, n_repeats=1)


@pytest.fixture(scope="session")
def validation():
    """A cohort that is older, lacks a column and has more events than its columns explain."""
    model = EquationClassifier().fit(*cohort(400, 3)[:2])
    X, y, _ = cohort(300, 4, intercept=0.0)
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        return validate(model, X.assign(age=X.age + 1, noise=np.nan), y)


@pytest.fixture(scope="session")
def centres():
    X, y, _ = cohort(300, 5, intercept=0.0)
    return evaluate(EquationClassifier(), X, y, np.repeat(["Leeds", "York"], [200, 100]))


@pytest.fixture(scope="session")
def short():
    X, y, _ = cohort(80, 6, intercept=0.0)
    options = {"n_splits": 2, "n_repeats": 1, "importance": False}
    return evaluate(EquationClassifier(max_columns=2), X, y, **options)

import re
from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from fewrows import AutoClassifier, evaluate
from fewrows.report.context import RunContext
from fewrows.report.page import render_report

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

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, attrs := dict(attrs)))
        if attrs.get("role") == "img":
            self._plot = attrs["aria-label"]
            self.plots[self._plot] = ""

    def handle_endtag(self, tag):
        if tag == "svg":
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
    evaluation = evaluate(AutoClassifier(), X, y, np.arange(60) // 2, n_splits=3, n_repeats=1)
    model = AutoClassifier().fit(X, y)
    context = RunContext(
        table="</title><img src=x>.csv",
        target="{% y %}",
        group="<i>subject",
        rows_left_out={"no label": 3},
        notes=("Skipped the title <h1>.",),
        command="fewrows fit '<u>.csv' --target '{% y %}'",
    )
    html = render_report(X, y, evaluation=evaluation, model=model, context=context)
    return SimpleNamespace(
        X=X, y=y, evaluation=evaluation, model=model, context=context, page=Page(html)
    )


@pytest.fixture(scope="session")
def binary():
    """Logistic regression on a linear signal, with everything that an evaluation can hold."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(120, 4))
    y = np.where(2 * X[:, 0] + rng.logistic(size=120) > 1, "ill", "well")
    options = {"positive": "ill", "n_permutations": 19, "learning_curve": True}
    return evaluate(LogisticRegression(), X, y, n_splits=3, n_repeats=2, **options)

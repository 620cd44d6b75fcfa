import re

import numpy as np
import pandas as pd
import pytest

from fewrows import EquationClassifier, EquationRegressor
from fewrows.equation.published import publish
from fewrows.report.equation import tables, worked
from fewrows.report.templating import SCREEN, templates
from tests.equations import EQUATIONS, fitted_equation, target


def number(text):
    return float(text.replace("−", "-"))


def page(printed, target=None):
    names = {"equation": printed, "target": target, "caption": "", "medium": SCREEN, "unit": ""}
    return templates().get_template("equation.html").render(names)


def example_row(printed):
    lines = [(line.term.partition(" = "), line.value) for line in tables(printed)[0].lines]
    row = {column: level or number(value) for (column, _, level), value in lines if value}
    return pd.DataFrame([row | {"seen": pd.Timestamp(row["seen"], unit="D")}])


@pytest.mark.parametrize("outcome", EQUATIONS)
def test_the_worked_example_adds_up_to_the_models_prediction(outcome):
    model = fitted_equation(outcome)
    printed = publish(model, horizon=250)
    for score in tables(printed):
        products = [
            number(line.coefficient) * number(line.value or "1")
            for line in score.lines
            if line.product
        ]
        assert sum(products) == pytest.approx(number(score.total), abs=0.01)
    X = example_row(printed)
    texts = [worked(printed, answer) for answer in printed.worked_example]
    answers = [float(re.search(r"[\d.]+(?=%?$)", text)[0]) for text in texts]
    if outcome == "number":
        expected = model.predict(X)
    elif outcome == "time":
        expected = 100 * (1 - model.predict_survival(X, 250)[0])
    else:
        proba = 100 * model.predict_proba(X)[0, model.ranks_.argsort()]
        expected = proba if outcome == "several" else 100 - proba.cumsum()[:-1]
    assert answers == pytest.approx(expected, abs=0.051)
    assert texts[0] in page(printed)


def test_the_other_positive_class_turns_every_sign():
    no, yes = (publish(fitted_equation("two"), positive=label) for label in ("no", "yes"))
    assert number(tables(no)[0].total) == -number(tables(yes)[0].total)
    assert "is <bdi>no</bdi>" in page(no)


def test_a_column_far_from_zero_gets_the_digits_that_it_needs(rng):
    X = pd.DataFrame({"stamp": 1e7 + rng.normal(size=50)})
    model = EquationRegressor().fit(X, X.stamp - 1e7 + 0.1 * rng.normal(size=50))
    intercept, slope = (number(line.coefficient) for line in tables(publish(model))[0].lines)
    assert intercept + slope * X.stamp.to_numpy() == pytest.approx(model.predict(X), abs=0.002)


def test_names_stay_text_and_a_long_equation_is_folded_away(rng):
    X = pd.DataFrame(rng.normal(size=(40, 60))).add_prefix("<i>").assign(site=["<u>", "b"] * 20)
    labels = np.char.add("<s>", target("two", X["<i>0"].to_numpy()))
    text = page(publish(EquationClassifier().fit(X, labels)), target="<q>")
    assert not re.search("<i>[0-9]|<u>|<s>|<q>", text)
    assert re.search(r"<summary>All\s+63 terms", text)

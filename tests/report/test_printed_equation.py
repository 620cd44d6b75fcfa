import json
import re

import numpy as np
import pandas as pd
import pytest

from fewrows import EquationClassifier, EquationRegressor
from fewrows.evaluation.result import FoldEquations
from fewrows.report.equation import describe_equation
from fewrows.report.templating import templates
from tests.equations import EQUATIONS, clinic, fitted_equation, target


def number(text):
    return float(text.replace("−", "-"))


def page(printed):
    return templates().get_template("equation.html").render(equation=printed)


def folds_of(*models):
    return FoldEquations(
        None, None, [m.equation_ for m in models], [m.columns_ for m in models], None
    )


def example_row(printed):
    lines = [line for line in printed.scores[0].lines if line.value]
    row = {line.column: line.level or number(line.value) for line in lines}
    return pd.DataFrame([row | {"seen": pd.Timestamp(row["seen"], unit="D")}])


@pytest.mark.parametrize("outcome", EQUATIONS)
def test_the_worked_example_adds_up_to_the_models_prediction(outcome):
    model = fitted_equation(outcome)
    printed = describe_equation(model, horizon=250)
    for score in printed.scores:
        products = [
            number(line.coefficient) * number(line.value or "1")
            for line in score.lines
            if line.product
        ]
        assert sum(products) == pytest.approx(number(score.total), abs=0.01)
    X = example_row(printed)
    answers = [float(re.search(r"[\d.]+(?=%?$)", text)[0]) for _, text in printed.worked]
    if outcome == "number":
        expected = model.predict(X)
    elif outcome == "time":
        expected = 100 * (1 - model.predict_survival(X, 250)[0])
    else:
        proba = 100 * model.predict_proba(X)[0, model.ranks_.argsort()]
        expected = proba if outcome == "several" else 100 - proba.cumsum()[:-1]
    assert answers == pytest.approx(expected, abs=0.051)
    assert printed.worked[0][1] in page(printed)
    assert len(json.loads(json.dumps(printed.as_plain_data(), allow_nan=False))["terms"]) > 10


def test_the_other_positive_class_turns_every_sign():
    no, yes = (describe_equation(fitted_equation("two"), positive=label) for label in ("no", "yes"))
    assert number(no.scores[0].total) == -number(yes.scores[0].total)
    assert "is <bdi>no</bdi>" in page(no)


def test_a_column_far_from_zero_gets_the_digits_that_it_needs(rng):
    X = pd.DataFrame({"stamp": 1e7 + rng.normal(size=50)})
    model = EquationRegressor().fit(X, X.stamp - 1e7 + 0.1 * rng.normal(size=50))
    intercept, slope = (
        number(line.coefficient) for line in describe_equation(model).scores[0].lines
    )
    assert intercept + slope * X.stamp.to_numpy() == pytest.approx(model.predict(X), abs=0.002)


def test_folds_are_compared_against_one_reference_level():
    def fit(counts):
        X = pd.DataFrame({"arm": np.repeat(["a", "b"], counts)})
        return EquationRegressor().fit(X, 5.0 * (X.arm == "b") + np.resize([0.1, -0.1], 60))

    printed = describe_equation(fit([40, 20]), folds_of(fit([40, 20]), fit([20, 40])))
    assert printed.scores[0].lines[-1].spread == "5 to 5"


def test_it_says_how_often_each_column_was_chosen():
    X, signal = clinic()
    one, two = (
        EquationRegressor(max_columns=len(k), keep=k).fit(X, signal)
        for k in (["age"], ["age", "sex"])
    )
    text = page(describe_equation(two, folds_of(one, two, one)))
    assert re.findall(r"Chosen in (\d) of 3 folds", text) == ["3", "1"]


def test_names_stay_text_and_a_long_equation_is_folded_away(rng):
    X = pd.DataFrame(rng.normal(size=(40, 60))).add_prefix("<i>").assign(site=["<u>", "b"] * 20)
    labels = np.char.add("<s>", target("two", X["<i>0"].to_numpy()))
    text = page(describe_equation(EquationClassifier().fit(X, labels), target="<q>"))
    assert not re.search("<i>[0-9]|<u>|<s>|<q>", text)
    assert re.search(r"<summary>All\s+63 terms", text)

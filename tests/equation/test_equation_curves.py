import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from sklearn.base import clone

from fewrows import EquationRegressor, EquationSurvival
from fewrows.equation.published import publish
from fewrows.report.equation import tables
from tests.equations import EQUATIONS, curved_equation, laboratory, target

pytestmark = pytest.mark.filterwarnings("ignore::fewrows.TableWarning")


def kinds_by_column(model):
    return model.equation_.groupby("column").kind.agg(set).to_dict()


@pytest.mark.parametrize("outcome", EQUATIONS)
def test_each_column_gets_the_shape_that_it_has(outcome):
    kinds = kinds_by_column(curved_equation(outcome))
    assert kinds["age"] == {"number"}
    assert kinds["sodium"] == {"number", "spline"}
    assert kinds["bilirubin"] in ({"log"}, {"number", "spline"})


@pytest.mark.parametrize("outcome", ["two", "number"])
def test_straight_effects_leave_the_equation_exactly_as_it_was(outcome):
    same = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = np.column_stack([rng.normal(size=(150, 4)), rng.lognormal(0, 0.5, (150, 2))])
        y = target(outcome, X @ [1, 0.5, 0, 0, 0.5, 0] + rng.normal(size=150))
        straight, curved = (
            clone(EQUATIONS[outcome]).set_params(curves=curves).fit(X, y).equation_
            for curves in (False, True)
        )
        same += straight.equals(curved)
    assert same >= 9


def test_a_spline_is_the_natural_cubic_spline_through_its_knots(rng):
    x = rng.uniform(-3, 3, (300, 1))
    model = EquationRegressor(curves=True).fit(x, np.sin(x[:, 0]) + 0.05 * rng.normal(size=300))
    knots = model.equation_.knot.dropna().to_numpy()
    natural = CubicSpline(knots, model.predict(knots[:, None]), bc_type="natural")
    grid = np.linspace(knots[0], knots[-1], 50)
    assert model.predict(grid[:, None]) == pytest.approx(natural(grid))
    assert model.predict(grid[:, None]) == pytest.approx(np.sin(grid), abs=0.1)
    assert not np.isin(knots, x).any()


def test_rows_of_one_subject_are_no_evidence_for_a_curve(rng):
    subject = np.repeat(np.arange(25), 12)
    X, y = rng.normal(size=(25, 4))[subject], rng.normal(size=25)[subject]
    y = y + 0.1 * rng.normal(size=300)
    assert "knot" in EquationRegressor(curves=True).fit(X, y, np.arange(300)).equation_
    assert "knot" not in EquationRegressor(curves=True).fit(X, y, subject).equation_


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(-12, 12), st.sampled_from([0.0, 1e3]))
def test_the_printed_digits_give_the_prediction_in_any_unit(power, offset):
    X, signal = laboratory(200)
    model = EquationRegressor(curves=True).fit((X + offset) * 10.0**power, signal)
    published = publish(model)
    lines = [line for line in tables(published)[0].lines if line.product]
    numbers = [
        [float((t or "1").replace("−", "-")) for t in (n.coefficient, n.value)] for n in lines
    ]
    row = pd.DataFrame({each.name: [each.example] for each in published.predictors})
    assert "knot" in model.equation_
    assert np.prod(numbers, axis=1).sum() == pytest.approx(model.predict(row)[0], abs=0.01)


def test_a_short_equation_has_curves_too():
    X, signal = laboratory(200)
    model = EquationRegressor(curves=True, max_columns=1, keep=["bilirubin"]).fit(X, signal)
    assert model.equation_.term.tolist() == ["intercept", "ln(bilirubin)", "prediction"]


def test_one_survivor_against_all_odds_does_not_flatten_a_cox_equation(rng):
    X = rng.normal(size=(300, 6))
    y = pd.DataFrame({"time": rng.exponential(np.exp(-X.sum(axis=1) / 2)), "event": True})
    X[0], y.loc[0] = 2.5, (y.time.quantile(0.8), False)
    assert EquationSurvival().fit(X, y).model_.penalty < 4


def test_a_spline_does_not_swing_across_a_gap_in_the_values(rng):
    x = rng.choice([0, 1, 2, 100, 101, 1000], (200, 1))
    model = EquationRegressor(curves=True).fit(x, np.sin(x[:, 0]) + 0.1 * rng.normal(size=200))
    assert np.abs(model.predict(np.linspace(0, 1000, 99)[:, None])).max() < 3

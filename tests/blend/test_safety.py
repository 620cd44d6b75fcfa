"""Tables on which a plausible shortcut gives a wrong prediction or a wrong interval."""

import numpy as np
import pandas as pd
import pytest

from fewrows import (
    AutoRegressor,
    AutoSurvival,
    EquationClassifier,
    EquationRegressor,
    EquationSurvival,
    InputError,
    TableWarning,
    run_study,
)
from fewrows.blend.screening import noise_columns
from fewrows.blend.targets import winsorize_outliers

REGRESSORS = pytest.mark.parametrize(
    "model", [AutoRegressor(["vmatrix", "linear"]), EquationRegressor()], ids=["blend", "equation"]
)


def width(model, X):
    return np.ptp(model.predict_interval(X), axis=1)


@REGRESSORS
def test_common_values_in_a_new_combination_get_a_warning_and_a_wide_interval(rng, model):
    X = pd.DataFrame(100 * rng.dirichlet([4, 4, 4], 1100), columns=["sand", "silt", "clay"])
    y = X["sand"] - X["clay"] + 3 * rng.normal(size=1100)
    model.fit(X[:100], y[:100])
    assert y[100:].between(*model.predict_interval(X[100:]).T).mean() == pytest.approx(
        0.9, abs=0.05
    )
    with pytest.warns(TableWarning, match="the row as a whole is unlike those in training"):
        assert width(model, X[:100].quantile([0.9])) > 4 * np.median(width(model, X[:100]))


@REGRESSORS
def test_a_weight_near_100_is_no_percentage(rng, model):
    height = rng.uniform(150, 188, (60, 1))
    weight = np.minimum(height[:, 0] - 90 + rng.normal(size=60), 99.5)
    assert model.fit(height, weight).predict([[200]]) > 103


@pytest.mark.parametrize("model", ["vmatrix", "equation"])
@pytest.mark.parametrize(("written", "is_capped"), [("{:.1%}", True), ("{:.3f}", False)])
def test_a_target_typed_in_percent_stays_within_100(model, written, is_capped):
    dose = np.linspace(0, 10, 40)
    table = pd.DataFrame(
        {"dose": dose, "yield": map(written.format, 0.2 + dose / 13 + np.sin(9 * dose) / 50)}
    )
    study = run_study(table, "yield", model=model, evaluate=False)
    highest = study.predict(pd.DataFrame({"dose": [10.0, 11.0, 13.0]}))["high"].max()
    assert (highest == 1) if is_capped else (highest > 1)


def test_a_few_sites_do_not_widen_the_intervals(rng):
    X = rng.normal(size=(120, 3))
    y, blend = X[:, 0] + rng.normal(size=120), AutoRegressor(["vmatrix", "mixture", "linear"])
    by_site = width(blend.fit(X, y, groups=np.arange(120) % 3), X).mean()
    assert by_site == pytest.approx(2 * 1.645, rel=0.2)


def test_large_values_that_a_column_explains_stay_and_a_typing_error_does_not(rng):
    X = np.column_stack([rng.normal(size=(200, 3)), np.arange(200) < 2])
    y = 1000 + 100 * X[:, 0] + 20_000 * X[:, 3] + 30 * rng.normal(size=200)
    assert AutoRegressor().fit(X, y).predict(X[:2]) == pytest.approx(y[:2], rel=0.2)
    y[50] *= 1000
    tamed, (note,) = winsorize_outliers(y, X)
    assert np.flatnonzero(tamed != y).tolist() == [50]
    assert "position 50" in note


def test_a_long_tail_is_seldom_taken_for_mistakes(rng):
    tails = [*rng.lognormal(0, 2, size=(200, 100)), *(1 + rng.pareto(1.5, size=(200, 100)))]
    assert sum(bool(winsorize_outliers(y)[1]) for y in tails) <= 4


@pytest.mark.parametrize("as_classes", [False, True])
def test_the_screen_spares_columns_that_act_only_together(rng, as_classes):
    X = rng.normal(size=(200, 60))
    y = X[:, 0] + 2 * X[:, 1] * X[:, 2] + 0.5 * rng.normal(size=200)
    hidden = noise_columns(X, (y > 0).astype(np.int64) if as_classes else y)
    assert hidden.min() > 2
    assert len(hidden) > 50


@REGRESSORS
@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_a_target_too_extreme_to_square_is_refused(rng, model, unit):
    with pytest.raises(InputError, match="another unit"):
        model.fit(rng.normal(size=(30, 2)), unit * rng.normal(size=30))


@pytest.mark.parametrize("model", [AutoSurvival(["linear"]), EquationSurvival()])
def test_survival_past_follow_up_gets_a_warning(rng, model):
    X, y = rng.normal(size=(50, 2)), pd.DataFrame({"time": rng.uniform(1, 60, 50), "event": True})
    with pytest.warns(TableWarning, match="120 is past the follow-up"):
        model.fit(X, y).predict_survival(X, [30, 120])


def test_an_equation_pools_rare_levels_and_says_so(rng):
    X = pd.DataFrame(
        {"ward": [*"aabbcc", *"xy" * 20], "rare": np.arange(46) < 2, "x": rng.random(46)}
    )
    y = np.where(np.arange(46) < 6, 5.0, 0.0) + 0.1 * rng.normal(size=46)
    with pytest.warns(TableWarning) as notes:
        model = EquationRegressor().fit(X.astype({"rare": float}), y)
    assert [str(note.message)[:33] for note in notes] == [
        "The equation leaves out 'rare': i",
        "The equation pools the levels of ",
    ]
    assert set(model.equation_["level"].dropna()) == {"x", "y", "(other levels)"}
    with pytest.warns(TableWarning, match="'a' was rare or not seen"):
        assert model.predict(X[:1]) == pytest.approx(5, abs=0.3)


@pytest.mark.filterwarnings("error")
def test_keep_spares_a_rare_flag(rng):
    X = pd.DataFrame({"dose": rng.normal(size=50), "flag": 1.0 * (np.arange(50) < 3)})
    assert "flag" in EquationRegressor(keep=["flag"]).fit(X, X.sum(axis=1)).columns_


def test_a_table_too_small_to_hide_its_rows_is_named(rng):
    with pytest.warns(TableWarning, match="too small for the equation to hide everyone"):
        EquationClassifier().fit(rng.normal(size=(30, 2)), np.arange(30) < 3)

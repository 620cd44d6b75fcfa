import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.base import clone

import fewrows
from fewrows import (
    EquationClassifier,
    EquationRegressor,
    EquationSurvival,
    InputError,
    TableWarning,
)
from tests.equations import (
    EQUATIONS,
    ORDER,
    clinic,
    curved_equation,
    fitted_equation,
    laboratory,
    new_patients,
    target,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*unlike those in training")
each_outcome = pytest.mark.parametrize("outcome", EQUATIONS)


def value_by_hand(term, cell, terms):
    """Return what multiplies a term's coefficient, as docs/methods/equation.md describes it."""
    if term.kind in ("number", "date", "log", "spline"):
        number = (cell - pd.Timestamp(0)).days if isinstance(cell, pd.Timestamp) else cell
        x = term.fill if pd.isna(cell) else min(max(number, term.lowest), term.highest)
        if term.kind == "log":
            return np.log(x - term.knot)
        return max(x - term.knot, 0) ** 3 if term.kind == "spline" else x
    if term.kind == "other":
        own = terms[terms.column == term.column]
        return "missing" not in set(own.kind) if pd.isna(cell) else cell not in set(own.level)
    return pd.isna(cell) if term.kind == "missing" else cell == term.level


def sum_by_hand(terms, X):
    terms = terms[terms.column.notna()]
    return sum(
        term.coefficient * np.array([value_by_hand(term, cell, terms) for cell in X[term.column]])
        for term in terms.itertuples()
    )


def intercepts(terms):
    return terms.coefficient[terms.kind == "intercept"].to_numpy()


@pytest.mark.parametrize("outcome", ["two", "ordered"])
def test_cumulative_odds_can_be_recomputed_by_hand(outcome):
    model, X = fitted_equation(outcome), new_patients()
    terms = model.equation_
    proba = pd.DataFrame(model.predict_proba(X), columns=model.classes_)[
        model.order or ["no", "yes"]
    ]
    at_least = 1 - proba.cumsum(axis=1).to_numpy()[:, :-1]
    assert expit(sum_by_hand(terms, X)[:, None] + intercepts(terms)) == pytest.approx(at_least)
    assert terms["class"][terms.kind == "intercept"].tolist() == list(proba)[1:]


def test_several_classes_can_be_recomputed_by_hand():
    model, X = fitted_equation("several"), new_patients()
    blocks = [model.equation_[model.equation_["class"] == label] for label in model.classes_[1:]]
    scores = [np.zeros(len(X)), *(sum_by_hand(terms, X) + intercepts(terms) for terms in blocks)]
    assert pytest.approx(model.predict_proba(X)) == softmax(scores, axis=0).T


def test_a_number_can_be_recomputed_by_hand_and_is_never_negative():
    model, X = fitted_equation("number"), new_patients()
    terms = model.equation_
    total, ends = sum_by_hand(terms, X) + intercepts(terms), terms.iloc[-1]
    assert np.clip(total, ends.lowest, ends.highest) == pytest.approx(model.predict(X))
    assert total.min() < 0 == model.predict(X).min() == model.predict_interval(X).min()


def test_survival_can_be_recomputed_by_hand():
    model, X = fitted_equation("time"), new_patients()
    terms = model.equation_
    baseline, ratios = terms[terms.kind == "baseline"], np.exp(sum_by_hand(terms, X))
    expected = baseline.survival.to_numpy() ** (ratios[:, None] * np.exp(intercepts(terms)))
    assert model.predict_survival(X, baseline.time) == pytest.approx(expected)
    curves = model.predict_survival(X, np.linspace(0, 2 * baseline.time.max(), 300))
    assert (np.diff(curves) <= 0).all()
    assert 0 <= curves.min() < curves.max() == 1


def test_curves_can_be_recomputed_by_hand_from_a_saved_file(tmp_path):
    fewrows.save(curved_equation("two"), tmp_path / "curved")
    model, X = fewrows.load(tmp_path / "curved"), laboratory(40, seed=1)[0]
    X.loc[0], X.loc[1], X.loc[2] = np.nan, 0.0, 1e6
    terms = model.equation_
    assert {"log", "spline"} < set(terms.kind)
    assert expit(sum_by_hand(terms, X) + intercepts(terms)) == pytest.approx(
        curved_equation("two").predict_proba(X)[:, 1]
    )


def test_a_level_that_is_not_known_gets_the_training_shares(rng):
    X = pd.DataFrame({"stroke": ["yes"] * 10 + ["no"] * 290, "age": rng.uniform(20, 90, 300)})
    y = 10.0 * (X.stroke == "yes") + rng.normal(size=300)
    model = EquationRegressor().fit(X, y)
    with pytest.warns(TableWarning):
        yes, no, *unknown = model.predict(
            pd.DataFrame({"stroke": ["yes", "no", None, "?!"], "age": 50})
        )
    assert unknown == pytest.approx([(10 * yes + 290 * no) / 300] * 2)
    assert model.equation_.set_index("term").lowest["age"] == 0


def test_ratios_are_per_unit_and_against_the_commonest_level(rng):
    X = pd.DataFrame({"mg": rng.normal(500, 100, 4000), "arm": rng.choice(list("abb"), 4000)})
    y = rng.random(4000) < expit(0.01 * (X.mg - 500) + np.log(3) * (X.arm == "a"))
    ratios = EquationClassifier().fit(X, y).equation_.set_index("term").odds_ratio
    assert np.log(ratios[["mg", "arm=a", "arm=b"]]).tolist() == pytest.approx([0.01, 1.1, 0], 0.15)


@each_outcome
def test_a_few_columns_are_chosen_and_only_they_are_needed(outcome, tmp_path):
    X, signal = clinic()
    model = clone(EQUATIONS[outcome]).set_params(max_columns=3, keep=["NOISE"])
    fewrows.save(model.fit(X, target(outcome, signal)), tmp_path / "few")
    model = fewrows.load(tmp_path / "few")
    assert model.columns_ == ["noise", "age", "site"]
    np.testing.assert_array_equal(model.predict(X[model.columns_]), model.predict(X))
    for size, stage in enumerate(model._stages(), 1):
        assert set(stage.equation_.column.dropna()) == set(model.columns_[:size])
        assert len(stage.predict(X[model.columns_[:size]])) == len(X)
    np.testing.assert_array_equal(stage.predict(X), model.predict(X))


def test_keeping_all_that_is_allowed_is_the_plain_equation_of_those_columns():
    X, signal = clinic()
    kept = EquationRegressor(max_columns=2, keep=["site", "age"]).fit(X, signal)
    assert kept.predict(X) == pytest.approx(
        EquationRegressor().fit(X[["age", "site"]], signal).predict(X)
    )


def test_choosing_among_noise_gives_timid_risks_and_honest_intervals(rng):
    X, y = rng.normal(size=(2080, 300)), rng.normal(size=2080)
    proba = EquationClassifier(max_columns=5).fit(X[:80], y[:80] > 0).predict_proba(X[80:])
    assert -np.log(proba[np.arange(2000), (y[80:] > 0) * 1]).mean() < 0.76
    low, high = EquationRegressor(max_columns=5).fit(X[:80], y[:80]).predict_interval(X[80:]).T
    assert 0.83 < np.mean((low < y[80:]) & (y[80:] < high)) < 0.97


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_columns": 0}, "max_columns must be"),
        ({"max_columns": 1, "keep": ["age", "site"]}, "keep names 2 columns"),
        ({"max_columns": 2, "keep": "agee"}, "Did you mean 'age'"),
    ],
)
def test_wrong_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        EquationRegressor(**settings).fit(*clinic())


@each_outcome
@pytest.mark.parametrize("max_columns", [None, 2])
def test_a_table_without_a_usable_column_gives_one_prediction(outcome, max_columns):
    X = pd.DataFrame({"empty": [np.nan] * 30, "same": "a"})
    model = clone(EQUATIONS[outcome]).set_params(max_columns=max_columns, keep=["same"])
    with pytest.warns(TableWarning, match="'same' cannot be kept"):
        model.fit(X, target(outcome, np.linspace(-2, 2, 30)))
    assert model.columns_ == []
    assert model.equation_.column.isna().all()
    assert len({*model._stages()[-1].predict(X.assign(same=list("ab") * 15))}) == 1


@pytest.mark.parametrize("max_columns", [None, 1])
def test_a_fold_may_lack_classes_or_vary_not_at_all(max_columns):
    X = np.arange(24.0).reshape(12, 2) ** [1, 0.5]
    model = EquationClassifier(order=ORDER, max_columns=max_columns)
    labels = ["mild"] * 6 + ["grave"] * 6
    assert model.fit(X, labels).predict(X)[[0, -1]].tolist() == ["mild", "grave"]
    with pytest.warns(TableWarning, match="one value"):
        assert model.fit(X, ["mild"] * 12).predict_proba(X).tolist() == [[1.0]] * 12
    assert model.equation_.coefficient.eq(0).all()
    with pytest.warns(TableWarning, match="one value"):
        flat = EquationRegressor(max_columns=max_columns).fit(X, [7] * 12)
    assert flat.predict_interval(X) == pytest.approx(7)


@each_outcome
def test_rows_of_zero_weight_leave_no_trace(outcome):
    X, signal = clinic()
    y, model = target(outcome, signal), clone(EQUATIONS[outcome])
    expected = model.fit(X[:100], y[:100]).equation_
    weighted = model.fit(X, y, sample_weight=X.index < 100).equation_
    pd.testing.assert_frame_equal(weighted, expected)


@pytest.mark.parametrize("model", [EquationClassifier(), EquationRegressor(), EquationSurvival()])
def test_the_file_does_not_grow_with_the_rows(model, tmp_path):
    outcome = next(name for name, known in EQUATIONS.items() if type(known) is type(model))

    def size(n_rows):
        X, signal = clinic(n_rows)
        fewrows.save(model.fit(X, target(outcome, signal)), tmp_path / "model")
        return (tmp_path / "model").stat().st_size

    assert size(2000) < size(200) + 600


def test_weights_that_leave_no_event_are_refused_by_name():
    X, signal = clinic()
    y = target("time", signal)
    with pytest.raises(InputError, match="no events"):
        EquationSurvival().fit(X, y, sample_weight=y["event"] == 0)


def test_a_target_of_zero_weight_sets_no_range_and_draws_no_warning(recwarn):
    X, signal = clinic()
    y = np.r_[-1e6, np.abs(signal)[1:]]
    model = EquationRegressor().fit(X, y, sample_weight=y >= 0)
    assert model.equation_.iloc[-1].lowest == 0
    assert not [warning for warning in recwarn if "The target is" in str(warning.message)]


def test_centres_that_differ_in_risk_do_not_shrink_the_equation_away():
    rng, centre = np.random.default_rng(3), np.repeat([0, 1, 2], [400, 150, 50])
    X = rng.normal(size=(600, 15)) + rng.normal(size=(3, 15))[centre]
    X[:, 0] = rng.normal(size=600)
    y = 0.5 * X[:, 0] + 1.5 * (centre == 1) - 2 + rng.logistic(size=600) > 0
    assert EquationClassifier().fit(X, y, centre).equation_["coefficient"][1] > 0.15

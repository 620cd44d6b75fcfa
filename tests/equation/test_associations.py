"""The table of associations, against statsmodels, SciPy, closed forms and a published result."""

import json
from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.tools.numdiff import approx_hess

from fewrows.core.errors import InputError
from fewrows.equation.associations.added import added_test
from fewrows.equation.associations.fitting import fit_regression, pool
from fewrows.equation.associations.record import Estimate, Result
from fewrows.equation.associations.regressions import regression_of
from fewrows.equation.associations.table import find_associations
from fewrows.outcomes.classes import Classes
from fewrows.outcomes.numbers import Numbers
from fewrows.outcomes.times import Times
from fewrows.report import associations as wording
from fewrows.table.cells.levels import POOLED
from tests.survival_oracles import competing_rows, fine_gray_loss

TWO, THREE = Classes(np.arange(2), positive=1), Classes(np.arange(3))
ORDERED, TIMES = Classes(np.arange(3), order=np.arange(3)), Times((1.0,))
STEPS = np.array([10, 1, 1])
ENDS = ["estimate", "low", "high"]


def patients(n=300, seed=0):
    """Return a table, its terms, and a score that rises with age and falls with the drug."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"age": rng.normal(60, 12, n), "arm": rng.choice(["drug", "diet", "placebo"], n)}
    )
    terms = np.column_stack([X["age"], X["arm"] == "diet", X["arm"] == "drug"])
    return rng, X, terms, (terms - [60, 0, 0]) @ [0.05, 0.0, -0.8]


def draw(outcome, score, rng):
    if outcome is TIMES:  # With many ties.
        time = np.ceil(5 * rng.exponential(np.exp(-score)))
        return np.column_stack([time, rng.random(len(score)) < 0.7])
    noisy = score + rng.logistic(size=len(score))
    cuts = {TWO: [0.0], THREE: [0.0, 1.2], ORDERED: [-1.0, 0.5]}.get(outcome)
    return noisy if cuts is None else np.digitize(noisy, cuts)


def terms_of(*arguments, **options):
    return pd.DataFrame(find_associations(*arguments, **options).as_plain_data()["terms"])


def oracle(outcome, y, terms, **options):
    if outcome is TIMES:
        return PHReg(y[:, 0], terms, y[:, 1], ties="efron").fit(**options)
    if outcome is ORDERED:
        return OrderedModel(y, terms, distr="logit").fit(method="newton", disp=0)
    model = {TWO: sm.Logit, THREE: sm.MNLogit}.get(outcome, sm.OLS)
    return model(y, sm.add_constant(terms, prepend=False)).fit(disp=0, **options)


@pytest.mark.parametrize("outcome", [TWO, THREE, ORDERED, TIMES, Numbers()])
def test_estimates_intervals_and_tests_are_those_of_statsmodels(outcome):
    rng, X, terms, score = patients()
    y = draw(outcome, score, rng)
    table = find_associations(outcome, y, X)
    found = pd.DataFrame(table.as_plain_data()["terms"])
    assert found["reference"].iloc[-1] == "placebo"
    assert found["per"][0] == 10
    for prefix, count in ("", 3), ("unadjusted_", 1):
        fit = oracle(outcome, y, terms[:, :count])
        ends = np.moveaxis(np.reshape(fit.conf_int(), (-1, len(fit.params), 2)), 0, 1)[:count]
        expected = np.dstack([fit.params[:count].reshape(count, -1), ends])
        expected = (expected * STEPS[:count, None, None]).reshape(-1, 3)
        ours = found[[prefix + end for end in ENDS]][: len(expected)].to_numpy()
        assert (ours if outcome == Numbers() else np.log(ours)) == pytest.approx(expected, abs=2e-4)
        p_values = found[prefix + "p_value"][: len(expected)].to_numpy()
        assert p_values == pytest.approx(fit.pvalues[:count].ravel(), abs=1e-4)
    if outcome is not THREE:
        fit = oracle(outcome, y, terms)
        joint = fit.wald_test(np.eye(len(fit.params))[1:3], scalar=True).pvalue
        assert table.columns[1].adjusted.p_value == pytest.approx(joint, rel=0.01)


@pytest.mark.parametrize("outcome", [TWO, Numbers()])
def test_groups_give_the_robust_errors_of_statsmodels(outcome):
    rng, X, terms, score = patients()
    groups = np.arange(300) // 5
    y = draw(outcome, score + rng.normal(size=60)[groups], rng)
    fit = oracle(outcome, y, terms, cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    found = terms_of(outcome, y, X, groups)
    assert found["p_value"].to_numpy() == pytest.approx(fit.pvalues[:3], rel=1e-3)


def test_the_leukaemia_trial_of_freireich_and_others_gives_the_textbook_hazard_ratio():
    relapsed = [6, 6, 6, 7, 10, 13, 16, 22, 23]
    censored = [6, 9, 10, 11, 17, 19, 20, 25, 32, 32, 34, 35]
    placebo = [1, 1, 2, 2, 3, 4, 4, 5, 5, 8, 8, 8, 8, 11, 11, 12, 12, 15, 17, 22, 23]
    y = np.column_stack([relapsed + censored + placebo, np.repeat([1, 0, 1], [9, 12, 21])])
    found = terms_of(TIMES, y, pd.DataFrame({"arm": np.repeat(["6-MP", "placebo"], 21)}))
    expected = np.exp(-1.5721 + 1.96 * 0.4124 * np.array([0, -1, 1]))
    assert found[ENDS].to_numpy()[0] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("outcome", "ends", "text"),
    [
        (TWO, (0.19, 0.0655, 0.56), "0.19 (0.07 to 0.56)"),
        (TWO, (0.004, 0.001, 0.02), "0.004 (0.001 to 0.020)"),
        (TWO, (3, 1e-5, 1e6), "3.00 (<0.01 to >10,000)"),
        (Numbers(), (-0.36, -0.71, -0.000458), "−0.36 (−0.71 to −0.00)"),
        (Numbers(), (1352.2, 1142.1, 1562.3), "1,352 (1,142 to 1,562)"),
    ],
)
def test_an_estimate_and_its_interval_have_the_same_decimals(outcome, ends, text):
    rng, X, _, score = patients()
    table = find_associations(outcome, draw(outcome, score, rng), X[["age"]])
    column = replace(table.columns[0], unadjusted=Result((Estimate(*ends, 0.5),), 0.5))
    (line,) = wording.lines(replace(table, columns=(column,)))
    assert line.cells[0] == text


def test_levels_of_fewer_than_five_rows_are_never_named():
    rng, X, _, score = patients()
    X.loc[:5, "arm"] = np.repeat(["radium", "leeches"], 3)
    found = terms_of(TWO, draw(TWO, score, rng), X)
    assert found["level"].dropna().tolist() == ["diet", "drug", POOLED]


def test_a_few_centres_get_a_term_each():
    rng, X, terms, score = patients()
    centres = np.digitize(X["age"] + rng.normal(0, 10, 300), [55, 65])
    y = draw(TWO, score + centres - 1, rng)
    fit = oracle(TWO, y, np.column_stack([terms, centres == 1, centres == 2]))
    found = terms_of(TWO, y, X, centres)
    assert np.log(found["estimate"].to_numpy()) == pytest.approx(fit.params[:3] * STEPS, abs=1e-4)


def test_fine_and_gray_s_model_is_the_maximum_of_the_enumerated_likelihood():
    X, y, _ = competing_rows(np.random.default_rng(0), 120)
    X, targets = X.to_numpy(), y.to_numpy()

    def loss(slopes):
        return fine_gray_loss(y["time"], y["event"], X @ slopes)

    fit = fit_regression(regression_of(TIMES, targets), X)
    assert fit.parameters == pytest.approx(optimize.minimize(loss, np.zeros(3)).x, abs=1e-4)
    assert fit.at.information == pytest.approx(approx_hess(fit.parameters, loss), abs=1e-3)


def test_cox_s_row_scores_are_how_the_fit_moves_without_a_row():
    rng, _, terms, score = patients(400)
    X, y = stats.zscore(terms), draw(TIMES, score, rng)
    fit = fit_regression(regression_of(TIMES, y), X)
    without = [oracle(TIMES, np.delete(y, i, 0), np.delete(X, i, 0)).params for i in range(8)]
    errors = (fit.at.scores @ fit.inverse)[:8] - (fit.parameters - without)
    assert np.linalg.norm(errors) < 0.08 * np.linalg.norm(fit.parameters - without)


def test_separated_classes_get_haldane_s_odds_ratio_which_is_firth_s():
    X = pd.DataFrame({"exposed": ["yes"] * 12 + ["no"] * 30})
    (term,) = terms_of(TWO, np.repeat([1, 1, 0], [12, 10, 20]), X).itertuples()
    cells = np.array([12, 0, 10, 20]) + 0.5
    margin = 1.959964 * np.sqrt(np.sum(1 / cells)) * np.array([0, -1, 1])
    expected = cells[0] * cells[3] / cells[1] / cells[2] * np.exp(margin)
    assert term.is_penalised
    assert [term.estimate, term.low, term.high] == pytest.approx(expected, rel=1e-3)


def test_firth_s_penalty_adds_a_half_to_each_cell_for_several_classes():
    X = pd.DataFrame({"exposed": ["yes"] * 15 + ["no"] * 35})
    found = terms_of(THREE, np.repeat([0, 1, 0, 1, 2], [6, 9, 20, 8, 7]), X)
    expected = np.array([9.5 / 8.5, 0.5 / 7.5]) * 20.5 / 6.5
    assert found["estimate"].to_numpy() == pytest.approx(expected, rel=1e-3)


def test_few_events_for_each_term_get_the_maximum_of_firth_s_likelihood():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 8)), columns=[*"abcdefgh"])
    y, Z = draw(TWO, X["a"].to_numpy() - 2, rng), sm.add_constant(X.to_numpy())
    assert 2 * 8 <= y.sum() < 5 * 8
    model = sm.Logit(y, Z)
    best = optimize.minimize(
        lambda b: -model.loglike(b) - np.linalg.slogdet(-model.hessian(b))[1] / 2, np.zeros(9)
    )
    table = find_associations(TWO, y, X)
    found = pd.DataFrame(table.as_plain_data()["terms"])
    assert (np.log(found["estimate"]) / found["per"]).to_numpy() == pytest.approx(
        best.x[1:], abs=1e-3
    )
    assert found["is_penalised"].all()
    assert not any(column.unadjusted.is_penalised for column in table.columns)
    assert all(column.adjusted.straightness is not None for column in table.columns)
    assert not terms_of(TWO, y, X, np.arange(150) // 3)["is_adjusted"].any()


def test_a_level_without_events_is_not_estimable_and_spoils_no_other_term():
    rng, X, terms, score = patients()
    y, rest = draw(TIMES, score, rng), (X["arm"] != "diet").to_numpy()
    y[~rest, 1] = 0
    found, fit = terms_of(TIMES, y, X), oracle(TIMES, y[rest], terms[rest][:, [0, 2]])
    assert found["level"].dropna().tolist() == ["drug"]
    assert np.log(found["estimate"].to_numpy()) == pytest.approx(fit.params * [10, 1], abs=1e-4)


def test_pooling_follows_rubin_and_barnard():
    rng, _, terms, score = patients(40)
    y = draw(Numbers(), score, rng)
    tables = [stats.zscore(terms + rng.normal(0, 0.3, terms.shape)) for _ in range(5)]
    theirs = [oracle(Numbers(), stats.zscore(y), table) for table in tables]
    slopes, within = [f.params[2] for f in theirs], np.mean([f.bse[2] ** 2 for f in theirs])
    total = within + 1.2 * np.var(slopes, ddof=1)
    df = 1 / ((1 - within / total) ** 2 / 4 + 1 / (37 / 39 * 36 * within / total))
    fits = [fit_regression(regression_of(Numbers(), y), table) for table in tables]
    found = pool(fits, np.full((5, 1), 3))
    assert found.slopes[0] == pytest.approx(np.mean(slopes), abs=1e-6)
    assert found.margins[0] == pytest.approx(stats.t.ppf(0.975, df) * np.sqrt(total), rel=1e-4)


@pytest.mark.parametrize("outcome", [TWO, TIMES, Numbers()])
def test_imputation_keeps_a_confounder_s_effect_from_leaking_into_its_proxy(outcome):
    rng = np.random.default_rng(0)
    cause = rng.normal(size=1500)
    X = pd.DataFrame({"cause": cause, "proxy": cause + rng.normal(size=1500)})
    y = draw(outcome, cause, rng)
    whole = terms_of(outcome, y, X)
    X.loc[rng.random(1500) < 0.6 * (X["proxy"] > 0), "cause"] = np.nan
    table = find_associations(outcome, y, X)
    found = pd.DataFrame(table.as_plain_data()["terms"])
    assert table.imputations == 20
    pooled = added_test(outcome, y, X, ["proxy"]).p_value
    assert pooled == pytest.approx(found["p_value"][1], abs=0.03)
    assert (abs(found["estimate"] - whole["estimate"]) < (found["high"] - found["low"]) / 2).all()
    assert (found["high"] / found["low"])[0] > (whole["high"] / whole["low"])[0]


@pytest.mark.parametrize(("n", "chooses"), [(20, False), (300, True)])
def test_few_events_or_chosen_columns_leave_only_the_kept_to_adjust_for(n, chooses):
    rng, X, terms, score = patients(n)
    X, y = X.assign(**{name: rng.normal(size=n) for name in "abcde"}), draw(Numbers(), score, rng)
    assert not terms_of(Numbers(), y, X, chooses_columns=chooses)["is_adjusted"].any()
    table = find_associations(Numbers(), y, X, keep=["age"], chooses_columns=chooses)
    fit = oracle(Numbers(), y, np.column_stack([X["e"], terms[:, 0]]))
    assert table.columns[-1].adjusted.p_value == pytest.approx(fit.pvalues[0], rel=1e-4)
    assert "adjusted only for age, since" in wording.methods(table, "participant")


def test_a_wide_table_gets_the_false_discovery_rates_of_all_its_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 500))
    y = X[:, 7] + rng.normal(size=40)
    table = find_associations(Numbers(), y, X)
    rates = stats.false_discovery_control(stats.pearsonr(X, y[:, None]).pvalue)
    assert (table.columns[0].name, table.n_columns, len(table.columns)) == ("x7", 500, 30)
    assert [column.q_value for column in table.columns] == pytest.approx(np.sort(rates)[:30])


def test_the_checks_name_a_bend_a_fading_effect_and_unequal_odds_and_nothing_else():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 2)), columns=["bad", "good"])
    early = rng.exponential(np.exp(-X["bad"] - X["good"] / 2))
    time = np.where(early < 0.5, early, 0.5 + rng.exponential(np.exp(-X["good"] / 2)))
    noise = X["good"] + rng.logistic(size=600)
    for outcome, y, check in (
        (TWO, draw(TWO, X["bad"] ** 2 - 1 + X["good"], rng), "straightness"),
        (TIMES, np.column_stack([time, np.ones(600)]), "proportionality"),
        (ORDERED, np.where(noise + X["bad"] > 1.5, 2, noise > -1), "proportionality"),
    ):
        table = find_associations(outcome, y, X)
        bad, good = (getattr(column.result, check) for column in table.columns)
        assert bad < 0.001 < 0.025 < good
        assert "failed for bad (p < 0.001)." in " ".join(wording.findings(table))


@pytest.mark.parametrize("outcome", [TWO, ORDERED, TIMES])
def test_added_columns_and_their_interaction_get_the_likelihood_ratio_test(outcome):
    rng, X, terms, score = patients()
    y, sex = draw(outcome, score, rng), rng.integers(2, size=300)
    with_sex = np.column_stack([terms, sex])
    for by, small, large in (
        (None, terms[:, :1], terms),
        (sex, with_sex, np.column_stack([with_sex, terms[:, 1:] * sex[:, None]])),
    ):
        ratio = 2 * (oracle(outcome, y, large).llf - oracle(outcome, y, small).llf)
        found = added_test(outcome, y, X, ["arm"], by=by)
        assert astuple(found) == (
            "likelihood-ratio test",
            pytest.approx(stats.chi2.sf(ratio, 2), rel=1e-3),
        )


def test_repeating_each_subject_s_row_gives_the_robust_test_no_more_evidence():
    rng, X, _, score = patients(80)
    y, rows = draw(TWO, score, rng), np.repeat(np.arange(80), 5)
    once = added_test(TWO, y, X, ["arm"], np.arange(80))
    repeated = added_test(TWO, y[rows], X.iloc[rows], ["arm"], rows)
    assert astuple(repeated) == ("robust score test", pytest.approx(once.p_value, rel=1e-3))


def test_a_reference_may_be_any_level_or_either_of_two_numbers():
    rng, X, _, score = patients()
    X, y = X.assign(sex=rng.integers(1, 3, 300)), draw(TWO, score, rng)
    usual = terms_of(TWO, y, X)["estimate"]
    turned = terms_of(TWO, y, X, references={"arm": "Drug", "sex": "2"})
    assert turned["level"][1:].tolist() == ["diet", "placebo", "1"]
    assert turned["estimate"][2:].to_numpy() == pytest.approx(1 / usual[2:].to_numpy(), rel=1e-4)
    with pytest.raises(InputError, match="--categorical"):
        find_associations(TWO, y, X, references={"age": "60"})


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.integers(0, 10**6))
@settings(max_examples=25, derandomize=True, deadline=None)
def test_an_awkward_table_gives_ordered_finite_intervals_or_none(seed):
    rng = np.random.default_rng(seed)
    n, outcome = rng.choice([8, 25, 150]), [TWO, THREE, ORDERED, TIMES, Numbers()][seed % 5]
    x = rng.normal(size=n)
    y = draw(outcome, rng.choice([0, 1, 8]) * x, rng)
    columns = {
        "x": x,
        "twin": 2 * x,
        "the outcome": y if y.ndim == 1 else y[:, 0],
        "huge": 1e90 * rng.lognormal(0, 4, n),
        "tiny": 1e-30 * rng.normal(size=n),
        "tick": np.where(x > 0, 1.0, np.nan),
        "rare": rng.choice(list("abcd"), n, p=[0.8, 0.15, 0.03, 0.02]),
        "date": pd.Timestamp(0) + pd.to_timedelta(rng.integers(0, 900, n), "D"),
    }
    X = pd.DataFrame(columns).sample(rng.integers(1, 9), axis=1, random_state=seed)
    X = X.mask(rng.random(X.shape) < rng.choice([0, 0, 0.1, 0.6, 0.9], X.shape[1]))
    groups = [None, None, np.arange(n) % 2, np.arange(n) // 3][rng.integers(4)]
    named = list(X)[:1]
    table = find_associations(outcome, y, X, groups, keep=named, added=named, by={"x": x > 0})
    if table is not None:
        terms = json.loads(json.dumps(table.as_plain_data(), allow_nan=False))["terms"]
        assert all(t["low"] <= t["estimate"] <= t["high"] and 0 <= t["p_value"] <= 1 for t in terms)
        width = len(wording.headings(table))
        assert all(len(line.cells) + 2 == width for line in wording.lines(table))
        assert np.isfinite(wording.forest_plot(table).limits()).all()

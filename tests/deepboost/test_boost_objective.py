"""The solvers reach the minimum that a convex solver finds, and report their objective truly."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

from fewrows import DeepBoostRanker
from fewrows.deepboost.descent import closed_form_step
from tests.deepboost import oracles
from tests.deepboost.oracles import ONE_MODEL, every_stump, grid_table, hypotheses_of, one_model

PENALTY = {"complexity_penalty": 0.03, "l1_penalty": 0.01}
LOSSES = [
    {"loss": "exponential"},
    {"loss": "logistic"},
    {"loss": "logistic", "margin_offset": True},
    {"loss": "hinge"},
]
MULTICLASS = [
    loss | {"multiclass": task}
    for loss in LOSSES
    for task in ("sum", "maxsum", "compsum")
    if task != "compsum" or loss["loss"] == "logistic"
]
WEIGHTS = np.arange(40) % 3 + 1.0


def name(options):
    return "-".join(map(str, options.values()))


@given(st.floats(0, 1), st.floats(-3, 3), st.floats(1e-3, 2))
@example(0.0, 0.5, 0.1)
@example(1.0, -0.5, 0.1)
@example(1e-18, 0.0, 0.1)
@example(0.45, 0.1, 0.5)
def test_the_step_is_the_line_minimum(error, alpha, penalty):
    def cost(step):
        return (1 - error) * np.exp(-step) + error * np.exp(step) + penalty * abs(alpha + step)

    best = minimize_scalar(cost, bounds=(-12, 12), options={"xatol": 1e-10})
    step = closed_form_step(1 - error, error, alpha, penalty)
    assert cost(step) <= best.fun + 1e-12
    assert step == pytest.approx(best.x, abs=1e-4)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("options", LOSSES, ids=name)
def test_two_classes_reach_the_optimum_over_all_stumps(options, fit_intercept):
    X, y = grid_table()
    model = one_model(
        base="stumps", n_rounds=3000, fit_intercept=fit_intercept, **PENALTY, **options
    )
    model.fit(X, y, WEIGHTS)
    best = oracles.least_objective(model, X, y, WEIGHTS, *every_stump(X, 2), signed=True)
    assert model.objective_[-1] == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("options", MULTICLASS, ids=name)
def test_several_classes_reach_the_optimum_over_all_stumps(options):
    X, y = grid_table(n_classes=3)
    model = one_model(base="stumps", n_rounds=5000, **PENALTY, **options).fit(X, y, WEIGHTS)
    problem, signed = (model, X, y, WEIGHTS), options["multiclass"] != "maxsum"
    # A tree enters with a positive weight, and may turn negative only later.
    over_all = oracles.least_objective(*problem, *every_stump(X, 3), signed=False)
    over_own = oracles.least_objective(*problem, *hypotheses_of(model, X), signed=signed)
    assert model.objective_[-1] <= over_all + 1e-5
    assert model.objective_[-1] == pytest.approx(over_own, abs=1e-5)


@pytest.mark.parametrize("options", LOSSES, ids=name)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_monomials_reach_the_optimum_over_those_found(options, n_classes):
    X, y = grid_table(n_classes)
    model = one_model(base="monomials", max_depth=2, n_rounds=1000, multiclass="sum", **PENALTY)
    model.set_params(**options).fit(X, y, WEIGHTS)
    best = oracles.least_objective(model, X, y, WEIGHTS, *hypotheses_of(model, X), signed=True)
    assert model.objective_[-1] == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("base", ["trees", "stumps", "stump_pairs", "monomials"])
@pytest.mark.parametrize(
    ("n_classes", "options"),
    [(2, options) for options in LOSSES] + [(3, options) for options in MULTICLASS],
    ids=lambda value: name(value) if isinstance(value, dict) else str(value),
)
def test_the_objective_is_the_stored_models_and_never_rises(base, n_classes, options):
    X, y = grid_table(n_classes, n_columns=4, n_values=9)
    X[::6, 0] = np.nan
    sampling = {"subsample": 0.7, "max_features": 0.5, "learning_rate": 0.5, "max_thresholds": 3}
    model = one_model(base=base, n_rounds=15, **sampling, **PENALTY, **options)
    if base == "monomials" and model.multiclass == "maxsum":
        with pytest.raises(ValueError, match=r"'maxsum' .* base='monomials'"):
            model.fit(X, y)
        return
    model.fit(X, y, WEIGHTS)
    assert model.objective_[-1] == pytest.approx(oracles.stored_objective(model, X, y, WEIGHTS))
    assert np.diff(model.objective_).max() <= 1e-9
    assert model.objective_[-1] < model.objective_[0]


def test_without_a_penalty_it_is_adaboost():
    X, y = grid_table(n_rows=60, n_columns=3, n_values=6)
    weights = 1 + np.random.default_rng(0).random(60)  # Unequal, so that no two stumps tie.
    h = every_stump(X, 2)[0] @ [-1, 1]
    f, sign = np.zeros(60), 2 * y - 1
    model = one_model(
        loss="exponential", base="stumps", n_rounds=20, complexity_penalty=0, fit_intercept=False
    )
    stages = list(model.fit(X, y, weights).staged_decision_function(X))
    assert len(stages) == 20
    for stage in stages:
        D = weights * np.exp(-sign * f)
        errors = (h != sign) @ D / D.sum()
        f = f + np.log((1 - errors.min()) / errors.min()) / 2 * h[errors.argmin()]
        np.testing.assert_allclose(stage, f, atol=1e-9)


@pytest.mark.parametrize("base", ["stumps", "trees", "stump_pairs", "monomials"])
@pytest.mark.parametrize("n_grades", [2, 4])
def test_the_ranker_reaches_the_optimum_over_explicit_pairs(base, n_grades):
    X, y = grid_table(n_grades)
    model = DeepBoostRanker(base, max_depth=2, n_rounds=5000, **ONE_MODEL, **PENALTY)
    model.fit(X, y, WEIGHTS)
    h, sizes = every_stump(X, 2) if base == "stumps" else hypotheses_of(model, X)
    scores = h @ [-0.5, 0.5]
    higher, lower = np.nonzero(y[:, None] > y)
    gaps, shares = scores[:, higher] - scores[:, lower], WEIGHTS[higher] * WEIGHTS[lower]
    alpha = cp.Variable(len(h))
    loss = shares / shares.sum() @ cp.exp(1 - alpha @ gaps)
    price = oracles.penalties(model, sizes, WEIGHTS.sum(), 2) @ cp.abs(alpha)
    best = cp.Problem(cp.Minimize(loss + price)).solve("CLARABEL")
    assert model.objective_[-1] == pytest.approx(best, abs=1e-5)

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewrows import EquationSurvival, InputError, evaluate, explain, validate
from fewrows.outcomes.choice import outcome_of
from tests.follow_up import followed_up

QUICK = {"n_splits": 3, "n_repeats": 1, "importance": False}


class Scorer(BaseEstimator):
    """Takes y as scikit-survival does, and gives only a score."""

    def fit(self, X, y):
        assert [y.dtype[0].kind, y.dtype[1].kind] == ["b", "f"]
        self.is_fitted_ = True
        return self

    def predict(self, X):
        return 1000 + 50 * np.asarray(X)[:, 0]


class Timer(Scorer):
    def __init__(self, rank_ratio=0.0):
        self.rank_ratio = rank_ratio

    def predict(self, X):
        return -super().predict(X)


class Curve:
    x = np.array([1.0, 4.0, 9.0])

    def __init__(self, score):
        self.score = score

    def __call__(self, times):
        return np.exp(-times * np.exp(self.score) / 10)


class Curves(Scorer):
    def predict_survival_function(self, X):
        return [Curve(score) for score in np.asarray(X)[:, 0]]


@pytest.fixture(scope="module")
def model():
    return EquationSurvival().fit(*followed_up())


def test_an_evaluation_states_the_horizon_that_the_fitted_model_knows(model):
    result = evaluate(EquationSurvival(), *followed_up())
    assert list(result.summary.index) == ["concordance", "brier", "roc_auc"]
    assert list(result.baselines) == ["kaplan_meier", "cox"]
    assert result.outcome == outcome_of(model)
    columns = ["time", "event", "risk_score", f"risk_{result.outcome.horizon:g}"]
    assert list(result.predictions.columns[3:]) == columns
    assert result.summary.low["concordance"] > 0.6
    assert result.baselines["kaplan_meier"].difference.high["brier"] < 0
    assert result.calibration.low["slope"] < 1 < result.calibration.high["slope"]
    assert result.importance.index[0] == "a"
    assert result.sample_size.n_events == followed_up()[1]["event"].sum()


def test_risks_are_given_and_explained_at_any_horizon(model):
    X, outcome = followed_up(5)[0], outcome_of(model, horizons=[5, 7.5, 5])
    columns = outcome.predicted_columns(outcome.predict(model, X))
    assert list(columns) == ["risk_score", "risk_5", "risk_7.5"]
    np.testing.assert_allclose(columns["risk_7.5"], 1 - model.predict_survival(X, 7.5)[:, 0])
    np.testing.assert_allclose(explain(model, X, horizon=5).sum(axis=1), columns["risk_5"])


@pytest.mark.parametrize(
    ("horizon", "message"),
    [(1e4, "past the follow-up"), (1e-9, "No row has the event"), (-1, "0 or more")],
)
def test_a_horizon_outside_follow_up_is_refused(horizon, message):
    with pytest.raises(InputError, match=message):
        evaluate(EquationSurvival(), *followed_up(), horizon=horizon)


def test_a_validation_needs_follow_up_in_both_cohorts(model):
    X, y = followed_up(seed=1)
    short = pd.DataFrame({"time": y["time"].clip(upper=4), "event": y["event"] & (y["time"] <= 4)})
    with pytest.raises(InputError, match="these rows, which ends at 4"):
        validate(model, X, short, horizon=5)
    with pytest.raises(InputError, match="the model's training rows"):
        validate(model, X, y.assign(time=100 * y["time"]), horizon=500)
    # The day on which a study closed is a horizon like any other.
    closed, whole = (validate(model, X, times, horizon=4).summary[1:] for times in (short, y))
    pd.testing.assert_frame_equal(closed, whole)


def test_a_subgroup_gets_only_the_scores_that_its_follow_up_can_give(model):
    X, y = followed_up(seed=1)
    by = np.where(y["time"] < 3, "short", np.where(y["event"], "rest", "no events"))
    y.loc[:9, ["time", "event"]], by[:10] = [2.999, False], "short"
    y.loc[10:19, ["time", "event"]], by[10:20] = [1.0, False], "lost"
    found = validate(model, X, y, by=by, horizon=5).subgroups.groupby("level")["metric"].agg(list)
    assert found["short"] == ["concordance", "slope"]
    assert found["no events"] == ["brier", "observed_to_expected"]
    assert pd.isna(found["lost"]).all()
    assert found["rest"][-1] == "slope_at_horizon"
    assert len(found["rest"]) == 7


@pytest.mark.parametrize("n_censored", [0, 1])
def test_few_censored_rows_ties_zeros_and_groups_are_all_scored(n_censored):
    X, y = followed_up(90, is_tied=True)
    y["event"] = np.arange(90) >= n_censored
    result = evaluate(Scorer(), X, y, np.arange(90) // 2, **QUICK)
    assert (y["time"] == 0).any()
    assert result.assessed.all()
    assert result.n_splits == 3
    assert result.summary.low["concordance"] > 0.5


@pytest.mark.parametrize("foreign", [Scorer(), Timer(), make_pipeline(StandardScaler(), Scorer())])
def test_a_model_with_only_scores_gets_curves(foreign):
    X, y = followed_up()
    pairs = zip(y["event"], y["time"], strict=True)
    result = evaluate(foreign, X, np.array(list(pairs), [("died", bool), ("days", float)]), **QUICK)
    assert result.summary.low["concordance"] > 0.6
    assert result.calibration.low["slope"] < 1 < result.calibration.high["slope"]
    assert "no survival curves" in result.notes[0]


def test_a_model_with_curves_is_scored_by_them():
    X, y = followed_up()
    fitted = Curves().fit(X, outcome_of(Curves(), y).decode(y.to_numpy(float)))
    risks = validate(fitted, X, y, horizon=5).predictions["risk_5"]
    np.testing.assert_allclose(risks, 1 - np.exp(-0.4 * np.exp(X["a"])))
    with pytest.raises(InputError, match="the time by which risk is judged"):
        validate(fitted, X, y)


def test_noise_scores_as_noise():
    X, y = followed_up(80)
    result = evaluate(Scorer(), X[["c"]], y, **QUICK, n_permutations=9, learning_curve=True)
    assert result.summary.low["concordance"] < 0.5 < result.summary.high["concordance"]
    assert result.permutation_test.shuffled.mean() == pytest.approx(0.5, abs=0.04)
    assert result.learning_curve.gain.estimate["concordance"] == 0

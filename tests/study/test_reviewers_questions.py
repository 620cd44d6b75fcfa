"""Rivals, subgroups, centres, the user's own folds, effects, and what evaluate refuses."""

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from fewrows import EquationClassifier, InputError, TableEncoder, evaluate
from fewrows.study.rivals import versus, without

QUICK = {"n_repeats": 1, "importance": False}


@pytest.fixture
def table(rng):
    X = pd.DataFrame(rng.normal(size=(200, 3)), columns=["age", "marker", "noise"])
    return X, 1 * (X["age"] + 3 * X["marker"] + rng.logistic(size=200) > 0).to_numpy()


def test_a_rival_gets_the_same_folds(table):
    alone = evaluate(GaussianNB(), *table, **QUICK)
    beside = evaluate(LogisticRegression(), *table, **QUICK, compare={"bayes": GaussianNB()})
    pd.testing.assert_frame_equal(beside.baselines["bayes"].summary, alone.summary)


def test_a_marker_adds_and_noise_does_not(table):
    X, y = table
    model = EquationClassifier()
    rivals = without(model, X, ["marker"]) | without(model, X, ["noise"]) | versus(model, -X["age"])
    found = evaluate(model, X, y, **QUICK, compare=rivals).baselines
    assert found["without marker"].difference.low["roc_auc"] > 0
    assert found["without noise"].difference.low["roc_auc"] < 0
    assert found["age"].summary.estimate["roc_auc"] == pytest.approx(
        roc_auc_score(y, X["age"]), abs=0.03
    )


def test_a_subgroup_is_scored_from_the_held_out_predictions(table):
    X, y = table
    ward = np.where(
        np.arange(200) < 3, "tiny", np.where((y == 1) & (X["noise"] > 1), "all ill", "main")
    )
    result = evaluate(GaussianNB(), X, y, **QUICK, by={"ward": ward, "age": X["age"]})
    found = result.subgroups.set_index(["level", "metric"])
    main = result.predictions[ward == "main"]
    assert found.estimate["main", "roc_auc"] == pytest.approx(
        roc_auc_score(main["label"], main["p_1"])
    )
    assert {"slope", "accuracy"} <= set(found.loc["main"].index)
    assert {"roc_auc", "slope"}.isdisjoint(found.loc["all ill"].index)
    assert found.loc["(other levels)"].estimate.isna().all()
    assert found[found.column == "age"].n_rows.between(97, 103).all()


def test_subgroups_may_be_named_columns(table):
    assert set(evaluate(GaussianNB(), *table, **QUICK, by="age").subgroups.column) == {"age"}
    with pytest.raises(InputError, match="agee"):
        evaluate(GaussianNB(), *table, by=["agee"])
    with pytest.raises(InputError, match="2 to 30 levels"):
        evaluate(GaussianNB(), *table, by=[f"ward {row % 40}" for row in range(200)])


def test_a_few_centres_are_left_out_in_turn_and_reported(table):
    centre = np.repeat(list("abcdefg"), [80, 20, 20, 20, 20, 20, 20])
    result = evaluate(GaussianNB(), *table, centre, importance=False)
    assert result.predictions.groupby("fold")["group"].nunique().tolist() == [1] * 7
    assert set(result.subgroups.level) == set("abcdefg")
    pd.testing.assert_series_equal(result.within_groups.summary.estimate, result.summary.estimate)


def test_two_centres_say_much_of_themselves_and_little_of_the_next(table):
    result = evaluate(GaussianNB(), *table, np.arange(200) % 2, importance=False)
    assert result.summary.low["roc_auc"] < 0.5 < 0.75 < result.within_groups.summary.low["roc_auc"]


@pytest.mark.parametrize(
    "cv",
    [RepeatedStratifiedKFold(n_splits=4, n_repeats=2, random_state=0), TimeSeriesSplit(4)],
    ids=repr,
)
def test_the_users_folds_are_used(table, cv):
    result = evaluate(GaussianNB(), *table, cv=cv, n_permutations=1)
    expected = cross_val_score(GaussianNB(), *table, cv=cv).mean()
    assert result.summary.estimate["accuracy"] == pytest.approx(expected)
    assert len(result.predictions) == sum(len(test) for _, test in cv.split(*table))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": ShuffleSplit(5, random_state=0)}, "the same rows in each repeat"),
        ({"cv": LeaveOneOut()}, "one row at a time"),
        ({"cv": KFold(3), "groups": np.arange(200) % 20}, "also holds out"),
        ({"cv": [([0, 1], [500])]}, "pairs of training"),
        ({"compare": {"logistic": GaussianNB()}}, "name of a baseline"),
        ({"compare": {"line": LinearRegression()}}, "another kind"),
        ({"horizon": 5}, "does not apply to classes"),
    ],
)
def test_a_request_that_would_mislead_is_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(GaussianNB(), *table, **options)


def test_a_fitted_model_is_refitted_and_a_frozen_one_refused(table):
    model = GaussianNB().fit(*table)
    assert "refitted" in evaluate(model, *table, **QUICK).notes[0]
    with pytest.raises(InputError, match=r"fewrows\.validate"):
        evaluate(make_pipeline(FrozenEstimator(model)), *table)


def test_the_baseline_reads_codes_as_the_pipeline_does(rng):
    X = pd.DataFrame({"site": rng.integers(1, 5, 200)})
    y = (X["site"].isin([1, 4]) ^ (rng.random(200) < 0.1)).to_numpy()
    model = make_pipeline(TableEncoder(categorical=["site"]), LogisticRegression())
    gap = evaluate(model, X, y, **QUICK).baselines["logistic"].difference.loc["log_loss"]
    assert gap.low < 0 < gap.high


def test_level_classes_are_guessed_half_right(rng):
    result = evaluate(GaussianNB(), rng.normal(size=(12, 2)), np.arange(12) % 2)
    assert result.baselines["class_shares"].summary.estimate["accuracy"] == 0.5


def test_a_threshold_makes_the_calls(table):
    rows = evaluate(GaussianNB(), *table, **QUICK, threshold=0.2, positive=0).predictions
    assert ((rows["prediction"] == 0) == (rows["p_0"] >= 0.2)).all()


def test_effects_are_a_linear_models_coefficients(rng):
    X = pd.DataFrame({"dose": rng.uniform(0, 9, 90), "arm": rng.choice(["a", "b"], 90)})
    X["twin"] = X["dose"] + rng.normal(size=90)
    y = 2 * X["dose"] + 5 * (X["arm"] == "b")
    result = evaluate(make_pipeline(TableEncoder(), LinearRegression()), X, y, n_repeats=1)
    dose, arm, twin = (result.effects[name] for name in X)
    np.testing.assert_allclose(np.diff(dose.curves[..., 0]) / np.diff(dose.grid), 2)
    np.testing.assert_allclose(np.diff(arm.curves[..., 0]), 5)
    np.testing.assert_allclose(twin.curves, y.mean())
    assert arm.grid == ("a", "b")
    assert np.ptp(result.instability, axis=0).max() < 1e-9


def test_columns_are_chosen_in_every_fold(table):
    few = EquationClassifier(max_columns=2)
    found = evaluate(GaussianNB(), *table, n_splits=3, **QUICK, compare={"two": few})
    assert found.equations.columns == [["marker", "age"]] * 3
    losses = found.equations.by_size.query("metric == 'log_loss'").estimate.tolist()
    assert losses[0] > losses[1] == found.baselines["two"].summary.estimate["log_loss"]


def test_a_report_credits_only_the_evaluated_model(table, tmp_path):
    result = evaluate(make_pipeline(LogisticRegression()), *table, **QUICK)
    for other in (GaussianNB(), make_pipeline(LogisticRegression(C=0.01))):
        with pytest.raises(InputError, match="another model"):
            result.write_report(tmp_path / "report.html", other.fit(*table))
    with pytest.raises(InputError, match="its columns"):
        result.write_report(
            tmp_path / "report.html", result.estimator.fit(table[0][["age"]], table[1])
        )
    assert not list(tmp_path.iterdir())

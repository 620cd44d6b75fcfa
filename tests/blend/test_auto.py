import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewrows import AutoClassifier, TableEncoder, load, save
from fewrows.blend.classifier import MEMBERS
from tests.estimators import sample_for

X, Y, _ = sample_for(AutoClassifier(), n_rows=60)
HIGH = Y == "top"


@pytest.fixture(scope="module")
def model():
    return AutoClassifier().fit(X, Y)


def test_the_blend_is_the_weighted_sum_of_log_probabilities(model):
    members = model.predict_member_proba(X)
    assert list(members) == ["deepboost", "vmatrix", "mixture", "densities"]
    scores = sum(weight * np.log(members[name]) for name, weight in model.member_weights_.items())
    np.testing.assert_allclose(model.predict_proba(X), softmax(scores, axis=1), atol=1e-6)


def test_it_predicts_new_rows_well(model):
    X_new, y_new, _ = sample_for(model, n_rows=300, seed=5)
    logistic = make_pipeline(TableEncoder(), StandardScaler(), LogisticRegression()).fit(X, Y)
    ours, theirs = (log_loss(y_new, m.predict_proba(X_new)) for m in (model, logistic))
    assert ours < 1.1 * theirs < np.log(3)  # The truth is linear, so logistic is hard to beat.


def test_the_model_depends_on_neither_workers_nor_the_kind_of_frame(model):
    frame = pl.DataFrame(X.astype(object).where(X.notna(), None).to_dict("list"))
    other = AutoClassifier(n_jobs=2).fit(frame, pl.Series(Y))
    np.testing.assert_array_equal(other.predict_proba(frame), model.predict_proba(X))


def test_columns_match_by_name(model):
    shuffled = X.iloc[:, ::-1].assign(extra="anything")
    np.testing.assert_array_equal(model.predict_proba(shuffled), model.predict_proba(X))
    with pytest.raises(ValueError, match="'dose'"):
        model.predict(X.drop(columns="dose"))


def test_unseen_levels_and_gaps_give_finite_probabilities(model):
    proba = model.predict_proba(X.assign(site="west", dose=np.nan, µg=1e300))
    np.testing.assert_allclose(proba.sum(axis=1), 1)


@pytest.mark.parametrize(
    "y",
    [
        HIGH,
        np.where(HIGH, 1, -1),
        np.where(HIGH, 2.0, 4.0),
        np.where(HIGH, "007", "None"),
        pd.Series(HIGH, dtype="boolean"),
        pd.Series(HIGH * 7, dtype="Int64"),
        pd.Series(Y, dtype="category"),
    ],
    ids=lambda y: str(y.dtype),
)
def test_labels_keep_their_value_and_type_also_after_saving(y, tmp_path):
    save(AutoClassifier(members=["vmatrix"]).fit(X, y), tmp_path / "model")
    predicted = load(tmp_path / "model").predict(X).tolist()
    assert set(map(repr, predicted)) == set(map(repr, y.tolist()))


@pytest.mark.parametrize(
    "table",
    [
        X[["site"]],
        X.assign(constant=3, empty=np.nan),
        pd.DataFrame({"constant": np.ones(60)}),
        np.random.default_rng(0).normal(size=(60, 400)),
    ],
    ids=["no numbers", "useless columns", "nothing to learn from", "more columns than rows"],
)
@pytest.mark.filterwarnings("error")
def test_any_table_goes_in_with_no_set_up(table):
    y = np.where(np.arange(60) == 0, "lone", Y)
    proba = AutoClassifier().fit(table, y).predict_proba(table)
    assert proba.shape == (60, 4)
    np.testing.assert_allclose(proba.sum(axis=1), 1)


def test_groups_stop_replicates_of_noise_from_looking_like_signal(rng):
    subjects = np.repeat(np.arange(30), 4)
    table = rng.normal(size=(30, 10))[subjects] + rng.normal(0, 0.05, size=(120, 10))
    y, new = subjects % 2, rng.normal(size=(300, 10))

    def loss_on_noise(groups):
        return -np.log(AutoClassifier().fit(table, y, groups).predict_proba(new)).mean()

    assert loss_on_noise(subjects) < 0.8 < loss_on_noise(None)


@pytest.mark.parametrize("members", [(), ("forest",), None])
def test_unknown_members_are_refused(members):
    with pytest.raises(ValueError, match=r"members .* 'deepboost'"):
        AutoClassifier(members).fit(X, Y)


def test_a_missing_label_is_named():
    with pytest.raises(ValueError, match="position 2"):
        AutoClassifier().fit(X[:4], ["a", "b", None, "a"])


def test_labels_that_look_alike_are_named():
    with pytest.warns(UserWarning, match="'Sick' and 'sick ' look alike"):
        AutoClassifier(members=["vmatrix"]).fit(np.eye(6), ["Sick", "well", "sick "] * 2)


def test_named_members_are_the_only_ones():
    model = AutoClassifier(["mixture", "deepboost"]).fit(X, Y)
    assert list(model.members_) == list(model.member_weights_) == ["deepboost", "mixture"]


def test_weights_shift_the_probabilities_and_zero_weights_hide_rows(model):
    heavy = AutoClassifier().fit(X, Y, sample_weight=np.where(HIGH, 8, 1))
    X_new, *_ = sample_for(model, n_rows=200, seed=5)
    assert heavy.predict_proba(X_new)[:, 2].mean() > model.predict_proba(X_new)[:, 2].mean() + 0.02

    weights = np.arange(60) >= 10
    first, second = (
        AutoClassifier().fit(table, Y, sample_weight=weights).predict_proba(X_new)
        for table in (X, X.assign(dose=X.dose.where(weights, 50), site=X.site.where(weights, "w")))
    )
    np.testing.assert_allclose(first, second, atol=1e-6)


@pytest.mark.parametrize("weights", [np.linspace(0.5, 2, 60), np.where(HIGH, 3, 1), np.ones(60)])
def test_weights_passed_third_are_not_silently_taken_for_groups(weights):
    with pytest.warns(UserWarning, match="look like weights"):
        AutoClassifier(["densities"]).fit(X, Y, weights)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("groups", [np.arange(60), np.arange(60.0) // 3, np.arange(60) % 4])
def test_numbered_groups_draw_no_warning(groups):
    assert AutoClassifier(["densities"]).fit(X, Y, groups).score(X, Y) > 0.6


def test_certainty_fades_outside_the_data_and_one_outlier_does_no_harm():
    rows, y = load_wine(return_X_y=True)
    model, far = AutoClassifier().fit(rows[::2], y[::2]), rows[1::2].copy()
    far[:, 0] = 999
    np.testing.assert_allclose(model.predict_proba(far) - np.bincount(y[::2]) / 89, 0, atol=0.01)

    spoilt = rows[::2].copy()
    spoilt[3, 6] = 1e9
    losses = [
        log_loss(y[1::2], fitted.predict_proba(rows[1::2]))
        for fitted in (AutoClassifier().fit(spoilt, y[::2]), model)
    ]
    assert losses[0] < losses[1] + 0.02


def test_the_order_helps_and_classes_stay_sorted(rng):
    order = np.array(["none", "trace", "mild", "moderate", "severe", "fatal"])
    rows = rng.normal(size=(700, 6))
    y = order[np.digitize(rows[:, :3].sum(axis=1) + rng.normal(0, 0.6, 700), [-2, -1, 0, 1, 2])]
    plain, ordered = (AutoClassifier(order=o).fit(rows[:80], y[:80]) for o in (None, list(order)))
    assert list(ordered.classes_) == sorted(order)
    ours, theirs = (log_loss(y[80:], m.predict_proba(rows[80:])) for m in (ordered, plain))
    assert ours < 0.95 * theirs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": ["low", "top"]}, "lacks the label 'mid'"),
        ({"order": ["low", "mid", "top", "low"]}, "'low' twice"),
        ({"order": "low,mid,top"}, "must list the labels"),
        ({"members": ["ordinal"]}, "needs order="),
    ],
)
def test_a_faulty_order_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        AutoClassifier(**options).fit(X, Y)


def test_an_ordered_model_is_saved_whole(tmp_path):
    model = AutoClassifier(["ordinal"], order=["top", "low", "unseen", "mid"]).fit(X, Y)
    save(model, tmp_path / "model")
    np.testing.assert_allclose(load(tmp_path / "model").predict_proba(X), model.predict_proba(X))


def test_many_rows_get_trees_that_place_a_sharp_rule_better(rng):
    X = rng.normal(size=(2400, 8))
    y = (X[:, 0] > 0.3) ^ (X[:, 1] > -0.6)
    sharp = AutoClassifier(["deepboost"]).fit(X[:400], y[:400])
    smooth = MEMBERS["deepboost"].build().fit(X[:400], y[:400])
    assert sharp.score(X[400:], y[400:]) > smooth.score(X[400:], y[400:])

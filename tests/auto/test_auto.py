import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewrows import AutoClassifier, TableEncoder, load, save
from tests.estimators import sample_for

X, Y, _ = sample_for(AutoClassifier(), n_rows=60)
HIGH = Y == "top"


@pytest.fixture(scope="module")
def model():
    return AutoClassifier().fit(X, Y)


def test_the_blend_is_the_weighted_sum_of_log_probabilities(model):
    members = model.predict_member_proba(X)
    assert list(members) == ["deepboost", "vmatrix", "mixture"]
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

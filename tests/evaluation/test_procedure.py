import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import FixedThresholdClassifier, cross_val_score
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

from fewrows import TableEncoder, evaluate
from fewrows.core.errors import InputError

METRICS = ["accuracy", "balanced_accuracy", "roc_auc", "log_loss", "brier"]
QUICK = {"n_splits": 3, "n_repeats": 1, "importance": False}


@pytest.fixture
def table(rng):
    y = np.arange(60) % 2
    X = rng.normal(size=(60, 3))
    X[:, 1] += 2.5 * y
    return X, y


def splits_of(result):
    return [
        (np.flatnonzero(folds != k), np.flatnonzero(folds == k))
        for folds in result.folds
        for k in range(result.n_splits)
    ]


def test_the_summary_is_scikit_learns_cross_validation_on_the_same_folds(table):
    result = evaluate(GaussianNB(), *table)
    summary = result.summary
    assert (list(summary.index), list(summary)) == (METRICS, ["estimate", "low", "high"])
    assert ((summary.low < summary.estimate) & (summary.estimate < summary.high)).all()
    for metric in ("accuracy", "roc_auc"):
        expected = cross_val_score(GaussianNB(), *table, cv=splits_of(result), scoring=metric)
        assert summary.estimate[metric] == pytest.approx(expected.mean())

    by_fold = result.predictions.groupby(["repeat", "fold"])
    losses = [log_loss(fold["label"], fold[["p_0", "p_1"]]) for _, fold in by_fold]
    assert len(losses) == 15
    assert summary.estimate["log_loss"] == pytest.approx(np.mean(losses))
    assert result.notes == ()


def test_baselines_share_the_folds(table):
    result = evaluate(GaussianNB(), *table, **QUICK)
    shares, logistic = result.baselines["class_shares"], result.baselines["logistic"]
    assert shares.summary.estimate.tolist() == pytest.approx([0.5, 0.5, 0.5, np.log(2), 0.5])
    assert shares.difference.low["roc_auc"] > 0
    assert logistic.difference.low["roc_auc"] < 0 < logistic.difference.high["roc_auc"]
    expected = result.summary.estimate - logistic.summary.estimate
    assert logistic.difference.estimate.tolist() == pytest.approx(expected.tolist())


def test_members_are_scored_without_another_fit(table):
    fits = []

    class Blend(GaussianNB):
        def fit(self, X, y):
            fits.append(len(y))
            return super().fit(X, y)

        def predict_member_proba(self, X):
            return {"twin": self.predict_proba(X), "contrary": self.predict_proba(X)[:, ::-1]}

    result = evaluate(Blend(), *table, n_repeats=1)
    assert fits == [48] * 5
    pd.testing.assert_frame_equal(result.members["twin"].summary, result.summary)
    assert result.members["twin"].difference.estimate.tolist() == [0] * 5
    assert result.members["contrary"].summary.estimate["roc_auc"] < 0.1


@pytest.mark.parametrize("labels", [(False, True), (-1, 1), ("no", "yes"), (1.0, 2.0)])
def test_labels_keep_their_value_and_type(table, labels):
    X, y = table
    result = evaluate(GaussianNB(), X, [labels[code] for code in y], **QUICK)
    predictions = result.predictions
    assert list(predictions)[-2:] == [f"p_{label}" for label in labels]
    assert predictions["label"].tolist() == [labels[code] for code in y]
    assert {type(value) for value in predictions["prediction"].tolist()} == {type(labels[0])}
    assert result.positive == labels[1]


def test_pandas_and_polars_frames_give_one_result(table):
    X, y = table
    columns = {
        "dose": [None, *X[1:, 0].tolist()],
        "grade": np.where(X[:, 1] > 1.2, "None", "high").tolist(),
        "once": ["seen"] + [None] * 59,
    }
    model = make_pipeline(TableEncoder(), GaussianNB(var_smoothing=0.1))
    frames = pd.DataFrame(columns, index=[5] * 60), pl.DataFrame(columns)
    ours, theirs = (evaluate(model, f, pl.Series(y), n_repeats=1) for f in frames)
    pd.testing.assert_frame_equal(ours.predictions, theirs.predictions)
    pd.testing.assert_frame_equal(ours.importance, theirs.importance)
    assert ours.importance.index[0] == "grade"


def test_a_one_row_class_is_trained_on_but_not_scored(table):
    X, y = table
    y = np.r_[1, 2 * y[1:]]
    result = evaluate(KNeighborsClassifier(15), X, y, **QUICK)
    assert result.assessed.tolist() == [False] + [True] * 59
    assert result.proba[0, 0, 1] == 0 < result.proba[0, :, 1].max()
    assert result.summary.estimate["balanced_accuracy"] > 0.8
    assert result.baselines["logistic"].summary.estimate["log_loss"] < 0.5


@pytest.mark.parametrize("model", [SVC(), OutputCodeClassifier(RidgeClassifier(), random_state=1)])
def test_a_model_without_probabilities_is_calibrated(table, model):
    result = evaluate(model, *table, **QUICK)
    scoring = "roc_auc" if hasattr(model, "decision_function") else "accuracy"
    expected = cross_val_score(model, *table, cv=splits_of(result), scoring=scoring)
    assert result.summary.estimate[scoring] == pytest.approx(expected.mean())
    assert result.summary.estimate["log_loss"] < 0.5
    assert "calibrated" in result.notes[0]


def test_a_stack_that_has_no_methods_until_it_is_fitted_is_scored(table):
    X, y = table
    classes = evaluate(StackingClassifier([("a", GaussianNB())]), X, y, **QUICK)
    assert classes.summary.estimate["roc_auc"] > 0.9
    assert classes.notes == ()
    numbers = evaluate(StackingRegressor([("a", Ridge())]), X, X[:, 1], **QUICK)
    assert numbers.summary.estimate["r2"] > 0.9


def test_calibration_survives_the_smallest_table():
    result = evaluate(SVC(), [[0], [1], [5], [6], [9]], list("aabbc"))
    assert result.summary.estimate["accuracy"] > 0.5
    assert result.proba.sum(axis=-1) == pytest.approx(1)


def test_accuracy_is_that_of_the_models_own_threshold(table):
    result = evaluate(FixedThresholdClassifier(GaussianNB(), threshold=0.0), *table, **QUICK)
    assert result.summary.estimate["accuracy"] == 0.5
    assert result.summary.estimate["roc_auc"] > 0.9


def test_the_seed_fixes_an_unseeded_model_and_repeats_a_random_run(table):
    first = evaluate(ExtraTreeClassifier(), *table, random_state=None, **QUICK)
    again = evaluate(ExtraTreeClassifier(), *table, random_state=first.random_state, **QUICK)
    pd.testing.assert_frame_equal(first.predictions, again.predictions)


def test_progress_counts_up_to_its_total(table):
    calls = []
    evaluate(GaussianNB(), *table, **QUICK, n_permutations=2, progress=lambda *c: calls.append(c))
    assert calls == [(done, 5) for done in range(6)]


def test_signal_beats_every_shuffle(table):
    result = evaluate(GaussianNB(), *table, **QUICK, n_permutations=19)
    test = result.permutation_test
    assert test.observed == pytest.approx(result.summary.estimate["roc_auc"])
    assert (test.p_value, test.scheme) == (1 / 20, "rows")
    assert test.shuffled.mean() == pytest.approx(0.5, abs=0.08)


def test_a_model_that_learns_nothing_ties_with_every_shuffle(table):
    result = evaluate(DummyClassifier(), *table, np.arange(60) % 12, **QUICK, n_permutations=5)
    assert (result.permutation_test.p_value, result.permutation_test.scheme) == (1, "whole groups")


def test_the_learning_curve_rises_where_rows_are_short(rng):
    y = np.arange(240) % 2
    X = rng.normal(size=(240, 150)) + 0.25 * y[:, None]
    result = evaluate(GaussianNB(), X, y, **QUICK, learning_curve=True)
    auc = result.learning_curve.scores.query("metric == 'roc_auc'")
    assert auc["n_rows"].tolist() == [40, 80, 120, 160]
    assert auc["estimate"].is_monotonic_increasing
    assert auc["estimate"].iloc[-1] == result.summary.estimate["roc_auc"]
    gain = result.learning_curve.gain.estimate["roc_auc"]
    assert gain == pytest.approx(auc["estimate"].iloc[3] - auc["estimate"].iloc[1])


def test_the_learning_curve_skips_a_size_that_the_model_refuses(table):
    result = evaluate(KNeighborsClassifier(15), *table, **QUICK, learning_curve=True)
    assert result.learning_curve.scores["n_rows"].unique().tolist() == [20, 30, 40]
    assert "leaves out sizes" in result.notes[-1]


class Undecided(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.zeros(len(X), dtype=int)

    def predict_proba(self, X):
        return np.full((len(X), 2), np.nan)


def test_a_nan_probability_is_an_error_and_not_a_score(table):
    with pytest.raises(ValueError, match="Undecided gave a probability that is not finite"):
        evaluate(Undecided(), *table, **QUICK)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"estimator": TableEncoder()}, "Expected a classifier"),
        ({"estimator": GaussianNB}, "Expected a classifier"),
        ({"estimator": SVC(kernel="precomputed")}, "precomputed kernel"),
        ({"X": np.zeros(60)}, "Expected 2D array"),
        ({"X": csr_array(np.eye(60))}, "toarray"),
        ({"y": [0, 1, 0, 1]}, "each of 60 rows"),
        ({"n_splits": 1}, "n_splits must be"),
        ({"n_repeats": 1.5}, "n_repeats must be"),
        ({"n_permutations": -1}, "n_permutations must be"),
        ({"positive": "2"}, "'2' is none of the labels: 0, 1"),
    ],
)
def test_a_bad_request_is_refused_by_name(table, change, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"estimator": GaussianNB(), "X": table[0], "y": table[1], **change})

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import fewrows
from tests.estimators import ESTIMATORS, answers, fitted, method_of, sample_for

each_estimator = pytest.mark.parametrize("name", ESTIMATORS)
each_classifier = pytest.mark.parametrize(
    "name", [name for name, model in ESTIMATORS.items() if is_classifier(model)]
)


def expected_failures(estimator):
    if isinstance(estimator, fewrows.VMatrixClassifierCV | fewrows.EpsilonVSVC):
        reason = "a weighted row is held out whole, and its copies are not"
        return {"check_sample_weight_equivalence_on_dense_data": reason}
    return {}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(list(ESTIMATORS.values()), expected_failed_checks=expected_failures)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_table_covers_every_public_estimator():
    public = {name for name in fewrows.__all__ if hasattr(getattr(fewrows, name), "fit")}
    assert {type(model).__name__ for model in ESTIMATORS.values()} == public


@each_estimator
def test_pickle_keeps_the_answers(name):
    model = fitted(name)
    np.testing.assert_array_equal(answers(pickle.loads(pickle.dumps(model))), answers(model))


@each_estimator
def test_save_and_load_keep_the_whole_estimator(name, tmp_path):
    model = fitted(name)
    fewrows.save(model, tmp_path / "first")
    loaded = fewrows.load(tmp_path / "first")
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    assert set(vars(loaded)) == set(vars(model))
    np.testing.assert_allclose(answers(loaded), answers(model), rtol=1e-10, atol=1e-12)
    fewrows.save(loaded, tmp_path / "second")
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


@each_estimator
def test_a_search_over_a_pipeline_learns_the_signal(name):
    estimator = clone(ESTIMATORS[name])
    X, y, _ = sample_for(estimator, n_rows=120)
    steps = [fewrows.TableEncoder(), estimator]
    if name == "table_encoder":
        steps = [estimator, fewrows.VMatrixClassifierCV()]
    pipeline = make_pipeline(*steps)
    grid = {"tableencoder__categorical": [None, []]}
    folds = KFold(2, shuffle=True, random_state=0)
    scoring = _auc if method_of(pipeline) == "decision_function" else None
    search = GridSearchCV(pipeline, grid, cv=folds, scoring=scoring, error_score="raise").fit(X, y)
    assert search.best_score_ > (0.7 if scoring or is_regressor(estimator) else 0.5)


@each_classifier
@pytest.mark.parametrize(("dtype", "kind"), [("boolean", "b"), ("Int64", "i"), (object, "b")])
def test_labels_keep_their_type(name, dtype, kind):
    X = np.random.default_rng(0).normal(size=(30, 2))
    y = pd.Series(X[:, 0] > 0).astype(dtype)
    assert clone(ESTIMATORS[name]).fit(X, y).predict(X).dtype.kind == kind


@each_classifier
@pytest.mark.parametrize(("odd", "message"), [(np.nan, "missing"), (1, "mixes text")])
def test_a_list_of_labels_is_not_turned_into_text(name, odd, message):
    with pytest.raises(ValueError, match=message):
        clone(ESTIMATORS[name]).fit(np.eye(4), ["a", "b", "a", odd])


@pytest.mark.parametrize(
    "model",
    [
        fewrows.AutoClassifier(),
        fewrows.DeepBoostClassifier(loss="hinge"),
        fewrows.EpsilonVSVC(),
        fewrows.MixtureOfExpertsClassifierCV(),
        fewrows.VMatrixClassifierCV(),
    ],
    ids=repr,
)
def test_a_class_found_in_one_group_is_still_predicted(model):
    X, y = load_wine(return_X_y=True)
    groups = np.where(y == 2, 99, np.arange(len(y)) % 10)
    model.fit(X[::2], y[::2], groups=groups[::2])
    assert np.mean(model.predict(X[1::2])[y[1::2] == 2] == 2) > 0.8


def _auc(model, X, y):
    scores = model.decision_function(X)
    return np.mean(scores[y == "mid"][:, None] > scores[y == "low"])

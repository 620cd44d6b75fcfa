import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import fewrows
from tests.estimators import ESTIMATORS, answers, fitted, is_survival, method_of, sample_for

each_estimator = pytest.mark.parametrize("name", ESTIMATORS)
each_classifier = pytest.mark.parametrize(
    "name", [name for name, model in ESTIMATORS.items() if is_classifier(model)]
)


def expected_failures(estimator):
    if hasattr(estimator, "categorical") or isinstance(
        estimator, fewrows.VMatrixClassifierCV | fewrows.VMatrixRegressorCV | fewrows.EpsilonVSVC
    ):
        reason = "a weighted row is held out whole, and its copies are not"
        return {"check_sample_weight_equivalence_on_dense_data": reason}
    return {}


# scikit-learn's checks make up a y of one column, which no survival model takes.
CHECKED = [model for model in ESTIMATORS.values() if not is_survival(model)]
FIRST_OF_CLASS = {type(model): model for model in reversed(CHECKED)}.values()
VARIANTS = [model for model in CHECKED if model not in FIRST_OF_CLASS]


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@parametrize_with_checks(list(FIRST_OF_CLASS), expected_failed_checks=expected_failures)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.variants
@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@parametrize_with_checks(VARIANTS, expected_failed_checks=expected_failures)
def test_scikit_learn_conventions_of_variants(estimator, check):
    check(estimator)


@each_estimator
def test_a_clone_of_a_fitted_estimator_has_its_parameters_and_nothing_learned(name):
    copy = clone(fitted(name))
    assert vars(copy) == ESTIMATORS[name].get_params(deep=False)
    with pytest.raises(NotFittedError):
        answers(copy)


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
def test_a_search_over_a_pipeline_finds_the_columns_with_the_signal(name):
    estimator = clone(ESTIMATORS[name])
    X, y, _ = sample_for(estimator, n_rows=120)
    steps = [fewrows.TableEncoder(), estimator]
    if name == "table_encoder":
        steps = [estimator, fewrows.VMatrixClassifierCV()]
    pipeline = make_pipeline(FunctionTransformer(pd.DataFrame.filter), *steps)
    grid = {"functiontransformer__kw_args": [{"items": ["µg"]}, {"items": list(X)}]}
    halves = [(np.arange(60), np.arange(60, 120))]
    search = GridSearchCV(
        pipeline, grid, cv=halves, scoring=_agreement, error_score="raise", refit=False
    )
    without_signal, with_signal = search.fit(X, y).cv_results_["mean_test_score"]
    assert without_signal < 0.3 < with_signal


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


def _agreement(pipeline, X, _):
    """Return Kendall's tau between the answers, or the last class's, and the true signal."""
    scores = getattr(pipeline, method_of(pipeline))(X).reshape(len(X), -1)[:, -1]
    signal = (X["dose"] - X["age"].fillna(0)).to_numpy()
    return np.mean(np.sign(scores[:, None] - scores) * np.sign(signal[:, None] - signal))

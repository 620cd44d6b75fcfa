import numpy as np
import pytest
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    AdaBoostClassifier,
    StackingClassifier,
    VotingRegressor,
)
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifierCV, SGDClassifier
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneGroupOut, check_cv
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder
from sklearn.svm import SVC

from fewrows import MixtureOfExpertsClassifierCV, evaluate
from fewrows.evaluation.routing import fit_copy, parts_without_groups

GROUPS = np.tile(np.arange(12), 4)
Y = GROUPS % 2
X = np.column_stack([GROUPS, GROUPS]).astype(float)


class Spy(ClassifierMixin, BaseEstimator):
    """Reads each row's group from the table, and refuses to predict a group it was trained on."""

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), set(X[:, 0])
        return self

    def predict_proba(self, X):
        assert not self.seen_ & set(X[:, 0]), "a group was split"
        return np.full((len(X), 2), 0.5)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class GroupSpy(Spy):
    def fit(self, X, y, groups=None):
        assert groups is not None, "no groups came"
        assert (groups == X[:, 0]).all()
        return super().fit(X, y)


class OwnFolds(Spy):
    def __init__(self, cv=5):
        self.cv = cv


def search(estimator, grid=None, cv=3):
    return GridSearchCV(estimator, grid or {"setting": [0, 1]}, cv=cv, error_score="raise")


NESTINGS = {
    "alone": GroupSpy(),
    "pipeline": make_pipeline(FunctionTransformer(), GroupSpy()),
    "search": search(Spy()),
    "search with its own splitter": search(Spy(), cv=KFold(3, shuffle=True, random_state=0)),
    "search in a pipeline": make_pipeline(FunctionTransformer(), search(Spy())),
    "nested pipelines": Pipeline([("a", "passthrough"), ("b", make_pipeline(GroupSpy()))]),
    "calibrated once": CalibratedClassifierCV(Spy(), ensemble=False),
    "stack": StackingClassifier([("a", Spy()), ("b", Spy())], LogisticRegression()),
}


@pytest.mark.parametrize("estimator", NESTINGS.values(), ids=NESTINGS)
def test_groups_reach_every_inner_split(estimator):
    with pytest.raises(AssertionError, match=r"was split|no groups came"):
        fit_copy(estimator, X, Y, Y, None, 0)
    before = repr(estimator)
    assert fit_copy(estimator, X, Y, Y, GROUPS, 0).classes_.tolist() == [0, 1]
    assert parts_without_groups(estimator) == []
    assert repr(estimator) == before
    assert not get_config()["enable_metadata_routing"]


def test_a_model_calibrated_once_can_be_evaluated_by_group(rng):
    model = CalibratedClassifierCV(SVC(), ensemble=False)
    columns = rng.normal(size=(48, 2)) + 3 * Y[:, None]
    result = evaluate(model, columns, Y, GROUPS, n_splits=3, n_repeats=1, importance=False)
    assert result.summary.estimate["roc_auc"] > 0.9
    assert not any("Groups cannot" in note for note in result.notes)


def test_a_search_over_a_regressor_keeps_groups_whole():
    model = fit_copy(search(Ridge(), {"alpha": [1, 2]}), X, X[:, 0] / 7, 0 * Y, GROUPS, 0)
    assert [set(GROUPS[train]) & set(GROUPS[test]) for train, test in model.cv] == [set()] * 3


def test_groups_are_passed_whether_or_not_metadata_routing_is_on():
    with config_context(enable_metadata_routing=True):
        assert fit_copy(NESTINGS["pipeline"], X, Y, Y, GROUPS, 0)[-1].seen_ == set(GROUPS)


def test_a_selector_gets_grouped_folds():
    selector = SequentialFeatureSelector(Spy(), n_features_to_select=1, cv=3)
    model = fit_copy(make_pipeline(selector, GroupSpy()), X, Y, Y, GROUPS, 0)
    splits = list(check_cv(model[0].cv).split(X, Y, GROUPS))
    assert [set(GROUPS[train]) & set(GROUPS[test]) for train, test in splits] == [set()] * 3


def test_the_users_own_group_splitter_is_kept():
    assert fit_copy(search(Spy(), cv=LeaveOneGroupOut()), X, Y, Y, GROUPS, 0).n_splits_ == 12


def test_inner_folds_shrink_to_the_groups_there_are():
    rows = GROUPS < 4
    assert fit_copy(search(Spy(), cv=5), X[rows], Y[rows], Y[rows], GROUPS[rows], 0).n_splits_ == 2


def test_an_estimator_without_routing_is_fitted_and_seeded():
    model = fit_copy(make_pipeline(AdaBoostClassifier(n_estimators=2)), X, Y, Y, GROUPS, 7)
    assert model[0].random_state == 7


@pytest.mark.parametrize(
    ("estimator", "names"),
    [
        (make_pipeline(OwnFolds()), ["OwnFolds"]),
        (make_pipeline(TargetEncoder(), Spy()), ["TargetEncoder"]),
        (AdaBoostClassifier(GroupSpy()), ["GroupSpy"]),
        (search(Pipeline([("last", Spy())]), {"last": [GroupSpy()]}), ["GroupSpy"]),
        (CalibratedClassifierCV(search(Spy())), ["GridSearchCV"]),
        (make_pipeline(SGDClassifier(early_stopping=True)), ["SGDClassifier"]),
    ],
)
def test_parts_that_groups_cannot_reach_are_named(estimator, names):
    assert parts_without_groups(estimator) == names


def test_a_search_inside_a_vote_is_scored_on_new_groups_with_a_note(rng):
    vote = VotingRegressor([("a", search(Ridge(), {"alpha": [1, 2]}))])
    result = evaluate(vote, X, rng.normal(size=48), GROUPS, 3, n_repeats=1, importance=False)
    assert any("inner splits of GridSearchCV" in note for note in result.notes)


def test_a_ridge_that_tunes_itself_gets_grouped_folds():
    model = fit_copy(RidgeClassifierCV(), X, Y, Y, GROUPS, seed=0)
    assert [set(GROUPS[train]) & set(GROUPS[test]) for train, test in model.cv] == [set()] * 5


def test_our_own_learners_splitter_is_replaced_too():
    model = MixtureOfExpertsClassifierCV(cv=KFold(3, shuffle=True))
    splits = fit_copy(model, X, Y, Y, GROUPS, seed=0).cv
    assert [set(GROUPS[train]) & set(GROUPS[test]) for train, test in splits] == [set()] * 3


def test_an_unseeded_splitter_is_seeded_in_the_copy():
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=KFold(3, shuffle=True))
    assert fit_copy(search, X, Y, Y, None, seed=7).cv.random_state == 7
    assert search.cv.random_state is None

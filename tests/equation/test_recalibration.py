import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn.base import clone

import fewrows
from fewrows.equation.recalibration import Recalibrated, recalibrate
from tests.equations import EQUATIONS, clinic, fitted_equation, target
from tests.estimators import fitted, sample_for


def cohort(outcome, n_rows=400):
    """Return rows in which the signal is weaker, and the outcome higher, than in training."""
    X, signal = clinic(n_rows, seed=2)
    return X, target(outcome, signal / 2 + 1 + np.random.default_rng(0).normal(size=n_rows) / 2)


def answers(model, X):
    if hasattr(model, "predict_survival"):
        return model.predict_survival(X, [100, 300])
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict_interval(X)


@pytest.mark.parametrize("outcome", EQUATIONS)
def test_an_equation_stays_one_and_gives_what_was_cross_validated(outcome, tmp_path):
    model, (X, y) = fitted_equation(outcome), cohort(outcome)
    before = answers(model, X)
    fewrows.save(recalibrate(model, X, y), tmp_path / "new")
    updated = fewrows.load(tmp_path / "new")
    assert type(updated) is type(model)
    assert answers(updated, X) == pytest.approx(answers(clone(Recalibrated(model)).fit(X, y), X))
    assert updated.score(X, y) >= model.score(X, y)
    assert "recalibrated" in updated._describe().remarks[-1]
    np.testing.assert_array_equal(answers(model, X), before)


def test_two_classes_get_statsmodels_intercept_and_slope():
    model, (X, y) = fitted_equation("two"), cohort("two")
    scores = sm.add_constant(logit(model.predict_proba(X)[:, 1]))
    expected = sm.Logit(y == "yes", scores).fit(disp=False).predict()
    assert recalibrate(model, X, y).predict_proba(X)[:, 1] == pytest.approx(expected, abs=0.005)


def test_a_time_gets_statsmodels_slope():
    model, (X, y) = fitted_equation("time"), cohort("time")
    expected = sm.PHReg(y.time, model.predict(X)[:, None], y.event).fit().params[0]
    assert Recalibrated(model).fit(X, y).model_.slope == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("outcome", ["several", "ordered"])
def test_classes_get_the_cohorts_shares_and_an_absent_one_stays_possible(outcome):
    X, y = cohort(outcome)
    X, y = X[y != "mild"], y[y != "mild"]
    model = recalibrate(fitted_equation(outcome), X, y)
    shares = pd.Series(model.predict_proba(X).mean(axis=0), model.classes_)
    assert shares["grave"] == pytest.approx(np.mean(y == "grave"), abs=0.02)
    assert 1e-4 < shares["mild"] < 0.01


@pytest.mark.parametrize("name", ["vmatrix", "mixture_regressor"])
def test_any_other_model_is_wrapped_once_and_saved(name, tmp_path):
    model = fitted(name)
    X, y, _ = sample_for(model, seed=5)
    fewrows.save(recalibrate(recalibrate(model, X, y), X, y), tmp_path / "new")
    loaded = fewrows.load(tmp_path / "new")
    assert type(loaded.model) is type(model)
    assert answers(loaded, X) == pytest.approx(answers(Recalibrated(model).fit(X, y), X))


def test_a_model_without_probabilities_is_refused():
    model = fitted("deepboost_ranker")
    with pytest.raises(fewrows.InputError, match="no probabilities"):
        recalibrate(model, *sample_for(model)[:2])

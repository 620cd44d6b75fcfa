import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.linear_model import LinearRegression

from fewrows import EquationClassifier, InputError, load, validate
from fewrows.study.validation import with_recalibration
from tests.estimators import sample_for
from tests.modelfile.freeze import FROZEN


def cohort(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.normal(60, 10, n_rows), "ldl": rng.normal(3, 1, n_rows)})
    X["sex"] = rng.choice(["female", "male"], n_rows)
    return X, np.where(
        (X["age"] - 60) / 5 + X["ldl"] - 3 + rng.logistic(size=n_rows) > 0, "ill", "well"
    )


@pytest.fixture(scope="module")
def model():
    return EquationClassifier().fit(*cohort(0))


def test_the_model_is_scored_as_it_is(model):
    X, y = cohort(1)
    result, proba = validate(model, X, y, by="sex"), model.predict_proba(X)
    assert result.summary.estimate["roc_auc"] == pytest.approx(
        metrics.roc_auc_score(y, proba[:, 1])
    )
    assert result.summary.estimate["log_loss"] == pytest.approx(metrics.log_loss(y, proba))
    wilson = binomtest((model.predict(X) == y).sum(), 300).proportion_ci(method="wilson")
    assert result.summary.loc["accuracy", ["low", "high"]].tolist() == pytest.approx(
        wilson, abs=2e-3
    )
    assert set(result.subgroups.level) == {"female", "male"}
    assert not result.cohorts["moved"].any()
    assert result.cautions == ()


def test_columns_that_moved_or_went_missing_are_named(model):
    X, y = cohort(1)
    result = validate(
        model, X.assign(age=X["age"] + 12, ldl=X["ldl"].where(X.index < 9), sex="male"), y
    )
    assert result.cohorts.query("moved")["column"].tolist() == ["age", "sex"]
    assert result.cohorts["difference"][0] == pytest.approx(1.2, abs=0.2)
    assert "'ldl' (97%) is mostly missing" in result.cautions[0].text


def test_recalibration_mends_a_shift_and_is_scored_on_held_out_rows(model):
    X, y = cohort(1)
    result = with_recalibration(validate(model, X.assign(age=X["age"] + 12), y, positive="ill"))
    assert result.calibration.high["intercept"] < -1
    assert result.recalibrated.calibration.estimate["intercept"] == pytest.approx(0, abs=0.1)
    assert result.recalibrated.baselines["original"].difference.high["log_loss"] < 0
    assert result.recalibrated.n_splits == 5


def test_levels_in_another_coding_are_cautioned(model):
    X, y = cohort(1)
    (caution,) = validate(model, X.assign(sex=1 * (X["sex"] == "male")), y).cautions
    assert "'sex' (100%) has new levels" in caution.text


def test_a_file_of_format_1_can_be_validated():
    old = load(FROZEN / "v1" / "auto.fewrows")
    X, y, _ = sample_for(old, n_rows=60, seed=5)
    result = validate(old, X.assign(dose=X["dose"] + 2), y)
    assert result.cohorts.set_index("column")["moved"][["dose", "age"]].tolist() == [True, False]
    assert list(result.members) == ["deepboost", "vmatrix", "mixture"]


def test_any_regressor_can_be_validated(rng):
    X = rng.normal(size=(100, 2))
    result = validate(LinearRegression().fit(X, X[:, 0]), X, 2 * X[:, 0] + 1)
    assert list(result.summary.index) == ["rmse", "mae", "r2"]
    assert result.calibration.estimate["slope"] == pytest.approx(2)


def test_what_cannot_validate_is_refused(model):
    X, y = cohort(1, 20)
    with pytest.raises(InputError, match=r"'sick', which is not one of \['ill', 'well'\]"):
        validate(model, X, ["sick", *y[1:]])
    with pytest.raises(InputError, match="same outcome"):
        validate(model, X, ["ill"] * 20)
    with pytest.raises(InputError, match="needs a fitted model"):
        validate(EquationClassifier(), X, y)


@pytest.mark.parametrize("absent", [0, 2])
def test_a_class_that_the_cohort_lacks_is_named(rng, absent):
    X, y = rng.normal(size=(90, 2)), np.arange(90) % 3
    result = validate(EquationClassifier().fit(X, y), X[y != absent] + 0.1, y[y != absent])
    assert any(f'no row of class "{absent}"' in note for note in result.notes)

"""A study from Python: the same as from the command line, and as its folder holds it."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from fewrows import (
    EquationClassifier,
    InputError,
    TableWarning,
    load,
    open_study,
    run_study,
    save,
    validate,
)
from fewrows.cli.app import main
from fewrows.evaluation.workers import run_tasks
from fewrows.study.cores import workers_starting
from fewrows.study.options import as_keywords, fields_named, fields_of
from fewrows.study.plan import Plan

QUICK = {"model": "equation", "repeats": 1, "jobs": 1}


def patients(seed=0, n_rows=70):
    rng = np.random.default_rng(seed)
    glucose, age = rng.normal(120, 25, n_rows).round(), rng.normal(50, 9, n_rows).round(1)
    ill = (glucose + rng.normal(0, 15, n_rows) > 125).astype(int)
    sex = rng.choice(["f", "m"], n_rows)
    glucose[:6] = 999
    return pd.DataFrame({"glucose": glucose, "age": age, "sex": sex, "ill": ill})


def command(line):
    with pytest.raises(SystemExit) as exit_:
        main(line.split())
    return exit_.value.code


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients().to_csv("old.csv", index=False)
    patients(1).to_csv("new.csv", index=False)


@pytest.fixture(scope="module")
def study():
    with pytest.warns(TableWarning, match="Read '999' as missing"):
        return run_study(patients(), "ill", missing=[999], threshold=0.2, positive=1, **QUICK)


pytestmark = pytest.mark.filterwarnings("ignore::fewrows.TableWarning")


def test_python_writes_the_very_files_of_the_command_line():
    found = run_study("old.csv", "ill", missing="glucose=999", added=["age"], **QUICK)
    assert sorted(os.listdir()) == ["new.csv", "old.csv"]  # noqa: PTH208
    found.write("python")
    options = "--missing glucose=999 --added age --model equation --repeats 1 --jobs 1"
    assert command(f"fit old.csv --target ill {options} --out shell") == 0
    assert contents("python") == contents("shell")
    assert found.verdict == json.loads(contents("shell")["evaluation.json"])["verdict"]


def test_a_frame_gives_the_scores_of_its_file(study):
    from_file = run_study(Path("old.csv"), "ill", missing=[999], threshold=0.2, **QUICK)
    pd.testing.assert_frame_equal(study.evaluation.summary, from_file.evaluation.summary)


def test_a_folder_opens_as_the_study_that_wrote_it(study):
    study.write("run")
    opened = open_study("run")
    assert (opened.verdict, opened.plan.stated()) == (study.verdict, study.plan.stated())
    pd.testing.assert_frame_equal(opened.evaluation.summary, study.evaluation.summary)
    pd.testing.assert_frame_equal(opened.predict("new.csv"), study.predict("new.csv"))
    for name in ("label", "prediction"):
        assert list(opened.evaluation.predictions[name]) == list(study.evaluation.predictions[name])
    opened.write("copy")
    assert contents("copy") == contents("run")
    assert "<svg" in study._repr_html_()
    assert "roc_auc" in opened._repr_html_()


def test_one_file_gives_one_answer_whichever_way_it_is_asked(study):
    study.write("run")
    assert command("predict run/model.fewrows new.csv --out new_predictions.csv") == 0
    expected = pd.read_csv("new_predictions.csv", dtype={"prediction": str})
    assert list(study.predict(patients(1))) == list(expected)
    assert (expected.p_1.between(0.2, 0.5) & (expected.prediction == "1")).any()
    save(load("run/model.fewrows"), "again.fewrows")
    X, y = patients(1).drop(columns="ill"), patients(1).ill
    for model in (study.model, *map(load, ["run/equation.fewrows", "again.fewrows"])):
        np.testing.assert_allclose(model.predict_proba(X)[:, 1], expected.p_1)
        assert list(model.predict(X)) == list(expected.prediction)
    scores = study.validate("new.csv").evaluation.summary
    pd.testing.assert_frame_equal(validate(model, X, y).summary, scores)
    refitted = model.fit(X, y)
    assert list(refitted.predict(X)) == list(refitted.predict_proba(X).argmax(axis=1))


@pytest.mark.parametrize("has_plan", [True, False])
def test_a_run_never_overwrites_one_of_another_kind(study, has_plan):
    study.write("run")
    validation = study.validate("new.csv", recalibrate=True)
    validation.write("second")
    if not has_plan:
        Path("run/plan.json").unlink()
        Path("second/plan.json").unlink()
    before = contents("run"), contents("second")
    assert command("validate second/model.fewrows new.csv --out run") == 2
    assert command("fit old.csv --target ill --out second --jobs 1") == 2
    with pytest.raises(InputError, match="results of fewrows fit"):
        validation.write("run")
    assert (contents("run"), contents("second")) == before
    assert open_study("second").verdict == validation.verdict


def test_another_packages_estimator_gets_all_but_the_model_file(study):
    study.write("run")
    with pytest.warns(TableWarning, match="writes all but that"):
        found = run_study(
            "old.csv", "ill", missing=[999], **QUICK | {"model": LogisticRegression()}
        )
    found.write("run")
    assert not Path("run/model.fewrows").exists()
    assert {"report.html", "calculator.html", "equation.fewrows"} < set(contents("run"))
    assert found.evaluation.summary.estimate["roc_auc"] > 0.75
    assert found.validate("new.csv").evaluation.summary.estimate["roc_auc"] > 0.75
    assert found.predict("new.csv").p_1[6:].corr(patients(1).glucose[6:]) > 0.8
    assert open_study("run").model is None


def test_a_classifier_without_probabilities_goes_through_a_whole_study():
    options = {"model": LinearSVC(), "missing": [999], "prevalence": 0.1}
    found = run_study("old.csv", "ill", **QUICK | options)
    assert found.predict("new.csv").p_1[6:].corr(patients(1).glucose[6:]) > 0.7
    found.validate("new.csv", recalibrate=True).write("second")
    assert open_study("second").model is None
    X, y = patients()[["glucose", "age"]], patients().ill
    with pytest.raises(InputError, match="LinearSVC gives no probabilities"):
        validate(LinearSVC().fit(X, y), X, y)


def test_another_packages_estimator_keeps_the_order_of_the_classes():
    old, new = (t.assign(ill=t.ill.map({0: "well", 1: "ill"})) for t in map(patients, (0, 1)))
    options = QUICK | {"model": LogisticRegression(), "missing": [999]}
    two = run_study(old, "ill", order=["well", "ill"], threshold=0.2, evaluate=False, **options)
    predicted = two.predict(new)
    assert list(predicted.prediction == "ill") == list(predicted.p_ill >= 0.2)

    old, new = (t.assign(ill=t.ill.mask(t.age > 56, "frail")) for t in (old, new))
    three = run_study(old, "ill", order=["well", "frail", "ill"], **options)
    assert three.evaluation.equations.estimator.order == three.equation.order
    assert "grade_error" in three.validate(new).evaluation.summary.index


def test_a_marker_can_be_added_to_a_pipeline_that_names_it():
    columns = make_column_transformer((StandardScaler(), ["glucose", "age"]))
    model = make_pipeline(columns, LogisticRegression())
    found = run_study(patients()[6:], "ill", added="glucose", **QUICK | {"model": model})
    assert found.evaluation.baselines["without glucose"].difference.low["roc_auc"] > 0


def test_a_search_is_split_anew_in_each_fold_of_two_centres():
    model = GridSearchCV(LinearSVC(), {"C": [0.1, 1]}, cv=2)
    found = run_study(patients()[6:], "ill", group="sex", **QUICK | {"model": model})
    assert found.evaluation.summary.estimate["roc_auc"] > 0.7


class RiskScores(BaseEstimator):
    """Takes its target as scikit-survival does, and gives no curves."""

    def fit(self, X, y):
        assert y.dtype.names == ("event", "time")
        self.ridge_ = Ridge().fit(X, -np.log(y["time"]))
        return self

    def predict(self, X):
        return self.ridge_.predict(X)


def test_another_packages_survival_model_is_scored_and_says_what_it_lacks():
    table = patients()[6:].assign(days=lambda t: (1e5 / t.glucose / t.age).round(1))
    options = QUICK | {"model": RiskScores(), "ignore": "sex"}
    found = run_study(table, "days", event="ill", keep=["glucose", "age"], **options)
    assert found.evaluation.summary.estimate["concordance"] > 0.8
    with pytest.raises(InputError, match="gives no survival curves"):
        found.predict(table)


def test_the_users_own_equation_is_the_one_that_is_published():
    model = EquationClassifier(max_columns=1)
    found = run_study("old.csv", "ill", missing=[999], evaluate=False, model=model)
    assert found.equation.columns_ == ["glucose"]
    assert found.validate(patients(1)[["glucose", "ill"]]).evaluation.signal_test.p_value < 0.01


def test_a_folder_gives_back_its_text_and_its_tests():
    table = patients().assign(id=[f"{row:03}" for row in range(70)])
    table["ill"] = table.ill.map({0: "-ve", 1: "+ve"})
    found = run_study(table, "ill", id="id", missing=[999], added="age", **QUICK)
    found.write("run")
    opened = open_study("run")
    saved = opened.evaluation
    assert (
        saved.predictions[["id", "label"]].values.tolist() == table[["id", "ill"]].values.tolist()
    )
    assert saved.signal_test == found.evaluation.signal_test
    assert saved.baselines["without age"].test == found.evaluation.baselines["without age"].test
    before = contents("run")
    Path("run").rename("moved")
    opened.write("copy")
    assert contents("copy") == before


def test_predictions_and_a_study_never_overwrite_each_other(study):
    study.write("run")
    before = contents("run")
    assert command("predict run/model.fewrows new.csv --out run/predictions.csv") == 2
    assert contents("run") == before
    for _ in range(2):
        assert command("predict run/model.fewrows new.csv --out predictions.csv") == 0
    predicted = Path("predictions.csv").read_bytes()
    study.write(".")
    assert Path("predictions.earlier.csv").read_bytes() == predicted


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "ward"}, "which group= names"),
        (
            {"by": "sex", "evaluate": False},
            "by= is for the evaluation, which evaluate=False skips",
        ),
        ({"group": ["sex", "age"]}, "group= takes one value"),
        ({"max_columns": 0}, "max_columns= must be 1 or more"),
        ({"model": Ridge()}, "The outcome is classes, which model= cannot predict"),
    ],
)
def test_an_error_names_the_keyword(options, message):
    with pytest.raises(InputError, match=message):
        run_study("old.csv", "ill", **QUICK | options)


def test_a_flag_in_the_users_own_text_is_left_alone():
    message = "The row's column '--id' isn't the one which --group names."
    assert [field.name for field in fields_named(message, Plan)] == ["group"]
    assert as_keywords(message, Plan) == message.replace("--group", "group=")


def test_a_flags_value_joins_its_keyword():
    message = "Try --jobs 1, --model equation or --ignore 'n', and name it in --keep or --by."
    expected = "Try jobs=1, model='equation' or ignore='n', and name it in keep= or by=."
    assert as_keywords(message, Plan) == expected


@given(st.lists(st.text('ab ,"', min_size=1).map(str.strip).filter(bool), min_size=1))
def test_an_order_survives_being_typed_as_one_list(labels):
    (order,) = (field for field in fields_of(Plan) if field.name == "order")
    assert Plan(target="y", order=order.words(labels)[1]).order == tuple(labels)


def test_a_folds_error_is_not_hidden_by_stopping_the_workers():
    with pytest.raises(ZeroDivisionError), workers_starting(2):
        run_tasks([[lambda: 1 / 0] * 2], 2, None)


def test_a_worker_that_dies_ends_in_a_message():
    with pytest.raises(InputError, match="want of memory"):
        run_tasks([[lambda: os._exit(1)] * 2], 2, None)

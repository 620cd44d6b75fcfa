import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewrows import InputError, MultiTaskClassifier, MultiTaskRegressor, evaluate

QUICK = {"n_splits": 3, "n_repeats": 1, "importance": False}
RNG = np.random.default_rng(0)
X, TASKS = RNG.normal(size=(90, 2)), np.arange(90) % 2
Y = np.where(TASKS, 1, -1) * X[:, 0] + RNG.normal(0, 0.2, 90)  # Pooled, the two slopes cancel.
MODEL = MultiTaskRegressor(strength=0.01)


def test_each_held_out_row_is_predicted_by_its_own_task(tmp_path):
    splits = list(KFold(3).split(X))
    result = evaluate(MODEL, X, Y, tasks=TASKS, cv=splits, compare={"pooled": Ridge()})
    for train, test in splits:
        model = MultiTaskRegressor(strength=0.01).fit(X[train], Y[train], TASKS[train])
        expected = model.predict(X[test], TASKS[test])
        np.testing.assert_allclose(result.predictions["prediction"][test], expected, atol=1e-6)
    assert result.summary.estimate["r2"] > 0.9
    assert result.baselines["pooled"].summary.estimate["r2"] < 0.1
    assert "task" in result.importance.index[:2]
    result.write_report(tmp_path / "report.html", model)
    assert "tasks=tasks" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_pipeline_gets_its_tasks_and_groups(frame):
    model = make_pipeline(StandardScaler(), MultiTaskClassifier(strength=[0.1, 0.01], cv=2))
    table, sites = frame({"task": X[:, 0], "b": X[:, 1]}), np.array(["north", "south"])[TASKS]
    result = evaluate(model, table, Y > 0, np.arange(90) // 3, tasks=sites, **QUICK)
    assert result.summary.estimate["roc_auc"] > 0.9
    assert not any("Groups cannot" in note for note in result.notes)


def test_a_task_that_is_held_out_whole_gets_the_mean_of_the_others():
    tasks = np.arange(90) % 3
    result = evaluate(MODEL, X, Y, groups=tasks, tasks=tasks, **QUICK)
    model = MultiTaskRegressor(strength=0.01).fit(X[tasks > 0], Y[tasks > 0], tasks[tasks > 0])
    expected = (model.predict(X[::3], 1) + model.predict(X[::3], 2)) / 2
    np.testing.assert_allclose(result.predictions["prediction"][::3], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (MODEL, {}, "as tasks="),
        (Ridge(), {"compare": {"shared": MODEL}}, "as tasks="),
        (MODEL, {"tasks": TASKS[1:]}, "each of the 90 rows"),
        (MODEL, {"tasks": [None, *TASKS[1:]]}, "each of the 90 rows"),
        (GridSearchCV(MODEL, {"tol": [1]}), {"tasks": TASKS}, "pipeline's last step"),
        (Ridge(), {"tasks": TASKS}, "No model here takes"),
    ],
)
def test_tasks_are_never_ignored_or_guessed(model, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(model, X, Y, **options, **QUICK)

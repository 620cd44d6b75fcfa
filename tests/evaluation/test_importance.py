import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from fewrows import evaluate
from fewrows.evaluation import importance


def test_it_equals_giving_each_row_every_other_rows_cell(rng, monkeypatch):
    monkeypatch.setattr(importance, "_BATCH_CELLS", 500)
    y = np.arange(30) % 2
    X = rng.normal(size=(30, 4)) + np.outer(y, [0, 2, 0, 1])
    result = evaluate(GaussianNB(), X, y, n_splits=3, n_repeats=1)

    rises = np.zeros(4)
    for row, fold in enumerate(result.folds[0]):
        held_out = result.folds[0] == fold
        model = GaussianNB().fit(X[~held_out], y[~held_out])
        for column in range(4):
            copies = np.tile(X[row], (10, 1))
            copies[1:, column] = X[held_out & (np.arange(30) != row), column]
            brier = 2 * (model.predict_proba(copies)[:, 1] - y[row]) ** 2
            rises[column] += (brier[1:].mean() - brier[0]) / 30
    assert result.importance.estimate.sort_index().tolist() == pytest.approx(rises)
    assert result.importance.index[0] == "x1"


def test_columns_that_matter_only_together_are_found(rng):
    X = pd.DataFrame(rng.integers(2, size=(200, 4)), columns=["a", "b", "c", "d"])
    found = evaluate(DecisionTreeClassifier(), X, X.b ^ X.d, n_repeats=1).importance
    assert set(found.index[found.low > 0.5]) == {"b", "d"}


def test_two_thousand_columns_are_screened(rng):
    predicted_rows = []

    class Counting(LogisticRegression):
        def predict_proba(self, X):
            predicted_rows.append(len(X))
            return super().predict_proba(X)

    y = np.arange(100) % 2
    X = rng.normal(size=(100, 2000))
    X[:, [7, 1500]] += 2 * y[:, None]
    result = evaluate(make_pipeline(SelectKBest(k=5), Counting()), X, y, n_splits=3, n_repeats=1)
    assert set(result.importance.index[:2]) == {"x7", "x1500"}
    assert sum(predicted_rows) < 100 * 2000 / 12
    assert "Of 2,000 columns" in result.notes[-1]


def test_screening_does_not_make_noise_look_important(rng):
    X, y = rng.normal(size=(100, 2000)), np.arange(100) % 2
    found = evaluate(LogisticRegression(), X, y, n_splits=3, n_repeats=1).importance
    assert 0.35 < (found.estimate > 0).mean() < 0.65

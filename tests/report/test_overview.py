import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

from fewrows import AutoClassifier
from fewrows.report.overview import Column, describe

CELLS = {
    "dose": ["1.5", "?", "2.5", "1.5", "n/a", "1.50"],
    "sex": ["Male", "Female", "Female", "male ", None, "Male"],
    "ward": [7, 7, 7, 7, 7, 7],
}
Y = ["a", "a", "b", "a", "b", "b"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_cells_are_counted_as_the_model_reads_them(frame):
    data = describe(frame(CELLS), Y, AutoClassifier())
    assert data.class_sizes == {"a": 3, "b": 3}
    assert data.columns == [
        Column("dose", "number", "1.5 to 2.5", [1, 1]),
        Column("sex", "category", "Female, Male", [0, 1]),
        Column("ward", "constant", "left out, as it has the same value in every row", [0, 0]),
    ]
    assert (data.n_duplicates, data.n_conflicts) == (2, 1)


def test_categorical_is_honoured():
    data = describe(np.arange(6)[:, None] % 3, Y, AutoClassifier(categorical=[0]))
    assert data.columns == [Column("x0", "category", "0, 1, 2", [0, 0])]


def test_another_estimator_is_not_said_to_leave_columns_out():
    data = describe(pd.DataFrame(CELLS), Y, LogisticRegression())
    assert [column.kind for column in data.columns] == ["category or text"] * 2 + ["number"]
    assert (data.n_missing, data.n_duplicates) == (1, 0)


def test_a_wide_table_lists_only_the_columns_with_something_to_say(rng):
    X = rng.normal(size=(6, 2000))
    X[0, 1500] = np.nan
    listed, plain = describe(X, Y, AutoClassifier()).listed_and_plain()
    assert [(column.name, column.missing) for column in listed] == [("x1500", [1, 0])]
    assert len(plain) == 1999

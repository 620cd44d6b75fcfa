import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

from fewrows import AutoClassifier
from fewrows.outcomes.classes import Classes
from fewrows.report.characteristics import Characteristic, Count, Quartiles
from fewrows.report.findings import Findings
from fewrows.report.overview import Column

CELLS = {
    "dose": ["1.5", "?", "2.5", "1.5", "n/a", "1.50"],
    "sex": ["Male", "Female", "Female", "male ", None, "Male"],
    "ward": [7, 7, 7, 7, 7, 7],
}
FIVEFOLD = {name: 5 * cells for name, cells in CELLS.items()}
Y = ["a", "a", "b", "a", "b", "b"]


def findings(X, model):
    return Findings(X, np.resize(Y, len(X)), model=model, outcome=Classes(np.array(["a", "b"])))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_cells_are_counted_as_the_model_reads_them(frame):
    data = findings(frame(FIVEFOLD), AutoClassifier()).overview
    assert data.set_sizes == {"a": 15, "b": 15}
    assert data.columns == [
        Column("dose", "number", "1.5 to 2.5", [5, 5]),
        Column("sex", "category", "Female, Male", [0, 5]),
        Column("ward", "constant", "left out, as it has the same value in every row", [0, 0]),
    ]
    assert (data.n_duplicates, data.n_conflicts) == (26, 5)


def test_categorical_is_honoured():
    data = findings(np.arange(18)[:, None] % 3, AutoClassifier(categorical=[0])).overview
    assert data.columns == [Column("x0", "category", "0, 1, 2", [0, 0])]


def test_another_estimator_is_not_said_to_leave_columns_out():
    data = findings(pd.DataFrame(CELLS), LogisticRegression()).overview
    assert data.columns[2] == Column("ward", "constant", "", [0, 0])


def test_a_wide_table_lists_only_the_columns_with_something_to_say(rng):
    X = rng.normal(size=(6, 2000))
    X[0, 1500] = np.nan
    listed, plain = findings(X, AutoClassifier()).overview.listed_and_plain()
    assert [(column.name, column.missing) for column in listed] == [("x1500", [1, 0])]
    assert len(plain) == 1999


def test_characteristics_are_of_the_known_cells_in_all_rows_and_in_each_class():
    X = pd.DataFrame({**FIVEFOLD, "dose": 5 * [1, 2, 10, 3, None, 20]})
    doses = [Quartiles(3, 2, 10), Quartiles(2, 1, 3), Quartiles(15, 10, 20)]
    gaps = [Count(5, 1 / 6), Count(0, 0), Count(5, 1 / 3)]
    assert findings(X, AutoClassifier()).characteristics == [
        Characteristic("dose", None, False, doses),
        Characteristic("dose", None, True, gaps),
        Characteristic("sex", "Female", False, [Count(10, 0.4), Count(5, 1 / 3), Count(5, 0.5)]),
        Characteristic("sex", "Male", False, [Count(15, 0.6), Count(10, 2 / 3), Count(5, 0.5)]),
        Characteristic("sex", None, True, gaps),
    ]

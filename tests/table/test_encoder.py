import datetime
import io
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import KFold

from fewrows import TableEncoder
from fewrows.core.errors import InputError, TableWarning
from fewrows.table.frames import take_mixed, to_pandas

COLUMNS = {
    "dose": [1.0, None, 4.0, 2.0],
    "count": [3, 1, None, 1],
    "sex": ["Male", "male ", None, "Female"],
    "smoker": [True, False, True, True],
    "seen": [datetime.date(1970, 1, day) for day in (2, 3, 9)] + [None],
    "constant": ["a"] * 4,
    "empty": [None] * 4,
}
ENCODED = [
    [1, 3, 0, 1, 0, 0, 1, 1],
    [2, 1, 0, 1, 0, 1, 0, 2],
    [4, 1, 0, 0, 1, 0, 1, 8],
    [2, 1, 1, 0, 0, 0, 1, 2],
]
ROWS = [list(row) for row in zip(*COLUMNS.values(), strict=True)]
FORMS = {
    "pandas": pd.DataFrame(COLUMNS),
    "nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "dtypes": pd.DataFrame(COLUMNS).astype({"sex": "category", "seen": "datetime64[ns]"}),
    "arrow": pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.DataFrame(COLUMNS),
    "polars categories": pl.DataFrame(COLUMNS).cast({"sex": pl.Categorical, "seen": pl.Datetime}),
    "objects": np.array(ROWS, dtype=object),
    "rows": ROWS,
    "text": np.array([["" if cell is None else str(cell) for cell in row] for row in ROWS]),
}

pytestmark = pytest.mark.filterwarnings("ignore:In column 'sex'", "ignore:In column 'x2'")


@pytest.mark.parametrize("form", FORMS)
def test_every_container_gives_the_same_matrix(form):
    encoder = TableEncoder()
    assert_array_equal(encoder.fit_transform(FORMS[form]), ENCODED)
    for other in FORMS.values():
        assert_array_equal(encoder.transform(other), ENCODED)


def test_outputs_are_named_and_traced_to_their_columns():
    encoder = TableEncoder().set_output(transform="pandas").fit(FORMS["pandas"])
    assert list(encoder.transform(FORMS["pandas"])) == [
        *("dose", "count", "sex=Female", "sex=Male", "sex is missing"),
        *("smoker=False", "smoker=True", "seen"),
    ]
    assert encoder.source_columns_.tolist() == [0, 1, 2, 2, 2, 3, 3, 4]
    assert list(encoder.kinds_.values())[-3:] == ["date", "constant", "empty"]


def test_columns_match_by_name():
    frame = FORMS["pandas"]
    encoder = TableEncoder().fit(frame)
    shuffled = frame.iloc[:, 4::-1].rename(columns=str.upper).assign(extra=[[1]] * 4)
    assert_array_equal(encoder.transform(shuffled), ENCODED)
    with pytest.raises(InputError, match=r"no column 'dose'.*Did you mean 'doses'"):
        encoder.transform(frame.rename(columns={"dose": "doses"}))


def test_a_column_is_not_borrowed_from_its_namesake():
    encoder = TableEncoder().fit(pd.DataFrame({"t": [1, 2], "T": [3, 4]}))
    with pytest.raises(InputError, match="no column 't'"):
        encoder.transform(pd.DataFrame({"T": [3]}))


def test_labels_need_not_be_text_or_distinct():
    frame = pd.DataFrame([[1, 2, 5, 7], [3, 4, 6, 8]], columns=[7, ("a", 1), "b", "b"])
    encoder = TableEncoder(categorical=[7]).fit(frame)
    assert list(encoder.get_feature_names_out()) == ["7=1", "7=3", "('a', 1)", "b", "b (2)"]
    assert_array_equal(encoder.transform(frame.iloc[:1, [2, 3, 1, 0]]), [[1, 0, 2, 5, 7]])


@pytest.mark.parametrize("arriving", [1, 1.0, "1", "1.0", " 01"])
@pytest.mark.parametrize(("column", "forced"), [(["1", "2", "x"], None), ([1.0, 2.0, 3.0], "g")])
def test_a_numeric_level_matches_in_any_type(column, forced, arriving):
    encoder = TableEncoder(forced).fit(pd.DataFrame({"g": column}))
    assert_array_equal(encoder.transform(pd.DataFrame({"g": [arriving]})), [[1, 0, 0]])


@pytest.mark.parametrize("categorical", [[1], [-1], ["x1"], [False, True], 1])
def test_categorical_picks_by_position_name_or_mask(categorical):
    kinds = TableEncoder(categorical).fit([[1, 2], [3, 4]]).kinds_
    assert kinds == {"x0": "number", "x1": "category"}


@pytest.mark.parametrize("categorical", [[2], ["nope"], [True]])
def test_a_bad_categorical_is_named(categorical):
    with pytest.raises(ValueError, match="categorical"):
        TableEncoder(categorical).fit([[1, 2], [3, 4]])


def test_stray_cells_are_named_and_the_type_holds_in_every_fold(rng):
    cells = [*rng.uniform(1, 9, 27).round(2), "?", "<0.1", "lost"]
    frame = pd.read_csv(io.StringIO("\n".join(map(str, ["crp", *cells]))))
    with pytest.warns(TableWarning) as caught:
        encoded = TableEncoder().fit_transform(frame)
    assert "'<0.1' (position 28)" in str(caught[0].message)
    assert "'lost' (position 29)" in str(caught[1].message)
    assert encoded[28, 0] == 0.1
    assert encoded[29, 0] == encoded[27, 0] == np.median([*cells[:27], 0.1])
    with warnings.catch_warnings(action="ignore"):
        for train, test in KFold(10).split(frame):
            encoder = TableEncoder().fit(frame.iloc[train])
            assert encoder.kinds_ == {"crp": "number"}
            assert encoder.transform(frame.iloc[test]).shape == (3, 1)


def test_identifiers_and_free_text_are_left_out_with_a_warning():
    frame = pd.DataFrame(
        {
            "patient_id": range(20),
            "tube": [f"T{i}" for i in range(20)],
            "remark": [f"seen on ward {i} today" for i in range(20)],
            "age": np.arange(20) ** 2 % 23,
        }
    )
    with pytest.warns(TableWarning, match="Left out column") as caught:
        encoder = TableEncoder().fit(frame)
    assert len(caught) == 3
    assert list(encoder.kinds_.values()) == ["identifier", "identifier", "free text", "number"]
    assert encoder.transform(frame[["age"]]).shape == (20, 1)


def test_infinities_are_missing_and_named():
    with pytest.warns(TableWarning, match="'inf'"):
        assert TableEncoder().fit_transform(np.c_[[1, 3, np.inf]]).tolist() == [[1], [3], [2]]


def test_a_table_with_nothing_in_it_gives_one_constant_column():
    encoder = TableEncoder()
    assert_array_equal(encoder.fit_transform([[1, None], [1, None]]), [[1], [1]])
    assert_array_equal(encoder.transform([[5, 2]]), [[1]])


def test_a_tick_box_keeps_its_information():
    assert TableEncoder().fit_transform([[1], [None], [1]]).tolist() == [[0], [1], [0]]


def test_many_levels_are_capped_at_the_commonest():
    column = [f"level {i}" for i in range(300)] * 2 + ["level 299"]
    names = TableEncoder().fit(pd.DataFrame({"c": column})).get_feature_names_out()
    assert len(names) == 100
    assert "c=level 299" in names


def test_the_training_notation_settles_a_lone_new_row():
    encoder = TableEncoder().fit(
        pd.DataFrame({"x": ["1,5", "2,5"], "d": ["1/13/1970", "1/2/1970"]})
    )
    row = pd.DataFrame({"x": ["1,234"], "d": ["01/03/1970"]})
    assert_array_equal(encoder.transform(row), [[1.234, 2]])


CELLS = st.one_of(
    st.none(),
    st.floats(),
    st.integers(),
    st.booleans(),
    st.dates(),
    st.text("01.,-/<%eé ", max_size=8),
)


@pytest.mark.filterwarnings("ignore::fewrows.TableWarning")
@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=2, max_size=12))
def test_any_cells_give_a_finite_matrix(rows):
    encoder = TableEncoder()
    encoded = encoder.fit_transform(rows[1:])
    assert_array_equal(encoder.transform(rows[1:]), encoded)
    assert np.isfinite(encoder.transform(rows)).all()


@pytest.mark.parametrize("build", [pd.DataFrame, pl.DataFrame, pa.table])
def test_rows_are_taken_and_mixed_in_any_frame(build):
    table = build({"x": [1.0, 2.0, 3.0], "site": ["a", "b", "c"]})
    mixed = take_mixed(table, np.array([2, 0]), {1: np.array([1, 1])})
    assert type(mixed) is type(table)
    assert to_pandas(mixed).to_dict("list") == {"x": [3, 1], "site": ["b", "b"]}
    assert to_pandas(table)["site"].tolist() == ["a", "b", "c"]


def test_an_arrow_categorical_of_digits_is_a_category():
    table = pa.table({"site": pa.array(["1", "2", "3"]).dictionary_encode()})
    for X in (table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        assert TableEncoder().fit(X).kinds_ == {"site": "category"}


def test_a_warning_points_at_the_callers_line():
    encoder = TableEncoder().fit(pd.DataFrame({"site": ["a", "b"]}))
    with pytest.warns(TableWarning, match="not seen in training") as caught:
        encoder.transform(pd.DataFrame({"site": ["c"]}))
    assert caught[0].filename == __file__

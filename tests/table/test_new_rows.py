import csv
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewrows.core.errors import InputError
from fewrows.table.columns.model import fit_table
from fewrows.table.files.options import ReadOptions
from fewrows.table.new_rows import open_new_rows
from fewrows.table.writing import write_csv

TRAINING = pd.DataFrame(
    {
        "grade": ["1", "2", "total"],
        "dose": [1.0, 2.0, 3.0],
        "seen": pd.to_datetime(["2024-01-01", "2024-12-31", None]),
    }
)
MODEL, _ = fit_table(TRAINING)


@pytest.fixture
def score(write, monkeypatch):
    """Return the encoded rows, their IDs and their warnings, read two rows at a time."""
    monkeypatch.setattr("fewrows.table.new_rows._CHUNK_ROWS", 2)

    def score(text, model=MODEL, **options):
        with open_new_rows(write(text), model.schema, ReadOptions(**options), "id") as rows:
            chunks = list(rows)
        return (
            np.vstack([model.transform(chunk.features) for chunk in chunks]),
            [id_ for chunk in chunks for id_ in chunk.ids or ()],
            [warning for chunk in chunks for warning in chunk.warnings],
        )

    return score


def test_rows_are_read_by_the_saved_types(score):
    encoded, ids, warnings = score(
        "Seen,extra,ID,Dose,grade\n2024-01-01,z,007,2,1.0\n45292,,008,3,2\n,,NA,1,01\n"
    )
    assert encoded.tolist() == [[1, 0, 0, 2, 19723], [0, 1, 0, 3, 19723], [1, 0, 0, 1, 19905.5]]
    assert ids == ["007", "008", "NA"]
    assert warnings == [""] * 3


def test_each_row_names_what_is_odd_about_it(score):
    encoded, _, warnings = score("grade,dose,seen\n9,lost,\n1,3.9,\n1,40,1999-01-01\n1,<1,\n1,,\n")
    assert encoded[0, :4].tolist() == [0, 0, 0, 2]
    assert warnings == [
        "column 'grade' = '9' was rare or not seen in training; "
        "column 'dose' = 'lost' is not a number and was read as missing",
        "",
        "column 'dose' = '40' is far outside the training range (1 to 3); "
        "column 'seen' = '1999-01-01' is far outside the training range (2024-01-01 to 2024-12-31)",
        "column 'dose' = '<1' was read as the limit itself",
        "column 'dose' is missing, as it never was in training",
    ]


@pytest.mark.parametrize("clue_first", [True, False])
def test_a_clue_in_another_chunk_settles_the_notation(score, clue_first):
    doubtful, clue = "1;1,250;02/01/2024\n" * 4, "1;2,5;01/31/2024\n"
    text = "grade;dose;seen\n" + (clue + doubtful if clue_first else doubtful + clue)
    assert score(text)[0][2, 3:].tolist() == [1.25, 19754]


def test_without_a_clue_the_option_is_asked_for(score):
    text = "grade;dose;seen\n" + "1;1,250;\n" * 3
    with pytest.raises(InputError, match="--decimal"):
        score(text)
    assert score(text, decimal=",")[0][0, 3] == 1.25


@pytest.mark.parametrize("row", ["total,2,", "?,?,?", "x,lost,", "-,-,-"])
@pytest.mark.parametrize("position", [0, 1])
def test_no_row_is_lost_for_being_odd(score, row, position):
    rows = ["1,2,2024-01-01"] * 8
    rows.insert(position * 8, row)
    expected = 8 if (row, position) == ("-,-,-", 0) else 9  # dashes there are a row of units
    assert len(score("\n".join(["grade,dose,seen", *rows]))[0]) == expected


def test_an_underscore_in_a_name_matches_a_space(score):
    model, _ = fit_table(pd.DataFrame({"daily_dose": [1.0, 2.0], "body mass": [60.0, 70.0]}))
    assert score("Body_Mass,Daily Dose\n65,1.5\n", model)[0].tolist() == [[1.5, 65]]


def test_a_missing_or_doubled_column_is_named(score):
    with pytest.raises(InputError, match="no column 'dose', 'seen', which the model needs"):
        score("grade,x\n1,2\n")
    with pytest.raises(InputError, match="2 columns named 'dose'"):
        score("grade,dose,dose,seen\n1,2,3,\n")


def test_a_model_without_names_takes_columns_in_order(score):
    model, _ = fit_table([[1, 5], [2, 6]])
    assert score("a,b\n2,5\n", model)[0].tolist() == [[2, 5]]
    with pytest.raises(InputError, match="2 columns without names"):
        score("a,b,c\n2,5,1\n", model)


@pytest.mark.parametrize("change", [{"source": 3}, {"source": -1}, {"shows": 7}, {"fill": np.nan}])
def test_an_altered_record_is_refused(change):
    ((field, value),) = change.items()
    altered = getattr(MODEL.encoding, field).copy()
    altered[0] = value
    with pytest.raises(ValueError, match="must"):
        replace(MODEL, encoding=replace(MODEL.encoding, **{field: altered}))


def written(text):
    stream = io.StringIO(newline="")
    write_csv(stream, [{text: [text], "p": [-0.5]}])
    header, row = csv.reader(io.StringIO(stream.getvalue(), newline=""))
    assert (header[0], row[1]) == (row[0], "-0.5")
    return row[0]


@pytest.mark.parametrize("text", ["-1", "+", "-", "+/-", "++", "+1.5e3", "007", "a=b", 'a,"b"\nc'])
def test_harmless_text_reads_back_as_itself(text):
    assert written(text) == text


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-1+2", "@SUM(A1)", " =A1", "\tx", "-ve", "-1\n=A1"]
)
def test_a_formula_is_written_as_text(text):
    assert written(text) == "'" + text


@given(st.text('=+-@a1 ,"\r\n\t', max_size=6))
def test_no_text_becomes_a_formula(text):
    cell = written(text).lstrip()
    assert not cell.startswith(("=", "@"))
    assert not (cell.startswith(("+", "-")) and "a" in cell)


def test_a_borrowed_notation_must_agree_with_the_training_range(score):
    model, _ = fit_table(pd.DataFrame({"cd4": [300.0, 2213.0], "crp": [1.0, 9.0]}))
    for text in ("cd4\tcrp\n1.900\t4\n", 'cd4,crp,extra\n"1,900",4,"1,2"\n'):
        with pytest.raises(InputError, match="--decimal"):
            score(text, model)
    for text in ("cd4\tcrp\n1.900\t4,0\n", "cd4\tcrp\n1900\t4.000\n"):
        assert score(text, model)[0].tolist() == [[1900, 4]]


def test_a_percent_sign_that_training_lacked_is_named(score):
    model, _ = fit_table(pd.DataFrame({"blasts": [10.0, 69.0], "share": [0.1, 0.7]}))
    (warning,) = score("blasts,share\n60%,60%\n", model)[2]
    assert warning == "column 'blasts' = '60%' was divided by 100; check its unit"


@pytest.mark.parametrize("levels", [["AA", "Aa", "aa"], ["A/A", "A/a", "a/a"]])
def test_a_new_genotype_is_not_another_spelling(score, levels):
    model, _ = fit_table(pd.DataFrame({"gene": levels[:2], "age": [1.0, 2.0]}))
    assert "not seen in training" in score(f"gene,age\n{levels[2]},1\n", model)[2][0]


def test_parsed_rows_give_a_frame_that_reads_the_same(write):
    path = write("grade,dose,seen\nIV,2,2024-02-01\n2,lost,\n,1,45292\n")
    with open_new_rows(path, MODEL.schema, ReadOptions()) as rows:
        (chunk,) = rows
    frame = chunk.features.frame()
    assert frame["grade"].tolist()[:2] == ["IV", "2"]
    assert MODEL.parse(chunk.features) is chunk.features
    np.testing.assert_array_equal(MODEL.parse(frame).values, chunk.features.values)

"""What Stata, SPSS, SAS and Parquet files declare, from the file to a saved model's new rows."""

import struct
from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from fewrows import InputError, TableEncoder, load, save
from fewrows.table.cells.codebook import Codebook
from fewrows.table.cohort import read_cohort
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.table_file import open_table
from fewrows.table.new_rows import open_new_rows
from fewrows.table.training import Roles, read_training_table

ROWS = np.arange(22)
STUDY = pd.DataFrame(
    {"sbp": 100 + 1.5 * ROWS, "smoker": 1.0 + ROWS % 3, "pain": ROWS % 11, "status": ROWS % 2}
)
LABELS = {
    "smoker": {1: "never", 2: "former", 3: "current", 9: "refused"},
    "pain": {0: "none", 10: "worst"},
    "status": {0: "Healthy", 1: "Diseased"},
}


@pytest.fixture
def saved(tmp_path):
    def saved(frame, writer="write_sav", **declared):
        getattr(pyreadstat, writer)(frame, str(tmp_path / "study"), **declared)
        return tmp_path / "study"

    return saved


def training(path, target="status", **options):
    return read_training_table(path, Roles(target=target), ReadOptions(**options))


@pytest.fixture
def schema(saved, tmp_path):
    path = saved(
        STUDY,
        column_labels={"sbp": "Systolic pressure (mmHg)", "status": "Diagnosis"},
        variable_value_labels=LABELS,
        missing_ranges={"smoker": [9], "sbp": [{"lo": 900, "hi": 999}]},
        variable_measure={"smoker": "ordinal"},
    )
    save(TableEncoder().fit(training(path).features), tmp_path / "model")
    return load(tmp_path / "model").model_.schema


def new_values(path, schema):
    with open_new_rows(path, schema, ReadOptions()) as rows:
        return np.nan_to_num(next(iter(rows)).features.values, nan=-9).tolist()


def test_declarations_reach_the_saved_model(schema):
    book = schema.codebook
    assert list(map(book.title, STUDY)) == [
        "Systolic pressure (mmHg)",
        "smoker",
        "pain",
        "Diagnosis",
    ]
    assert (book["sbp"].unit, book["smoker"].is_ordinal, book.weight) == ("mmHg", True, None)
    assert schema.levels == ((), ("never", "former", "current"), ())
    assert book["status"].in_order(["Diseased", "Healthy"]) == ("Healthy", "Diseased")


def test_new_rows_may_hold_codes_or_labels(schema, saved, write, read):
    expected = [[110, 2, 10], [-9, -9, 0]]
    assert new_values(write("sbp,smoker,pain\n110,3,10\n950,9,0\n"), schema) == expected
    assert new_values(write("sbp,smoker,pain\n110,current,worst\n,,none\n"), schema) == expected
    new = pd.DataFrame({"sbp": [110, None], "smoker": [3, None], "pain": [10, 0]})
    path = saved(new, variable_value_labels={name: LABELS[name] for name in ("smoker", "pain")})
    assert new_values(path, schema) == expected
    assert read(path)[0]["pain"].tolist() == [10, 0]


def test_a_new_files_own_labels_prevail_over_the_training_codes(schema, saved):
    labels = {"smoker": {1: "current", 2: "never"}}
    path = saved(STUDY[:2], variable_value_labels=labels)
    assert [row[1] for row in new_values(path, schema)] == [2, 0]


def test_a_cohorts_outcome_may_hold_the_training_codes(schema, write):
    path, classes = write(STUDY.to_csv(index=False)), np.array(["Diseased", "Healthy"])
    cohort = read_cohort(path, schema, Roles(target="status"), ReadOptions(), classes)
    assert cohort.y[:2].tolist() == ["Healthy", "Diseased"]


def test_a_unit_unlike_that_of_training_is_named(schema, saved):
    path = saved(STUDY, column_labels={"sbp": "Pressure [kPa]"})
    with open_new_rows(path, schema, ReadOptions()) as rows:
        assert "'sbp' is in 'kPa' here, but was in 'mmHg'" in rows.notes[0]


def test_a_number_labelled_as_no_answer_is_missing(saved, read):
    frame = pd.DataFrame({"age": [*range(20, 40), 98, 99]})
    labels = {"age": {98: "Don't know", 99: "Refused"}}
    table, notes = read(saved(frame, "write_dta", variable_value_labels=labels))
    assert (table["age"].max(), table["age"].isna().sum()) == (39, 2)
    assert "99 is 'Refused'" in notes


@pytest.mark.parametrize(
    ("labels", "gaps"),
    [
        ({999: "tietoa ei ole", -9: "未回答"}, 2),
        ({999: "999 or more", -9: "worst", 9: "best"}, 0),
    ],
)
def test_a_labelled_999_is_missing_in_any_language(saved, read, labels, gaps):
    frame = pd.DataFrame({"x": [*range(20), 999, -9]})
    table, _ = read(saved(frame, "write_dta", variable_value_labels={"x": labels}))
    assert table["x"].isna().sum() == gaps


@pytest.mark.parametrize("width", [1, 9, 255, 256, 504, 505, 700])
def test_the_weight_is_found_after_a_string_of_any_width(saved, width):
    path = saved(STUDY.assign(text="a" * width, n=ROWS % 4 + 1.0, last=ROWS % 5))
    content = bytearray(path.read_bytes())
    # With no labels or missing codes, each slot's record takes 32 bytes after the header's 176.
    slot = (content.index(b"N       ", 176) - 176) // 32 + 1
    struct.pack_into("<i", content, 76, slot)
    path.write_bytes(content)
    with open_table(path, ReadOptions()) as file:
        assert Codebook(file.declared).weight == "n"
    with pytest.raises(InputError, match="add --ignore 'n'"):
        read_training_table(path, Roles(target="status"), ReadOptions())
    unweighted = read_training_table(path, Roles(target="status", ignore=["n"]), ReadOptions())
    assert "n" not in unweighted.features


def test_a_portable_file_names_its_weight(saved):
    path = saved(STUDY.assign(n7=ROWS % 4 + 1.0), "write_por")
    assert training(path).codebook.weight is None
    records = b"".join(path.read_bytes().splitlines()).replace(b"/70/3/SBP", b"/62/N770/3/SBP")
    path.write_bytes(b"".join(records[at : at + 80] + b"\r\n" for at in range(0, len(records), 80)))
    with pytest.raises(InputError, match="add --ignore 'N7'"):
        training(path)


DAY = datetime(2020, 7, 1)
SAS_DAYS, SPSS_SECONDS = 22_097, (DAY - datetime(1582, 10, 14)).total_seconds()


@pytest.mark.parametrize(
    ("writer", "form", "number"),
    [
        *(("write_sav", form, SPSS_SECONDS) for form in ("EDATE10", "MOYR8", "QYR8", "DATETIME20")),
        *(("write_xport", form, SAS_DAYS) for form in ("MONYY7.", "YYMMDD10.", "E8601DA.")),
        ("write_xport", "DATETIME22.3", SAS_DAYS * 86_400),
        *(("write_dta", form, SAS_DAYS) for form in ("%td", "%tdDD/NN/CCYY", "%-td", "%d")),
        *(("write_dta", form, SAS_DAYS * 86_400_000) for form in ("%tc", "%tC")),
        *(("write_dta", *pair) for pair in (("%tm", 726), ("%tq", 242), ("%th", 121))),
    ],
)
def test_dates_are_known_by_their_format(saved, read, writer, form, number):
    frame = pd.DataFrame({"SEEN": [number, number, 1e20, None]}, dtype=float).assign(x=1)
    table, notes = read(saved(frame, writer, variable_format={"SEEN": form}))
    assert table["SEEN"].tolist() == [DAY, DAY, pd.NaT, pd.NaT]
    assert "'1e+20' (row 3)" in notes


def test_a_labelled_code_among_dates_is_no_date(saved, read):
    frame = pd.DataFrame({"seen": [SPSS_SECONDS, SPSS_SECONDS, 99]})
    declared = {"variable_format": {"seen": "DATE11"}}
    table, notes = read(saved(frame, variable_value_labels={"seen": {99: "never"}}, **declared))
    assert table["seen"].tolist() == [DAY, DAY, pd.NaT]
    assert "'never' (row 3)" in notes


def test_durations_keep_the_unit_of_training(saved, tmp_path):
    stays = pd.DataFrame({"stay": ROWS * 6 * 3600.0, "status": ROWS % 2})
    table = training(saved(stays, variable_format={"stay": "TIME8"}))
    assert table.features["stay"].tolist() == (ROWS / 4).tolist()
    assert table.codebook.title("stay") == "stay (days)"
    assert "read as days" in table.notes[0]
    pd.DataFrame({"stay": [timedelta(hours=12)]}).to_parquet(tmp_path / "new")
    schema = TableEncoder().fit(table.features).model_.schema
    assert new_values(tmp_path / "new", schema) == [[0.5]]
    assert training(tmp_path / "study", unit=["stay=hours"]).features["stay"][5] == 30


def test_a_sas_catalog_labels_a_format_of_any_width(saved, read, monkeypatch):
    frame = pd.DataFrame({"SEX": ["1", "2"], "ARM": [2.0, 1.0]})
    path = saved(frame, "write_xport", variable_format={"SEX": "$A6.", "ARM": "ARMF12."})
    path.with_name("formats.sas7bcat").write_bytes(b"damaged")
    with pytest.raises(InputError, match=r"value labels in .*formats.sas7bcat"):
        read(path)
    # No library writes a catalog.
    sets = {"$A": {"1": "male", "2": "female"}, "ARMF": {1.0: "drug", 2.0: "placebo"}}
    catalog = None, SimpleNamespace(value_labels=sets)
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda path: catalog)
    assert read(path)[0].to_numpy().tolist() == [["male", "placebo"], ["female", "drug"]]


@pytest.mark.parametrize("encoding", ["latin-1", "iso8859_15", "cp1252"])
def test_an_encoding_has_pythons_names(saved, read, encoding):
    path = saved(pd.DataFrame({"town": ["Kxln", "Bonn"]}))
    content = path.read_bytes().replace(b"Kxln", b"K\xf6ln")
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert read(content, encoding=encoding)[0]["town"][0] == "Köln"


@pytest.mark.parametrize(
    ("writer", "version"), [("write_xport", {}), ("write_dta", {"version": 13})]
)
def test_files_that_name_no_encoding_are_read_as_text_is(saved, read, writer, version):
    path = saved(pd.DataFrame({"town": ["xxxx", "Bonn"]}), writer, **version)
    content = path.read_bytes().replace(b"xxxx", "Омск".encode("cp1251"))
    assert "read as Windows-1252" in read(content)[1]
    assert read(content, encoding="cp1251")[0]["town"][0] == "Омск"


def test_parquet_and_frames_declare_an_order(tmp_path):
    grades = pd.Categorical.from_codes(ROWS % 3, ["low", "mid", "high"], ordered=True)
    frame = STUDY.assign(grade=grades, site=pd.Categorical.from_codes(ROWS % 2, ["a", "b"]))
    table = pa.Table.from_pandas(frame)
    sbp = table.schema.field("sbp").with_metadata({"label": "Pressure", "unit": "kPa"})
    pq.write_table(table.cast(table.schema.set(0, sbp)), tmp_path / "table")
    enum = pl.from_pandas(STUDY).with_columns(
        grade=pl.Series(list(grades), dtype=pl.Enum(["low", "mid", "high"]))
    )
    for source in (enum, frame, tmp_path / "table"):
        read = training(source)
        assert read.features["grade"].cat.categories.tolist() == ["low", "mid", "high"]
        assert read.features["grade"].tolist() == list(grades)
        assert read.codebook["grade"].is_ordinal
        assert not read.codebook["site"].value_labels
    assert read.codebook.title("sbp") == "Pressure (kPa)"


def test_units_come_from_their_row_or_from_the_user(write):
    path = write(
        "sbp,smoker,pain,status\n[mmHg],y/n,points,\n" + STUDY.to_csv(header=False, index=False)
    )
    book = training(path, unit=["Pain=0-10"]).codebook
    assert list(map(book.title, STUDY)) == ["sbp (mmHg)", "smoker", "pain (0-10)", "status"]
    with pytest.raises(InputError, match="no column 'dbp', which --unit names"):
        training(path, unit=["dbp=mmHg"])

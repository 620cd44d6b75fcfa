"""Encodings, workbooks, Parquet, standard input and the limits."""

import datetime
import gzip
import io
import re
import sys
import zipfile

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from fewrows import InputError, TableEncoder, read_table
from fewrows.table.files.options import ReadOptions
from fewrows.table.training import Roles, read_training_table

ROWS = [["conc µg/L", "site", "seen", "ok"]] + [
    [1.234 + i, "Zürich", datetime.date(2024, 1, 2), bool(i % 2)] for i in range(40)
]
TEXT = "".join(",".join(map(str, row)) + "\n" for row in ROWS)


@pytest.fixture
def workbook(tmp_path):
    def workbook(edit=lambda book: None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        edit(book)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def ods(rows_xml):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content><table:table table:name="S">{rows_xml}</table:table>'
            "</office:document-content>",
        )
    return content.getvalue()


def ods_row(attributes, rows=1, columns=1):
    return (
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell {attributes} '
        f'table:number-columns-repeated="{columns}"/></table:table-row>'
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    frame, notes = read(TEXT.encode(encoding))
    assert_frame_equal(frame, read(TEXT)[0])
    assert frame.columns[0] == "conc µg/L"
    assert ("Windows-1252" in notes and "--encoding" in notes) == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(read, encoding):
    text = "x,site\n" + f"1,{'a' * 1000}\n" * 1100 + f"2,{'é' * 1000}\n" * 1100
    assert read(text.encode(encoding))[0]["site"].iloc[-1] == "é" * 1000


@pytest.mark.parametrize(("word", "encoding"), [("メモ、", "shift_jis"), ("ok", "utf-16-le")])
def test_another_encoding_asks_for_the_option(read, word, encoding):
    content = f"x,y\n1,{word}\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert read(content, encoding=encoding)[0]["y"][0] == word


@pytest.mark.parametrize(
    "options",
    [{"encoding": "nope"}, {"encoding": "hex"}, {"decimal": ";"}, {"separator": ", "},
     {"header_row": -1}, {"date_order": "ydm"}, {"sheet": 1}],
)  # fmt: skip
def test_a_bad_option_is_named(read, options):
    with pytest.raises(InputError, match=f"{next(iter(options))}= in Python"):
        read(TEXT, **options)


def test_standard_input(read, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode()), encoding="utf-8"))
    assert_frame_equal(read_table("-"), read(TEXT)[0])


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"no such file as .*absent.csv"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path)


def test_a_workbook_reads_like_its_csv(read, workbook):
    path = workbook(Notes=[["About"], ["by", "Ann"]], Data=[[], *([None, *row] for row in ROWS)])
    frame, notes = read(path.rename(path.with_suffix(".csv")))
    assert_frame_equal(frame, read(TEXT)[0])
    assert "Read sheet 'Data'" in notes


def test_two_tables_ask_for_the_sheet(read, workbook):
    path = workbook(Train=ROWS, Test=ROWS[:20])
    with pytest.raises(InputError, match=r"'Train', 'Test'.* --sheet"):
        read(path)
    assert [len(read(path, sheet=sheet)[0]) for sheet in ("test", "2", 1)] == [19, 19, 40]
    with pytest.raises(InputError, match="no sheet 'Other'"):
        read(path, sheet="Other")


def test_stored_numbers_are_not_subject_to_the_decimal_mark(read, workbook):
    frame, _ = read(workbook(S=[["x", "y"], [1.234, "#N/A"], ["2,5", 1]]))
    assert frame.fillna(-1).to_dict("list") == {"x": [1.234, 2.5], "y": [-1, 1]}


def test_a_decimal_comma_beside_stored_numbers_settles_other_columns(read, workbook):
    rows = [["age", "crp", "cost"], [48, "10,26", "15.150"], [50, "5,27", "20.497"]]
    assert read(workbook(S=rows))[0]["cost"].tolist() == [15150, 20497]


def test_a_cell_merged_down_a_column_fills_its_rows(read, workbook):
    rows = [["site", "x"], ["A", 1], [None, 2], ["B", 3]]
    frame, _ = read(workbook(merging("A2:A3"), S=rows))
    assert frame["site"].tolist() == ["A", "A", "B"]


def test_durations_may_pass_a_day(read, workbook):
    rows = [[datetime.time(h) if h < 24 else datetime.timedelta(hours=h), 1] for h in range(18, 30)]
    frame, _ = read(workbook(S=[["took", "y"], *rows]))
    assert frame["took"].tolist() == [3600 * h for h in range(18, 30)]


def merging(*ranges):
    return lambda book: [book["S"].merge_cells(cells) for cells in ranges]


@pytest.mark.parametrize(
    ("header", "merged"),
    [
        ([["site", "x", "z", "y"], [None, "mg/L", "kg"]], "A1:A2 D1:D2"),
        ([["site", "Lab", None, "y"], [None, "Blood"], [None, "x", "z"]], "A1:A3 D1:D3 B1:C1"),
    ],
)
def test_names_merged_down_a_header_are_no_data(read, workbook, header, merged):
    rows = [["AB"[i % 2], i + 0.5, 2.5 * i, "uv"[i % 2]] for i in range(8)]
    frame, _ = read(workbook(merging(*merged.split()), S=header + rows))
    assert (list(frame), frame.to_numpy().tolist()) == (["site", "x", "z", "y"], rows)


def test_a_cell_merged_both_ways_fills_its_rows(read, workbook):
    rows = [["site", None, "x"], ["A", None, 1], [None, None, 2], ["B", None, 3]]
    frame, _ = read(workbook(merging("A1:B1", "A2:B3"), S=rows))
    assert frame.to_dict("list") == {"site": ["A", "A", "B"], "x": [1, 2, 3]}


def test_a_label_merged_across_samples_in_columns_fills_them(read, workbook):
    rows = [["Run 4"], ["id", *"abcd"], ["group", "sick", None, "well"], ["x", 1, 2, 3, 4]]
    frame, _ = read(workbook(merging("A1:E1", "B3:C3", "D3:E3"), S=rows), transpose=True)
    assert list(frame) == ["id", "group", "x"]
    assert frame["group"].tolist() == ["sick", "sick", "well", "well"]


@pytest.mark.parametrize("name", ["gene", None])
def test_a_parquet_index_names_the_transposed_columns(read, tmp_path, name):
    genes = pd.DataFrame({"a": [1, 2], "b": [3, 4]}, index=pd.Index(["g1", "g2"], name=name))
    genes.to_parquet(tmp_path / "genes")
    frame, _ = read(tmp_path / "genes", transpose=True)
    assert frame.to_dict("list") == {name or "column 1": ["a", "b"], "g1": [1, 3], "g2": [2, 4]}


def test_zeros_that_stand_in_for_results_are_missing(read, workbook):
    content = io.BytesIO()
    path = workbook(S=[["x", "y"], [1, "=A2+1"], [2, 5]])
    with zipfile.ZipFile(path) as book, zipfile.ZipFile(content, "w") as copy:
        for member in book.namelist():
            copy.writestr(member, re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", book.read(member)))
    frame, notes = read(content.getvalue())
    assert frame["y"].fillna(-1).tolist() == [-1, 5]
    assert "formulas in B2 have no stored results" in notes


def test_opendocument(read):
    header = ods_row('office:value-type="string" office:string-value="x"')
    number = 'office:value-type="float" office:value="1.5"'
    padding = ods_row("", rows=1_000_000, columns=1000)
    assert read(ods(header + ods_row(number, rows=2) + padding))[0]["x"].tolist() == [1.5, 1.5]
    with pytest.raises(InputError, match="cells in a sheet"):
        read(ods(header + ods_row(number, rows=1_000_000, columns=1000)))


def test_opendocument_merges_hidden_rows_and_bare_formulas(read):
    def row(*cells, attributes=""):
        cells = "".join(f"<table:table-cell {cell}/>" for cell in cells)
        return f"<table:table-row {attributes}>{cells}</table:table-row>"

    text = 'office:value-type="string" office:string-value="{}"'.format
    one = 'office:value-type="float" office:value="1"'
    spans = ' table:number-rows-spanned="3" table:number-columns-spanned="0"'  # as from pandas
    rows = [
        row(text("site"), text("x"), text("y")),
        row(text("A") + spans, one, one),
        row("", one, 'table:formula="of:=1+1"').replace("table-cell", "covered-table-cell", 1),
        row(text("B"), one, one, attributes='table:visibility="filter"'),
    ]
    frame, notes = read(ods("".join(rows)))
    assert frame["site"].tolist() == ["A", "A", "B"]
    assert "hides row 4." in notes
    assert "formulas in C3 have no stored results" in notes


def test_opendocument_merges_across_samples_in_columns(read):
    def row(*cells):
        cells = (
            f'<table:table-cell office:value-type="string" office:string-value="{text}" '
            f'table:number-columns-spanned="{span}"/>' + "<table:covered-table-cell/>" * (span - 1)
            for text, span in cells
        )
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    rows = row(("group", 1), ("A", 2), ("B", 1)) + row(*((text, 1) for text in "x123"))
    frame, _ = read(ods(rows), transpose=True)
    assert frame.to_dict("list") == {"group": ["A", "A", "B"], "x": [1, 2, 3]}


def test_hidden_cells_are_named(read, workbook):
    def hide(book):
        book["S"].row_dimensions[3].hidden = book["S"].column_dimensions["B"].hidden = True
        book["S"].row_dimensions[99].hidden = book["About"].row_dimensions[1].hidden = True

    frame, notes = read(workbook(hide, About=[["by Ann"]], S=ROWS))
    assert frame.shape == (40, 4)
    assert "hides row 3 and column B ('site')" in notes


def test_formulas_without_results_are_the_cause_of_an_empty_target(workbook):
    path = workbook(S=[["x", "y"], [1, "=A2>1"], [2, "=A3>1"]])
    with pytest.raises(InputError, match=r"is empty.* B2, B3 have no stored results.* save it"):
        read_training_table(path, Roles(target="y"), ReadOptions())


def test_day_numbers_count_from_the_workbooks_own_epoch(read, workbook):
    def from_1904(book):
        book.epoch = datetime.datetime(1904, 1, 1)

    frame, _ = read(workbook(from_1904, S=[["date", "seen"], [43860, datetime.date(2024, 1, 31)]]))
    assert frame.iloc[0].tolist() == [pd.Timestamp("2024-01-31")] * 2


@pytest.mark.parametrize("day", [3, 20])
def test_half_converted_dates_are_named(read, workbook, day):
    rows = [["visit", "x"], [datetime.date(2024, 5, day), 1], ["13/01/2024", 2]]
    assert ("swapped their day and month" in read(workbook(S=rows))[1]) == (day == 3)


@pytest.mark.parametrize("codes", [["1", "2", "3"], [1, 2, 3]])
def test_a_parquet_categorical_of_digits_is_a_category(read, tmp_path, codes):
    path = tmp_path / "table.parquet"
    pd.DataFrame({"site": pd.Categorical(codes), "y": ["a", "b", "a"]}).to_parquet(path)
    assert TableEncoder().fit(read(path)[0]).kinds_["site"] == "category"
    assert read_training_table(path, Roles(target="y"), ReadOptions()).columns[0].kind == "category"


STUDY = pd.DataFrame(
    {"dose": [0.1, 99, 2], "arm": [1, 2, 3], "pain": [0, 4, 7], "who": list("abc")}
)
LABELS = {"arm": {1: "drug", 2: "placebo", 3: "placebo"}, "pain": {0: "none", 10: "worst"}}


@pytest.mark.parametrize("package", ["Stata 114", "Stata 118", "SPSS"])
def test_value_labels_and_declared_missing_values(read, tmp_path, package):
    path = tmp_path / "study"
    if package == "SPSS":
        missing = {"dose": [99]}
        pyreadstat.write_sav(STUDY, str(path), variable_value_labels=LABELS, missing_ranges=missing)
    else:
        study = STUDY.assign(dose=STUDY["dose"].replace(99, None).astype("float32"))
        study.to_stata(path, write_index=False, value_labels=LABELS, version=int(package[-3:]))
    frame, notes = read(path)
    expected = STUDY.assign(dose=[0.1, -1, 2], arm=["drug", "placebo", "placebo"])
    assert frame.fillna(-1).to_dict("list") == expected.to_dict("list")
    assert "'pain' has labels for only some of its values (0 is 'none')" in notes
    with pytest.raises(InputError, match=f"{package.split()[0]} file .* cannot be read"):
        read(path.read_bytes()[:200])


@pytest.mark.parametrize("writer", ["write_xport", "write_por"])
def test_transport_files(read, tmp_path, writer):
    getattr(pyreadstat, writer)(STUDY, str(tmp_path / "study"))
    assert read(tmp_path / "study")[0].to_numpy().tolist() == STUDY.to_numpy().tolist()


def test_a_transport_file_that_was_cut_short_is_named(read, tmp_path):
    pyreadstat.write_xport(pd.concat([STUDY] * 9), str(path := tmp_path / "study"))
    assert not read(path)[1]
    assert "rows may be lost" in read(path.read_bytes()[:-170])[1]


def zipped(member):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(member, "x,y\n1,2\n")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "what"),
    [
        ("<!DOCTYPE html>\n<table><tr><td>1", "web page"),
        ('\n<html xmlns:x="urn:office:excel">'.encode("utf-16"), "web page"),
        ('<?xml version="1.0"?><Workbook xmlns="urn:x:office:spreadsheet">', "spreadsheet in XML"),
        ("% Iris\n%\n\n@RELATION iris\n@attribute x real\n", "Weka"),
        ('<h1>Report</h1>\n<table border="1">', "web page"),
        ("<data>\n<row><x>1</x></row>", "XML"),
        ("ID;PWXL;N;E\nP;PGeneral\nC;Y1;X1;K1\n", "SYLK"),
        (b"\x03\x7c\x01\x01\x05\0\0\0\x61\0\x15\0" + bytes(20), "dBase"),
        ('[\n {"x": 1}]', "JSON"),
        (b"%PDF-1.7", "PDF"),
        (gzip.compress(b"x,y"), "compressed"),
        (zipped("table.csv"), "zip archive"),
        (zipped("word/document.xml"), "Word document"),
        (zipped("model.json")[:50], "fewrows model file.*damaged"),
    ],
    ids=lambda value: "",
)
def test_other_formats_are_refused_by_name(read, content, what):
    with pytest.raises(InputError, match=what):
        read(content)


def test_parquet(read, tmp_path, monkeypatch):
    path = tmp_path / "table.parquet"
    pd.DataFrame(ROWS[1:], columns=ROWS[0], index=[7] * 40).to_parquet(path)
    assert_frame_equal(read(path)[0], read(TEXT)[0])
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read(path.read_bytes()[:-30])
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match="install pyarrow"):
        read(path)


def test_parquet_lists_are_text(read, tmp_path):
    pd.DataFrame({"doses": [[1, 2], None, [1, 2]], "x": [1, 2, 3]}).to_parquet(tmp_path / "table")
    assert read(tmp_path / "table")[0]["doses"].fillna("").tolist() == ["[1 2]", "", "[1 2]"]


def test_a_cell_in_the_far_corner_is_refused_before_it_is_loaded(read, workbook):
    with pytest.raises(InputError, match="10,000,000 cells in a sheet"):
        read(workbook(lambda book: book["S"].cell(1_048_576, 16_384, 1), S=ROWS))


def test_a_workbook_that_unpacks_too_large_is_refused(read, workbook, monkeypatch):
    path = workbook(S=ROWS)
    monkeypatch.setattr("fewrows.table.files.workbook_size.MAX_BYTES", path.stat().st_size)
    with pytest.raises(InputError, match="bytes unpacked"):
        read(path)


@pytest.mark.parametrize(
    ("header", "row", "count", "limit"),
    [
        ("x,y\n", "1,2\n", 200_001, "200,000 rows"),
        ("", "x,", 50_000, "50,000 columns"),
        ("x," * 999 + "y\n", "1,2\n", 10_001, "10,000,000 cells"),
        ("", "x", 5_000_001, "characters in a line"),
        ("x,y\n1,", "a", 131_073, "row 2 has a cell of more than the limit of 131,072"),
    ],
    ids=["rows", "columns", "cells", "line", "cell"],
)
def test_limits(read, header, row, count, limit):
    with pytest.raises(InputError, match=limit):
        read(header + row * count)


REUSING_FIXTURES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def outcome(read, content):
    try:
        return read(content)[0].size
    except InputError as error:
        return len(str(error))


@REUSING_FIXTURES
@given(st.binary(max_size=60) | st.text('ab1.,;"-<\n\t \0', max_size=60))
@example(b"\0")
def test_any_file_gives_a_table_or_a_message(read, content):
    assert outcome(read, content) > 0


@REUSING_FIXTURES
@given(st.integers(0, 4000), st.binary(max_size=3))
def test_a_damaged_workbook_gives_a_table_or_a_message(read, workbook, position, damage):
    content = workbook(S=ROWS[:3]).read_bytes()
    rest = damage + content[position + len(damage) :] if damage else b""
    assert outcome(read, content[:position] + rest) > 0


@pytest.mark.parametrize("word", ["≤0.1", "É", "‰ Å", "€"])
def test_utf_8_is_never_taken_for_its_garbled_form(read, word):
    assert list(read(f"{word},x\n{word},1\nb,2\nc,3\n", header_row=1)[0]) == [word, "x"]


def test_opendocument_durations_may_pass_a_day(read):
    header = ods_row('office:value-type="string" office:string-value="stay"')
    time = 'office:value-type="time" office:time-value="PT{:02}H00M00S"'.format
    frame, _ = read(ods(header + "".join(ods_row(time(hours)) for hours in (6, 12, 18, 84, 2400))))
    assert frame["stay"].tolist() == [0.25, 0.5, 0.75, 3.5, 100]


@pytest.mark.parametrize(("folder", "slash"), [("", "/"), ("book/", "/"), ("xl/", "\\")])
def test_a_workbooks_parts_are_found_by_their_links(read, workbook, folder, slash):
    content = io.BytesIO()
    with zipfile.ZipFile(workbook(S=ROWS)) as book, zipfile.ZipFile(content, "w") as copy:
        for member in book.namelist():
            moved = member.replace("xl/", folder).replace("/", slash)
            copy.writestr(moved, book.read(member).replace(b"xl/", folder.encode()))
    assert_frame_equal(read(content.getvalue())[0], read(TEXT)[0])

"""Whatever surrounds the data, the same table comes out, and what was skipped is named."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from fewrows.core.errors import InputError
from fewrows.table.files.options import ReadOptions
from fewrows.table.training import Roles, read_training_table

HEADER = "id,age,crp,sex,outcome\n"
DATA = "".join(
    f"P{i},{30 + 7 * i % 40},{i + 0.5},{'MF'[i % 2]},{('sick', 'well')[i % 3 == 0]}\n"
    for i in range(12)
)
CLEAN = HEADER + DATA
FIRST, REST = DATA.split("\n", 1)

SAME = {
    "crlf": (CLEAN.replace("\n", "\r\n"), ""),
    "cr": (CLEAN.replace("\n", "\r"), ""),
    "semicolons": (CLEAN.replace(",", ";"), ""),
    "tabs": (CLEAN.replace(",", "\t"), ""),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ","), ""),
    "sep line": ("sep=:\n" + CLEAN.replace(",", ":"), ""),
    "spaces": (CLEAN.replace(",", " , "), ""),
    "quotes": ('"' + CLEAN.replace(",", '" , "').replace("\n", '"\n"')[:-1], ""),
    "trailing separators": (CLEAN.replace("\n", ",,\n") + ",,,,,,\n" * 3, ""),
    "trailing separators in data only": (HEADER + DATA.replace("\n", ",\n"), ""),
    "offset": ("\n,,\n" + "".join(f",,{line}\n" for line in CLEAN.splitlines()), ""),
    "blank under header": (HEADER + "\n" + DATA, ""),
    "blank row": (f"{HEADER}{FIRST}\n,,,,\n{REST}", "blank row 3"),
    "title": ("Study 4, autumn\n\n" + CLEAN, "row 1 above the header"),
    "title with commas": ("A, b, c, d\n" + CLEAN.replace(",", ";"), "row 1 above"),
    "metadata": ("Exported,2024-01-02\nRows,12\n" + CLEAN, "rows 1, 2 above"),
    "wide metadata": ("By,Ann,on,2024-01-02,v2\n\n" + CLEAN, "row 1 above"),
    "long preamble": ("# a remark\n" * 150 + CLEAN, "and 145 more above"),
    "group names": ("Who,Values,Values,Who,Result\n" + CLEAN, "row 1 above"),
    "merged group names": (",Values,,Other,\n" + CLEAN, "row 1 above"),
    "split header": ("id,Values,,sex,outcome\n,age,crp,,\n" + DATA, "names from rows 1, 2"),
    "units": (HEADER + ",years,mg/L,,\n" + DATA, "row 2 as units"),
    "one unit": (HEADER + ",,µmol/L,,\n" + DATA, "row 2 as units"),
    "odd units": (HEADER + ",summers,titre,,\n" + DATA, "row 2 as a second header"),
    "full units": (HEADER + "code,(y),[mg/L],M/F,state\n" + DATA, "row 2 as units"),
    "questions": (HEADER + "Code,How old?,Blood test,Your sex,Result\n" + DATA, "row 2 as"),
    "header again": (f"{HEADER}{FIRST}\n{HEADER}{REST}", "header in row 3"),
    "totals": (CLEAN + "Total,500,72,,\n", "row 14"),
    "totals by any name": (CLEAN + "Razem,582,72,,12 rows\n", "row 14, as totals"),
    "spaces between cells": (CLEAN.replace(",", "  "), ""),
    "spaces under a title": (f"Study 4\n{CLEAN.replace(',', ' ')}* fasting\n", "row 1 above"),
    "spaces and decimal commas": (CLEAN.replace(",", " ").replace(".", ","), ""),
    "even preamble": ("# gain = 12\n" * 20 + CLEAN, "and 15 more above"),
    "padded end": (CLEAN + "\x1a\0\0", ""),
    "totals first": (HEADER + "TOTAL:,500,72,,\n" + DATA, "totals in row 2"),
    "statistics": (CLEAN + "\nMean,41,6,#DIV/0!,-\nSD,3,2,,\n", "statistics in rows 15, 16"),
    "footnotes": (CLEAN + "\n* fasting\nSource:,our lab\n", "rows 15, 16 under"),
    "key": (CLEAN + ",,,Key,Key\n,,,M = man,sick = 1\n,,,F=woman,\n", "rows 14, 15, 16 under"),
    "key in cells": (CLEAN + "Legend,,,,\nsex,1,man,,\n,2,woman,,\n", "rows 14, 15, 16 under"),
    "key set apart": (CLEAN + ",,,,\n,,,M,man\n,,,F,woman\n", "rows 15, 16 under"),
    "key under any heading": (CLEAN + "Outcome codes:\n1,sick\n2,well\n", "rows 14, 15, 16 under"),
    "abbreviations": (CLEAN + "CRP,C-reactive protein,,,\nF,female,,,\n", "rows 14, 15 under"),
    "long key": (CLEAN + "\n" + "term,what it means,unit,,code\n" * 40, "and 35 more under"),
    "count of rows": (CLEAN + "(12 rows)\n", "row 14 under"),
    "source": (CLEAN + "Source: WHO, 2021, table 3\n", "row 14 under"),
    "sections": (f"{HEADER}Controls,,,,\n{FIRST}\n# batch 2\n{REST}", "remark in rows 2, 4"),
    "key in a row": (CLEAN + "sex,M = man,F = woman,,\n", "row 14 under"),
    "comments over the header": (
        "#Code,Age,CRP,Sex,State\n#STRING,NUMBER,NUMBER,STRING,STRING\n#1,1,1,1,1\n" + CLEAN,
        "rows 1, 2, 3 above",
    ),
    "types and roles": (HEADER + "s,c,c,d,d\nmeta,,,,class\n" + DATA, "rows 2, 3 as a second"),
    "listed types": (HEADER + "string,continuous,c,M F,sick well\n,,,,class\n" + DATA, "rows 2, 3"),
    "remarks": (CLEAN + "Remarks,,,,\n", "row 14 under"),
    "a word over a remark": (
        CLEAN + "Uwagi,,,,\n,all were checked twice,,,\n",
        "rows 14, 15 under",
    ),
    "means by any name": (CLEAN + "Media,48.50,6.00,,\n", "row 14, as totals or statistics"),
    "markdown": (
        "".join(
            f"| {x.replace(',', ' | ')} |\n"
            for x in [HEADER[:-1], "---," * 4 + "---", *DATA.split()]
        ),
        "row 2 as units",
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_ordinary_forms_give_the_clean_table(read, form):
    text, note = SAME[form]
    clean, no_notes = read(CLEAN)
    assert clean.shape == (12, 5)
    assert clean.iloc[1].tolist() == ["P1", 37, 1.5, "F", "sick"]
    assert not no_notes
    frame, notes = read(text)
    assert_frame_equal(frame, clean)
    assert note in notes if note else not notes


@pytest.mark.parametrize(
    "row",
    ["P99,ND,ND,M,sick", "P99,,,,", "P99,?,lost,,well", "P99,-,-,F,", "QC,ND,,,well", "?,,,,"],
)
@pytest.mark.parametrize("template", [HEADER + "{}\n" + DATA, CLEAN + "{}\n"])
def test_an_odd_row_of_data_is_kept(read, template, row):
    assert len(read(template.format(row))[0]) == 13


def test_levels_called_total_or_average_are_data(read):
    rows = "".join(f"{('partial', 'total', 'average')[i % 3]},{i},\n" for i in range(12))
    assert len(read("surgery,age,label\n" + rows)[0]) == 12


def test_dashes_among_pluses_and_a_dog_called_max_are_data(read):
    assert len(read("glucose,nitrite,label\n-,-,-\n+,-,+\n-,+,-\n")[0]) == 3
    assert len(read("dog,kg,label\nRex,30,1\nBo,8,0\nMax,12,1\n")[0]) == 3


def test_repeated_lower_names_take_their_group(read):
    frame, _ = read("id,Blood,,Urine,\n,pH,K,pH,Na\nA,7.4,4,6,30\nB,7.3,5,5,40\n")
    assert list(frame) == ["id", "Blood pH", "K", "Urine pH", "Na"]


@pytest.mark.parametrize("text", [DATA, "1,5.1,3\n2,4.9,3\n0,3.2,1\n", "y,n,a\nn,n,b\ny,y,a\n"])
def test_a_missing_header_is_asked_about(read, text):
    with pytest.raises(InputError, match=r"no header: row 1 .* --header-row"):
        read(text)
    frame, _ = read(text, header_row=0)
    assert len(frame) == text.count("\n")
    assert frame.columns[1] == "column 2"


@pytest.mark.parametrize("header", ["400,402,404,class", "0,1,2,3", "age,2019,2020,class"])
def test_numbers_can_be_names(read, header):
    label = "1" if header.endswith("3") else "a"
    frame, _ = read(f"{header}\n" + f"0.3,0.1,0.2,{label}\n0.5,0.9,0.4,{label}\n" * 3)
    assert list(frame) == header.split(",")


def test_header_row_overrides_the_guess(read):
    frame, _ = read("a,b\n7,3\n1,2\n4,5\n", header_row=2)
    assert frame.to_dict("list") == {"7": [1, 4], "3": [2, 5]}
    with pytest.raises(InputError, match="no row 9"):
        read(CLEAN[:40], header_row=9)


@pytest.mark.parametrize("header", ['"",x,y,z', "x,y,z"])
def test_row_names_from_r_do_not_shift_the_columns(read, header):
    frame, _ = read(f"{header}\n1,5,a,0\n2,6,b,0\n3,7,a,1\n")
    assert frame.iloc[:, :3].to_dict("list") == {
        "column 1": [1, 2, 3],
        "x": [5, 6, 7],
        "y": ["a", "b", "a"],
    }


def test_repeated_names_are_numbered_and_named(read):
    frame, notes = read("x,x,y\n1,2,3\n")
    assert list(frame) == ["x", "x (2)", "y"]
    assert "Repeated column names ('x')" in notes


def test_a_long_row_is_refused_and_a_short_one_named(read):
    with pytest.raises(InputError, match=r"Row 14 .* has 6 cells, but the header has 5"):
        read(CLEAN + "P99,50,1,5,M,sick\n")
    assert "last cells of row 14 are absent" in read(CLEAN + "P99,50,1.")[1]


@pytest.mark.parametrize("stray", [("P3,", '"P3,'), (",F,sick", ',",sick'), ("P11,", 'P11,"')])
def test_a_stray_quotation_mark_swallows_no_rows(read, stray):
    with pytest.raises(InputError, match=r"row \d+ opens a quotation mark"):
        read(CLEAN.replace(*stray))


def test_a_cell_may_hold_a_line_break(read):
    frame, notes = read('x,note\n1,"a,\nb"\n<2,c\n3.5,d\n4.5,c\n')
    assert frame["note"][0] == "a,\nb"
    assert "'<2' (row 4)" in notes


def test_a_blank_row_of_a_single_column_is_a_missing_cell(read):
    assert read("x\n1\n\n3\n\n")[0]["x"].fillna(-1).tolist() == [1, -1, 3]


@pytest.mark.parametrize(("text", "problem"), [("", "is empty"), (HEADER, "no rows of data")])
def test_no_data_is_an_error(read, text, problem):
    with pytest.raises(InputError, match=problem):
        read(text)


def batch(numbers, label="well"):
    return "".join(f"S{n},{n / 2},{20 + n},{label}\n" for n in numbers)


def test_statistics_are_skipped_after_each_group(read):
    summary = "Mean,5.0,50,{0}\nSD,1.0,17,{0}\nn,10,10,\nCV%,20,34,\n"
    groups = [
        batch(range(n, n + 10), y) + summary.format(y) for n, y in ((0, "well"), (10, "sick"))
    ]
    frame, notes = read("id,crp,age,outcome\n" + "".join(groups))
    assert frame["age"].tolist() == list(range(20, 40))
    assert "statistics in rows 12, 13, 14, 15, 26" in notes


def test_statistics_are_not_classes(read):
    frame, _ = read("outcome,crp\n" + "well,1\nsick,2\n" * 6 + "Mean,1.5\nSD,0.5\nn,12\n")
    assert set(frame["outcome"]) == {"well", "sick"}


def test_initials_are_not_statistics(read):
    frame, _ = read("id,crp,age,outcome\n" + batch(range(5)) + "SD,1,30,well\n" + batch([7, 8]))
    assert len(frame) == 8


@pytest.mark.parametrize(("row", "n_rows"), [("ID,CRP,Age,Outcome", 40), ("S99,ND,lost,due", 41)])
def test_a_first_batch_of_rows_is_not_a_preamble(read, row, n_rows):
    frame, _ = read(f"id,crp,age,outcome\n{batch(range(12))}\n{row}\n{batch(range(12, 40))}")
    assert (list(frame), len(frame)) == (["id", "crp", "age", "outcome"], n_rows)


@pytest.mark.parametrize("n_before", [2, 12])
def test_a_second_header_in_another_order_is_refused(read, n_before):
    text = f"id,crp,age,outcome\n{batch(range(n_before))}\nid,age,crp,outcome\n{batch(range(9))}"
    with pytest.raises(InputError, match=f"Row {n_before + 3} .* another order"):
        read(text)


def test_a_mean_with_its_spread_is_skipped(read):
    frame, _ = read(f"id,crp,age,outcome\n{batch(range(9))}Mean ± SD,6.0 ± 1.4,50 ± 17,\n")
    assert len(frame) == 9


@pytest.mark.parametrize("first", ["Max", "SD"])
def test_a_statistic_above_the_mean_is_skipped_too(read, first):
    frame, _ = read(f"id,crp,age,outcome\n{batch(range(12))}{first},6,31,\nMean,3,25,\n")
    assert len(frame) == 12


@pytest.mark.parametrize(
    "text", ["rating,x\nGood,1\nAverage,2\nAverage,3\nPoor,4\n", "A,B,C\n" + "B,A,C\n" * 4]
)
def test_categories_that_look_like_headings_are_data(read, text):
    assert len(read(text, header_row=1)[0]) == 4


@pytest.mark.parametrize("heading", ["", "Second site:,,,\n"])
def test_a_last_batch_of_rows_is_not_a_key(read, heading):
    frame, _ = read(f"id,crp,age,outcome\n{batch(range(12))}\n{heading}{batch([20, 21], 'sick')}")
    assert frame["age"].dropna().tolist()[-2:] == [40, 41]


@pytest.mark.parametrize("options", [{}, {"header_row": 1}])
@pytest.mark.parametrize(
    ("row", "n_rows"),
    [("cm-1,11111,10989,10870,10753,10638", 8), (",11,12,13,14,15", 8), ("S9,1,2,3,4,5", 9)],
)
def test_a_second_axis_is_no_sample_but_a_rising_sample_is(read, row, n_rows, options):
    spectra = "".join(f"S{i}" + f",{i / 2}" * 5 + "\n" for i in range(8))
    frame, notes = read(f"nm,900,910,920,930,940\n{row}\n{spectra}", **options)
    assert len(frame) == n_rows
    assert ("row 2 as a second header" in notes) == (n_rows == 8)


@pytest.mark.parametrize("separator", [" ", "\t", ";"])
def test_named_rows_from_r(read, separator):
    rows = ['"x"|"site name"', '"s 1"|1.5|"a b"', '"s2"|NA|"c"', '"s3"|3|"c"']
    frame, notes = read("\n".join(rows).replace("|", separator))
    assert frame.iloc[0].to_dict() == {"column 1": "s 1", "x": 1.5, "site name": "a b"}
    assert "row names" in notes


def test_a_comma_in_a_quoted_cell_from_r_is_no_separator(read):
    frame, _ = read('"x" "site"\n' + "".join(f'"{i}" {i}.5 "Oslo, NO"\n' for i in (1, 2, 3)))
    assert frame.iloc[0].to_dict() == {"column 1": 1, "x": 1.5, "site": "Oslo, NO"}


def test_even_spaces_inside_cells_are_no_separator(read):
    frame, _ = read("A dose study\nid,dose\n" + "".join(f"{i},up {i} mg\n" for i in range(9)))
    assert list(frame) == ["id", "dose"]


@pytest.mark.parametrize(
    "text", [CLEAN.replace(",", "~"), "".join(f'"{line}"\n' for line in CLEAN.split())]
)
def test_an_unknown_separator_is_the_cause_of_a_missing_target(write, text):
    with pytest.raises(InputError, match=r"read as one column. If '[~,]' separates.* --separator"):
        read_training_table(write(text), Roles(target="outcome"), ReadOptions())


def test_decimal_commas_in_every_row_are_not_row_names(read):
    with pytest.raises(InputError, match="has 4 cells, but the header has 3"):
        read("id,x,y\nP1,1,5,a\nP2,2,5,b\nP3,3,5,a\n")


def test_a_broken_cell_may_have_the_commas_of_a_row(read):
    frame, _ = read('x,y,note\n1,2,"seen twice\nthen fever, rash, cough"\n3,4,well\n')
    assert frame["note"].tolist() == ["seen twice\nthen fever, rash, cough", "well"]


SIDEWAYS = [
    "sample," + ",".join(f"S{i}" for i in range(12)),
    "outcome," + ",".join(["yes", "no"] * 6),
    *(f"gene {g}," + ",".join(f"{g}.{i}5" for i in range(12)) for g in range(3)),
]


def test_samples_in_columns_are_read_when_asked(read):
    frame, notes = read("\n".join(["Run 4", *SIDEWAYS, "* raw counts"]), transpose=True)
    assert list(frame) == ["sample", "outcome", "gene 0", "gene 1", "gene 2"]
    assert frame.iloc[1].tolist() == ["S1", "no", 0.15, 1.15, 2.15]
    assert "Skipped rows 1, 7 of the file" in notes
    assert "--transpose" in read("\n".join(SIDEWAYS))[1]


def test_samples_in_columns_from_r_keep_their_names(read):
    lines = ["Exported,2024-01-02", SIDEWAYS[0].removeprefix("sample,"), *SIDEWAYS[1:], "By:,Ann"]
    frame, _ = read("\n".join(lines), transpose=True)
    assert list(frame) == ["column 1", "outcome", "gene 0", "gene 1", "gene 2"]
    assert frame.iloc[1].tolist() == ["S1", "no", 0.15, 1.15, 2.15]


@pytest.mark.parametrize("target", ["outcome", "gene 2", "sample"])
@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4), (0, 2, 3, 4, 1)])
def test_samples_in_columns_are_noticed_by_the_target(write, target, order):
    path = write("\n".join(SIDEWAYS[row] for row in order))
    with pytest.raises(InputError, match=r"seem to be in columns.*--transpose"):
        read_training_table(path, Roles(target=target), ReadOptions())


def test_a_first_column_of_distinct_numbers_is_a_target(write):
    rows = [
        ["y", *"abcdefghij"],
        *([f"{i}.5", *(str(i * j % 7) for j in range(10))] for i in range(9)),
    ]
    path = write("\n".join(map(",".join, rows)))
    assert read_training_table(path, Roles(target="y"), ReadOptions()).outcome == "number"


@pytest.mark.parametrize("rows", [["mean"], ["mean", "std"], ["min", "median", "mean", "sem"]])
def test_unnamed_statistics_are_known_by_their_values(read, rows):
    data = pd.DataFrame(np.random.default_rng(0).normal(50, 9, (30, 3)).round(1), columns=[*"aby"])
    frame, notes = read(pd.concat([data, data.agg(rows).round(2)]).to_csv(index=False))
    assert_frame_equal(frame, data)
    assert "32" in notes


def test_a_designs_centre_point_and_a_typical_row_are_data(read):
    corners = "".join(f"{a},{b},{a / 50 + b}\n" for a in (101, 203) for b in (11, 33))
    assert len(read(f"a,b,y\n{corners * 3}152,22,27.3\n")[0]) == 13
    assert len(read("a,b,c\n" + "1,2,5\n5,4,1\n" * 8 + "3,3,3\n")[0]) == 17


def test_a_header_may_itself_begin_with_a_hash(read):
    frame, _ = read("# made by hand\n#" + CLEAN)
    assert (frame.columns[0], len(frame)) == ("#id", 12)


def test_row_names_and_an_empty_last_column(read):
    text = "weight\tgroup\tcomment\n" + "".join(f"p{i}\t{i}.5\t{'ab'[i % 2]}\t\n" for i in range(9))
    with pytest.raises(InputError, match=r"'p0' is a row name.* --header-row"):
        read(text)
    assert read(text, header_row=1)[0]["weight"][0] == "p0"
    for settled in ("id\t" + text, text + "p9\t9.5\tb\tlate\n"):
        assert set(read(settled)[0]["group"]) == {"a", "b"}


@pytest.mark.parametrize("labels", ["ill,ill", "ill,well,ill"])
def test_a_few_samples_in_columns_are_noticed(write, labels):
    width = labels.count(",") + 1
    rows = "".join(f"{60 + i}.25" + f",{i * i}.5" * width + "\n" for i in range(14))
    path = write(f"Sample,{','.join('abc'[:width])}\nLabel,{labels}\n{rows}")
    with pytest.raises(InputError, match="seem to be in columns"):
        read_training_table(path, Roles(target="Label"), ReadOptions())

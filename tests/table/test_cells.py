"""Numbers, dates, levels and missing cells, as they come out of a file."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewrows import TableEncoder
from fewrows.core.errors import InputError
from fewrows.table.cells.dates import parse_date
from fewrows.table.cells.numbers import parse_number


def table(*cells, separator="\t"):
    return f"x{separator}y\n" + "".join(f'"{cell}"{separator}a\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1,234,567", "2,000"], [1234567, 2000]),
        (["0,125", "2,000"], [0.125, 2]),
        (["1.234", "2.000"], [1.234, 2]),
        (["1\u202f234,5", "1'234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["12.3%", "5 %"], [0.123, 0.05]),
        (["−1.5", "(2)", "3-", "+4", "１２"], [-1.5, -2, -3, 4, 12]),
        (["$1,200.50", "-€3", "4 €"], [1200.5, -3, 4]),
        (["1,5E-3", "2e2"], [0.0015, 200]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["1", "?", "NA", "n/a", "#N/A", "#DIV/0!", " "], [1] + [np.nan] * 6),
    ],
)
def test_numbers(read, cells, values):
    frame, notes = read(table(*cells))
    np.testing.assert_array_equal(frame["x"], values)
    assert not notes


@pytest.mark.parametrize("text", ["1_2", "1,2,3", "10-14", "(3", "--1", "1.2.3", ".", "1 2", "$"])
def test_what_is_not_a_number(text):
    assert np.isnan(parse_number(text))


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_grouped_number_is_read_under_either_mark(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert parse_number(text, ".") == parse_number(text, ",") == cents / 100


@pytest.mark.parametrize(
    ("cell", "separator", "as_point", "as_comma"),
    [("1,234", ",", 1234, 1.234), ("1,234", ";", 1234, 1.234), ("1.234", ";", 1.234, 1234)],
)
def test_an_ambiguous_number_asks(read, cell, separator, as_point, as_comma):
    text = table("7", cell, separator=separator)
    with pytest.raises(InputError, match=rf"column 'x', '{cell}' \(row 3\) .* --decimal"):
        read(text)
    assert read(text, decimal=".")[0]["x"][1] == as_point
    assert read(text, decimal=",")[0]["x"][1] == as_comma


def test_another_column_settles_the_notation(read):
    frame, _ = read("a;b;c;d\n1,234;0,5;01/02/2024;31/01/2024\n")
    assert frame.iloc[0, :3].tolist() == [1.234, 0.5, pd.Timestamp("2024-02-01")]


@pytest.mark.parametrize(
    "cell",
    ["2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31 Jan 2024", "31-Jan-24",
     "January 31st, 2024", "31JAN2024", "1/31/2024 12:00 AM", "2024-01-31T01:00:00+01:00"],
)  # fmt: skip
def test_dates(read, cell):
    assert read(table(cell))[0]["x"][0] == pd.Timestamp("2024-01-31")


@given(st.dates(), st.sampled_from(["dmy", "mdy"]))
def test_any_date_is_read_in_its_order(day, order):
    first, second = (day.day, day.month) if order == "dmy" else (day.month, day.day)
    assert parse_date(f"{first}/{second}/{day.year:04}", order) == day.toordinal() - 719163


def test_an_ambiguous_date_asks(read):
    text = table("01/01/2024", "01/02/2024")
    with pytest.raises(InputError, match=r"'01/02/2024' \(row 3\) .* --date-order"):
        read(text)
    assert read(text, date_order="mdy")[0]["x"][1] == pd.Timestamp("2024-01-02")
    assert read(text.replace("/", "."))[0]["x"][1] == pd.Timestamp("2024-02-01")


def test_serial_numbers_are_dates_under_that_name(read):
    frame, _ = read("visit date,income\n45322,45322\n")
    assert frame.iloc[0].tolist() == [pd.Timestamp("2024-01-31"), 45322]


def test_limits_and_words_among_numbers_are_named(read):
    text = table("1.2", "<0.1", "3.4", "lost", "2.2", "> 9", "0.7")
    frame, notes = read(text)
    np.testing.assert_array_equal(frame["x"], [1.2, 0.1, 3.4, np.nan, 2.2, 9, 0.7])
    assert "'<0.1' (row 3), '> 9' (row 7)" in notes
    assert "read as missing: 'lost' (row 5)" in notes
    assert read(text, categorical=["x"])[0]["x"][1] == "<0.1"


def test_percentages_beside_bare_numbers_are_named(read):
    assert "'13' (row 3)" in read(table("12%", "13", "0"))[1]


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Mild", "Na"],
        ["+", "-"],
        ["1", "2", "x"],
        ["<50", ">50"],
        ["AA", "Aa", "aa"],
        ["007", "08"],
    ],
)
def test_categories_stay_as_typed(read, cells):
    frame, notes = read(table(*cells * 3).replace("x\t", "id\t", 1))
    assert frame["id"].tolist() == cells * 3
    assert not notes


def test_spellings_merge_into_the_commonest(read):
    frame, notes = read(table("Male", "male ", "Male", "MALE.", "Cafe\u0301", "Café"))
    assert frame["x"].tolist() == ["Male"] * 4 + ["Café"] * 2
    assert "'male' as 'Male'" in notes


def test_numbers_with_units_are_named(read):
    assert "move the unit" in read(table(*(f"{60 + i} kg" for i in range(12))))[1]


@pytest.mark.parametrize(
    ("cell", "value"),
    [("10³", 1e3), ("10^5", 1e5), ("2.5 × 10⁻³", 2.5e-3), ("<10²", 100), ("3x10^4", 3e4),
     ("1,125×10^5", 112_500), ("12²", np.nan), ("5.6¹", np.nan), ("110³", np.nan)],
)  # fmt: skip
def test_a_superscript_is_a_power_of_ten_or_is_named(read, cell, value):
    frame, notes = read(table(*map(str, range(20, 60, 3)), cell))
    np.testing.assert_equal(frame["x"].iloc[-1], value)
    assert ("read as missing" in notes) == np.isnan(value)


def test_one_stray_cell_does_not_set_a_columns_notation(read):
    text = table(*(f"1,{n}" for n in range(100, 120)), "2.5", separator=";")
    with pytest.raises(InputError, match="--decimal"):
        read(text)
    assert read(text, decimal=",")[0]["x"].iloc[[0, -1]].tolist() == [1.1, 2.5]
    frame, notes = read(
        table(*(f"{n}/1/2024" for n in range(1, 13)), "13/02/2024"), date_order="mdy"
    )
    assert frame["x"].dt.strftime("%m-%d").tolist()[-2:] == ["12-01", "02-13"]
    assert "contradict --date-order" in notes


@pytest.mark.parametrize("clue", ["1,250,000", "12,500.50"])
def test_one_longer_number_vouches_for_the_grouping(read, clue):
    assert read(table(*(f"40,{n}" for n in range(100, 130)), clue))[0]["x"][0] == 40_100


@pytest.mark.parametrize("form", ["15/01/2{}", "31.12.1{}", "0{}/03/61"])
def test_one_day_of_each_year_is_not_year_first(read, form):
    cells = ["25/12/19", *(form.format(n) for n in range(1, 9))]
    assert read(table(*cells))[0]["x"].dt.day.tolist() == [int(cell[:2]) for cell in cells]


def test_a_columns_own_notation_outweighs_the_option(read):
    assert read(table("0.5", "1.250", "2.125"), decimal=",")[0]["x"].tolist() == [0.5, 1.25, 2.125]
    frame, notes = read(table(*(f"03/{n}/2024" for n in range(1, 19))), date_order="dmy")
    assert set(frame["x"].dt.month) == {3}
    assert "contradict --date-order" in notes


def test_a_code_elsewhere_does_not_make_thousands_between_semicolons(read):
    with pytest.raises(InputError, match="--decimal"):
        read("code;od\n1.1;1,100\n1.2;2,107\n")
    frame, notes = read('code,cost\n1.1,"1,100"\n1.2,"2,107"\n')
    assert frame["cost"].tolist() == [1100, 2107]
    assert "because other columns" in notes


@pytest.mark.parametrize("year", [24, 85])
def test_a_short_year_in_front_asks(read, year):
    text = table(*(f"{year}-0{n}-1{n}" for n in range(1, 6)))
    with pytest.raises(InputError, match=r"year may come first .* 'ymd'"):
        read(text)
    assert read(text, date_order="ymd")[0]["x"][0].strftime("%y %m %d") == f"{year} 01 11"


@pytest.mark.parametrize("error", ["#N/B", "#ZAHL!", "#¡DIV/0!", "#NOM?", "#Н/Д", "#NV", "Err:502"])
def test_a_spreadsheets_error_is_missing_in_any_language(read, error):
    assert read(table("#1", error, "#A"))[0]["x"].fillna("").tolist() == ["#1", "", "#A"]


@pytest.mark.parametrize("low", ["<LOD", "< LLOQ", "BDL", "below detection limit", "Not detected"])
def test_a_limit_without_a_number_is_low_or_high(read, low):
    frame, notes = read(table(*[low] * 8, "4", "2.5", "7", ">ULOQ"))
    assert frame["x"].tolist() == [1.25] * 8 + [4, 2.5, 7, 7]
    assert f"lowest value, 1.25: '{low}' (row 2)" in notes
    encoder = TableEncoder().fit(frame[["x"]])
    assert encoder.transform(pd.DataFrame({"x": [low, ">ULOQ"]})).ravel().tolist() == [1.25, 7]


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ("7:05", 25_500),
        ("7:05 PM", 68_700),
        ("12:00 am", 0),
        ("00:20:13.5", 1213.5),
        ("59:30", 3570),
    ],
)
def test_clock_times_are_numbers(read, cell, seconds):
    frame, notes = read(table(cell, *(f"1:0{n}:00" for n in range(10))))
    assert frame["x"].tolist()[:2] == [seconds, 3600]
    assert "read as seconds" in notes
    assert TableEncoder().fit(frame[["x"]]).transform([["0:01:30"]]).tolist() == [[90]]


def test_titres_are_not_times_and_pairs_get_advice(read):
    assert read(table("1:20", "1:40", "1:80"))[0]["x"][0] == "1:20"
    notes = read(table(*(f"{110 + n}/{65 + n}" for n in range(12))))[1]
    assert "two columns" in notes
    assert "unit" not in notes


def test_codes_that_look_like_exponents(read):
    wells = [f"{n}E1" for n in range(1, 13)]
    assert read(table(*wells, "1F1"))[0]["x"][0] == "1E1"
    assert "'1E1' as 10. If it holds codes" in read(table(*wells))[1]


@pytest.mark.parametrize("n_serials", [1, 30])
def test_day_numbers_among_written_dates(read, n_serials):
    frame, _ = read(table("2024-01-30", "2024-03-01", *map(str, range(45322, 45322 + n_serials))))
    assert frame["x"][2] == pd.Timestamp("2024-01-31")


def test_one_date_does_not_make_dates_of_incomes(read):
    assert read(table("2024-01-30", *map(str, range(20_000, 80_000, 3000))))[0]["x"][1] == 20_000


@pytest.mark.parametrize(
    "form",
    ["%a, %d %b %Y", "%A, %B %d, %Y", "%b-%d-%Y", "%Y-%b-%d", "%d. %m. %Y", "%Y.%m.%d.",
     "%d%b%Y:%H:%M:%S", "%b %d %y"],
)  # fmt: skip
def test_dates_as_other_programs_write_them(read, form):
    days = pd.date_range("2024-01-02", periods=4, freq="40D")
    frame, _ = read("seen;x\n" + "".join(f"{day.strftime(form)};1\n" for day in days))
    assert frame["seen"].tolist() == days.tolist()


@pytest.mark.parametrize(
    ("word", "value"),
    [("<L.O.D.", 1), ("<LOD (0.5)", 1), ("< NWG", 1), ("b.d.l.", 1), ("below detection", 1),
     (">max", 12), ("<blank>", -1), ("under review", -1)],
)  # fmt: skip
def test_a_limit_may_have_any_name(read, word, value):
    frame, _ = read("x;y\n" + "".join(f"{x};a\n" for x in [*range(2, 13), word]))
    assert frame["x"].fillna(-1).iloc[-1] == value


@pytest.mark.parametrize("others", [["A1"], ["1F1", "blank"], ["1f1"]])
def test_wells_are_codes_beside_any_other_code(read, others):
    wells = ["1E1", "2E1", "3e2", "1E4", "5E5", "6E1", *others] * 3
    assert read("x,y\n" + "".join(f"{w},a\n" for w in wells))[0]["x"].tolist() == wells


def test_a_stray_number_among_clock_times_is_missing(read):
    frame, notes = read("x,y\n999,a\n" + "".join(f"{h}:00,a\n" for h in range(12)))
    assert frame["x"].fillna(-1).tolist() == [-1, *range(0, 12 * 3600, 3600)]
    assert "'999' (row 2)" in notes


@pytest.mark.parametrize(
    ("cells", "other", "are_choices"),
    [
        (["1", "2", "3", "1,2", "1,3"], "2.5", True),
        (["1", "2", "3", "3,1", "2,1"], "2.5", True),
        (["1", "2", "4", "1,2", "1,2,4"], "2,5", True),
        (["1", "2", "3", "1,2", "1,3"], "2,5", False),
        (["1", "2", "3", "1,5", "2,5"], "2.5", False),
        (["1", "2", "3", "1,2", "2,2"], "2.5", False),
    ],
)
def test_ticked_choices_are_told_from_decimal_commas(read, cells, other, are_choices):
    frame, _ = read("x;other\n" + "".join(f"{cell};{other}\n" for cell in cells * 3))
    expected = cells if are_choices else [float(cell.replace(",", ".")) for cell in cells]
    assert frame["x"].tolist() == expected * 3


def test_dates_of_eight_digits(read):
    frame, notes = read("seen,id,cost\n20240131,20240101,20240131\n19991205,20240102,20241399\n")
    assert frame["seen"].tolist() == [pd.Timestamp("2024-01-31"), pd.Timestamp("1999-12-05")]
    assert frame[["id", "cost"]].iloc[1].tolist() == [20240102, 20241399]
    assert "'seen' was read as dates" in notes
    encoder = TableEncoder().fit(frame[["seen"]])
    assert encoder.transform(pd.DataFrame({"seen": [20240131]})).tolist() == [[19753]]


@pytest.mark.parametrize("form", ["3/05/2021.{}", "3May2021.{}", "{}/2021"])
def test_names_made_of_dates_get_no_advice_on_units(read, form):
    _, notes = read("run,x\n" + "".join(f"{form.format(i)},{i}.5\n" for i in range(1, 13)))
    assert "as numbers" not in notes


@pytest.mark.parametrize(
    "dates",
    [
        ["05-Mär-21", "05-Jul-21", "05-Dez-21"],
        ["5 mars 2021", "5 juil. 2021", "5 déc. 2021"],
        ["05-mar-21", "05-lug-21", "05-dic-21"],
        ["20210305", "20210705", "20211205", "99999999"],
    ],
)
def test_dates_in_other_languages_and_beside_a_code(read, dates):
    frame, _ = read("x;seen\n" + "".join(f"1;{date}\n" for date in dates))
    assert frame["seen"].dropna().tolist() == [pd.Timestamp(2021, month, 5) for month in (3, 7, 12)]

"""The quick way through plain numbers gives what the rules for single cells give."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fewrows.core.errors import InputError
from fewrows.table.columns.model import fit_table
from fewrows.table.files.block import Block
from fewrows.table.files.options import ReadOptions
from fewrows.table.files.table_file import open_table
from fewrows.table.new_rows import open_new_rows

USUAL = [
    ["1.5", "-0.25", "3", "1e-3", "0.30000000000000004"],
    ["1.234", "12.500", "7"],
    ["1,5", "2,25", "4"],
    ["1,234", "2,000"],
    ["1", "2", "45000"],
    ["yes", "no", '"a b"'],
]
ODD = ["", "NA", "007", "1E1", "1e999", "<0.1", "1-2", "1;2", " 4", '"5"', '"6,5"', "é", "Total"]
ODD += ["Mean", "1.234", "2,5", "1_0", "x", "01/02/2024", "a note below it", "1.2.3", "-"]
MODEL, _ = fit_table(pd.DataFrame({"x": [900.0, 2000.0], "y": [0.0, 5.0], "id": ["1", "yes"]}))


@st.composite
def files(draw):
    separator, height = draw(st.sampled_from(",;\t")), draw(st.integers(1, 6))
    columns = [
        draw(
            st.lists(
                st.sampled_from(draw(st.sampled_from(USUAL))), min_size=height, max_size=height
            )
        )
        for _ in range(4)
    ]
    for _ in range(draw(st.integers(0, 2))):
        draw(st.sampled_from(columns))[draw(st.integers(0, height - 1))] = draw(
            st.sampled_from(ODD)
        )
    rows = [("x", "y", "id", "date"), *zip(*columns, strict=True)]
    return "\n".join(map(separator.join, rows)) + draw(st.sampled_from(["", "\n", "\n\n"]))


def outcome(work):
    try:
        return work()
    except InputError as error:
        return str(error)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(files(), st.sampled_from([None, None, ".", ","]))
def test_both_ways_give_the_same_table_notes_and_errors(read, write, text, decimal):
    def whole():
        frame, notes = read(text, decimal=decimal)
        return frame.to_csv(), frame.dtypes.tolist(), notes

    def new_rows():
        with open_new_rows(write(text), MODEL.schema, ReadOptions(decimal=decimal)) as rows:
            (chunk,) = rows
        return chunk.features.values.tobytes(), chunk.lines.tolist(), chunk.warnings, rows.notes

    quick = outcome(whole), outcome(new_rows)
    with patch("fewrows.table.files.block._plain_numbers", side_effect=ValueError):
        assert (outcome(whole), outcome(new_rows)) == quick


@pytest.mark.parametrize(
    "text",
    [
        'x,y,z\n0.1,NA,"a"\n,2.125,b\n',
        "x;y;z\n0,1;NA;a\n;2,5;b\n",
        "Title\nx\ty\tz\n0.1\tNA\ta\n\n\t2.125\tb\n* a footnote\n",
    ],
)
def test_ordinary_numbers_take_the_quick_way(write, text):
    with open_table(write(text), ReadOptions()) as file:
        block, _ = file.whole()
    assert block.is_plain.tolist() == [True, True, False]
    assert block.numbers[0, 0] == 0.1


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20))
def test_numbers_are_read_to_the_last_bit(values):
    block = Block.of(np.arange(len(values)), [[f"{v:.17e}"] for v in values], None, True)
    assert block.numbers[:, 0].tolist() == values


@pytest.mark.parametrize("odd", ["10-14", "1.2.3", "1e5e1", "1_0", "1 0", "1\x005", "1\r5", '1"5'])
def test_a_cell_that_only_begins_and_ends_as_a_number_is_not_read_as_one(odd):
    block = Block.of(np.arange(2), [["1.5"], [odd]], None, point_is_usual=True)
    assert not block.is_plain[0]


def test_a_footer_is_found_after_several_chunks(write):
    with open_table(write("x,y\n" + "1.5,2\n" * 4 + "Total,8\n"), ReadOptions()) as file:
        assert [block.lines.tolist() for block in file.blocks(2)] == [[2, 3], [4, 5]]
    assert "row 6" in file.notes[0]

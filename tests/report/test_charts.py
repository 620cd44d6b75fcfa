import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewrows.report.charts.chart import Axis, Chart, above_histogram, padded, round_values
from fewrows.report.charts.marks import ORANGE, Line, Points
from fewrows.report.charts.names import wrap
from fewrows.report.charts.svg import as_svg

numbers = st.floats(-1e15, 1e15).filter(lambda value: not 0 < abs(value) < 1e-15)


def test_a_point_is_drawn_at_the_ticks_that_name_it():
    line = Line([0, 40, np.nan, 100], [1, 3, 2, 5], colour=ORANGE)
    svg = ElementTree.fromstring(as_svg(Chart([line], Axis())))
    ticks = {(t.text, t.get("text-anchor")): t.attrib for t in svg.iter("text")}
    (path,) = [path.get("d") for path in svg.iter("path") if path.get("stroke") == ORANGE]
    steps = re.findall(r"([ML])(\S+) ([\d.]+)", path)
    assert [move for move, _, _ in steps] == ["M", "L", "M"]
    assert steps[1][1] == ticks["40", "middle"]["x"]
    assert float(steps[1][2]) == pytest.approx(float(ticks["3", "end"]["y"]) - 3, abs=0.2)


@settings(max_examples=30)
@given(st.lists(numbers, min_size=1, max_size=3), st.text('a <&"\n\x00陽', max_size=9))
def test_any_numbers_and_name_make_a_well_formed_picture(values, name):
    chart = Chart([Points(values, values, label=name)], Axis(name), Axis(name))
    svg = as_svg(above_histogram(chart, np.array(values)))
    assert {element.tag for element in ElementTree.fromstring(svg).iter()} <= {
        "svg",
        "g",
        "path",
        "text",
    }
    assert not re.search('d="[^"]*(nan|inf)', svg)


@given(st.lists(numbers, min_size=1, max_size=2), st.integers(5, 10))
def test_ticks_are_few_even_and_within_the_axis(values, most):
    low, high = padded(values)
    ticks, slack = round_values(low, high, most), 1e-2 * (high - low)
    assert 2 <= len(ticks) <= most + 1
    assert low - slack <= ticks[0] < ticks[-1] <= high + slack
    np.testing.assert_allclose(np.diff(ticks), ticks[1] - ticks[0], rtol=0.05)


@given(st.text(st.characters(exclude_categories=["C"]), max_size=60), st.integers(30, 60))
def test_wrapping_only_adds_line_breaks(name, width):
    assert wrap(name, width).replace("\n", "") == name


def test_a_name_of_any_length_takes_a_few_lines():
    assert wrap("x" * 100_000, 40) == "\n".join(["x" * 40] * 8) + "…"

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewrows.numerics.disclosure import blur, outer_range, time_grid


@pytest.mark.parametrize(
    ("values", "ends"),
    [
        ([29, 54, 77], (25, 80)),
        ([30, 54, 70], (25, 75)),
        ([30] * 5 + [54, 70], (30, 75)),
        ([0.31, np.nan, 0.52, 0.87], (0.3, 0.9)),
        ([-7.3, -1.2], (-8, -1)),
        ([1e-12, 7], (0, 8)),
        ([0, 0, 1], (0, 1)),
        ([431.77], (400, 450)),
    ],
)
def test_a_range_is_rounded_outwards_unless_five_rows_share_its_end(values, ends):
    assert outer_range(np.array(values, float)) == ends


@pytest.mark.parametrize(
    ("values", "median"),
    [
        ([1, 2] + [3.737] * 5 + [8, 9], 3.737),
        ([1, 2, 3.61, 3.65, 3.737, 3.75, 3.78, 8, 9], 3.8),
        ([1.111, 2.222, 3.737, 4.444, 9.191], 4),
        ([2] * 5 + [3] * 5, 2.5),
        ([237, 239, 240, 241, 242, 243, 250], 240),
        ([1, 2, 3, 4, np.nan], np.nan),
    ],
)
def test_a_median_is_rounded_unless_five_rows_share_it(values, median):
    np.testing.assert_equal(blur(np.nanmedian(values), np.array(values, float)), median)


@given(st.integers(5, 200), st.floats(-30, 30), st.sampled_from([0, 1e6]))
def test_no_value_comes_through_and_little_is_lost(n_rows, exponent, offset):
    values = 10**exponent * (offset + np.random.default_rng(n_rows).lognormal(size=(n_rows, 3)))
    quartiles = np.quantile(values, [0.25, 0.5, 0.75], axis=0, method="lower")
    blurred, (low, high) = blur(quartiles, values), outer_range(values)
    assert not np.isin(np.vstack([blurred, low, high]), values).any()
    assert ((low < values) & (values < high)).all()
    assert (high - low <= 1.41 * np.ptp(values, axis=0)).all()
    to_fifth_nearest = np.sort(np.abs(values[:, None] - quartiles), axis=0)[4]
    assert (np.abs(blurred - quartiles) <= 2.5 * to_fifth_nearest).all()
    np.testing.assert_allclose(blurred[:, 1], blur(quartiles[:, 1], values[:, 1]))


@given(st.integers(1, 400))
def test_a_curve_is_kept_at_no_rows_time(n_rows):
    rng = np.random.default_rng(n_rows)
    time, event = rng.exponential(30, n_rows), np.arange(n_rows) % 3 == 0
    grid = time_grid(time, event, 10.0)
    assert not np.isin(grid, time).any()
    assert grid[0] == 0
    assert time.max() < grid[-1] <= 1.05 * time.max()
    assert len(grid) <= 5 + event.sum() / 5

import numpy as np
import pytest

from fewrows.numerics.limits import fit_limits


@pytest.mark.parametrize("outlier", [999.0, -1e9])
def test_an_outlier_moves_no_limit(outlier):
    limits = fit_limits(np.r_[np.linspace(20, 60, 30), outlier][:, None])
    assert (limits.lowest, limits.highest) == (0, 80)


def test_long_tails_and_rare_flags_are_left_alone(rng):
    X = np.c_[rng.exponential(size=500), np.arange(500) == 0, np.ones(500)]
    np.testing.assert_array_equal(fit_limits(X)(X), X)

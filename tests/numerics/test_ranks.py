import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kruskal, rankdata, spearmanr

from fewrows.numerics.ranks import mid_ranks, rank_test


def test_class_codes_give_kruskal_and_wallis_also_with_ties_and_an_absent_class(rng):
    X, y = rng.integers(0, 5, size=(40, 6)).astype(float), rng.choice([0, 1, 3], 40)
    expected = [kruskal(*(column[y == c] for c in (0, 1, 3))).pvalue for column in X.T]
    np.testing.assert_allclose(rank_test(X, y)[1], expected)


def test_a_numeric_target_gives_spearman(rng):
    X, y = rng.integers(0, 5, size=(200, 6)).astype(float), rng.normal(size=200).round(1)
    expected = [spearmanr(column, y) for column in X.T]
    explained, p_values = rank_test(X, y)
    np.testing.assert_allclose(explained, [test.statistic**2 for test in expected])
    np.testing.assert_allclose(p_values, [test.pvalue for test in expected], atol=0.005)


def test_a_constant_column_explains_nothing():
    assert rank_test(np.ones((6, 1)), np.arange(6) % 2) == (0, 1)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(1, 30), st.integers(1, 2000), st.integers(1, 50))
def test_mid_ranks_are_scipys(n_rows, n_columns, n_values):
    X = 1.0 * np.random.default_rng(0).integers(n_values, size=(n_rows, n_columns))
    np.testing.assert_array_equal(mid_ranks(X), rankdata(X, axis=0))

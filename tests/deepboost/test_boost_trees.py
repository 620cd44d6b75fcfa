"""Binning, growing, pruning and predicting, against enumeration."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.tree import DecisionTreeClassifier

from fewrows.deepboost.binning import bin_columns
from fewrows.deepboost.pruning import finish_tree
from tests.deepboost.oracles import every_stump, grid_table, one_model

FIRST_TREE = {"n_rounds": 1, "complexity_penalty": 0, "fit_intercept": False}
seeds = st.integers(0, 10_000)


def first_votes(X, y, weights, **options):
    model = one_model(**FIRST_TREE, **options).fit(X, y, weights)
    return model.model_.scores(X).argmax(axis=1)


@given(
    arrays(float, (20, 2), elements=st.floats(allow_infinity=False) | st.sampled_from([0.0, 1.0])),
    st.integers(2, 30),
)
def test_codes_agree_with_thresholds(X, max_bins):
    bins = bin_columns(X, np.ones(len(X)), max_bins)
    for k, feature in enumerate(bins.feature):
        values, cuts = X[:, feature], bins.thresholds[k, : bins.n_bins[k] - 1]
        expected = np.where(np.isnan(values), bins.missing_bin[k], (values[:, None] > cuts).sum(1))
        np.testing.assert_array_equal(bins.codes[:, k], expected)
        assert bins.n_bins[k] <= max_bins + np.isnan(values).any()


@given(seeds, st.integers(2, 4))
def test_the_first_stump_is_the_best_of_all(seed, n_classes):
    X, y = grid_table(n_classes, n_columns=3, n_values=7, seed=seed)
    weights = 1 + np.random.default_rng(seed).random(len(y))
    best = (every_stump(X, n_classes)[0][:, np.arange(len(y)), y] @ weights).max()
    assert (first_votes(X, y, weights, base="stumps") == y) @ weights == pytest.approx(best)


@given(seeds)
def test_a_pair_adds_the_best_shared_question_to_the_best_stump(seed):
    X, y = grid_table(n_rows=60, n_columns=3, n_values=5, seed=seed)
    weights = 1 + np.random.default_rng(seed).random(len(y))
    first = first_votes(X, y, weights, base="stumps")

    def weight_right(second):
        table = np.zeros((2, 2, 2))
        np.add.at(table, (first, second, y), weights)
        return table.max(axis=2).sum()

    best = max(map(weight_right, every_stump(X, 2)[0].argmax(axis=2)))
    assert (first_votes(X, y, weights, base="stump_pairs") == y) @ weights == pytest.approx(best)


@given(seeds, st.integers(2, 4))
def test_a_gini_tree_is_as_good_as_scikit_learns(seed, n_classes):
    X, y = grid_table(n_classes, n_rows=300, n_columns=3, n_values=20, seed=seed)
    weights = 1 + np.random.default_rng(seed).random(len(y))
    theirs = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y, weights).predict(X)
    ours = first_votes(X, y, weights, max_depth=3)
    assert (ours == y) @ weights == pytest.approx((theirs == y) @ weights)


@given(seeds, st.floats(0, 6))
def test_the_pruning_is_the_best_of_all(seed, price):
    rng = np.random.default_rng(seed)
    bits, gradient = rng.integers(0, 2, (3, 50), dtype=np.uint8), rng.normal(size=(50, 3))
    penalties = price * np.sqrt(np.arange(8.0))

    def prunings(rows, depth):
        yield gradient[rows].sum(axis=0).max(), 0
        if depth < 3:
            sides = (list(prunings(rows & (bits[depth] == b), depth + 1)) for b in (0, 1))
            yield from ((a[0] + b[0], a[1] + b[1] + 1) for a, b in product(*sides))

    nodes = np.zeros((15, 3), np.int64)
    nodes[:7, 0], nodes[:7, 2] = [0, 1, 1, 2, 2, 2, 2], 2 * np.arange(7) + 1
    votes = np.empty(50, np.uint16)
    _, size = finish_tree(nodes, 15, bits, gradient, penalties, np.empty((7, 5)), 0, votes)
    best = max(edge - penalties[size] for edge, size in prunings(np.ones(50, bool), 0))
    assert gradient[np.arange(50), votes].sum() - penalties[size] == pytest.approx(best)


def test_a_search_too_wide_for_short_cells_finds_its_column(rng):
    X = rng.normal(size=(800, 260))
    y = X[:, -1] > np.quantile(X[:, -1], 0.995)
    assert np.mean(first_votes(X, y, 1 + 99.0 * y, base="stumps") == y) > 0.99


def test_scores_equal_a_walk_down_every_tree():
    X, y = grid_table(3, n_rows=80, n_columns=4, n_values=30)
    X[::5, 1] = np.nan
    model = one_model(n_rounds=20).fit(X, y)
    trees, X_new = model.model_.hypotheses, np.where(np.eye(80, 4) > 0, np.nan, X + 0.25)
    expected = np.zeros((80, 3))
    for (i, row), (node, alpha) in product(
        enumerate(X_new), zip(trees.root, model.model_.alphas, strict=True)
    ):
        while node >= 3:
            asked = trees.question[node - 3]
            value = row[trees.feature[asked]]
            right = (
                trees.missing_goes_right[asked]
                if np.isnan(value)
                else value > trees.threshold[asked]
            )
            node = (trees.right if right else trees.left)[node - 3]
        expected[i, node] += alpha
    np.testing.assert_allclose(model.decision_function(X_new), expected, atol=1e-12)


@pytest.mark.parametrize(
    "y", [[0, 0, 1, 1, 0, 0], [0, 0, 1, 1, 1, 1], [0, 0, 0, 0, 1, 1]], ids=["low", "high", "alone"]
)
def test_one_split_sends_missing_values_to_their_best_side(y):
    X = np.array([[1, 2, 3, 4, np.nan, np.nan]]).T
    assert first_votes(X, y, None, base="stumps").tolist() == y


def test_a_tree_with_a_cycle_is_refused():
    trees = one_model(**FIRST_TREE).fit(*grid_table()).model_.hypotheses
    left, root = trees.left.copy(), trees.root.copy()
    root[-1], left[0] = left[0], root[-1]
    with pytest.raises(ValueError, match="cycle"):
        replace(trees, left=left, root=root)

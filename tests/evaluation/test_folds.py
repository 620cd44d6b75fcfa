import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from fewrows.core.errors import InputError
from fewrows.evaluation.fold_notes import plan_notes
from fewrows.evaluation.learning_curve import subsample
from fewrows.evaluation.permutation import shuffled_rows
from tests.evaluation.plans import plan_of


def notes_of(plan):
    return " ".join(plan_notes(plan, 5, 3))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 11)), min_size=12, max_size=60))
def test_groups_stay_whole_and_every_scored_class_is_trained_on(rows):
    y, groups = np.array(rows).T
    try:
        plan = plan_of(y, groups)
    except InputError:
        assume(False)
    held_out = np.zeros(len(y))
    for train, test in plan.splits():
        assert not set(groups[train]) & set(groups[test])
        assert set(y[plan.assessed]) <= set(y[train])
        held_out[test] += 1
    assert (held_out == len(plan.folds)).all()


def test_an_ordinary_table_gets_the_folds_asked_for_and_no_note():
    plan = plan_of(np.repeat(["a", "b"], [40, 20]))
    assert len({tuple(folds) for folds in plan.folds}) == 3
    assert [np.bincount(plan.y[test]).tolist() for _, test in plan.splits()] == [[8, 4]] * 15
    assert notes_of(plan) == ""


def test_a_rare_class_means_fewer_folds():
    plan = plan_of(np.repeat(["common", "rare"], [40, 3]))
    assert plan.n_folds == 3
    assert '3 folds were used instead of 5, because there are only 3 rows of class "rare"' in (
        notes_of(plan)
    )


def test_a_one_row_class_is_named_and_costs_no_fold():
    plan = plan_of(np.repeat(["a", "b", "lone"], [20, 20, 1]))
    assert plan.n_folds == 5
    assert plan.assessed.tolist() == [True] * 40 + [False]
    assert 'only one row of class "lone"' in notes_of(plan)


def test_a_class_of_one_centre_is_not_scored_within_the_centres_either():
    y = np.where(np.arange(120) < 8, 2, np.arange(120) % 2)
    plan = plan_of(y, np.repeat(np.arange(4), 30), n_splits=None)
    assert plan.has_centres
    assert plan.within_centres.assessed.tolist() == (y < 2).tolist()


def test_leaving_one_group_out_is_not_repeated():
    plan = plan_of(np.tile([0, 1], 30), np.repeat(["x", "y", "z"], 20))
    assert plan.folds.shape == (1, 60)
    assert "run once" in notes_of(plan)
    assert "only 3 groups" in notes_of(plan)


@pytest.mark.parametrize(
    ("y", "groups", "message"),
    [
        ([1] * 6, None, "one class only"),
        ([0, 0, 0, 0, 0, 1], None, 'only one row of class "1"'),
        ([0, 0, 0, 1, 1, 1], [7] * 6, "only one group of each of the classes"),
        ([0, 0, 0, 1, 1, 1], [1, 2, 3], "groups has shape"),
        ([0, 0, 0, 1, 1, np.nan], None, "missing at position 5"),
        (["a", "a", "a", "b", "b", np.nan], None, "missing at position 5"),
        (pd.Series(["a", None, "a", "b", "b", "b"]), None, "missing at position 1"),
        (pd.Series(["a", "a", "a", 1, 1, 1]), None, "mixes text"),
        ([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], None, "continuous"),
    ],
)
def test_unusable_labels_are_refused(y, groups, message):
    with pytest.raises(InputError, match=message):
        plan_of(y, groups)


def test_a_shuffle_moves_whole_groups_that_have_one_label(rng):
    groups = rng.permutation(np.repeat(np.arange(12), rng.integers(1, 6, 12)))
    plan = plan_of(groups % 2, groups)
    shuffled = pd.Series(plan.y[shuffled_rows(plan, rng, 1)[0]]).groupby(groups)
    assert (shuffled.nunique() == 1).all()
    assert shuffled.first().sum() == 6
    assert shuffled.first().tolist() != [0, 1] * 6


def test_a_shuffle_of_mixed_groups_keeps_each_set_of_labels_in_a_group_of_its_size(rng):
    groups = rng.permutation(np.repeat(np.arange(20), [3, 5] * 10))
    y = groups // 10
    y[0] = 1 - y[0]
    shuffled = y[shuffled_rows(plan_of(y, groups), rng, 1)[0]]

    def label_sets(labels):
        return sorted(sorted(labels[groups == group]) for group in range(20))

    assert label_sets(shuffled) == label_sets(y)
    assert (shuffled != y).mean() > 0.2


def test_subsamples_are_nested_stratified_and_of_whole_groups():
    groups = np.repeat(np.arange(43), 2)
    y = np.repeat([0, 1, 2], [48, 32, 6])
    plan = plan_of(y, groups)
    small, large = (subsample(plan, np.arange(86), share, 0) for share in (0.25, 0.75))
    assert set(small) < set(large)
    assert np.bincount(y[small]).tolist() == [12, 8, 4]
    assert set(np.bincount(groups[small])) == {0, 2}

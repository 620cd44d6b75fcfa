"""The whole procedure must score pure noise as noise."""

import numpy as np
import pytest

from fewrows import AutoClassifier, evaluate


def assert_scores_as_noise(evaluation):
    auc = evaluation.summary.loc["roc_auc"]
    assert auc["low"] < 0.5 < auc["high"]
    assert evaluation.baselines["class_shares"].difference["high"]["log_loss"] > 0
    assert evaluation.signal_test.p_value > 0.05


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_positives"), [(60, 2000, 30), (80, 10, 9)], ids=["wide", "rare"]
)
def test_random_columns(rng, n_rows, n_columns, n_positives):
    X, y = rng.normal(size=(n_rows, n_columns)), np.arange(n_rows) < n_positives
    assert_scores_as_noise(evaluate(AutoClassifier(), X, y, importance=False))


def test_replicated_subjects_stay_together_unless_each_row_is_a_group(rng):
    subjects = np.repeat(np.arange(30), 4)
    X = rng.normal(size=(30, 20))[subjects] + rng.normal(0, 0.2, (120, 20))
    options = {"n_repeats": 1, "importance": False}
    assert_scores_as_noise(evaluate(AutoClassifier(), X, subjects % 2, subjects, **options))
    assert_scores_as_noise(evaluate(AutoClassifier(), X, subjects % 2, **options))
    apart = evaluate(AutoClassifier(), X, subjects % 2, np.arange(120), **options)
    assert apart.summary["low"]["roc_auc"] > 0.8

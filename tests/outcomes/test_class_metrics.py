import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics

from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.scoring import Scores
from fewrows.outcomes.class_metrics import METRICS
from fewrows.outcomes.classes import Classes, most_probable
from tests.evaluation.plans import plan_of


def guesses(plan, rng, strength=1.0):
    """Noisy held-out answers, rounded so that they tie."""
    one_hot = np.eye(len(plan.outcome.classes))[plan.y]
    scores = strength * one_hot + rng.normal(size=(len(plan.folds), *one_hot.shape))
    return most_probable(softmax(scores.round(), axis=-1))


@given(n_classes=st.integers(2, 4), n_rows=st.integers(5, 15), seed=st.integers(0, 999))
def test_fold_scores_are_scikit_learns(n_classes, n_rows, seed):
    rng = np.random.default_rng(seed)
    y = np.tile(np.r_[np.arange(n_classes), rng.integers(n_classes, size=n_rows)], 3)
    plan = plan_of(y, None, 3, 1, seed)
    answers = guesses(plan, rng)
    expected = []
    for _, rows in plan.splits():
        proba, predicted = answers[0, rows, :-1], answers[0, rows, -1]
        one_hot = np.eye(n_classes)[y[rows]]
        expected.append(
            [
                metrics.accuracy_score(y[rows], predicted),
                metrics.balanced_accuracy_score(y[rows], predicted),
                metrics.roc_auc_score(one_hot, proba),
                metrics.log_loss(y[rows], proba),
                ((proba - one_hot) ** 2).sum(axis=1).mean(),
            ]
        )
    scores = Scores.of(answers, plan).by_name
    for metric, by_fold in zip(METRICS, np.transpose(expected), strict=True):
        assert scores[metric].estimate == pytest.approx(by_fold.mean())


def test_a_fold_that_lacks_a_class_is_left_out_of_that_classs_mean():
    y = np.array([0, 1, 0, 1, 0, 0])
    plan = FoldPlan(Classes(np.arange(2)), y, None, np.array([[0, 0, 1, 1, 2, 2]]))
    p = np.array([0.2, 0.9, 0.6, 0.4, 0.1, 0.1])
    scores = Scores.of(most_probable(np.column_stack([1 - p, p])[None]), plan).by_name
    assert scores["roc_auc"].estimate == pytest.approx((1 + 0) / 2)
    assert scores["balanced_accuracy"].estimate == pytest.approx((3 / 4 + 1 / 2) / 2)


def test_a_fold_counts_by_its_rows():
    y, folds = np.arange(44) % 2, np.repeat([0, 1], [40, 4])
    plan = FoldPlan(Classes(np.arange(2)), y, None, folds[None])
    scores = Scores.of(most_probable(np.eye(2)[y ^ folds])[None], plan).by_name
    assert [scores[name].estimate for name in ("accuracy", "roc_auc")] == pytest.approx(
        [40 / 44] * 2
    )


@pytest.mark.parametrize("metric", METRICS)
def test_influence_predicts_the_spread_over_fresh_samples(metric, rng):
    estimates, variances = [], []
    for seed in range(150):
        plan = plan_of(rng.choice(3, 150, p=[0.5, 0.3, 0.2]), None, 3, 1, seed)
        score = Scores.of(guesses(plan, rng), plan).by_name[metric]
        estimates.append(score.estimate)
        variances.append(score.influence @ score.influence)
    assert np.sqrt(np.mean(variances)) == pytest.approx(np.std(estimates), rel=0.17)

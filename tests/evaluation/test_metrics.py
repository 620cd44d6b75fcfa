import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics

from fewrows.evaluation.design import Design, make_design
from fewrows.evaluation.fitting import Answers
from fewrows.evaluation.metrics import METRICS, score_answers


def guesses(design, rng, strength=1.0):
    """Noisy held-out answers, rounded so that they tie."""
    one_hot = np.eye(len(design.classes))[design.y]
    scores = strength * one_hot + rng.normal(size=(len(design.folds), *one_hot.shape))
    return Answers.most_probable(softmax(scores.round(), axis=-1))


@given(n_classes=st.integers(2, 4), n_rows=st.integers(20, 50), seed=st.integers(0, 999))
def test_fold_scores_are_scikit_learns(n_classes, n_rows, seed):
    rng = np.random.default_rng(seed)
    y = np.r_[np.tile(np.arange(n_classes), 3), rng.integers(n_classes, size=n_rows)]
    design = make_design(y, None, len(y), 3, 1, seed)
    answers = guesses(design, rng)
    expected = []
    for _, rows in design.splits():
        proba, predicted = answers.proba[0, rows], answers.predicted[0, rows]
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
    scores = score_answers(answers, design)
    for metric, by_fold in zip(METRICS, np.transpose(expected), strict=True):
        assert scores[metric].by_fold == pytest.approx(by_fold)
        assert scores[metric].estimate == pytest.approx(by_fold.mean())


def test_a_fold_that_lacks_a_class_is_left_out_of_that_classs_mean():
    y = np.array([0, 1, 0, 1, 0, 0])
    design = Design(np.arange(2), y, None, np.array([[0, 0, 1, 1, 2, 2]]))
    p = np.array([0.2, 0.9, 0.6, 0.4, 0.1, 0.1])
    scores = score_answers(Answers.most_probable(np.column_stack([1 - p, p])[None]), design)
    assert scores["roc_auc"].estimate == pytest.approx((1 + 0) / 2)
    assert scores["balanced_accuracy"].estimate == pytest.approx((2 / 3 + 1 / 2) / 2)


@pytest.mark.parametrize("metric", METRICS)
def test_influence_predicts_the_spread_over_fresh_samples(metric, rng):
    estimates, variances = [], []
    for seed in range(150):
        design = make_design(rng.choice(3, 150, p=[0.5, 0.3, 0.2]), None, 150, 3, 1, seed)
        score = score_answers(guesses(design, rng), design)[metric]
        estimates.append(score.estimate)
        variances.append(score.influence @ score.influence)
    assert np.sqrt(np.mean(variances)) == pytest.approx(np.std(estimates), rel=0.17)

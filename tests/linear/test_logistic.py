import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from fewrows.linear.logistic import PENALTIES, tuned_logistic_proba
from fewrows.numerics.folds import assign_folds


@pytest.mark.parametrize(("n_classes", "n_columns"), [(2, 5), (3, 5), (3, 100)])
def test_it_is_scikit_learns_model_at_the_best_penalty(n_classes, n_columns, rng):
    y = np.arange(80) % n_classes
    X = StandardScaler().fit_transform(rng.normal(size=(80, n_columns)))
    X[:, :n_classes] += 1.5 * np.eye(n_classes)[y]
    X_new = rng.normal(size=(20, n_columns))
    scale = StandardScaler().fit(X).transform
    folds = assign_folds(y, 5, None, 0)

    def fit(penalty, rows):
        # Two softmax weights of ±w/2 cost half the penalty of one logistic weight w.
        C = (2 if n_classes == 2 else 1) / penalty
        return LogisticRegression(C=C, tol=1e-7, max_iter=1000).fit(scale(X[rows]), y[rows])

    def held_out_loss(penalty):
        return sum(
            log_loss(y[folds == k], fit(penalty, folds != k).predict_proba(scale(X[folds == k])))
            for k in range(5)
        )

    best = min(PENALTIES[4:15], key=held_out_loss)
    expected = fit(best, folds >= 0).predict_proba(scale(X_new))
    assert tuned_logistic_proba(X, y, None, X_new, 0) == pytest.approx(expected, abs=0.01)


def test_groups_keep_it_from_trusting_replicates(rng):
    groups = np.repeat(np.arange(30), 4)
    X = rng.normal(size=(30, 50))[groups] + 0.05 * rng.normal(size=(120, 50))
    X_new = rng.normal(size=(200, 50))

    def boldness(groups_given):
        return tuned_logistic_proba(X, groups % 2, groups_given, X_new, 0)[:, 0].std()

    assert boldness(groups) < boldness(None) / 2


def test_without_information_it_gives_the_class_shares():
    y = np.repeat([0, 1, 2], [6, 3, 1])
    proba = tuned_logistic_proba(np.ones((10, 3)), y, None, np.ones((1, 3)), 0)
    assert proba[0] == pytest.approx([0.6, 0.3, 0.1], abs=0.01)

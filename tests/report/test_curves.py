import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, confusion_matrix, precision_score, recall_score

from fewrows import evaluate
from fewrows.report import curves


def held_out(truth, proba, folds=None, n_repeats=1):
    folds = np.zeros(len(truth), dtype=int) if folds is None else np.array(folds)
    return curves.HeldOut(1, "a", np.array(truth, dtype=bool), np.array(proba), folds, n_repeats)


def test_the_roc_curve_has_the_area_in_the_summary(binary):
    (ill,) = curves.classes_of_interest(binary)
    curve = curves.mean_roc(ill)
    assert ill.label == "ill"
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(
        binary.summary.estimate.roc_auc, abs=5e-3
    )


def test_a_model_that_is_constant_in_each_fold_lies_on_the_diagonal():
    curve = curves.mean_roc(held_out([1, 1, 0, 1, 0, 0], [0.3] * 3 + [0.7] * 3, [0] * 3 + [1] * 3))
    np.testing.assert_allclose(curve.y, curve.x, atol=1e-12)


def test_folds_of_one_class_each_are_pooled():
    curve = curves.mean_roc(held_out([1, 1, 0, 0], [0.9, 0.8, 0.2, 0.1], [0, 0, 1, 1]))
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(1)


def test_precision_averages_to_average_precision(binary):
    (ill,) = curves.classes_of_interest(binary)
    expected = average_precision_score(ill.truth, ill.proba)
    assert curves.precision_by_recall(ill).y.mean() == pytest.approx(expected, abs=5e-3)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 10)), max_size=30), st.integers(1, 9))
def test_rates_equal_counting(rows, tenths):
    truth, proba = map(np.array, zip((True, 5), (False, 5), *rows, strict=True))
    proba, threshold = proba / 10, tenths / 10
    rates = curves.rates_by_threshold(held_out(truth, proba), np.array([threshold])).iloc[0]
    tn, fp, fn, tp = confusion_matrix(truth, proba >= threshold).ravel()
    odds = threshold / (1 - threshold)
    expected = {
        "sensitivity": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "ppv": tp / (tp + fp) if tp + fp else np.nan,
        "npv": tn / (tn + fn) if tn + fn else np.nan,
        "net_benefit": (tp - fp * odds) / len(truth),
        "net_benefit_of_all": (truth.sum() - (~truth).sum() * odds) / len(truth),
    }
    assert rates.to_dict() == pytest.approx(expected, nan_ok=True)


def test_calibration_limits_count_a_repeated_row_once():
    truth, proba = [1] * 2 + [0] * 8 + [1] * 7 + [0] * 3, [0.1] * 10 + [0.9] * 10
    bins = curves.calibration_bins(held_out(truth * 3, proba * 3, n_repeats=3))
    wilson = [binomtest(k, 10).proportion_ci(method="wilson") for k in (2, 7)]
    np.testing.assert_allclose(bins[["predicted", "observed"]], [[0.1, 0.2], [0.9, 0.7]])
    np.testing.assert_allclose(bins[["low", "high"]], wilson, atol=1e-4)


def test_rates_by_class_equal_scikit_learn(awkward):
    rates, table = curves.rates_by_class(awkward.evaluation), awkward.evaluation.predictions
    pair = table.label, table.prediction
    np.testing.assert_allclose(curves.confusion_counts(awkward.evaluation), confusion_matrix(*pair))
    np.testing.assert_allclose(rates.sensitivity, recall_score(*pair, average=None))
    np.testing.assert_allclose(rates.ppv, precision_score(*pair, average=None))
    for label, specificity in rates.specificity.items():
        assert specificity == pytest.approx(recall_score(pair[0] != label, pair[1] != label))


def test_a_one_row_class_enters_no_curve(rng):
    y = np.repeat([10, 20, 30], [12, 1, 18])
    result = evaluate(LogisticRegression(), rng.normal(size=(31, 2)), y, n_splits=2, positive=20)
    assert [part.label for part in curves.classes_of_interest(result)] == [30, 10]
    assert curves.rates_by_class(result).rows.to_dict() == {10: 12, 30: 18}

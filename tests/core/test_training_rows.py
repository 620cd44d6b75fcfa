import numpy as np
import pytest
from sklearn.base import clone

import fewrows as fr
from fewrows.core.training import read_numbers
from fewrows.core.weights import as_counts


@pytest.mark.parametrize(
    ("weights", "counts"), [([0.1, 0, 0.3], [0.5, 0, 1.5]), ([2, 3], [2, 3]), ([30, 10], [15, 5])]
)
def test_weights_are_rescaled_only_if_they_cannot_be_counts(weights, counts):
    np.testing.assert_allclose(as_counts(np.array(weights, float), max_mean=10), counts)


@pytest.mark.parametrize(
    "model",
    [
        fr.DeepBoostClassifier(n_bags=3, n_folds=3, n_rounds=20),
        fr.MixtureOfExpertsClassifierCV(n_experts=2, n_starts=1),
        fr.VMatrixClassifierCV(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_class_of_zero_weight_keeps_its_place(model, rng):
    y = np.arange(60) % 3
    X = y[:, None] + rng.normal(0, 0.2, (60, 2))
    model = clone(model).fit(X, y, sample_weight=1.0 * (y < 2))
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.cv_proba_.shape == (60, 3)
    np.testing.assert_array_equal(model.predict(X), np.minimum(y, 1))


def test_a_missing_number_is_refused():
    with pytest.raises(ValueError, match="y contains NaN"):
        read_numbers(fr.MultiTaskRegressor(), np.eye(3), [1.0, None, 2.0])

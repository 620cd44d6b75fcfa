import pickle

import numpy as np
import pytest
from sklearn.decomposition import KernelPCA
from sklearn.metrics.pairwise import (
    chi2_kernel,
    euclidean_distances,
    linear_kernel,
    rbf_kernel,
)
from sklearn.model_selection import KFold, cross_val_score
from sklearn.preprocessing import scale

import fewrows
from fewrows import MixtureOfExpertsClassifier as Classifier
from fewrows import MixtureOfExpertsClassifierCV as ClassifierCV
from fewrows import MixtureOfExpertsRegressor as Regressor
from fewrows import MixtureOfExpertsRegressorCV as RegressorCV
from fewrows.mixtures.features import fit_kernel_basis
from fewrows.mixtures.kernels import KernelChoice

pytestmark = pytest.mark.filterwarnings("error")
CONVEX = {"n_experts": 1, "n_starts": 1, "tol": 1e-12}


@pytest.fixture
def disc(rng):
    X, new = scale(rng.normal(size=(80, 2))), rng.normal(size=(100, 2))
    return X, (X**2).sum(axis=1) > 1.4, new, (new**2).sum(axis=1) > 1.4


def test_a_function_sees_unscaled_rows_and_gives_its_principal_components(rng):
    X, new = 5 * rng.random((30, 3)), 5 * rng.random((5, 3))  # chi2_kernel refuses negatives
    choice = KernelChoice(chi2_kernel, 1.0, 1, 15)
    basis = fit_kernel_basis(X, np.full(30, 1 / 30), None, np.arange(30), choice, 0)
    expected = KernelPCA(15, kernel="precomputed").fit(chi2_kernel(X))
    np.testing.assert_allclose(
        np.abs(basis(new)), np.abs(expected.transform(chi2_kernel(new, X))), atol=1e-7
    )


@pytest.mark.parametrize(
    ("estimator", "method"), [(Classifier, "predict_proba"), (Regressor, "predict")]
)
def test_the_three_ways_to_give_a_kernel_agree(disc, estimator, method):
    X, y, new, _ = disc
    built_in = getattr(estimator(kernel="rbf", **CONVEX).fit(X, y), method)(new)
    function = estimator(kernel=rbf_kernel, **CONVEX).fit(X, y)
    matrix = estimator(kernel="precomputed", **CONVEX).fit(rbf_kernel(X), y)
    np.testing.assert_allclose(getattr(function, method)(new), built_in, atol=1e-4)
    np.testing.assert_allclose(getattr(matrix, method)(rbf_kernel(new, X)), built_in, atol=1e-4)


@pytest.mark.parametrize("max_rank", [4, 256])
def test_columns_stay_matched_through_folds_copies_weights_and_landmarks(disc, rng, max_rank):
    X, y, new, _ = disc
    X[:10], y[:10], weights = X[10:20], y[10:20], rng.integers(0, 3, len(y))
    options = CONVEX | {"max_rank": max_rank, "strengths": 0.03}
    function = RegressorCV(kernel=linear_kernel, **options).fit(X, y + X[:, 0], weights)
    matrix = RegressorCV(kernel="precomputed", **options).fit(X @ X.T, y + X[:, 0], weights)
    np.testing.assert_allclose(matrix.cv_predictions_, function.cv_predictions_, atol=0.01)
    np.testing.assert_allclose(matrix.predict(new @ X.T), function.predict(new), atol=1e-4)
    assert (matrix.kernel_, function.kernel_) == ("precomputed", linear_kernel)


def test_scikit_learn_splits_a_precomputed_matrix_both_ways(disc):
    X, y, _, _ = disc
    model = ClassifierCV(2, kernel="precomputed", n_starts=1)
    assert cross_val_score(model, rbf_kernel(X), y, cv=KFold(2), error_score="raise").mean() > 0.85


def test_a_function_competes_with_other_kernels_and_pickles_but_is_not_saved(disc, tmp_path):
    X, y, new, y_new = disc
    model = ClassifierCV(1, kernel=[None, rbf_kernel], n_starts=1).fit(X, y)
    assert model.kernel_ is rbf_kernel
    assert pickle.loads(pickle.dumps(model)).score(new, y_new) > 0.9
    with pytest.raises(ValueError, match=r"Cannot save kernel.*pickle"):
        fewrows.save(model, tmp_path / "model")


def test_a_precomputed_model_is_saved_without_rows(disc, tmp_path):
    X, y, new, _ = disc
    model = Classifier(2, kernel="precomputed", n_starts=1).fit(rbf_kernel(X), y)
    fewrows.save(model, tmp_path / "model")
    loaded, similarities = fewrows.load(tmp_path / "model"), rbf_kernel(new, X)
    np.testing.assert_allclose(
        loaded.predict_proba(similarities), model.predict_proba(similarities)
    )
    assert not loaded._describe().holds_rows


@pytest.mark.parametrize(
    ("kernel", "prepare", "message"),
    [
        ("precomputed", np.asarray, "square"),
        ("precomputed", euclidean_distances, "distances"),
        ("precomputed", lambda X: rbf_kernel(X, X[::-1] + 1), "symmetric"),
        (["precomputed", None], rbf_kernel, "no list"),
        (euclidean_distances, np.asarray, "distances"),
        (lambda A, B: 1.0, np.asarray, "shape"),
        (lambda A, B: A @ B.T * np.nan, np.asarray, "NaN"),
    ],
)
def test_what_is_no_kernel_is_refused(disc, kernel, prepare, message):
    with pytest.raises(ValueError, match=message):
        ClassifierCV(kernel=kernel).fit(prepare(disc[0]), disc[1])

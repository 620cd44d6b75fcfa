import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.model_selection import cross_val_score

from fewrows import EpsilonVSVC, VMatrixClassifier, v_matrix, v_vector
from fewrows.vmatrix.integrals import Weighting
from fewrows.vmatrix.invariants import invariant_basis
from fewrows.vmatrix.measures import Empirical

N = 30
RISKS = ["weighted", "fredholm"]


@pytest.fixture
def X(rng):
    return zscore(rng.normal(size=(N, 3)))


@pytest.fixture
def y(rng, X):
    return 1 * (X[:, 0] + X[:, 1] ** 2 + rng.normal(size=N) > 1)


def minimise(K, y, risk, constraints=lambda r: []):
    """Return the f that minimises risk(f - y) + ‖f‖² / 2."""
    eigenvalues, U = np.linalg.eigh(K)
    w, c = cp.Variable(len(K)), cp.Variable()
    f = (U * np.sqrt(eigenvalues.clip(0))) @ w + c
    cp.Problem(cp.Minimize(risk(f - y) + cp.sum_squares(w) / 2), constraints(f - y)).solve(
        "CLARABEL"
    )
    return f.value


def raw(model, X):
    return model.predict_raw_proba(X)[:, 1]


@pytest.mark.parametrize("kernel", ["linear", "rbf", "laplacian", "poly"])
@pytest.mark.parametrize("shrinkage", [0, 0.3, 1])
def test_the_closed_form_minimises_the_primal(X, y, kernel, shrinkage):
    X = np.vstack([X[:-2], X[:2]])  # Repeated rows make V singular.
    V = (1 - shrinkage) * v_matrix(X, two_sided=True) + shrinkage * np.eye(N)
    K = pairwise_kernels(X, metric=kernel, gamma=0.4, filter_params=True)
    model = VMatrixClassifier(
        kernel, alpha=0.5, gamma=0.4, v_shrinkage=shrinkage, standardize=False
    )
    expected = minimise(K, y, lambda r: cp.quad_form(r, cp.psd_wrap(V)))
    assert_allclose(raw(model.fit(X, y), X), expected, atol=1e-6)
    assert_allclose(model.dual_coef_.sum(axis=0), 0, atol=1e-9)


def test_the_identity_and_a_linear_kernel_give_ridge_regression(rng, X):
    y = rng.integers(3, size=N)
    model = VMatrixClassifier("linear", alpha=2, v_shrinkage=1).fit(X, y)
    assert_allclose(model.predict_raw_proba(3 * X), Ridge(2).fit(X, np.eye(3)[y]).predict(3 * X))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_probabilities_are_valid_where_the_raw_estimate_is_not(X, n_classes):
    y = np.argsort(np.argsort(X[:, 0])) * n_classes // N
    model = VMatrixClassifier("linear").fit(X, y)
    scores, proba = model.predict_raw_proba(4 * X), model.predict_proba(4 * X)
    assert scores.min() < 0 < proba.min()
    assert_allclose(proba.sum(axis=1), 1)
    assert (model.predict(4 * X) == scores.argmax(axis=1)).all()


def test_unlabelled_rows_set_the_measure(rng, X, y):
    unlabeled = rng.normal(1, 0.5, (50, 3))
    V = v_matrix(X, "gaussian", reference=unlabeled)
    model = VMatrixClassifier(alpha=0.5, gamma=0.4, v_shrinkage=0, v_kernel="gaussian")
    model.fit(10 * X + 5, y, 10 * unlabeled + 5)
    expected = minimise(rbf_kernel(X, gamma=0.4), y, lambda r: cp.quad_form(r, cp.psd_wrap(V)))
    assert_allclose(raw(model, 10 * X + 5), expected, atol=1e-6)


def test_invariants_give_the_constrained_minimum(X, y):
    predicates = np.column_stack([np.ones(N), X, X[:, 0] > 0.5])
    V = v_matrix(X, two_sided=True)
    invariants = ["first_moments", lambda X: X[:, 0] > 0.5, lambda X: 2 * X[:, :2]]
    model = VMatrixClassifier(alpha=0.5, gamma=0.4, v_shrinkage=0, invariants=invariants).fit(X, y)
    expected = minimise(
        rbf_kernel(X, gamma=0.4),
        y,
        lambda r: cp.quad_form(r, cp.psd_wrap(V)),
        lambda r: [predicates.T @ r == 0],
    )
    assert_allclose(raw(model, X), expected, atol=1e-6)
    assert_allclose(predicates.T @ (raw(model, X) - y), 0, atol=1e-9)


def test_second_moments_hold_and_are_capped_on_wide_tables(rng, X, y):
    X = 7 * X[:, :2] + 3
    residuals = raw(VMatrixClassifier(invariants="second_moments").fit(X, y), X) - y
    assert_allclose(X.T @ (residuals[:, None] * X), 0, atol=1e-7)
    for name in ("first_moments", "second_moments"):
        assert 1 < invariant_basis(name, rng.normal(size=(N, 99)), np.ones(N)).shape[1] <= 1 + N / 4


def test_a_stiff_penalty_approaches_the_invariants_as_its_inverse(X, y):
    exact = VMatrixClassifier(alpha=0.5, gamma=0.4, v_shrinkage=1, invariants="first_moments")
    basis, f = invariant_basis("first_moments", X, np.ones(N)), raw(exact.fit(X, y), X)

    def gap(stiffness):
        def risk(r):
            return cp.sum_squares(r) + stiffness * cp.sum_squares(basis.T @ r)

        return np.abs(minimise(rbf_kernel(X, gamma=0.4), y, risk) - f).max()

    assert gap(1e2) / gap(1e3) == pytest.approx(10, rel=0.05)


def test_invariants_that_the_kernel_cannot_meet_are_reported(X, y):
    with pytest.warns(UserWarning, match="least-squares sense"):
        model = VMatrixClassifier("linear", invariants="second_moments").fit(X, y)
    assert np.abs(raw(model, X)).max() < 5


@pytest.mark.parametrize("estimator", [VMatrixClassifier, EpsilonVSVC])
def test_named_callable_and_precomputed_kernels_agree(rng, X, y, estimator):
    weights, new = rng.integers(3, size=N), rng.normal(size=(9, 3))

    def kernel(A, B):
        return rbf_kernel(A, B, gamma=0.4)

    named = estimator(gamma=0.4, standardize=False).fit(X, y, sample_weight=weights)
    called = estimator(kernel=kernel, standardize=False).fit(X, y, sample_weight=weights)
    given = estimator(kernel="precomputed", standardize=False)
    given.fit(kernel(X, X), y, sample_weight=weights, features=X)
    assert_allclose(called.predict_proba(new), named.predict_proba(new), atol=1e-4)
    assert_allclose(given.predict_proba(kernel(new, X)), named.predict_proba(new), atol=1e-4)
    assert cross_val_score(given, kernel(X, X), y, cv=3, params={"features": X}).mean() > 0.5


def outside_tube(u, epsilon):
    return cp.pos(cp.abs(u) - epsilon)


def test_the_weighted_risk_is_minimised_when_some_rows_have_no_weight(rng, X, y):
    unlabeled = rng.normal(0, 0.7, (40, 3))
    v = v_vector(X, "step", form="product", reference=unlabeled)
    assert 3 < np.sum(v == 0) < N - 3
    model = EpsilonVSVC("weighted", C=2, epsilon=0.2, gamma=0.4, v_kernel="step", tol=1e-8)
    expected = minimise(rbf_kernel(X, gamma=0.4), y, lambda r: 2 * v @ outside_tube(r, 0.2))
    assert_allclose(raw(model.fit(X, y, unlabeled), X), expected, atol=1e-4)


@pytest.mark.parametrize("form", ["product", "additive"])
@pytest.mark.parametrize("v_kernel", ["step", "gaussian"])
def test_the_fredholm_risk_is_minimised(rng, X, y, v_kernel, form):
    points = rng.normal(size=(45, 3))
    gaps = points[:, None] - X
    terms = 1.0 * (gaps >= 0) if v_kernel == "step" else np.exp(-(gaps**2) / 2)
    G = terms.prod(axis=2) if form == "product" else terms.mean(axis=2)
    G /= G.sum(axis=1).mean()
    model = EpsilonVSVC("fredholm", C=5, epsilon=0.01, gamma=0.4, tol=1e-8)
    model.set_params(v_kernel=v_kernel, form=form, bandwidth=1).fit(X, y, points)
    expected = minimise(
        rbf_kernel(X, gamma=0.4), y, lambda r: 5 * N * cp.mean(outside_tube(G @ r, 0.01))
    )
    assert np.ptp(expected) > 0.3
    assert_allclose(raw(model, X), expected, atol=1e-3)


@pytest.mark.parametrize("measure", ["uniform", "normal"])
def test_the_points_drawn_from_a_measure_integrate_like_it(X, measure):
    weighting, sample = Weighting("gaussian", measure, "additive"), Empirical(X, np.ones(N))
    sums = weighting.smoother(sample, None, seed=0).rows.sum(axis=0)
    assert_allclose(sums / sums.mean(), weighting.vector(sample, None), atol=0.01)


@pytest.mark.parametrize(
    "model",
    [
        VMatrixClassifier(),
        VMatrixClassifier("laplacian", measure="uniform", form="product", two_sided=False),
        VMatrixClassifier(v_kernel="gaussian", measure="normal", invariants="second_moments"),
        *(EpsilonVSVC(risk, tol=1e-8) for risk in RISKS),
    ],
    ids=repr,
)
def test_integer_weights_equal_repeated_rows_and_zero_equals_deletion(rng, X, y, model):
    counts = rng.integers(4, size=N)
    weighted = raw(model.fit(X, y, sample_weight=counts), X)
    repeated = raw(model.fit(np.repeat(X, counts, axis=0), np.repeat(y, counts)), X)
    assert_allclose(weighted, repeated, atol=1e-3 if isinstance(model, EpsilonVSVC) else 1e-9)


def test_groups_keep_replicates_from_inflating_the_calibration(rng):
    subjects = np.repeat(np.arange(30), 4)
    X, y = rng.normal(size=(30, 20))[subjects], subjects % 2
    model = EpsilonVSVC(gamma=0.2)
    assert model.fit(X, y).predict_proba(X).max() > 0.9
    assert model.fit(X, y, groups=subjects).predict_proba(X).max() < 0.9

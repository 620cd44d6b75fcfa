import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize_scalar
from scipy.spatial.distance import cdist
from scipy.special import log_softmax
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import Ridge

from fewrows import v_matrix
from fewrows.vmatrix.cholesky_path import CholeskySolver
from fewrows.vmatrix.column_scales import cost_of_scales
from fewrows.vmatrix.exact_path import ExactSolver
from fewrows.vmatrix.held_out_loss import SquaredError, calibrated_losses
from fewrows.vmatrix.invariants import invariant_basis
from fewrows.vmatrix.kernels import Kernel, manhattan_distances, unit_gamma
from fewrows.vmatrix.solver import PathSolver

N = 30
PENALTIES = np.array([1e-4, 0.1, 100.0])
RBF = Kernel("rbf", 0.3)
GROUPINGS = {
    "rows": np.arange(N),
    "pairs": np.arange(N) % 15,
    "mixed": np.repeat(np.arange(8), [1, 1, 2, 3, 3, 4, 8, 8]),
    "halves": np.arange(N) % 2,
    "one huge": np.r_[np.zeros(N - 2, dtype=int), 1, 2],
}


@pytest.fixture
def X(rng):
    return rng.normal(size=(N, 4))


@pytest.fixture
def Y(rng):
    return np.eye(3)[rng.integers(3, size=N)]


def stationary_point(K, V, Y, penalty):
    n = len(K)
    system = np.block([[V @ K + penalty * np.eye(n), V.sum(1)[:, None]], [np.ones(n), 0]])
    solution = np.linalg.solve(system, np.vstack([V @ Y, np.zeros(Y.shape[1])]))
    return solution[:-1], solution[-1]


def refitted(K, V, Y, penalty, groups):
    scores = np.empty(Y.shape)
    for group in np.unique(groups):
        rest = groups != group
        A, c = stationary_point(K[rest][:, rest], V[rest][:, rest], Y[rest], penalty)
        scores[~rest] = K[~rest][:, rest] @ A + c
    return scores


def whole_path(solver, X, kernel):
    rows, (stretches,) = solver.paths(X, [kernel], PENALTIES)
    (path,) = stretches
    return rows, path


def shrunk_v(X):
    return 0.9 * v_matrix(X, two_sided=True) + 0.1 * np.eye(len(X))


@pytest.mark.parametrize("groups", GROUPINGS.values(), ids=GROUPINGS)
@pytest.mark.parametrize("kind", ["diagonal", "full", "invariants"])
@pytest.mark.parametrize("kernel", [RBF, Kernel("linear", 0.2)], ids=["rbf", "linear"])
def test_the_exact_path_equals_refits(rng, X, Y, groups, kind, kernel):
    V = rng.uniform(0.2, 3, N) if kind == "diagonal" else shrunk_v(X)
    if kind == "invariants":
        basis = invariant_basis("first_moments", X, np.ones(N))
        V += 1e4 * basis @ basis.T
    K, dense = kernel(X, X), np.diag(V) if V.ndim == 1 else V
    path = ExactSolver(V, Y, groups, PENALTIES).solve(K)
    tolerance = 1e-3 if kind == "invariants" else 1e-6
    for penalty, A, c, held_out in zip(PENALTIES, *path, strict=True):
        expected_A, expected_c = stationary_point(K, dense, Y, penalty)
        assert_allclose(K @ A + c, K @ expected_A + expected_c, atol=tolerance)
        assert_allclose(A.sum(axis=0), 0, atol=tolerance)
        assert_allclose(held_out, refitted(K, dense, Y, penalty, groups), atol=tolerance)
        assert_allclose(held_out.sum(axis=1), 1, atol=tolerance)


@pytest.mark.parametrize("groups", GROUPINGS.values(), ids=GROUPINGS)
def test_one_factorisation_per_penalty_equals_refits(rng, X, Y, groups):
    K, weights = RBF(X, X), rng.uniform(0.2, 3, N)
    for penalty in PENALTIES:
        (A,), (c,), (held_out,) = CholeskySolver(weights, Y, groups).solve(K, penalty)
        expected_A, expected_c = stationary_point(K, np.diag(weights), Y, penalty)
        assert_allclose(K @ A + c, K @ expected_A + expected_c, atol=1e-8)
        assert_allclose(held_out, refitted(K, np.diag(weights), Y, penalty, groups), atol=1e-7)


@pytest.mark.parametrize("penalty", [1.0, 0.01])
def test_single_precision_moves_the_scores_little(rng, monkeypatch, penalty):
    X = rng.normal(size=(500, 2)).round(1)
    K, Y = RBF(X, X), 1.0 * (X[:, :1] > rng.normal(size=(500, 1)))
    solver = CholeskySolver(rng.uniform(1, 3, 500), Y, np.arange(500) // 2)
    single = solver.solve(K, penalty)
    monkeypatch.setattr("fewrows.vmatrix.cholesky_path._MAX_CONDITION", 0)
    double = solver.solve(K, penalty)
    assert 0 < np.abs(single.held_out - double.held_out).max() < 2e-3
    assert_allclose(K @ single.coefficients, K @ double.coefficients, atol=2e-3)


def test_the_hat_matrix_shortcut_is_wrong_for_a_full_v(X, Y):
    K, V = RBF(X, X), shrunk_v(X)
    A, c = stationary_point(K, V, np.eye(N), 0.1)
    hat = K @ A + c
    shortcut = Y - (Y - hat @ Y) / (1 - np.diag(hat))[:, None]
    assert np.abs(shortcut - refitted(K, V, Y, 0.1, np.arange(N))).max() > 0.05


@given(st.lists(st.integers(0, 6), min_size=12, max_size=12), st.sampled_from([None, 5]))
def test_a_groups_labels_never_reach_its_own_scores(others, n_landmarks):
    rng = np.random.default_rng(0)
    groups, X = np.r_[0, 1, others], rng.normal(size=(14, 3))
    V, landmarks = (np.ones(14), np.arange(n_landmarks)) if n_landmarks else (shrunk_v(X), None)
    Y = np.eye(2)[rng.integers(2, size=14)]
    flipped = np.where(groups[:, None] == 0, 1 - Y, Y)
    before, after = (
        whole_path(PathSolver(V, labels, groups, landmarks), X, RBF)[1].held_out
        for labels in (Y, flipped)
    )
    assert_allclose(before[:, groups == 0], after[:, groups == 0], atol=1e-7)
    assert np.abs(before - after).max() > 1e-3


@pytest.mark.parametrize("groups", GROUPINGS.values(), ids=GROUPINGS)
def test_the_low_rank_path_equals_ridge_refits_on_nystrom_features(rng, X, Y, groups):
    weights, landmarks = rng.uniform(0.2, 3, N), np.arange(0, N, 3)
    rows, path = whole_path(PathSolver(weights, Y, groups, landmarks), X, RBF)
    features = RBF(X, rows) @ np.linalg.inv(np.linalg.cholesky(RBF(rows, rows))).T
    for penalty, A, c, held_out in zip(PENALTIES, *path, strict=True):
        ridge = Ridge(penalty).fit(features, Y, weights)
        assert_allclose(RBF(X, rows) @ A + c, ridge.predict(features), atol=1e-6)
        for group in np.unique(groups):
            rest = groups != group
            ridge.fit(features[rest], Y[rest], weights[rest])
            assert_allclose(held_out[~rest], ridge.predict(features[~rest]), atol=1e-5)


def test_a_linear_kernel_on_few_columns_is_solved_exactly_in_the_columns(X, Y):
    kernel, groups = Kernel("linear", 0.2), GROUPINGS["mixed"]
    rows, path = whole_path(PathSolver(np.ones(N), Y, groups), X, kernel)
    assert len(rows) == X.shape[1]
    for penalty, held_out in zip(PENALTIES, path.held_out, strict=True):
        assert_allclose(held_out, refitted(kernel(X, X), np.eye(N), Y, penalty, groups), atol=1e-7)


def test_manhattan_distances_are_exact_when_only_the_training_columns_are_binary(rng):
    A, B = 3 * rng.normal(size=(5, 4)), rng.normal(size=(7, 4))
    B[:, 1:3] = B[:, 1:3] > 0
    assert_allclose(manhattan_distances(A, B), cdist(A, B, "cityblock"))


@pytest.mark.parametrize(("name", "metric"), [("rbf", "sqeuclidean"), ("laplacian", "cityblock")])
def test_unit_gamma_inverts_the_mean_distance(rng, X, name, metric):
    counts = rng.integers(1, 4, N)
    repeated = np.repeat(X, counts, axis=0)
    assert 1 / unit_gamma(name, X, counts) == pytest.approx(cdist(*[repeated] * 2, metric).mean())


def test_calibrated_losses_match_a_scalar_search(rng, Y):
    scores = np.array([signal * Y + 0.3 * rng.normal(size=Y.shape) for signal in (-1, 0.2, 1)])
    targets, weights = 0.94 * Y + 0.02, rng.uniform(0.5, 2, N)
    losses = calibrated_losses(scores, targets, weights)
    for S, (slope,), (loss,) in zip(scores, losses.slopes, losses.totals(weights), strict=True):
        best = minimize_scalar(
            lambda a, S=S: (a - 4) ** 2 / 32 - weights @ (targets * log_softmax(a * S, 1)).sum(1),
            bounds=(0.5, 50),
        )
        assert (slope, loss) == pytest.approx((best.x, best.fun), rel=1e-4)


def test_the_stack_matches_a_convex_solver(rng):
    errors, weights = rng.normal(size=(N, 4)) + rng.normal(size=(N, 1)), rng.uniform(1, 2, N)
    errors[:, 3] = 3 * errors[:, 0]
    prior, shares = np.array([0.7, 0.2, 0.1, 0]), cp.Variable(4, nonneg=True)
    variance = np.average(errors**2, axis=0, weights=weights).min()
    loss = weights @ (errors @ shares) ** 2 + 5 * variance * cp.sum_squares(shares - prior)
    cp.Problem(cp.Minimize(loss), [cp.sum(shares) == 1]).solve()
    criterion = SquaredError(np.zeros((N, 1)), weights)
    found = criterion.combine(errors.T[:, :, None], prior[:, None], weights)
    assert_allclose(found[:, 0], shares.value, atol=1e-5)


def test_the_matern_kernel_matches_scikit_learn(X):
    assert_allclose(Kernel("matern", 0.25)(X, X[:5]), Matern(2.0, nu=1.5)(X, X[:5]))


def test_the_column_scales_likelihood_is_the_normal_density_and_has_its_gradient(rng, X):
    Y, weights = rng.normal(size=(N, 2)), rng.uniform(1, 2, N)

    def by_density(logs):
        K = Matern(np.exp(-logs[:-2] - logs[-2]), nu=1.5)(X)
        C = K + 1 + np.diag(np.exp(logs[-1]) / weights + 1e-6)
        fits = [multivariate_normal(cov=C * (y @ np.linalg.solve(C, y)) / N).logpdf(y) for y in Y.T]
        return -np.mean(fits) - N / 2 * np.log(2 * np.pi * np.e / N)

    logs = rng.normal(-0.5, 0.3, 6)
    value, gradient = cost_of_scales(logs, X, Y, weights)
    assert value == pytest.approx(by_density(logs))
    assert_allclose(gradient, approx_fprime(logs, by_density), atol=1e-4)

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from fewrows import EpsilonVSVC, VMatrixClassifierCV, v_accuracy_score, v_matrix, v_vector

KERNELS = ["step", "gaussian"]
MEASURES = ["empirical", "uniform", "normal"]
FORMS = ["additive", "product"]
SIGMA = 0.7


def G(kernel, gaps):
    return 1.0 * (gaps >= 0) if kernel == "step" else np.exp(-(gaps**2) / (2 * SIGMA**2))


def distribution(measure, column):
    if measure == "normal":
        return stats.norm(column.mean(), column.std())
    gap = np.ptp(column) / (len(column) - 1)
    return stats.uniform(column.min() - gap, np.ptp(column) + 2 * gap)


def integrate(kernel, law, *centers):
    low, high = law.ppf([1e-14, 1 - 1e-14])
    return quad(
        lambda t: law.pdf(t) * G(kernel, t - np.array(centers)).prod(),
        low,
        high,
        points=np.clip(centers, low, high),
    )[0]


def unit_diagonal_mean(V):
    return V / np.diag(V).mean()


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("measure", ["uniform", "normal"])
def test_closed_forms_match_quadrature_inside_and_outside_the_support(rng, kernel, measure):
    X = np.array([[-3.0, 0.3], [0.1, -0.8], [0.4, 0.1], [2.5, -0.2]])
    reference = rng.uniform(-1, 1, (12, 2)) * [1, 2]
    laws = [distribution(measure, column) for column in reference.T]
    columns = list(zip(laws, X.T, strict=True))
    V = np.array([[[integrate(kernel, mu, a, b) for a in x] for b in x] for mu, x in columns])
    v = np.array([[integrate(kernel, mu, a) for a in x] for mu, x in columns])
    for form, combine in [("additive", np.mean), ("product", np.prod)]:
        options = (X, kernel, measure, form, reference)
        expected = unit_diagonal_mean(combine(V, axis=0))
        assert_allclose(v_matrix(*options, bandwidth=SIGMA), expected, atol=1e-7)
        expected = combine(v, axis=0) / combine(v, axis=0).mean()
        assert_allclose(v_vector(*options, bandwidth=SIGMA), expected, atol=1e-7)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("form", FORMS)
def test_the_quadratic_form_is_the_mean_squared_smoothed_residual(rng, kernel, form):
    X, points = rng.normal(size=(9, 3)).round(), rng.normal(1, size=(40, 3)).round()
    terms = G(kernel, points[:, None] - X)
    smoother = terms.prod(axis=2) if form == "product" else np.vstack(terms.transpose(2, 0, 1))
    options = (X, kernel, "empirical", form, points)
    for r in rng.normal(size=(60, 9)):
        integral = np.sum((smoother @ r) ** 2) / np.mean(np.sum(smoother**2, axis=0))
        assert r @ v_matrix(*options, bandwidth=SIGMA) @ r == pytest.approx(integral)
    assert_allclose(v_vector(*options, bandwidth=SIGMA), smoother.mean(0) / smoother.mean())


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_product_matches_monte_carlo(rng, kernel):
    X = rng.normal(size=(6, 3))
    draws = rng.normal(X.mean(axis=0), X.std(axis=0), (200_000, 3))
    smoother = G(kernel, draws[:, None] - X).prod(axis=2)
    V = v_matrix(X, kernel, "normal", "product", bandwidth=SIGMA)
    assert_allclose(V, unit_diagonal_mean(smoother.T @ smoother), atol=0.03)


@pytest.mark.parametrize("measure", ["uniform", "normal"])
@pytest.mark.parametrize("form", FORMS)
def test_two_sided_steps_sum_every_direction(rng, measure, form):
    X = rng.normal(size=(7, 2))
    laws = [distribution(measure, column) for column in X.T]
    F = np.column_stack([law.cdf(x) for law, x in zip(laws, X.T, strict=True)])
    up, down = 1 - np.maximum(F[:, None], F), np.minimum(F[:, None], F)
    combine = np.add if form == "additive" else np.multiply
    total = sum(combine(a[..., 0], b[..., 1]) for a, b in itertools.product([up, down], repeat=2))
    V = v_matrix(X, "step", measure, form, two_sided=True)
    assert_allclose(V, unit_diagonal_mean(total))


def test_two_sided_empirical_steps_use_mid_ranks_and_ignore_signs(rng):
    X = rng.integers(4, size=(15, 3)) * 1.0
    u = stats.rankdata(X, axis=0) / len(X)
    expected = 1 - np.abs(u[:, None] - u).mean(axis=2)
    assert_allclose(v_matrix(X, two_sided=True), expected)
    assert_allclose(v_matrix(X * [1, -1, 5], two_sided=True), expected)


@given(
    arrays(float, st.tuples(st.integers(1, 8), st.integers(1, 3)), elements=st.integers(-3, 3)),
    st.sampled_from(KERNELS),
    st.sampled_from(MEASURES),
    st.sampled_from(FORMS),
    st.booleans(),
)
def test_any_v_matrix_is_a_normalised_gram_matrix(X, kernel, measure, form, two_sided):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        V = v_matrix(X, kernel, measure, form, two_sided=two_sided)
    assert_allclose(V, V.T, atol=1e-12)
    assert np.diag(V).mean() == pytest.approx(1)
    assert np.linalg.eigvalsh(V).min() > -1e-9


@pytest.mark.parametrize("function", [v_matrix, v_vector])
def test_a_wide_product_stays_finite_and_warns(rng, function):
    with pytest.warns(UserWarning, match=r"effective sample size is 1\.\d of 30.*additive"):
        result = function(rng.normal(size=(30, 2000)), "step", "uniform", "product")
    assert np.isfinite(result).all()
    assert result.max() > 1


def test_a_product_that_is_the_identity_warns(rng):
    with pytest.warns(UserWarning, match="identity.*additive"):
        assert_allclose(v_matrix(rng.normal(size=(30, 40)), form="product"), np.eye(30))


@pytest.mark.filterwarnings("error")
def test_a_healthy_product_is_silent_and_weighs_the_largest_row(rng):
    assert np.diag(v_matrix(rng.normal(size=(100, 2)), "step", "uniform", "product")).min() > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "box"}, "kernel must be"),
        ({"measure": "flat"}, "measure must be"),
        ({"form": "sum"}, "form must be"),
        ({"bandwidth": np.nan}, "bandwidth must be"),
        ({"reference": [[1.0]]}, "reference has 1 columns"),
        ({"reference": pd.DataFrame({"b": [1.0], "a": [2.0]})}, "same order"),
        ({"reference": [[-9.0, -9.0]]}, "zero weight"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        v_matrix(pd.DataFrame({"a": [0.0, 1.0], "b": [2.0, 3.0]}), **options)


def test_v_accuracy_weighs_rows_by_their_neighbours_and_is_a_scorer(rng):
    X = rng.normal(size=(60, 2))
    y = np.where(X[:, 0] + rng.normal(size=60) > 0, "yes", "no")
    model = LogisticRegression().fit(X, y)
    Z = stats.zscore(X)
    v = np.exp(-np.sum((Z[:, None] - Z) ** 2, axis=2)).sum(axis=0)  # σ² = 2 / 4
    expected = np.average(model.predict(X) == y, weights=v)
    assert v_accuracy_score(model, X, y) == pytest.approx(expected)
    assert 0.5 < cross_val_score(model, X, y, scoring=v_accuracy_score).mean() < 1


def laplace(gaps):
    return np.exp(-np.abs(gaps))


@pytest.mark.parametrize("kernel", [*KERNELS, laplace])
def test_any_kernel_and_any_distributions_match_scipys_own_integrals(kernel):
    X = np.array([[0.5, 1.0], [2.0, 3.0], [4.0, 2.5]])
    laws = [stats.gamma(2), stats.poisson(2)]

    def expect(law, *centers):
        def integrand(t):
            gaps = np.subtract.outer(t, centers)
            return (laplace(gaps / SIGMA) if callable(kernel) else G(kernel, gaps)).prod(axis=-1)

        if hasattr(law, "pmf"):
            return law.pmf(np.arange(40)) @ integrand(np.arange(40))
        return quad(lambda t: t * np.exp(-t) * integrand(t), 0, 40, points=centers)[0]

    columns = list(zip(laws, X.T, strict=True))
    V = np.array([[[expect(mu, a, b) for a in x] for b in x] for mu, x in columns])
    v = np.array([[expect(mu, a) for a in x] for mu, x in columns])
    tolerance = 1e-7 if kernel == "step" else 1e-2
    for form, combine in [("additive", np.mean), ("product", np.prod)]:
        actual = v_matrix(X, kernel, laws, form, bandwidth=SIGMA)
        assert_allclose(actual, unit_diagonal_mean(combine(V, axis=0)), rtol=tolerance)
        actual = v_vector(X, kernel, laws, form, bandwidth=SIGMA)
        assert_allclose(actual, combine(v, axis=0) / combine(v, axis=0).mean(), rtol=tolerance)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("weights", [v_matrix, v_vector])
def test_a_function_gives_what_the_named_kernel_does(rng, measure, form, weights):
    X = rng.normal(size=(8, 2))
    expected = weights(X, "gaussian", measure, form, bandwidth=SIGMA)
    assert_allclose(weights(X, lambda u: G("gaussian", u), measure, form), expected, atol=1e-7)


@pytest.mark.skipif(not hasattr(stats, "Normal"), reason="new in SciPy 1.15")
@pytest.mark.parametrize("kernel", KERNELS)
def test_scipys_newer_distributions_serve_too(rng, kernel):
    X = rng.normal(size=(6, 2))
    assert_allclose(v_matrix(X, kernel, stats.Normal()), v_matrix(X, kernel, stats.norm()))


def test_a_multivariate_distribution_keeps_its_dependence(rng):
    X, law = rng.normal(size=(5, 2)), stats.multivariate_normal(cov=[[1, 0.9], [0.9, 1]])
    above = law.cdf(-X)
    assert_allclose(v_vector(X, "step", law, "product"), above / above.mean(), atol=0.04)


@pytest.mark.filterwarnings("ignore:The product")
@pytest.mark.parametrize("make", [VMatrixClassifierCV, lambda **v: EpsilonVSVC("fredholm", **v)])
def test_estimators_take_a_function_and_a_distribution_of_z_scores(rng, make):
    X = rng.normal(50, 10, size=(40, 2))
    y = X[:, 0] + rng.normal(0, 5, 40) > 50
    named = make(v_kernel="gaussian", measure="normal", bandwidth=SIGMA).fit(X, y)
    own = make(v_kernel=lambda u: G("gaussian", u), measure=stats.norm()).fit(X, y)
    assert_allclose(own.predict_proba(X), named.predict_proba(X), atol=1e-3)
    with pytest.warns(UserWarning, match="z-scores"):
        make(v_kernel=laplace, measure=stats.norm(50, 10)).fit(X, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": np.sin}, "0 or more"),
        ({"kernel": np.linalg.norm}, "each gap"),
        ({"measure": [stats.norm()]}, "1 columns, but there are 2"),
        ({"measure": stats.dirichlet([1, 1, 1])}, "3 columns, but there are 2"),
        ({"measure": stats.norm(0, -1)}, "impossible"),
        ({"measure": stats.norm(), "reference": np.eye(2)}, "give one"),
        ({"measure": 3}, "SciPy distribution"),
    ],
)
def test_a_kernel_or_measure_that_cannot_serve_is_explained(options, message):
    with pytest.raises(ValueError, match=message):
        v_matrix(np.eye(2), **options)

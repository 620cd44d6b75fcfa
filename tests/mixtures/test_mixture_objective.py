import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_expit, log_softmax, logsumexp
from scipy.stats import norm

from fewrows.mixtures.compiled import _exp, factored_objective
from fewrows.mixtures.factored import factorize
from fewrows.mixtures.model import Mixture
from fewrows.mixtures.penalties import NORMS
from fewrows.mixtures.problem import UNFROZEN, Strengths

FAMILIES = pytest.mark.parametrize("n_classes", [2, 3, 0])


def plain_smooth_part(problem, mixture, frozen):
    rows, K = problem.rows, mixture.n_experts
    y = rows.targets[:, None]
    logits = rows.features @ mixture.coef.T + mixture.intercept
    outputs, s = logits[:, K:], mixture.log_variances
    if problem.n_classes == 0:
        log_fits = norm.logpdf(y, outputs, np.exp(s / 2))
    elif problem.n_classes == 2:
        log_fits = log_expit((2 * y - 1) * outputs)
    else:
        log_proba = log_softmax(outputs.reshape(len(y), K, -1), axis=2)
        log_fits = log_proba[np.arange(len(y)), :, y[:, 0].astype(int)]
    joint = log_softmax(logits[:, :K], axis=1) + log_fits
    per_row = (frozen * joint).sum(axis=1) if len(frozen) else logsumexp(joint, axis=1)
    priors = problem.intercept_ridge * np.sum(mixture.intercept**2) / 2
    return priors + rows.variance_prior * np.sum(s + np.exp(-s) - 1) - rows.weights @ per_row


def central_differences(function, x, step=1e-5):
    return np.array([function(x + e) - function(x - e) for e in step * np.eye(len(x))]) / (2 * step)


def test_polynomial_exponential_keeps_its_stated_accuracy():
    for limit, tolerance in ((20, 1e-12), (200, 1e-5)):
        x = np.linspace(-limit, limit, 1001)
        np.testing.assert_allclose([_exp(value) for value in x], np.exp(x), rtol=tolerance)


@FAMILIES
@pytest.mark.parametrize("freeze", [False, True])
def test_loss_and_gradient_match_the_plain_formula(problem_of, mixture_for, rng, n_classes, freeze):
    problem = problem_of(n_classes)
    mixture = mixture_for(problem)
    frozen = rng.dirichlet(np.ones(3), 60) if freeze else UNFROZEN

    def flat(m):
        return np.concatenate([m.coef, m.intercept, m.log_variances], axis=None)

    def plain(x):
        coef, intercept, s = np.split(x, np.cumsum([mixture.coef.size, len(mixture.coef)]))
        return plain_smooth_part(problem, Mixture(3, coef.reshape(-1, 5), intercept, s), frozen)

    value, gradient, alpha = problem.smooth_part(mixture, frozen)
    assert value == pytest.approx(plain(flat(mixture)), abs=1e-10)
    np.testing.assert_allclose(flat(gradient), central_differences(plain, flat(mixture)), atol=1e-7)
    np.testing.assert_allclose(alpha.sum(axis=1), 1)


@FAMILIES
def test_factored_objective_is_j_over_several_blocks(problem_of, mixture_for, rng, n_classes):
    problem = problem_of(n_classes, n_rows=600)
    mixture, strengths = mixture_for(problem), Strengths(0.1, 0.2)
    theta, factoring = factorize(problem, mixture, strengths, None, rng)

    def evaluate(x):
        return factored_objective(x, problem.rows, UNFROZEN, factoring, np.zeros(0))

    value, gradient = evaluate(theta)
    expected = plain_smooth_part(problem, mixture, UNFROZEN) + problem.penalty(mixture, strengths)
    assert value == pytest.approx(expected, abs=1e-10)
    differences = central_differences(lambda x: evaluate(x)[0], theta)
    np.testing.assert_allclose(gradient, differences * factoring.free, atol=1e-6)


@FAMILIES
def test_huge_logits_stay_finite(problem_of, mixture_for, n_classes):
    problem = problem_of(n_classes)
    value, gradient, _ = problem.smooth_part(mixture_for(problem, size=1000.0))
    assert np.isfinite(np.r_[value, gradient.coef.ravel(), gradient.log_variances]).all()


@given(st.integers(1, 7), st.integers(1, 7), st.floats(0, 4), st.integers(0, 99))
def test_gram_thresholding_equals_a_full_svd(height, width, threshold, seed):
    W = np.random.default_rng(seed).normal(size=(height, width))
    U, s, Vt = np.linalg.svd(W, full_matrices=False)
    expected = (U * np.maximum(s - threshold, 0)) @ Vt
    np.testing.assert_allclose(NORMS["trace"].shrink(W, threshold), expected, atol=1e-9)


@given(st.sampled_from(list(NORMS)), st.floats(0.01, 4), st.integers(0, 99))
def test_shrinking_meets_the_optimality_conditions(name, threshold, seed):
    size, dual, shrink = NORMS[name]
    W = np.random.default_rng(seed).normal(size=(4, 6))
    shrunk = shrink(W, threshold)
    assert dual(W - shrunk) <= threshold + 1e-9
    assert np.vdot(W - shrunk, shrunk) == pytest.approx(threshold * size(shrunk), abs=1e-9)

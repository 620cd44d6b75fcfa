import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis

from fewrows.numerics.domain import fit_domain


def fit(X, groups=None):
    return fit_domain(X, np.arange(X.shape[1]), np.median(X, axis=0), groups)


def test_with_enough_rows_the_distance_is_that_of_mahalanobis(rng):
    X = rng.normal(size=(200, 4)) @ np.triu(np.ones((4, 4))) * [1, 10, 100, 1e-3]
    precision = np.linalg.inv(np.cov(X.T, bias=True))
    expected = [mahalanobis(row, X.mean(axis=0), precision) for row in X[:20]]
    np.testing.assert_allclose(fit(X).distance(X[:20]), expected, rtol=0.03)


@pytest.mark.parametrize("shape", [(30, 1), (30, 8), (40, 300), (500, 20)])
@pytest.mark.parametrize("law", ["normal", "exponential"])
def test_few_ordinary_rows_are_far(rng, shape, law):
    shares = []
    for _ in range(8):
        domain = fit(getattr(rng, law)(size=shape))
        shares.append(domain.distance(getattr(rng, law)(size=(500, shape[1]))) > domain.far)
    assert np.mean(shares) < (0.01 if law == "normal" else 0.04)


def test_new_subjects_are_not_far_from_a_table_of_replicates(rng):
    subjects = np.arange(60) // 4
    X = rng.normal(size=(15, 40))[subjects] + 0.05 * rng.normal(size=(60, 40))
    domain = fit(X, subjects)
    assert np.mean(domain.distance(rng.normal(size=(200, 40))) > domain.far) < 0.01


def test_a_wide_table_cannot_be_rebuilt_from_its_axes(rng):
    assert len(fit(rng.normal(size=(25, 80))).axes) <= 5

import numpy as np
import pytest

from fewrows.mixtures.model import Mixture
from fewrows.mixtures.problem import Examples, make_problem


@pytest.fixture
def problem_of(rng):
    """Build a small problem whose target depends on |x0|; n_classes=0 gives a response."""

    def build(n_classes=2, penalty="trace", n_rows=60, n_features=5):
        X = rng.normal(size=(n_rows, n_features))
        y = np.abs(X[:, 0]) + 0.5 * X[:, 1] + 0.3 * rng.normal(size=n_rows)
        if n_classes:
            y = np.digitize(y, np.quantile(y, np.arange(1, n_classes) / n_classes)).astype(float)
        else:
            y = (y - y.mean()) / y.std()
        weights = rng.choice([1.0, 1.0, 1.0, 2.5], n_rows)
        return make_problem(Examples(X, y, weights, n_classes, np.arange(n_rows)), penalty, None, 0)

    return build


@pytest.fixture
def mixture_for(rng):
    def build(problem, n_experts=3, size=0.5):
        n_logits = n_experts * (1 + problem.n_outputs)
        return Mixture(
            n_experts,
            size * rng.normal(size=(n_logits, problem.rows.features.shape[1])),
            size * rng.normal(size=n_logits),
            0.5 * rng.normal(size=0 if problem.n_classes else n_experts),
        )

    return build

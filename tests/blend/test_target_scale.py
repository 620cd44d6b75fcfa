import numpy as np
import pytest
from scipy.stats import norm

from fewrows.blend.target_scale import TargetScale, choose_scale
from fewrows.core.training import TrainingRows


def test_the_square_root_comes_back_to_the_mean_of_any_distribution(rng):
    counts = rng.poisson(2.0, 500)
    roots = np.sqrt(counts)
    assert TargetScale(2, roots.std()).mean(roots.mean()) == pytest.approx(counts.mean())


def test_the_fourth_root_comes_back_to_the_mean_for_normal_errors():
    assert TargetScale(4, 0.7).mean(np.array(1.5)) == pytest.approx(norm(1.5, 0.7).moment(4))


@pytest.mark.parametrize(
    ("power", "shift", "root"), [(1, 0, 1), (2, 0, 2), (4, 0, 4), (4, -100, 1)]
)
def test_the_root_that_makes_the_target_linear_is_found(rng, power, shift, root):
    X = rng.gamma(3, size=(300, 2))
    y = (1 + X.sum(axis=1) + rng.normal(0, 0.1, 300)) ** power + shift
    assert choose_scale(TrainingRows(X, y, np.ones(300), None, 0), 0).root == root

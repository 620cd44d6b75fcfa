import io

import numpy as np
import pytest
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from sklearn.exceptions import NotFittedError

from fewrows import (
    DeepBoostClassifier,
    DeepBoostRanker,
    MixtureOfExpertsClassifier,
    plot_complexity,
    plot_margins,
    plot_shared_features,
)


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def ring(rng):
    X = rng.normal(size=(150, 2))
    return X, np.where(np.hypot(*X.T) < 1.1, "$\\in", "_out$")


def test_margins_are_drawn_as_their_distribution(ring, ax):
    model = DeepBoostClassifier(n_rounds=10).fit(*ring)
    x, share = plot_margins(model, *ring, ax).lines[0].get_data()
    margins, x = model.margins(*ring), np.array(x)[:, None]
    np.testing.assert_allclose(share[::2], (margins < x[::2]).mean(axis=1))
    np.testing.assert_allclose(share[1::2], (margins <= x[1::2]).mean(axis=1))


@pytest.mark.parametrize(
    ("model", "axis"),
    [
        (DeepBoostRanker(n_rounds=10), "Splits"),
        (DeepBoostClassifier(base="monomials", n_rounds=10), "Degree"),
        (DeepBoostClassifier(l1_penalty=1e6), "Splits"),
    ],
)
def test_a_bar_stands_for_each_size(ring, ax, model, axis):
    plot_complexity(model.fit(*ring), ax)
    bars = {round(bar.get_center()[0]): bar.get_height() for bar in ax.patches}
    assert bars == pytest.approx(model.weight_by_complexity_)
    assert ax.get_xlabel().startswith(axis)


def test_the_boundary_lies_where_the_model_is_undecided(ring, ax):
    X, y = ring
    model = MixtureOfExpertsClassifier().fit(X, y)
    plot_shared_features(model, X, y, ax)
    for line, label in zip(ax.lines, model.classes_, strict=True):
        np.testing.assert_allclose(line.get_xydata(), model.transform(X[y == label]))
    outline = next(c for c in ax.collections if isinstance(c, ContourSet) and not c.filled)
    # With two columns the plane is the whole space, so its points map back to rows.
    to_rows = np.linalg.lstsq(np.insert(model.transform(X), 2, 1, axis=1), X)[0]
    rows = np.insert(outline.get_paths()[0].vertices, 2, 1, axis=1) @ to_rows
    np.testing.assert_allclose(model.predict_proba(rows), 0.5, atol=0.02)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["$\\in", "_out$"]
    ax.figure.savefig(io.BytesIO())


def test_one_shared_feature_is_enough(ring, ax):
    X, y = ring[0][:, :1], ring[1]
    plot_shared_features(MixtureOfExpertsClassifier().fit(X, y), X, y, ax)
    assert sum(len(line.get_xdata()) for line in ax.lines) == len(X)
    assert not len(ax.get_yticks())


def test_a_blend_is_drawn_from_its_raw_table_and_labels(awkward, ax):
    model, codes = awkward.model, np.unique(awkward.y, return_inverse=True)[1]
    margins = model.members_["deepboost"].margins(model.encoder_.transform(awkward.X), codes)
    drawn = plot_margins(model, awkward.X, awkward.y, ax).lines[0].get_xdata()
    assert set(drawn) == set(margins)


def test_mistakes_are_named(ring, ax):
    X, y = ring
    with pytest.raises(NotFittedError):
        plot_complexity(DeepBoostClassifier(), ax)
    with pytest.raises(ValueError, match="needs a DeepBoostClassifier"):
        plot_margins(DeepBoostRanker(n_rounds=2).fit(X, y), X, y, ax)
    model = DeepBoostClassifier(n_rounds=2).fit(X, y)
    with pytest.raises(ValueError, match="needs a mixture-of-experts classifier"):
        plot_shared_features(model, X, y, ax)
    with pytest.raises(ValueError, match="y holds 'other'"):
        plot_margins(model, X, ["other"] * len(X), ax)

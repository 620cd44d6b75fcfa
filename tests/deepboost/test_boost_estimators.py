import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, load_wine, make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from fewrows import DeepBoostClassifier, DeepBoostRanker
from tests.deepboost.oracles import complexity, grid_table, one_model

LOSSES = ["logistic", "exponential", "hinge"]
BASES = ["trees", "stumps", "stump_pairs", "monomials"]


def quick(**options):
    return DeepBoostClassifier(**{"n_bags": 3, "n_rounds": 15} | options)


@pytest.mark.parametrize("counts", [(9, 1), (6, 3, 1)], ids=str)
@pytest.mark.parametrize(
    "options",
    [{"loss": "exponential"}, {"loss": "logistic"}, {"loss": "logistic", "margin_offset": True}],
    ids=str,
)
def test_the_link_gives_the_class_shares_at_the_optimum(options, counts):
    y = np.repeat(np.arange(len(counts)), counts)
    X, y = np.repeat([[0.0], [1.0]], 10, axis=0), np.r_[y, y.max() - y]
    model = one_model(complexity_penalty=0, n_rounds=3000, **options).fit(X, y)
    shares = np.divide(counts, 10)
    np.testing.assert_allclose(model.predict_proba([[0], [1]]), [shares, shares[::-1]], atol=1e-4)


def test_the_offset_has_its_own_link():
    X, y = grid_table()
    model = quick(margin_offset=True).fit(X, y)
    up, down = expit(1 + model.decision_function(X)), expit(1 - model.decision_function(X))
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], up / (up + down))


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.filterwarnings("error")
class TestEveryLossAndFamily:
    @pytest.mark.parametrize("fit_intercept", [True, False])
    def test_an_emptied_model_predicts_the_class_shares(self, loss, base, fit_intercept):
        X, y = grid_table()[0], np.repeat([0, 1], [10, 30])
        options = {"loss": loss, "base": base, "fit_intercept": fit_intercept}
        for model in quick(l1_penalty=1e9, **options).fit(X, y), quick(**options).fit(0 * X, y):
            np.testing.assert_allclose(model.predict_proba(X), [[0.25, 0.75]] * 40)

    def test_separable_rows_give_finite_probabilities(self, loss, base):
        X, y = np.arange(20.0)[:, None], np.repeat([0, 1], 10)
        model = one_model(loss=loss, base=base, complexity_penalty=0, n_rounds=300).fit(X, y)
        assert np.isfinite(model.decision_function(X)).all()
        assert model.predict(X).tolist() == y.tolist()

    def test_whole_weights_equal_repeated_rows(self, loss, base):
        (X, y), counts = grid_table(3, n_values=50), np.arange(40) % 3
        weighted = quick(loss=loss, base=base, max_bins=8).fit(X, y, counts)
        repeated = quick(loss=loss, base=base, max_bins=8).fit(
            X.repeat(counts, 0), y.repeat(counts)
        )
        np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-7)

    def test_it_learns_three_classes_and_its_last_stage_is_the_model(self, loss, base):
        X, y = load_wine(return_X_y=True)
        model = quick(loss=loss, base=base, n_bags=2, n_rounds=25).fit(X[::2], y[::2])
        assert model.score(X[1::2], y[1::2]) > 0.85
        *_, last = model.staged_predict_proba(X)
        np.testing.assert_allclose(last, model.predict_proba(X), atol=1e-10)
        np.testing.assert_array_equal(list(model.staged_predict(X))[-1], model.predict(X))
        np.testing.assert_array_equal(model.decision_function(X).argmax(axis=1), model.predict(X))


@pytest.mark.parametrize("loss", ["logistic", "exponential"])
def test_swapping_the_labels_negates_the_score(loss):
    X, y = grid_table(n_rows=80, n_values=9)
    weights = 1 + np.random.default_rng(0).random(80)
    f, g = (one_model(loss=loss).fit(X, z, weights).decision_function(X) for z in (y, 1 - y))
    np.testing.assert_allclose(f, -g, atol=1e-8)


def test_the_exponential_loss_keeps_both_classes_on_noisy_rows(rng):
    X = rng.normal(size=(1500, 8))
    y = X[:, 0] + X[:, 1] + rng.logistic(size=1500) > 1.2
    model = one_model(loss="exponential", complexity_penalty=1e-3, l1_penalty=1e-3, max_depth=3)
    model.fit(X[:700], y[:700])
    assert model.predict(X[700:]).mean() == pytest.approx(y.mean(), abs=0.1)


def test_the_defaults_are_accurate_on_a_real_table():
    X, y = load_breast_cancer(return_X_y=True)
    model = DeepBoostClassifier().fit(X[::2], y[::2])
    assert log_loss(y[1::2], model.predict_proba(X[1::2])) < 0.16
    assert DeepBoostRanker().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.98


@pytest.mark.parametrize("options", [{}, {"base": "monomials"}, {"loss": "hinge"}], ids=str)
def test_held_out_probabilities_know_nothing_of_a_rows_group(rng, options):
    groups = np.repeat(np.arange(60), 3)
    X, y = rng.normal(size=(60, 20))[groups] + rng.normal(0, 0.01, (180, 20)), groups % 2
    model = DeepBoostClassifier(n_folds=5, n_bags=5, n_rounds=40, **options)

    def accuracy(groups):
        return np.mean(model.fit(X, y, groups=groups).cv_proba_.argmax(axis=1) == y)

    assert accuracy(groups) < 0.62 < 0.7 < accuracy(None)
    assert not hasattr(quick().fit(X, y), "cv_proba_")


def test_the_bound_is_theorem_one_by_hand():
    X, y = grid_table(n_rows=400, n_columns=3)
    model = one_model(max_depth=2, n_rounds=10).fit(X, y)
    margins = (2 * y - 1) * model.decision_function(X) / np.abs(model.model_.alphas).sum()
    np.testing.assert_allclose(model.margins(X, y), margins)
    shares, log_p = model.weight_by_complexity_, np.log(4)  # Sizes 0 to 3.
    assert sum(shares.values()) == pytest.approx(1)
    terms = {
        "margin_loss": np.mean(margins <= 0.5),
        "complexity": 8 * sum(w * complexity("trees", size, 400, 3) for size, w in shares.items()),
        "families": 4 * np.sqrt(log_p / 400),
        "confidence": np.sqrt(np.ceil(16 * np.log(100 / log_p)) * log_p / 400 + np.log(20) / 800),
    }
    expected = {"rho": 0.5, **terms, "bound": sum(terms.values())}
    assert model.margin_bound(X, y, rho=0.5, delta=0.1) == pytest.approx(expected)
    best = model.margin_bound(X, y, delta=0.1)
    assert best == pytest.approx(model.margin_bound(X, y, rho=best["rho"], delta=0.1 / 20))
    with pytest.raises(ValueError, match="rho must exceed"):
        model.margin_bound(X, y, rho=0.01)


def test_the_bound_for_several_classes_pays_for_each_step_of_its_proof():
    X, y = grid_table(4, n_rows=400, n_columns=3)
    model = one_model(max_depth=2, n_rounds=10).fit(X, y)
    terms, log_p = model.margin_bound(X, y, rho=0.5, delta=0.1), np.log(4)
    f = model.decision_function(X) / np.abs(model.model_.alphas).sum()
    leads = [row[own] - np.delete(row, own).max() for row, own in zip(f, y, strict=True)]
    assert terms["margin_loss"] == np.mean(np.less_equal(leads, 0.5))
    shares = model.weight_by_complexity_
    mean_r = sum(w * complexity("trees", size, 400, 3) for size, w in shares.items())
    assert terms["complexity"] == pytest.approx(8 * 4 / 0.5 * mean_r)
    # The least number of draws at which Hoeffding's four tails fit within the term for them.
    n_draws = next(n for n in range(999) if 4 * np.exp(-n * 0.5**2 / 8) <= terms["families"])
    assert terms["confidence"] == pytest.approx(np.sqrt(n_draws * log_p / 400 + np.log(20) / 800))


def test_a_full_search_does_not_keep_finding_the_same_trees():
    X, y = make_classification(4000, 24, n_informative=10, flip_y=0.05, random_state=0)
    model = one_model(max_depth=3, learning_rate=0.5).fit(X[:1000], y[:1000])
    peer = HistGradientBoostingClassifier(max_depth=3).fit(X[:1000], y[:1000])
    assert len(model.model_.hypotheses) > 45
    assert model.score(X[1000:], y[1000:]) > peer.score(X[1000:], y[1000:]) - 0.01


def test_random_splits_tell_repeated_patterns_apart(rng):
    patterns, labels = rng.integers(0, 9, (120, 4)), rng.integers(0, 2, 120)
    X, y = patterns.repeat(5, axis=0), labels.repeat(5)
    shared, redrawn = (quick(max_depth=8, random_splits=flag).fit(X, y) for flag in (False, True))
    assert log_loss(y, redrawn.predict_proba(X)) < 0.7 * log_loss(y, shared.predict_proba(X))


@pytest.mark.parametrize("base", BASES)
def test_importances_find_the_column_that_matters(rng, base):
    X = rng.normal(size=(200, 5))
    importances = quick(base=base).fit(X, X[:, 3] > 0).feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert importances[3] > 0.7


def test_trees_print_with_names_thresholds_and_labels():
    model = one_model(n_rounds=1).fit(pd.DataFrame({"dose": [1, 2, 4, 5]}), list("aabb"))
    assert model.export_text().splitlines()[-2:] == [
        "    dose <= 3 or missing: a",
        "    dose > 3: b",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "hinge", "multiclass": "compsum"}, r"'compsum' .* loss='hinge'"),
        ({"base": "forest"}, "base must be one of"),
        ({"max_depth": 17}, "max_depth must be a whole number from 1 to 16"),
        ({"subsample": 0}, "subsample must be"),
        ({"complexity_penalty": "high"}, "complexity_penalty must be"),
        ({"l1_penalty": np.nan}, "l1_penalty must be"),
        ({"n_folds": 4}, "n_folds=4 needs a bag for each fold"),
    ],
)
def test_a_meaningless_option_is_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        quick(**options).fit(*grid_table(3))


def test_the_ranker_refuses_grades_whose_order_is_unknown():
    X, y = grid_table(3)
    with pytest.raises(ValueError, match="does not say their order"):
        DeepBoostRanker().fit(X, np.array(["low", "mid", "high"])[y])


@pytest.mark.parametrize("n_grades", [2, 4])
def test_the_rankers_score_is_the_share_of_pairs_in_order(n_grades):
    (X, y), weights = grid_table(n_grades), np.arange(40) % 3
    model = DeepBoostRanker(n_bags=2, n_rounds=10).fit(X, 10 * y)
    f = model.decision_function(X)
    pairs = np.outer(weights, weights) * (y[:, None] > y)
    expected = np.average((1 + np.sign(f[:, None] - f)) / 2, weights=pairs)
    assert 0.75 < model.score(X, 10 * y, weights) == pytest.approx(expected)


def test_a_row_of_zero_weight_keeps_its_place_among_the_held_out():
    X, y = load_wine(return_X_y=True)
    kept = np.arange(len(y)) % 4 > 0
    weighted = DeepBoostClassifier(n_bags=3, n_folds=3).fit(X, y, 1.0 * kept)
    without = DeepBoostClassifier(n_bags=3, n_folds=3).fit(X[kept], y[kept])
    np.testing.assert_allclose(weighted.cv_proba_[kept], without.cv_proba_)
    np.testing.assert_allclose(weighted.cv_proba_[~kept], without.predict_proba(X[~kept]))


@pytest.mark.parametrize("base", ["trees", "monomials"])
def test_the_typical_row_lies_amid_the_training_rows(rng, base):
    X = rng.normal([5, -100], [1, 10], (200, 2))
    row = quick(base=base).fit(X, X @ [10, 1] > -50)._typical_row()
    np.testing.assert_allclose(row, [5, -100], rtol=0.15)

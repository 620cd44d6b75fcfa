import numpy as np
import pytest

from fewrows import EquationClassifier, evaluate

ORDER = ["mild", "moderate", "grave", "fatal"]


@pytest.fixture(scope="module")
def result():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 2))
    y = np.array(ORDER)[np.digitize(2 * X[:, 0] + rng.logistic(size=120), [-2, 0, 2])]
    return evaluate(EquationClassifier(order=ORDER), X, y, n_repeats=1, importance=False)


def test_the_ranked_probability_score_is_the_mean_brier_score_of_the_cuts(result):
    rows, briers = result.predictions, []
    for cut in range(1, 4):
        above = rows[[f"p_{label}" for label in ORDER[cut:]]].sum(axis=1)
        briers.append(np.mean((above - rows["label"].isin(ORDER[cut:])) ** 2))
    assert result.summary.estimate["ranked_probability_score"] == pytest.approx(np.mean(briers))


def test_the_questions_are_cuts_with_the_most_even_first(result):
    asked = result.outcome.risks(result.y, result.held_out)
    assert asked[0].label == "grave or above"
    assert {risks.label for risks in asked} == {f"{label} or above" for label in ORDER[1:]}


def test_the_baseline_uses_the_order_too(result):
    assert result.baselines["logistic"].difference.estimate.abs().max() == 0

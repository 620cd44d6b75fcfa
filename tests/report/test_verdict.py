from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from fewrows import evaluate
from fewrows.evaluation.result import PermutationTest
from fewrows.report.verdict import evidence, headline, verdict
from fewrows.report.wording import difference, percent


def quickly(estimator, X, y):
    return evaluate(estimator, X, y, n_repeats=1, importance=False)


def test_it_gives_the_numbers_and_says_when_logistic_regression_is_as_good(binary):
    text, accuracy = verdict(binary), binary.summary.loc["accuracy"]
    assert text.startswith("The model beats guessing, but logistic regression is about as good.")
    assert f"{accuracy.estimate:.0%} of held-out rows" in text
    assert f"expect {accuracy.low:.0%} to {accuracy.high:.0%}" in text
    assert "p = 0.05." in text


def test_it_says_who_wins_where_that_is_clear(rng):
    X = rng.normal(size=(300, 4))
    crossed = quickly(KNeighborsClassifier(15), X[:, :2], X[:, 0] * X[:, 1] > 0)
    slanted = quickly(DecisionTreeClassifier(max_depth=1), X, X.sum(axis=1) + X[:, 0] > 0)
    assert headline(crossed) == "The model beats both guessing and logistic regression."
    assert headline(slanted) == "The model beats guessing, but logistic regression does better."


@pytest.mark.parametrize(("shape", "n_positive"), [((60, 300), 30), ((80, 5), 9), ((60, 5), 30)])
def test_noise_reads_as_noise(rng, shape, n_positive):
    for _ in range(3):
        y = np.arange(shape[0]) < n_positive
        text = verdict(quickly(LogisticRegression(), rng.normal(size=shape), y))
        assert "Do not rely on its predictions" in text
        assert not text.startswith("The model beats")


def test_a_failed_permutation_test_overrules_the_intervals(binary):
    failed = PermutationTest(0.8, np.linspace(0.4, 0.9, 99), "rows")
    assert evidence(binary) == "clear"
    assert evidence(replace(binary, permutation_test=failed)) == "weak"


def test_a_test_too_short_to_reach_five_percent_does_not(binary):
    short = PermutationTest(0.8, np.full(5, 0.5), "rows")
    assert evidence(replace(binary, permutation_test=short)) == "clear"


def test_rounding_never_claims_perfection_or_hides_a_sign():
    assert list(map(percent, [0, 0.001, 0.5, 0.999, 1])) == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [difference(value, "brier") for value in (-1e-5, -1e-17)] == ["−0.000", "+0.000"]

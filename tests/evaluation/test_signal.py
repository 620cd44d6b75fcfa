"""The signal test's level and power, with predictions that know nothing unless a test says so."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.neighbors import KNeighborsClassifier

from fewrows import EquationClassifier, EquationSurvival, evaluate
from fewrows.evaluation import signal
from tests.evaluation.plans import plan_of

OUTCOMES = {
    "number": (DummyRegressor(), np.exp),
    "classes": (DummyClassifier(), lambda z: z > 0.5),
    "ordered": (EquationClassifier(order=[0, 1, 2]), lambda z: np.digitize(z, [-0.5, 0.5])),
    "time": (
        EquationSurvival(),
        lambda z: pd.DataFrame({"time": np.minimum(np.exp(z), 2), "event": np.exp(z) < 2}),
    ),
}


@pytest.fixture(autouse=True)
def fewer_shuffles(monkeypatch):
    monkeypatch.setattr(signal, "N_SHUFFLES", 99)


def is_claimed(outcome, X, latent, groups=None):
    model, observe = OUTCOMES[outcome]
    plan = plan_of(observe(latent), groups, 2, 1, model=model)
    guess = np.tile(plan.outcome.null_prediction(plan.y, np.arange(len(X))), (1, len(X), 1))
    return signal.signal_test(guess, replace(plan, instability=1.0), X).p_value <= 0.05


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_noise_is_rarely_claimed_and_a_modest_signal_usually(outcome, rng):
    def share_claimed(effect, n_draws):
        tables = rng.normal(size=(n_draws, 80, 6))
        return np.mean([is_claimed(outcome, T[:, 1:], effect * T[:, 1] + T[:, 0]) for T in tables])

    assert share_claimed(0.0, 80) < 0.1
    assert share_claimed(0.7, 20) > 0.75


def test_each_subjects_own_drift_is_no_signal_but_a_shared_one_is(rng):
    subjects, day = np.repeat(np.arange(15), 8), np.tile(np.arange(8.0), 15)

    def share_claimed(mean_slope, n_draws):
        levels, slopes = rng.normal(size=(2, n_draws, 15))[..., subjects]
        latents = 3 * levels + (mean_slope + 0.3 * slopes) * day + rng.normal(size=levels.shape)
        return np.mean([is_claimed("number", day[:, None], z, subjects) for z in latents])

    assert share_claimed(0.0, 60) < 0.1
    assert share_claimed(0.4, 10) > 0.8


def test_a_difference_between_centres_is_no_signal(rng):
    centres = np.repeat([0, 1, 2], [30, 40, 50])
    tables = rng.normal(size=(40, 120, 2)) + centres[:, None]
    assert np.mean([is_claimed("number", T[:, :1], T[:, 1], centres) for T in tables]) < 0.13


def test_an_interaction_that_the_model_finds_is_a_signal(rng):
    X = rng.normal(size=(120, 2))
    options = {"n_repeats": 1, "importance": False}
    assert (
        evaluate(KNeighborsClassifier(), X, X.prod(axis=1) > 0, **options).signal_test.p_value
        < 1e-4
    )

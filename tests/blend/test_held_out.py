"""A member whose held-out predictions flatter it steals weight; one that they wrong loses it."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from fewrows import AutoSurvival
from fewrows.blend import classifier, regressor, survival
from fewrows.blend.members import answer_of, held_out_of
from fewrows.numerics.survival import FollowUp, concordance

N_FRESH = 600
N_DRAWS = 3


def discrete(rng):
    X = 1.0 * rng.integers(0, 2, size=(200 + N_FRESH, 3))
    return X, X @ [1.2, -0.8, 0.4] - 0.4, np.arange(200), None


def duplicated(rng):
    X, copies = rng.normal(size=(60 + N_FRESH, 4)), np.repeat(np.arange(60), 3)
    return X, X[:, 0], copies, copies


def wide(rng):
    factor = rng.normal(size=60 + N_FRESH)
    X = rng.normal(size=(len(factor), 120)) + np.outer(factor, np.arange(120) < 15)
    return X, factor, np.arange(60), None


def general(outcome):
    return [name for name, member in outcome.MEMBERS.items() if member.suits is None]


def loss(answers, y):
    if answers.ndim == 1:
        return np.mean((answers - y) ** 2)
    return -np.log(answers[np.arange(len(y)), y]).mean()


@pytest.mark.parametrize("draw", [discrete, duplicated, wide])
@pytest.mark.parametrize(
    ("outcome", "name"),
    [(outcome, name) for outcome in (classifier, regressor) for name in general(outcome)],
    ids=lambda value: getattr(value, "__name__", value).rpartition(".")[2],
)
def test_held_out_loss_tracks_the_loss_on_fresh_rows(outcome, name, draw):
    rng, ratios = np.random.default_rng(0), []
    for _ in range(N_DRAWS):
        X, signal, train, groups = draw(rng)
        y, truth = signal + rng.normal(size=len(X)), signal
        if outcome is classifier:
            y, truth = (y > 0).astype(int), ndtr(np.c_[-signal, signal])
        learner = outcome.MEMBERS[name].build().fit(X[train], y[train], groups=groups)
        # Each loss is taken over that of the truth, which removes most of the rows' luck.
        held_out = loss(held_out_of(learner), y[train]) / loss(truth[train], y[train])
        new = slice(-N_FRESH, None)
        fresh = loss(answer_of(learner, X[new]), y[new]) / loss(truth[new], y[new])
        ratios.append(held_out / fresh)
    assert 0.87 < np.mean(ratios) < 1.3  # A fold's fit has fewer rows and bags than the final one.


@pytest.mark.filterwarnings("ignore::fewrows.TableWarning")
@pytest.mark.parametrize("draw", [discrete, duplicated, wide])
def test_held_out_concordance_tracks_the_concordance_on_fresh_rows(draw):
    rng, gaps = np.random.default_rng(0), []
    for _ in range(N_DRAWS):
        X, signal, train, groups = draw(rng)
        time, event = rng.exponential(size=len(X)) / np.exp(signal), rng.random(len(X)) < 0.75
        y, new = pd.DataFrame({"time": time, "event": event}), np.arange(-N_FRESH, 0)
        model = AutoSurvival().fit(X[train], y.iloc[train], groups)
        fresh = model._member_predictions(X[new])

        def lead_over_truth(scores, rows, follow_up=(time, event), signal=signal):
            scored = FollowUp.of(*follow_up).take(rows)
            return concordance(scored, scores) - concordance(scored, signal[rows])

        gaps.append(
            [
                lead_over_truth(held_out_of(model.members_[name]), train)
                - lead_over_truth(fresh[name][0], new)
                for name in general(survival)
            ]
        )
    assert all(-0.09 < gap < 0.03 for gap in np.mean(gaps, axis=0))

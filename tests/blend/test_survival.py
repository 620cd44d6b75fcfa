import numpy as np
import pandas as pd
import pytest

from fewrows import AutoSurvival, EquationSurvival, InputError
from fewrows.blend import time_blend
from fewrows.linear.cox import Cox
from fewrows.numerics.survival import check_follow_up
from tests.follow_up import followed_up
from tests.survival_oracles import cox_regression, kaplan_meier


@pytest.fixture(scope="module")
def model():
    return AutoSurvival().fit(*followed_up(300, is_tied=True))


def test_curves_lie_between_0_and_1_and_never_rise(model):
    X = followed_up(50, seed=1)[0] * np.logspace(-1, 9, 50)[:, None]
    curves = model.predict_survival(X, np.r_[0, np.logspace(-2, 6, 30)])
    assert ((curves >= 0) & (curves <= 1)).all()
    assert (np.diff(curves, axis=1) <= 0).all()
    assert (np.diff(curves[np.argsort(model.predict(X))], axis=0) <= 0).all()


def test_the_mean_curve_is_kaplan_meiers(model):
    X, y = followed_up(300, is_tied=True)
    observed = kaplan_meier(y["time"], y["event"])([0, 3, 10])
    mean = model.predict_survival(X, [0, 3, 10]).mean(axis=0)
    np.testing.assert_allclose(mean, observed, atol=0.04)


def test_it_finds_a_risk_that_no_line_shows():
    (X, y), (X_new, y_new) = followed_up(250), followed_up(500, seed=1)
    for table in (X, X_new):  # The risk is now high at both ends of the column.
        table["a"] = (table["a"] + 4) * np.sign(table.pop("c"))
    ours, cox = (m.fit(X, y).score(X_new, y_new) for m in (AutoSurvival(), EquationSurvival()))
    assert ours > cox + 0.05


def test_noise_gives_every_row_much_the_same_risk():
    y, X = followed_up()[1], followed_up(seed=1)[0]
    assert AutoSurvival().fit(X, y).predict_survival(followed_up(seed=2)[0], 5).std() < 0.1


def test_without_its_prior_the_stack_is_coxs_model(monkeypatch):
    monkeypatch.setattr(time_blend, "_SPREAD", 1e4)
    monkeypatch.setattr(time_blend, "_TOTAL_SPREAD", 1e4)
    X, y = followed_up(is_tied=True)
    scores = X[["a", "b"]] * [1, -1]
    found = time_blend.stack_hazards(
        scores.to_numpy().T, Cox(check_follow_up(y)), np.array([0.5, 0.5]), np.ones(len(y))
    )
    expected = cox_regression(scores, y["time"], y["event"]).params
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_the_targets_rise_with_a_small_log_hazard_ratio_at_a_known_rate(rng):
    x = rng.normal(size=40_000)
    time, end = rng.exponential(np.exp(-0.3 * x)), rng.uniform(0, 2, len(x))
    y = check_follow_up(pd.DataFrame({"time": np.minimum(time, end), "event": time <= end}))
    slope = np.polyfit(0.3 * x, time_blend.hazard_targets(y, np.ones(len(x))), 1)[0]
    assert slope == pytest.approx(time_blend._STRETCH, rel=0.08)


def test_rows_without_weight_change_nothing():
    X, y = followed_up(80)
    weighted = AutoSurvival().fit(X, y, sample_weight=np.arange(80) < 60)
    np.testing.assert_allclose(weighted.predict(X), AutoSurvival().fit(X[:60], y[:60]).predict(X))
    with pytest.raises(InputError, match="no events"):
        AutoSurvival().fit(X, y, sample_weight=~y["event"])


@pytest.mark.parametrize(("time", "event"), [(range(12), [1] + [0] * 11), ([0] * 12, [1] * 12)])
def test_follow_up_that_tells_next_to_nothing_still_gives_curves(time, event):
    X = followed_up(12)[0]
    model = AutoSurvival().fit(X, pd.DataFrame({"time": time, "event": event}))
    assert np.isfinite(model.predict_survival(X, [0, 5])).all()


def test_it_teaches_the_equation_its_columns():
    assert EquationSurvival(max_columns=2).fit(*followed_up()).columns_ == ["a", "b"]

"""Noise scores as noise in every shape that could flatter it, and honest tables are left alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor

from fewrows import EquationSurvival, InputError, evaluate, run_study
from fewrows.numerics.replicates import likeness
from tests import shapes
from tests.shapes import OUTCOMES, checked

pytestmark = pytest.mark.filterwarnings("ignore::fewrows.TableWarning")
QUICK = {"model": "equation", "repeats": 1, "jobs": 1}


@pytest.mark.parametrize("kind", OUTCOMES)
@pytest.mark.parametrize("shape", shapes.REPEATED)
def test_a_subjects_rows_stay_together(shape, kind, rng):
    frame, subjects = shapes.repeated(shape, kind, rng)
    table, rows = checked(frame, **OUTCOMES[kind])
    assert pd.Series(rows.groups).groupby(subjects).nunique().max() == 1
    assert rows.groups.max() >= 25
    assert all(caution.handled for caution in table.cautions)
    assert not {"wer", "potilas", "version"} & set(table.features)


@pytest.mark.parametrize("kind", OUTCOMES)
@pytest.mark.parametrize("shape", shapes.HONEST)
def test_real_categories_and_measurements_are_no_subjects(shape, kind, rng):
    table, rows = checked(shapes.honest(shape, kind, rng), **OUTCOMES[kind])
    assert (rows.groups, table.cautions) == (None, ())


@pytest.mark.parametrize(
    ("shape", "kind"),
    [("names", "number"), ("replicates", "classes"), ("imputations", "ordered"), ("stems", "time")],
)
def test_a_study_of_repeated_noise_finds_nothing(shape, kind, rng):
    frame, subjects = shapes.repeated(shape, kind, rng)
    study = run_study(frame, **OUTCOMES[kind], **QUICK)
    assert pd.Series(study.evaluation.folds[0]).groupby(subjects).nunique().max() == 1
    assert study.evaluation.signal_test.p_value > 0.05
    assert "30 sets" in study.verdict
    assert "mislead" not in study.verdict


def test_any_estimator_is_scored_on_new_subjects_unless_each_row_is_a_group(rng):
    frame, _ = shapes.repeated("replicates", "number", rng)
    X, y, model = frame.drop(columns="y"), frame["y"], KNeighborsRegressor(1)
    found, alone = (evaluate(model, X, y, g, 5, 1, importance=False) for g in (None, range(90)))
    assert alone.summary.estimate["mae"] < 0.5 < 0.9 < found.summary.estimate["mae"]


def test_names_are_no_predictor_and_reach_no_file_unless_overruled(rng, tmp_path):
    frame, _ = shapes.repeated("names", "number", rng, n_subjects=12)
    frame = pd.concat([frame, frame.assign(x0=frame["x0"] + 1, x1=frame["x2"], x2=frame["x1"])])
    study = run_study(frame, "y", **QUICK)
    study.write(tmp_path)
    for name in ("report.html", "calculator.html", "evaluation.json"):
        assert frame["wer"].iloc[0] not in (tmp_path / name).read_text(encoding="utf-8")
    for overruling in (study.evaluation.cautions[0].remedy, {"keep": ["wer"]}):
        table, rows = checked(frame, target="y", **overruling)
        assert ("wer" in table.features, rows.groups) == (True, None)
        assert "too good for new ones" in table.cautions[0].text


def test_an_id_that_repeats_joins_its_rows_whatever_they_hold(rng):
    frame = shapes.measurements(rng, 40).assign(y=rng.normal(size=40))
    frame["nr"] = [f"q{row % 38}" for row in range(40)]
    assert checked(frame, target="y")[1].groups is None
    assert checked(frame, target="y", id="nr")[1].groups.max() == 37


def test_a_few_codes_under_the_name_of_an_id_are_only_asked_about(rng):
    frame = shapes.measurements(rng, 40).assign(y=rng.normal(size=40), patient=list("ABCDE") * 8)
    table, rows = checked(frame, target="y")
    assert (rows.groups, table.cautions[0].remedy) == (None, {"group": "patient"})


def test_subjects_beside_the_users_own_groups(rng):
    frame, subjects = shapes.repeated("names", "number", rng)
    table, rows = checked(frame.assign(g=subjects // 2), target="y", group="g")
    assert ("wer" in table.features, rows.groups.max()) == (False, 14)
    (caution,) = checked(frame.assign(g=np.arange(90) % 3), target="y", group="g")[0].cautions
    assert (caution.handled, caution.remedy) == (False, {"group": "wer"})


def test_likeness_is_the_one_way_analysis_of_variance(rng):
    from scipy.stats import f_oneway

    sets = np.repeat(np.arange(20), 4)
    z = rng.uniform(size=80) + 0.4 * rng.uniform(size=20)[sets]
    assert likeness(z[:, None], sets)[1][0] == pytest.approx(f_oneway(*z.reshape(20, 4)).pvalue)


@pytest.mark.parametrize("shape", shapes.HINDSIGHT)
def test_a_column_that_knows_the_follow_up_is_left_out_and_the_entry_date_stays(shape, rng):
    frame = shapes.followed(shape, rng)
    table, _ = checked(frame, **OUTCOMES["time"])
    assert list(table.features) == ["x0", "x1", "x2", "entry"]
    assert [(c.remedy, c.handled) for c in table.cautions] == [({"keep": ["z"]}, True)]
    kept, _ = checked(frame, **OUTCOMES["time"], keep=["z"])
    assert "z" in kept.features
    assert [(c.remedy, c.handled) for c in kept.cautions] == [({"ignore": ["z"]}, False)]


@pytest.mark.parametrize("shape", shapes.FORESIGHT)
def test_an_honest_predictor_of_times_stays(shape, rng):
    assert checked(shapes.followed(shape, rng), **OUTCOMES["time"])[0].cautions == ()


def test_an_earlier_endpoint_goes_with_its_event_column(rng):
    frame = shapes.followed("earlier endpoint", rng)
    frame["flag"] = 1 * ((frame["z"] < frame["y"]) | (frame["e"] == 1))
    assert checked(frame, **OUTCOMES["time"])[0].cautions[0].remedy == {"keep": ["z", "flag"]}


def test_a_marker_of_frailty_stays_when_the_frail_also_drop_out_early(rng):
    frame = pd.DataFrame(rng.normal(size=(200, 2)), columns=["z", "x"])
    frame["y"], frame["e"] = rng.exponential(np.exp(-frame["z"])), 1 * (rng.random(200) < 0.7)
    table, _ = checked(frame, **OUTCOMES["time"])
    assert "z" in table.features
    assert [(c.remedy, c.handled) for c in table.cautions] == [({"ignore": ["z"]}, False)]


def test_evaluate_scores_without_hindsight(rng):
    frame = shapes.followed("exit date", rng)
    X, y = frame.drop(columns=["y", "e"]), frame[["y", "e"]].set_axis(["time", "event"], axis=1)
    result = evaluate(EquationSurvival(), X, y, n_repeats=1, importance=False)
    assert result.summary.low["concordance"] < 0.5
    assert "without 'z'" in result.notes[0]
    kept = evaluate(EquationSurvival(keep=["z"]), X, y, n_repeats=1, importance=False)
    assert kept.summary.low["concordance"] > 0.9


def test_late_entry_is_refused(rng):
    frame = shapes.followed("", rng).drop(columns="entry")
    with pytest.raises(InputError, match=r"'x0'.*late entry"):
        checked(frame.assign(y=frame["x0"] + frame["y"]), **OUTCOMES["time"])
    spells = [
        row._asdict()
        | {"von": start, "y": min(start + 6, row.y), "e": row.e * (start + 6 >= row.y)}
        for row in frame[:50].itertuples()
        for start in np.arange(0, row.y, 6)
    ]
    with pytest.raises(InputError, match=r"'von'.*late entry"):
        checked(pd.DataFrame(spells), **OUTCOMES["time"], group="Index")

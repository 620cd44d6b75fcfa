"""A validation scores only rows that are new, and an equation keeps nothing of the others."""

import numpy as np
import pandas as pd
import pytest

from fewrows import (
    AutoRegressor,
    EquationRegressor,
    EquationSurvival,
    InputError,
    load,
    open_study,
    run_study,
    save,
    validate,
)
from fewrows.numerics.fingerprints import take_fingerprints
from tests import shapes
from tests.follow_up import followed_up

pytestmark = pytest.mark.filterwarnings("ignore::fewrows.TableWarning")


def noise(kind, rng, n_rows=150):
    X = shapes.measurements(rng, n_rows)
    return pd.concat([X, shapes.outcomes(kind, rng.normal(size=n_rows), rng)], axis=1)


def study_of(frame, kind):
    return run_study(frame, **shapes.OUTCOMES[kind], model="equation", evaluate=False, jobs=1)


@pytest.mark.parametrize("kind", shapes.OUTCOMES)
def test_training_rows_are_named_and_not_scored(kind, rng):
    frame = noise(kind, rng)
    study = study_of(frame[:90], kind)
    mixed, clean = study.validate(frame[60:]), study.validate(frame[90:])
    assert "30 of these 90 rows" in mixed.verdict
    pd.testing.assert_frame_equal(mixed.evaluation.summary, clean.evaluation.summary)
    with pytest.raises(InputError, match=r"all these 89 rows \(rows 1, 2.*None is left"):
        study.validate(frame[1:90].iloc[::-1])


def test_a_recalibrated_model_knows_both_its_cohorts(rng, tmp_path):
    frame = noise("classes", rng)
    study = study_of(frame[:50], "classes")
    study.validate(frame[50:100], recalibrate=True).write(tmp_path)
    assert "70 of these 120 rows" in open_study(tmp_path).validate(frame[30:]).verdict
    assert study.validate(frame[50:]).evaluation.cautions == ()


@pytest.mark.parametrize("options", [{}, {"prevalence": 0.1}])
def test_only_the_model_keeps_anything_of_each_row(options, rng, tmp_path):
    frame = noise("classes", rng)
    study = run_study(frame[:90], "y", model="equation", evaluate=False, **options)
    study.write(tmp_path / "fit")
    study.validate(frame[90:], recalibrate=True).write(tmp_path / "update")
    for run, n_cohorts in ("fit", 1), ("update", 2):
        model, equation = (load(tmp_path / run / f"{n}.fewrows") for n in ("model", "equation"))
        assert len(model.encoder_.model_.fingerprints) == n_cohorts
        assert equation.encoder_.model_.fingerprints == ()
        assert (equation.predict_proba(frame) == model.predict_proba(frame)).all()
    (caution,) = validate(study.equation, frame[1:90], frame.y[1:90]).cautions
    assert (caution.kind, caution.handled) == ("development_rows", False)
    assert validate(study.equation, frame[80:], frame.y[80:]).cautions == ()


def test_predictions_and_subgroups_keep_their_rows(rng, tmp_path):
    X, y = shapes.measurements(rng, 100), rng.normal(size=100)
    save(AutoRegressor(members=["vmatrix"]).fit(X[::2], y[::2]), tmp_path / "model")
    result = validate(load(tmp_path / "model"), X, y, by=np.where(X.index < 30, "a", "b"))
    assert result.predictions["row"].tolist() == list(range(1, 100, 2))
    assert dict(zip(result.subgroups.level, result.subgroups.n_rows, strict=True)) == {
        "a": 15,
        "b": 35,
    }


def test_other_visits_of_training_subjects_are_not_new(rng):
    frame, subjects = shapes.repeated("visits", "number", rng, n_subjects=50)
    is_last = ~pd.Series(subjects).duplicated(keep="last").to_numpy()
    study = study_of(frame[~is_last & (subjects < 30)], "number")
    assert "30 of these 50 rows" in study.validate(frame[is_last]).verdict


def test_coarse_rows_count_as_seen_only_if_more_match_than_by_nature(rng):
    old, new = rng.integers(16, size=(2, 100, 3)).astype(float)
    prints = take_fingerprints(old, None)
    assert not prints.matches(new).any()
    assert prints.matches(np.r_[old, new])[:100].all()


def test_one_training_row_is_found_though_its_category_was_recoded(rng):
    old, new = (np.c_[rng.integers(2, size=60), rng.normal(size=(60, 5))] for _ in range(2))
    new[7] = np.r_[5, old[0, 1:]]
    assert np.flatnonzero(take_fingerprints(old, None).matches(new)).tolist() == [7]


@pytest.mark.parametrize(("factor", "kinds"), [(30, ["other_unit"]), (1.5, [])])
def test_a_target_in_another_unit_is_cautioned(factor, kinds):
    (X, y), (new_X, new_y) = followed_up(150), followed_up(150, seed=1)
    new_y["time"] *= factor
    for model, part in (EquationSurvival(), ["time", "event"]), (EquationRegressor(), "time"):
        offset = 0 if part != "time" else 20
        result = validate(model.fit(X, y[part] + offset), new_X, new_y[part] + offset * factor)
        assert [caution.kind for caution in result.cautions] == kinds

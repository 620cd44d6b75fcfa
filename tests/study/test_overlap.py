"""A validation scores only rows that are new, and a model's file does not give the others away."""

import itertools

import numpy as np
import pandas as pd
import pytest

from fewrows import (
    EquationRegressor,
    EquationSurvival,
    InputError,
    load,
    open_study,
    run_study,
    save,
    validate,
)
from fewrows.numerics.fingerprints import _codes, take_fingerprints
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


def test_predictions_and_subgroups_keep_their_rows(rng, tmp_path):
    X, y = shapes.measurements(rng, 100), rng.normal(size=100)
    save(EquationRegressor().fit(X[::2], y[::2]), tmp_path / "model")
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


def test_a_search_of_every_possible_row_finds_mostly_false_ones(rng):
    space = np.array(list(itertools.product(range(40), repeat=3)), dtype=float)
    (prints,) = take_fingerprints(space[rng.choice(len(space), 100, replace=False)], None)
    hits = np.isin(_codes(space, prints.modulus), prints.codes)
    assert hits.sum() > 15 * 100
    assert not prints.matches(space[rng.choice(len(space), 300)]).any()
    assert take_fingerprints(space[rng.choice(len(space), 100)] // 8, None) == ()


def test_fingerprints_hold_no_category_where_measurements_suffice(rng):
    (prints,) = take_fingerprints(np.c_[rng.integers(2, size=80), rng.normal(size=(80, 3))], None)
    assert prints.columns.tolist() == [1, 2, 3]


@pytest.mark.parametrize(("factor", "kinds"), [(30, ["other_unit"]), (1.5, [])])
def test_a_target_in_another_unit_is_cautioned(factor, kinds):
    (X, y), (new_X, new_y) = followed_up(150), followed_up(150, seed=1)
    new_y["time"] *= factor
    for model, part in (EquationSurvival(), ["time", "event"]), (EquationRegressor(), "time"):
        offset = 0 if part != "time" else 20
        result = validate(model.fit(X, y[part] + offset), new_X, new_y[part] + offset * factor)
        assert [caution.kind for caution in result.cautions] == kinds

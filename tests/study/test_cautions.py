"""Ordinary mistakes in a table must not become a confident falsehood, nor cry wolf."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from fewrows import (
    EquationClassifier,
    EquationRegressor,
    EquationSurvival,
    InputError,
    TableEncoder,
    TableWarning,
    evaluate,
    read_table,
    run_study,
    validate,
)
from fewrows.numerics.copies import find_copies
from fewrows.report.verdict import verdict
from fewrows.table.columns.doubts import find_missing_codes
from fewrows.table.files.options import ReadOptions
from fewrows.table.roles import Roles
from fewrows.table.training import read_training_table
from tests import shapes
from tests.follow_up import followed_up

QUICK = {"n_splits": 3, "n_repeats": 1, "importance": False}
SORTED = np.repeat(["a", "b"], 30)


@pytest.fixture
def noise(rng):
    return pd.DataFrame(rng.normal(size=(60, 3)).round(2), columns=list("uvw"))


def texts(result):
    return {caution.kind: caution.text for caution in result.cautions}


def cautions_of(estimator, X, y):
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        return texts(evaluate(estimator, X, y, **QUICK))


def read(frame, folder, options=None, **roles):
    frame.to_csv(folder / "table.csv", index=False)
    return read_training_table(
        folder / "table.csv", Roles(**{"target": "y", **roles}), options or ReadOptions()
    )


@pytest.mark.parametrize("groups", [None, np.arange(120) // 2], ids=["alone", "across groups"])
def test_noise_pasted_twice_scores_as_noise(noise, groups):
    result = evaluate(
        KNeighborsClassifier(1), pd.concat([noise, noise]), np.tile(SORTED, 2), groups, **QUICK
    )
    assert (result.folds[:, :60] == result.folds[:, 60:]).all()
    assert result.summary.low["roc_auc"] < 0.5
    assert "60 rows of 120 are exact copies" in verdict(result)


def test_own_splits_never_train_on_a_held_out_rows_copy(noise):
    X, y, model = pd.concat([noise, noise]), np.tile(SORTED, 2), KNeighborsClassifier(1)
    result = evaluate(model, X, y, cv=KFold(3, shuffle=True, random_state=0), importance=False)
    assert result.summary.low["roc_auc"] < 0.5
    assert "copied_rows" in texts(result)
    with pytest.raises(InputError, match="only on copies"):
        evaluate(model, X, y, cv=KFold(2))


def test_copies_that_differ_in_one_column_are_found(noise):
    X = pd.concat([noise.assign(sheet=0.0), noise.assign(sheet=0.01)])
    result = evaluate(KNeighborsClassifier(1), X, np.tile(SORTED, 2), **QUICK)
    assert (result.folds[:, :60] == result.folds[:, 60:]).all()
    assert "stacked under 'sheet'" in texts(result)["repeated_subjects"]


def test_copies_within_and_across_centres(noise):
    X, y = pd.concat([noise, noise]), np.tile(SORTED, 2)
    result = evaluate(GaussianNB(), X, y, np.arange(120) % 3, importance=False)
    assert "intervals are too narrow" in texts(result)["copied_rows"]
    with pytest.raises(InputError, match="link all the groups"):
        evaluate(GaussianNB(), X, y, np.arange(120) // 60)


def test_replicates_of_a_dose_and_its_logarithm_are_no_copies(rng):
    dose = rng.integers(1, 21, 100) * 1.0
    assert find_copies(np.c_[dose, -np.log(dose)], rng.integers(0, 2, 100)) is None


@pytest.mark.parametrize("decimals", [1, 9])
def test_a_few_copies_among_numbers_are_found(rng, decimals):
    X, y = rng.normal(size=(100, 4)).round(decimals), rng.normal(size=100)
    rows = np.r_[np.arange(100), 3, 4, 4, 50]
    assert find_copies(X[rows], y[rows]).tolist() == rows.tolist()


@pytest.mark.parametrize("n_columns", [1, 3, 8, 14])
@pytest.mark.parametrize("correlation", [0, 1.5])
def test_natural_repeats_among_yes_or_no_columns_stay(rng, n_columns, correlation):
    shared = correlation * rng.normal(size=(400, 1))
    cells = 1.0 * (shared + rng.normal(size=(400, n_columns + 1)) > 0)
    assert find_copies(cells[:, 1:], cells[:, 0]) is None
    assert find_copies(np.c_[cells[:, 1:], 1 - cells[:, 1:]], cells[:, 0]) is None


def test_yes_or_no_columns_pasted_twice_are_paired(rng):
    cells = np.tile(rng.integers(2, size=(100, 5)).astype(float), (2, 1))
    copies = find_copies(cells[:, 1:], cells[:, 0])
    assert set(np.bincount(copies)) == {2}
    assert (pd.DataFrame(cells).groupby(copies).nunique() == 1).all(axis=None)


def test_a_fit_holds_copies_out_together(noise):
    with pytest.warns(TableWarning, match="120 rows are exact copies"):
        EquationClassifier().fit(pd.concat([noise] * 3), np.tile(SORTED, 3))


COUNTERS = {
    "from 101": 101 + np.arange(60),
    "by tens": 1000 + 10 * np.arange(60),
    "down": 500 - np.arange(60),
    "with rows deleted": np.cumsum(np.tile([1, 1, 3, 2], 15)),
    "a block for each class": np.r_[101:131, 201:231],
    "sorted within classes by another column": np.r_[
        np.arange(30) * 7 % 30, 30 + np.arange(30) * 7 % 30
    ],
}


@pytest.mark.parametrize("counter", COUNTERS.values(), ids=COUNTERS)
def test_a_counter_is_left_out_of_a_file_and_of_a_frame(noise, counter, tmp_path):
    noise.insert(2, "lab", counter)
    table = read(noise.assign(y=SORTED), tmp_path)
    assert list(table.features) == list("uvw")
    assert "Left out column 'lab'" in table.notes[0]
    with pytest.warns(TableWarning, match="Left out column 'lab'"):
        assert TableEncoder().fit(read_table(tmp_path / "table.csv")).kinds_["lab"] == "identifier"
    assert "lab" in read(noise.assign(y=SORTED), tmp_path, keep=["lab"]).features


@pytest.mark.parametrize("counter", [np.arange(60) / 4, np.arange(60)])
def test_a_counter_that_a_model_uses_is_named(noise, counter):
    assert (
        "'lab' counts along the rows"
        in cautions_of(GaussianNB(), noise.assign(lab=counter), SORTED)["counter"]
    )


def test_sorted_measurements_are_no_counter(noise, rng, tmp_path):
    noise = noise.assign(
        age=np.sort(rng.integers(20, 90, 60)), grams=np.sort(rng.integers(9000, size=60))
    )
    assert read(noise.assign(y=np.tile(["a", "b"], 30)), tmp_path).notes == []


@pytest.mark.parametrize("form", ["text", "number", "gaps", "half known"])
def test_a_column_that_gives_the_outcome_away_is_named(noise, rng, form):
    is_a = SORTED == "a"
    column = {
        "text": np.where(is_a, rng.choice(list("pr"), 60), rng.choice(list("qs"), 60)),
        "number": rng.random(60) + is_a,
        "half known": np.where(np.arange(60) % 3, is_a, np.nan),
        "gaps": np.where(is_a, np.nan, rng.random(60)),
    }[form]
    found = cautions_of(EquationClassifier(), noise.assign(code=column), SORTED)
    assert list(found) == ["giveaway"]
    assert ("missing cells of column 'code'" if form == "gaps" else "from column 'code'") in found[
        "giveaway"
    ]


def test_a_number_in_other_units_gives_itself_away(noise, rng):
    y = rng.normal(size=60)
    assert (
        "'F'"
        in cautions_of(KNeighborsRegressor(), noise.assign(F=(y * 1.8 + 32).round(1)), y)[
            "giveaway"
        ]
    )


@pytest.mark.parametrize("fault", ["gaps", "noise", "typo"])
def test_an_imperfect_copy_of_a_number_gives_it_away(noise, rng, fault):
    y = rng.lognormal(size=60)
    copy = {
        "gaps": np.where(np.arange(60) % 5, y, np.nan),
        "noise": y + rng.normal(0, 0.05 * y.std(), 60),
        "typo": np.where(y == y.min(), 100.0, y),
    }[fault]
    assert "'copy'" in cautions_of(EquationRegressor(), noise.assign(copy=copy), y)["giveaway"]


def test_a_good_marker_and_wide_noise_give_nothing_away(noise, rng):
    assert cautions_of(GaussianNB(), noise.assign(u=noise["u"] + 2 * (SORTED == "a")), SORTED) == {}
    assert cautions_of(GaussianNB(), rng.normal(size=(20, 1000)), np.arange(20) < 3) == {}


@pytest.mark.parametrize("n_sites", [4, 12])
def test_a_site_is_no_subject(noise, n_sites):
    X = noise.assign(site_id=np.arange(60) % n_sites)
    assert cautions_of(EquationClassifier(), X, np.tile(list("aabab"), 12)) == {}


@pytest.mark.parametrize("code", [999, -99])
def test_codes_in_a_target_are_named(noise, rng, code, tmp_path):
    y = np.r_[[code] * 4, rng.uniform(20, 90, 56)]
    assert f"{code} in 4 rows" in cautions_of(EquationRegressor(), noise, y)["wild_target"]
    assert "code for a missing" in read(noise.assign(y=y), tmp_path).notes[0]
    declared = read(noise.assign(y=y), tmp_path, ReadOptions(missing=[str(code)]))
    assert declared.n_unlabelled == 4


@pytest.mark.filterwarnings("ignore::fewrows.TableWarning")
@pytest.mark.parametrize("model", [EquationClassifier(), GaussianNB()], ids=["ours", "another"])
def test_a_validation_is_cautioned_and_gains_nothing_from_copies(noise, model):
    model.fit(noise[::2], SORTED[::2])
    X, y = noise[1::2].copy(), SORTED[1::2]
    X.iloc[:2, 0] = 999
    once, twice = validate(model, X, y), validate(model, pd.concat([X, X]), np.tile(y, 2))
    assert list(texts(twice)) == ["copied_rows", "missing_codes"]
    assert twice.summary.low["accuracy"] == pytest.approx(once.summary.low["accuracy"], abs=0.01)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*range(30, 70), 999, 999, 998], [998, 999]),
        ([*range(0, 90_000, 1000), -99], [-99]),
        ([0, 1, 0, 1, 9, 9], [9]),
        ([*range(20, 60), 99, 99, 99], [99]),
        ([*range(20, 90), 99], []),
        ([*range(0, 2000, 9)], []),
        ([-1, 0, 1, -1, 0, 1], []),
    ],
)
def test_codes_for_a_missing_value(values, codes):
    assert list(find_missing_codes(np.array(values, dtype=float))) == codes


def test_codes_and_outliers_are_named_with_their_rows_until_declared(noise, tmp_path):
    noise.loc[[3, 8], "u"], noise.loc[5, "v"], noise.loc[0, "w"] = 999, 1e9, 999
    noise = noise.assign(site=np.arange(60) % 4 + 1, y=SORTED)
    table = read(noise, tmp_path)
    assert "999 in 'u' (rows 5, 10)" in texts(table)["missing_codes"]
    assert (table.cautions[0].remedy, table.cautions[0].handled) == ({"keep": ["u", "w"]}, True)
    assert table.features.isna().sum().tolist() == [2, 0, 1, 0]
    assert "1000000000 in 'v' (row 7)" in texts(table)["wild_cells"]
    assert "'site' holds 1 to 4" in table.notes[0]
    assert read(noise, tmp_path, ReadOptions(missing=["999"])).features.isna().sum().tolist() == [
        2,
        0,
        1,
        0,
    ]
    with pytest.warns(TableWarning, match="Read '999.0' as missing in 'u'"):
        assert read_table(tmp_path / "table.csv", missing=["U=999.0"]).isna().to_numpy().sum() == 2


@pytest.mark.filterwarnings("ignore::fewrows.TableWarning")
def test_a_plain_code_is_missing_in_the_fit_in_new_rows_and_in_a_cohort(rng, tmp_path):
    frame = shapes.measurements(rng, 160).assign(y=rng.normal(size=160))
    coded, gaps = frame.copy(), frame.copy()
    for value, table in (999, coded), (np.nan, gaps):
        table.loc[[3, 8, 90], "x0"] = table.loc[[100, 110], "x1"] = value
    coded[80:].to_csv(tmp_path / "new.csv", index=False)
    options = {"model": "equation", "evaluate": False, "jobs": 1}
    with pytest.warns(TableWarning, match="read as missing: 999 in 'x0'"):
        study = run_study(coded[:80], "y", **options)
    found = study.validate(tmp_path / "new.csv").evaluation.summary
    clean = run_study(gaps[:80], "y", **options)
    pd.testing.assert_frame_equal(found, clean.validate(gaps[80:]).evaluation.summary)
    assert study.predict(tmp_path / "new.csv").prediction[10] == clean.predict(gaps).prediction[90]
    assert study.model.predict(coded[:9]) == pytest.approx(clean.model.predict(gaps[:9]))
    assert shapes.checked(coded, target="y", keep=["x0"])[0].features["x0"].max() == 999


@pytest.mark.parametrize("values", [[0, 11, 33, 99] * 15, [*range(20, 77), 99, 99, 99]])
def test_a_value_that_may_be_meant_stays(values, noise):
    table, _ = shapes.checked(noise.assign(dose=values, y=SORTED), target="y")
    assert table.features["dose"].tolist() == values


def test_a_few_costly_rows_do_not_make_their_column_a_giveaway(noise, rng):
    icu = np.arange(60) < 3
    frame = noise.assign(icu=1 * icu, y=rng.normal(1000, 100, 60) + 20_000 * icu)
    assert not shapes.checked(frame, target="y")[0].cautions


@pytest.mark.parametrize(
    ("name", "end", "fires"),
    [("Monate", None, True), ("срок", None, True), ("t", 24, True), ("CD4", None, False)],
)
def test_follow_up_shows_in_a_fixed_end_or_in_a_time_s_name_and_shape(name, end, fires, rng):
    event, exit = rng.exponential(30, 150), end or rng.uniform(20, 70, 150)
    frame = shapes.measurements(rng, 150).assign(d=1 * (event < exit))
    frame[name] = np.minimum(event, exit).round(1)
    for target in ("d", name):
        assert ("follow_up" in texts(shapes.checked(frame, target=target)[0])) == fires


@pytest.mark.parametrize("name", ["sin_evento", "ohne Rezidiv", "ereignisfrei", "выжил"])
def test_a_flag_whose_name_denies_the_event_is_asked_about(name, noise):
    with pytest.raises(InputError, match="may mark the censored rows"):
        shapes.checked(
            noise.assign(t=np.arange(60) + 1, **{name: [0, 1] * 30}), target="t", event=name
        )


def test_python_warns_of_absurd_rows_and_new_levels(noise):
    model = EquationClassifier().fit(noise.assign(arm=list("pq") * 30), SORTED)
    with pytest.warns(TableWarning, match=r"position 0.*'u' = '999' is far outside"):
        model.predict(noise[:1].assign(u=999, arm="p"))
    with pytest.warns(TableWarning, match="'arm' = 'z' was rare or not seen"):
        model.predict(noise[:1].assign(arm="z"))


@pytest.mark.parametrize(
    ("time", "event", "fires"),
    [
        ("futime", "outcome", True),
        ("days", "death", True),
        ("duration", "default", False),
        ("age_years", "died", False),
    ],
)
def test_follow_up_data_without_its_event_is_cautioned(noise, rng, time, event, fires):
    frame = noise.assign(**{time: rng.integers(1, 900, 60), event: rng.integers(2, size=60)})
    assert (
        "follow_up" in cautions_of(GaussianNB(), frame.drop(columns=event), frame[event])
    ) == fires
    if event == "death":
        X = frame.drop(columns=time)
        (caution,) = evaluate(EquationRegressor(), X, frame[time], **QUICK).cautions
        assert caution.remedy == {"target": "days", "event": "death"}


def test_follow_up_data_is_cautioned_though_y_has_no_name():
    X, y = followed_up(60)
    X["time"] = y["time"]
    assert "follow_up" in cautions_of(EquationClassifier(), X, y["event"].to_numpy())


def test_a_horizon_that_few_rows_reach_is_cautioned():
    X, y = followed_up(150)
    model, late = EquationSurvival().fit(*followed_up(900, seed=1)), y["time"].nlargest(4).mean()
    assert not evaluate(EquationSurvival(), X, y, **QUICK).cautions
    for result in (
        evaluate(EquationSurvival(), X, y, horizon=late, **QUICK),
        validate(model, X, y, horizon=late),
    ):
        assert f"rest on {(y['time'] > late).sum()} row" in texts(result)["late_horizon"]

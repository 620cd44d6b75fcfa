"""Each kind of outcome as a file gives it, in training and in a new cohort."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from fewrows import InputError, TableEncoder
from fewrows.table.cohort import read_cohort
from fewrows.table.files.options import ReadOptions
from fewrows.table.training import Roles, read_training_table

AMOUNTS = [20 + 1.5 * i for i in range(30)]


def text_of(targets, events=None):
    rows = zip(targets, events or ["0"] * len(targets), strict=True)
    return "x\ty\tstatus\n" + "".join(f"{i % 7}.5\t{y}\t{e}\n" for i, (y, e) in enumerate(rows))


@pytest.fixture
def target(write):
    def target(targets, events=None, **roles):
        roles = Roles(target="y", event=events and "Status", **roles)
        table = read_training_table(write(text_of(targets, events)), roles, ReadOptions())
        return table, "\n".join(table.notes)

    return target


@pytest.mark.parametrize("values", [AMOUNTS, list(range(20, 80)) * 3])
def test_many_numbers_are_a_number(target, values):
    table, notes = target(values)
    assert (table.outcome, table.y.dtype, table.y.tolist()) == ("number", float, values)
    assert "target" not in notes


def test_a_numeric_target_has_the_files_notation(target):
    assert target([str(value).replace(".", ",") for value in AMOUNTS])[0].y.tolist() == AMOUNTS


@pytest.mark.parametrize(
    ("labels", "offer"),
    [
        ("1 2 3", "--outcome number; if grades, --outcome ordered"),
        ("1_low 2_mid 3_high", "add --outcome ordered"),
        ("mild moderate severe", "list them with --order"),
        ("0 1", None),
        ("cat dog hen", None),
    ],
)
def test_classes_stay_classes_with_an_offer_where_likely(target, labels, offer):
    table, notes = target(labels.split() * 6)
    assert (table.outcome, table.order, table.y.tolist()) == ("classes", None, labels.split() * 6)
    assert offer in notes if offer else "--outcome" not in notes
    assert "--outcome" not in target(labels.split() * 6, outcome="classes")[1]


@pytest.mark.parametrize(
    "order", ["-2 .5 9 10", "1_none 2_mild 10_dead", "<10 10-20 21-30 >30", "0 1+ 2+"]
)
def test_the_order_of_numbered_labels(target, order):
    assert target(order.split()[::-1] * 3, outcome="ordered")[0].order == tuple(order.split())


def test_a_given_order_may_be_in_any_spelling_and_name_absent_grades(target):
    table, _ = target(["High", "Low", "Mid"] * 3, order=["none", "low", " MID", "high"])
    assert (table.outcome, table.order) == ("ordered", ("Low", "Mid", "High"))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [("0 1 .", "0 1"), ("no yes .", "no yes"), ("0 1 -", "0 1"), ("+ -", "+ -")],
)
def test_a_dot_is_no_class(target, labels, classes):
    table, _ = target(labels.split() * 3)
    assert table.y.tolist() == classes.split() * 3
    assert table.n_unlabelled == 3 * (labels != classes)


def test_a_class_of_one_row_is_named_with_its_row(target):
    assert "the label 'yse' (row 8)" in target(["yes", "no"] * 3 + ["yse"])[1]


def test_text_and_an_outlier_among_the_numbers_are_named(target):
    table, notes = target([*AMOUNTS, "lost", 9999, "<20"])
    assert table.y.tolist() == [*AMOUNTS, 9999, 20]
    assert len(table.features) == 32
    assert "left out: 'lost' (row 32)" in notes
    assert "'9999' (row 33), far from its other values (20 to 63.5)" in notes


@pytest.mark.parametrize(
    ("codes", "positive"),
    [("1 0", None), ("TRUE false", None), ("Yes No", None), ("1.0 0.0", "1"), ("2 1", "2"),
     ("dead alive", "DEAD"), ("0 1", "0")],
)  # fmt: skip
def test_event_codes(target, codes, positive):
    table, _ = target([5, 0, 5, 7, ""], [*codes.split() * 2, codes.split()[0]], positive=positive)
    assert table.y.to_dict("list") == {"time": [5, 0, 5, 7], "event": [True, False] * 2}
    assert (table.outcome, table.event_column, list(table.features)) == ("time", "status", ["x"])


@pytest.mark.parametrize(
    ("codes", "roles", "expected"),
    [
        ("2,1,0", {"positive": "2"}, [1, 2, 0]),
        ("relapse,died,Censored,lost to follow-up", {"positive": "relapse"}, [1, 2, 0, 0]),
        ("relapse,died disease-free,no relapse", {"positive": "relapse"}, [1, 2, 0]),
        ("cancer death,non-cancer death,not dead", {"positive": "cancer death"}, [1, 2, 0]),
        ("1,2,3", {"positive": "1", "censored": ["2"]}, [1, 0, 2]),
        ("0,1,2", {"positive": "1", "censored": ["2"]}, [2, 1, 0]),
        ("relapse,died", {"positive": "relapse", "censored": ["blank"]}, [1, 2]),
        ("1,2", {"positive": "2"}, [0, 1]),
        ("C,D", {"censored": ["c"]}, [0, 1]),
    ],
)
def test_codes_that_are_not_censoring_compete(target, codes, roles, expected):
    table, notes = target(range(1, len(expected) + 1), codes.split(","), **roles)
    assert table.y["event"].tolist() == expected
    assert ("as competing with the event" in notes) == (2 in expected)


@pytest.mark.parametrize(
    ("codes", "roles"),
    [
        ("1,2,3", {"positive": "1"}),
        ("relapse,died", {"positive": "relapse"}),
        ("1,2,3", {"positive": "1", "censored": ["4"]}),
        ("1,2,3", {"positive": "1", "censored": ["1"]}),
    ],
)
def test_the_user_is_asked_which_code_is_censoring(target, codes, roles):
    with pytest.raises(InputError, match="--censored"):
        target(range(1, codes.count(",") + 2), codes.split(","), **roles)


@pytest.mark.parametrize(
    ("targets", "events", "roles", "message"),
    [
        ("3 3 3", "", {"outcome": "number"}, "is 3 in every row"),
        ("a b 1", "", {"outcome": "number"}, r"must hold a number.*'a' \(row 2\)"),
        ("1 2 3", "", {"outcome": "number", "positive": "1"}, "leave out --positive"),
        ("a b c", "", {"outcome": "ordered"}, "lowest to highest.*--order"),
        ("1a 1b 2", "", {"outcome": "ordered"}, "--order"),
        ("a b c", "", {"order": ["a", "b", "d"]}, "--order lacks 'c'"),
        ("a b", "", {"order": ["a", "b", "A"]}, "'a' twice"),
        ("a b", "", {"order": ["a", "b"], "outcome": "number"}, "--order is for ordered"),
        ("1 2", "1 2", {}, "codes '1', '2'. Say which one is the event with --positive"),
        ("0 1 0 1 1 0", "3 9 14 20 31 47", {}, "like times. Give the times as --target"),
        ("1 2 3", "0 1 2", {}, "--positive"),
        ("1 2", "dead alive", {"positive": "died"}, "no row has the event 'died'"),
        ("1 2", "0 0", {}, "No row with a time has an event"),
        ("1 -2", "1 0", {}, r"below zero: '-2' \(row 3\)"),
        ("2024-01-31 2024-02-28", "1 0", {}, "must hold a length of time"),
        ("1 2", "1 0", {"outcome": "number"}, "leave out --outcome"),
    ],
)
def test_an_unusable_outcome_is_named(target, targets, events, roles, message):
    with pytest.raises(InputError, match=message):
        target(targets.split(), events.split() or None, **roles)


TRAINING = pd.DataFrame({"age": [30.0, 50, 70], "cp": ["typical", "atypical", "none"]})
ENCODER = TableEncoder().fit(TRAINING)
COHORT = "Y,CP,age,site\n1.0,Typical,35,a\n0,new,lost,b\n,none,40,b\n1,none,66,b\n"


@pytest.fixture
def cohort(write):
    def cohort(text=COHORT, classes=(0, 1), **roles):
        roles, classes = Roles(target="y", **roles), classes and np.array(classes)
        return read_cohort(write(text), ENCODER.model_.schema, roles, ReadOptions(), classes)

    return cohort


def test_a_cohort_is_read_by_the_models_columns_and_labels(cohort):
    table = cohort(group="site", by=["cp"], id="not in this file")
    assert (table.y.tolist(), table.groups.tolist()) == ([1, 0, 1], ["a", "b", "b"])
    assert table.by["CP"].tolist() == ["Typical", "new", "none"]
    expected = [[35, 0, 0, 1], [50, 0, 0, 0], [66, 0, 1, 0]]
    assert ENCODER.model_.encoding(ENCODER.model_.parse(table.features).values).tolist() == expected
    assert "'lost' (row 3)" in "".join(table.notes)
    assert "'new' was rare or not seen in training" in "".join(table.notes)


def test_a_cohort_of_numbers_or_times(cohort):
    assert cohort(classes=None).y.tolist() == [1, 0, 1]
    times = cohort(classes=None, event="site", positive="b").y
    assert times.to_dict("list") == {"time": [1, 0, 1], "event": [False, True, True]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("Y,", "z,"), "no column 'y', which holds the outcome"),
        (("\n0,", "\n2,"), r"does not know: '2' \(row 3\). Its classes are '0', '1'"),
        (("CP", "chest_pain"), "Did you mean 'chest_pain' for 'cp'"),
        (("age", "years"), "Did you mean 'years' for 'age'"),
    ],
)
def test_what_a_cohort_lacks_is_named(cohort, change, message):
    with pytest.raises(InputError, match=message):
        cohort(COHORT.replace("new,lost", "atypical,60").replace(*change))


def test_python_suggests_a_renamed_column_too():
    with pytest.raises(InputError, match=r"'chest_pain' for 'cp' \(their values are alike\)"):
        ENCODER.transform(TRAINING.rename(columns={"cp": "chest_pain"}).assign(other="x"))


def drawn(kind, rng, n=200):
    return {
        "counts": rng.poisson(np.exp(0.7 + 0.8 * rng.normal(size=n))),
        "counts with many zeros": rng.poisson(4, n) * (rng.random(n) < 0.5),
        "mostly zero": np.where(np.arange(n) < 9, rng.lognormal(4, 1, n).round(2), 0),
        "a scale piled at its ends": np.clip(rng.normal(5, 3, n).round(), 0, 10).astype(int),
        "an even scale": rng.integers(0, 11, n),
        "by fives": 5 * rng.binomial(20, 0.6, n),
        "grades": rng.binomial(6, 0.4, n),
        "balanced codes": np.arange(n) % 12 + 1,
        "random codes": rng.integers(1, 9, n),
        "uneven codes": rng.choice(10, n, p=np.array([9, 2, 14, 3, 3, 20, 2, 8, 30, 9]) / 100),
        "long codes": rng.choice([101, 102, 205, 310, 311, 412, 650, 820], n),
    }[kind].tolist()


@pytest.mark.parametrize(
    "kind",
    ["counts", "counts with many zeros", "mostly zero", "a scale piled at its ends",
     "an even scale", "by fives"],
)  # fmt: skip
def test_counts_and_long_scales_are_a_number_unless_overruled(target, rng, kind):
    values = drawn(kind, rng)
    table, notes = target(values)
    assert (table.outcome, table.y.tolist()) == ("number", values)
    assert "add --outcome classes" in notes
    assert target(values, categorical=["y"])[0].outcome == "classes"


@pytest.mark.parametrize(
    "kind", ["grades", "balanced codes", "random codes", "uneven codes", "long codes"]
)
def test_short_grades_and_codes_are_classes(target, rng, kind):
    assert target(drawn(kind, rng))[0].outcome == "classes"


@pytest.fixture
def followed(write, rng):
    """Read times whose column of flags has a name, and marks either the events or the rest."""

    def followed(name, marks_events, end=None, **roles):
        event, exit = rng.exponential(30, 150), end or rng.uniform(20, 60, 150)
        frame = pd.DataFrame({"x": rng.random(150), "t": np.minimum(event, exit).round(1)})
        frame[name] = 1 * ((event < exit) == marks_events)
        roles = Roles(target="t", event=name, **roles)
        table = read_training_table(write(frame.to_csv(index=False)), roles, ReadOptions())
        return table.y["event"].tolist() == (event < exit).tolist(), table.event_code

    return followed


@pytest.mark.parametrize(
    ("name", "end", "reason"),
    [
        ("CNSR", None, "its name"),
        ("isAlive", None, "its name"),
        ("elossa", None, "longer times"),
        ("event", 36, "share the longest time"),
    ],
)
def test_a_flag_that_may_mark_the_censored_rows_is_asked_about(followed, name, end, reason):
    with pytest.raises(InputError, match=f"{reason}.*--positive 0 or --positive 1"):
        followed(name, False, end)
    assert followed(name, False, end, positive="0") == (True, "0")


def test_a_flag_that_marks_the_events_is_taken_as_it_is(followed):
    assert followed("kuollut", True) == followed("license_lost", True, 36) == (True, None)
    assert followed("cens", True, positive="1") == (True, "1")


def test_dropping_rows_never_leaves_only_the_events(target):
    times = [3, 9, 4, 8]
    for events, positive in (([1, "", 1, ""], None), (["dead", "", "dead", ""], "dead")):
        with pytest.raises(InputError, match=r"nothing in 2 rows.*--censored blank"):
            target(times, events, positive=positive)
        table, _ = target(times, events, positive=positive, censored=["Blank"])
        assert table.y["event"].tolist() == [True, False] * 2
    with pytest.raises(InputError, match="2 rows with no time as censored"):
        target([3, "", 4, ""], [1, 0, 1, 0])


def test_a_plus_marks_a_censored_time(target):
    times = ["3.5", "9.5+", "4", "8 +", "12+", "5", "6"]
    table, _ = target(times, [1, 0, 1, "", 0, 1, 1])
    assert table.y["time"].tolist() == [3.5, 9.5, 4, 8, 12, 5, 6]
    assert table.y["event"].tolist() == ["+" not in time for time in times]
    with pytest.raises(InputError, match=r"row 3.*as censored with a \+"):
        target(times, [1, 1, 1, 0, 0, 1, 1])
    with pytest.raises(InputError, match=r"a \+ in 3 rows.*--event"):
        target(times)


@pytest.mark.parametrize("gap", ["[Not Available]", "Unknown", "unbekannt"])
def test_an_unknown_status_is_missing(target, gap):
    table, _ = target([1, 2, 3], ["dead", gap, "alive"], positive="dead")
    assert table.y.to_dict("list") == {"time": [1, 3], "event": [True, False]}
    assert target(["a", "b", gap] * 2)[0].n_unlabelled == (2 if "[" in gap else 0)


@pytest.mark.parametrize(
    "labels",
    [
        ["6 months", "1 year", "2 years"],
        ["1 Jahr", "2 Jahre", "3 Monate"],
        ["1 год", "3 дня", "2 недели"],
    ],
)
def test_numbers_in_several_units_show_no_order(target, labels):
    with pytest.raises(InputError, match="--order"):
        target(labels * 3, outcome="ordered")


@pytest.mark.parametrize(
    "order", [["1 year", "2 years", "10 years"], ["0 nil", "1 bad", "2 awful"]]
)
def test_the_order_used_is_shown(target, order):
    assert " < ".join(map(repr, order)) in target(order[::-1] * 3, outcome="ordered")[1]


@pytest.fixture
def declaring(tmp_path):
    def declaring(labels, measure="nominal", **roles):
        frame = pd.DataFrame({"x": np.arange(24) % 5 / 2, "y": np.resize(list(labels), 24)})
        path, about = tmp_path / "table.sav", {"y": measure}
        pyreadstat.write_sav(
            frame, path, variable_value_labels={"y": labels}, variable_measure=about
        )
        return read_training_table(path, Roles(target="y", **roles), ReadOptions())

    return declaring


def test_a_files_codes_give_the_order(declaring):
    labels = {1: "2 a year", 2: "1 a month", 3: "3 a week", 9: "Don't know"}
    for table in declaring(labels, outcome="ordered"), declaring(labels, "ordinal"):
        assert (table.order, table.n_unlabelled) == (("2 a year", "1 a month", "3 a week"), 6)
    assert declaring(labels).outcome == "classes"
    with pytest.raises(InputError, match="--order"):
        declaring({"L": "low", "M": "middle", "H": "high"}, outcome="ordered")


def test_the_positive_class_is_the_files_one(declaring):
    assert declaring({0: "Healthy", 1: "Diseased"}).positive == "Diseased"
    assert declaring({0: "Healthy", 1: "Diseased"}, positive="0").positive == "Healthy"
    assert declaring({1: "Yes", 2: "No"}).positive is None


def test_only_an_ordered_categorical_of_a_frame_has_an_order():
    def read(ordered):
        y = pd.Categorical(["low", "mid", "high"] * 4, ["low", "mid", "high"], ordered)
        frame = pd.DataFrame({"x": np.arange(12) % 5 / 2, "y": y})
        return read_training_table(frame, Roles(target="y"), ReadOptions())

    assert (read(True).order, read(False).order) == (("low", "mid", "high"), None)

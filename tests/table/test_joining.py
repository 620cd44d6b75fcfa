"""Measurements in one table and labels in another, against pandas' merge."""

import numpy as np
import pandas as pd
import pytest

from fewrows import InputError, TableEncoder
from fewrows.table.cohort import read_cohort
from fewrows.table.files.options import ReadOptions
from fewrows.table.new_rows import open_new_rows
from fewrows.table.training import Roles, read_training_table

RNG = np.random.default_rng(0)
NAMES = [f"S{number}" for number in range(32)]
GENES = pd.DataFrame(RNG.normal(size=(30, 3)).round(4), columns=["g1", "g2", "g3"])
GENES.insert(0, "sample", NAMES[:30])
LABELS = pd.DataFrame({"name": NAMES, "age": RNG.normal(50, 9, 32).round(), "y": [*"ab"] * 16})
LABELS = LABELS[1:].sample(frac=1, random_state=0)
MERGED = GENES.merge(LABELS, left_on="sample", right_on="name")
INPUTS = ["g1", "g2", "g3", "age"]


@pytest.fixture
def join(write):
    def join(main, labels, **options):
        path = write(labels.to_csv(index=False), "labels.csv")
        source = write(main) if isinstance(main, str) else main
        roles = Roles(target="y", id=options.get("id"))
        return read_training_table(source, roles, ReadOptions(join=str(path), **options))

    return join


def assert_merged(table):
    assert table.features.to_dict("list") == MERGED[INPUTS].to_dict("list")
    assert table.y.tolist() == MERGED["y"].tolist()


def test_rows_are_matched_by_name_and_those_left_over_are_named(join):
    table = join(
        GENES.to_csv(index=False, sep=";", decimal=","),
        LABELS.assign(name=LABELS["name"].str.lower()),
    )
    assert_merged(table)
    assert (table.id_column, table.ids[0], table.lines[0]) == ("sample", "S1", 3)
    notes = " ".join(table.notes)
    assert "labels.csv matches 'S0'." in notes
    assert all(name in notes for name in ("'s30'", "'s31'"))


def test_samples_in_columns_are_turned_first(join):
    text = GENES.set_index("sample").T.to_csv(index_label="gene")
    assert_merged(join(text, LABELS, transpose=True))
    with pytest.raises(InputError, match="in its header, so set --transpose"):
        join(text, LABELS)


def test_row_numbers_do_not_pass_for_the_key(join):
    main, labels = (f.reset_index(drop=True).reset_index(names="row") for f in (GENES, LABELS))
    table = join(main, labels.rename(columns={"row": "no"}))
    assert table.y.tolist() == MERGED["y"].tolist()


def counting(frame, name):
    return frame.reset_index(drop=True).reset_index(names=name)


def test_row_numbers_are_no_key_even_if_few_names_or_none_match(join):
    main = counting(GENES, "index")
    few = LABELS.assign(
        name=[name if name in NAMES[:13] else f"T{name}" for name in LABELS["name"]]
    )
    table = join(main, counting(few, "index"))
    assert table.y.tolist() == MERGED["y"][:12].tolist()
    assert "index (2)" not in table.features
    with pytest.raises(InputError, match="no names of samples in common"):
        join(main, counting(LABELS.assign(name="T" + LABELS["name"]), "index"))


def test_keys_that_disagree_ask_for_the_right_one(join):
    main, labels = (counting(frame, "序号") for frame in (GENES, LABELS))
    with pytest.raises(InputError, match=r"joins other rows than .* --id"):
        join(main, labels)
    assert join(main, labels, id="sample").y.tolist() == MERGED["y"].tolist()


@pytest.mark.parametrize(
    ("ours", "theirs"), [("1.{}", "1.{}"), ("S.{}", "s-{}"), ("{:03}", "{}.0")]
)
def test_names_match_as_people_spell_them(join, ours, theirs):
    def spelled(names, form):
        return [form.format(int(name[1:]) + 1) for name in names]

    main = GENES.assign(sample=spelled(GENES["sample"], ours))
    labels = LABELS.assign(name=spelled(LABELS["name"], theirs))
    assert_merged(join(main.rename(columns={"sample": "проба"}), labels))


def test_each_file_keeps_its_own_decimal_mark(write):
    main = (
        GENES[["sample"]].assign(g=1 + np.arange(30) / 8).to_csv(index=False, float_format="%.3f")
    )
    labels = write(LABELS.assign(age=0.5).to_csv(index=False, sep=";", decimal=","), "labels.csv")
    table = read_training_table(write(main), Roles(target="y"), ReadOptions(join=str(labels)))
    assert table.features["g"][:2].tolist() == [1.125, 1.25]


def test_numbers_can_be_the_key_and_are_no_input(join):
    codes = dict(zip(NAMES, RNG.choice(9000, 32, replace=False), strict=True))
    main, labels = (
        GENES.assign(sample=GENES["sample"].map(codes)),
        LABELS.assign(name=LABELS["name"].map(codes)),
    )
    assert_merged(join(main.rename(columns={"sample": "tube"}), labels))
    assert_merged(join(main, labels[["age", "y", "name"]], id="name"))
    assert_merged(join(main, labels[["age", "y", "name"]]))


def test_a_key_may_repeat_only_among_the_measurements(join):
    assert len(join(pd.concat([GENES, GENES]), LABELS).y) == 2 * len(MERGED)
    with pytest.raises(InputError, match="'S5' is on more than one row"):
        join(GENES, pd.concat([LABELS, LABELS.loc[[5]]]))


def test_a_column_in_both_tables_is_kept_once(join):
    assert_merged(join(MERGED[["sample", *INPUTS]], LABELS))


def test_two_sheets_serve_to_fit_to_validate_and_to_predict(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        LABELS.to_excel(book, sheet_name="Labels", index=False)
        GENES.to_excel(book, sheet_name="Genes", index=False)
    options, roles = ReadOptions(join_sheet="labels"), Roles(target="y")
    with pytest.raises(InputError, match="Choose one with --join-sheet"):
        read_training_table(GENES, roles, ReadOptions(join=str(path)))
    assert_merged(table := read_training_table(path, roles, options))
    schema = TableEncoder().fit(table.features).model_.schema
    assert_merged(read_cohort(path, schema, roles, options, np.array(["a", "b"])))
    with open_new_rows(path, schema, options) as rows:
        (chunk,) = rows
    assert chunk.features.values[1:].tolist() == MERGED[INPUTS].to_numpy().tolist()
    assert "'age' is missing" in chunk.warnings[0]


def test_a_baseline_on_each_records_other_row_is_named(write):
    visits = pd.concat([GENES, MERGED[["sample", "age", "y"]]]).sort_values("sample")
    path = write(visits.to_csv(index=False))
    with pytest.raises(InputError, match="'g1', 'g2', 'g3' are on each record's other rows"):
        read_training_table(path, Roles(target="y"), ReadOptions())
    table = read_training_table(path, Roles(target="y", ignore=INPUTS[:3]), ReadOptions())
    assert list(table.features) == ["age"]


def test_a_cohort_of_one_outcome_is_refused(write):
    schema = TableEncoder().fit(MERGED[INPUTS]).model_.schema
    path = write(MERGED.assign(y="a").to_csv(index=False))
    with pytest.raises(InputError, match="Every row of the cohort has the same outcome, 'a'"):
        read_cohort(path, schema, Roles(target="y"), ReadOptions(), np.array(["a", "b"]))

import pytest

from fewrows import TableEncoder
from fewrows.core.errors import InputError
from fewrows.table.files.options import ReadOptions
from fewrows.table.inspection import inspect_table
from fewrows.table.labels import find_label
from fewrows.table.training import Roles, read_training_table

TEXT = """Trial 4
code,age,stage,batch,lab,Outcome
007,31,1,b1,x,Sick
008,45,2,B1,x,
009,52,2,b2,x,well
007,38,1,b1 ,x,sick
NA,60,,b2,x,well
011,29,3,B1,x,Sick
"""


@pytest.fixture
def prepare(write):
    def prepare(text=TEXT, target="outcome", **roles):
        return read_training_table(write(text), Roles(target=target, **roles), ReadOptions())

    return prepare


def with_labels(labels):
    return "x,outcome\n" + "".join(f"{i / 2},{label}\n" for i, label in enumerate(labels))


def test_roles_labels_and_lines(prepare):
    table = prepare(id="code", group="batch", categorical=["STAGE"])
    assert table.y.tolist() == ["Sick", "well", "Sick", "well", "Sick"]
    assert table.ids == ["007", "009", "007", "NA", "011"]
    assert table.groups.tolist() == ["B1", "b2", "B1", "b2", "B1"]
    assert table.lines.tolist() == [3, 5, 6, 7, 8]
    assert (table.target, table.n_unlabelled) == ("Outcome", 1)
    assert TableEncoder().fit(table.features).kinds_ == {"age": "number", "stage": "category"}
    assert [(c.name, c.missing, c.contents, c.left_out) for c in table.columns] == [
        ("age", 0, "29 to 60", None),
        ("stage", 1, "3 levels: '1', '2', '3'", None),
        ("lab", 0, "1 level: 'x'", "it has the same value in every row"),
    ]
    notes = "\n".join(table.notes)
    assert "1 row with no label (row 4)" in notes
    assert "--group" not in notes


def test_a_row_counter_is_left_out(prepare):
    text = "k,x,z,outcome\n" + "".join(f"{i + 1},{i % 7},{i % 3},{i // 15}\n" for i in range(30))
    assert list(prepare(text).features) == ["x", "z"]


def test_an_ignored_column_is_not_even_typed(prepare):
    text = "x;cost;outcome\n1;1,234;a\n2;5;b\n"
    assert list(prepare(text, ignore=["cost"]).features) == ["x"]


@pytest.mark.parametrize("labels", [["-1", "+1"], ["+", "-"], ["01", "02"], ["0.50", "None"]])
def test_labels_stay_as_typed(prepare, labels):
    assert prepare(with_labels(labels * 3)).y.tolist() == labels * 3


@pytest.mark.parametrize(
    ("text", "roles", "message"),
    [
        (
            TEXT,
            {"target": "outcom"},
            "no column 'outcom', which --target names. Did you mean 'Outcome'",
        ),
        (TEXT, {"target": "well"}, "no column 'well'.*Its columns are 'code', 'age'"),
        (TEXT, {"ignore": ["agee"]}, "--ignore names. Did you mean 'age'"),
        (TEXT, {"id": "outcome"}, "both --target and --id"),
        (TEXT, {"group": "stage"}, "--group column 'stage' is empty in row 7"),
        (TEXT, {"target": "lab"}, "one class only"),
        (TEXT.replace("lab", "Outcome"), {}, "2 columns named 'Outcome'"),
        (with_labels("ab"), {"ignore": ["x"]}, "no column to learn from"),
        (with_labels("??"), {}, "is empty"),
        (TEXT, {"by": ["outcome"]}, "both --target and --by"),
        (TEXT, {"versus": "age", "keep": ["AGE"]}, "both --versus and --keep"),
        (TEXT, {"added": ["lab"]}, "'lab', which --added names, cannot be used: it has the same"),
        (TEXT, {"versus": "lab"}, "'lab', which --versus names, cannot be used"),
        (with_labels("abab"), {"added": ["x"]}, "--added names every column"),
        (with_labels(f"P{i}" for i in range(30)), {}, "like an identifier"),
        (with_labels([f"c{i}" for i in range(101)] * 3), {}, "limit of 100 classes"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_mistakes_are_named(prepare, text, roles, message):
    with pytest.raises(InputError, match=message):
        prepare(text, **roles)


def test_many_numeric_classes_are_accepted_if_numbered_or_vouched_for(prepare):
    assert len(set(prepare(with_labels(list(range(50)) * 3)).y)) == 50
    assert len(set(prepare(with_labels(range(20, 80)), categorical=["outcome"]).y)) == 60


def test_a_label_is_found_in_any_spelling():
    assert find_label("WELL ", ["Sick", "well"], "--positive") == 1
    assert find_label("1", [0.0, 1.0], "--positive") == 1
    with pytest.raises(InputError, match="--positive is 'ill', but the classes are 'Sick', 'well'"):
        find_label("ill", ["Sick", "well"], "--positive")


def test_inspection(write):
    summary = inspect_table(write(TEXT), ReadOptions())
    assert (summary.format, summary.n_rows) == ("UTF-8 text separated by commas", 6)
    assert [column.kind for column in summary.columns[1:5]] == [
        "number",
        "number",
        "category",
        "constant",
    ]
    assert "Skipped row 1" in summary.notes[0]


def test_merged_group_codes_are_named(prepare):
    table = prepare("pt,x,outcome\n1.1,1,a\n1.10,2,b\n1.2,3,a\n", group="pt")
    assert "In column 'pt', read '1.10' as '1.1'." in table.notes


def test_the_columns_of_the_reviewers_questions(prepare):
    table = prepare(versus="AGE", by=["Stage", "batch"], added=["stage"], keep=["Batch"])
    assert list(table.features) == ["code", "stage", "batch"]
    assert (table.versus.name, table.versus.tolist()) == ("age", [31, 52, 38, 60, 29])
    assert table.by.fillna("gap").to_dict("list") == {
        "stage": ["1", "2", "1", "gap", "3"],
        "batch": ["B1", "b2", "B1", "b2", "B1"],
    }
    assert (table.added, table.keep) == (["stage"], ["batch"])

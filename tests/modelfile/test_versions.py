import json

import numpy as np
import pandas as pd
import pytest

import fewrows
from fewrows.core.arrays import Floats
from fewrows.core.errors import InputError
from fewrows.core.records import Record
from fewrows.modelfile import archive, hints
from fewrows.modelfile.changes import Added, Gained, Lost, Renamed, Widened, downgrade, upgrade
from fewrows.modelfile.codec import Part
from fewrows.modelfile.container import read_container
from fewrows.modelfile.versions import FORMAT_VERSION, STEPS
from fewrows.numerics.limits import Limits
from fewrows.numerics.scaling import Scaling
from tests.modelfile.freeze import FROZEN, FROZEN_FILES, RELEASED, SCHEMAS, TO_FREEZE, digest
from tests.modelfile.schema import current_schema, saved_classes


def assert_gives_its_recorded_answers(model, path):
    expected = json.loads(path.with_suffix(".json").read_text())
    predict = getattr(model, expected["method"])
    answers = predict(pd.DataFrame(expected["X"]), **expected["keywords"])
    np.testing.assert_allclose(answers, expected["answers"], rtol=1e-6, atol=1e-9)
    assert list(getattr(model, "classes_", [])) == expected["classes"]


@pytest.mark.parametrize("path", FROZEN_FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_frozen_file_gives_its_recorded_answers_also_when_saved_again(path, tmp_path):
    model = fewrows.load(path)
    assert_gives_its_recorded_answers(model, path)
    fewrows.save(model, tmp_path / "again")
    assert_gives_its_recorded_answers(fewrows.load(tmp_path / "again"), path)


@pytest.mark.parametrize("version", RELEASED)
def test_a_released_snapshot_never_changes(version):
    assert digest(version) == RELEASED[version]


def test_a_snapshot_of_the_current_version_has_a_file_of_each_estimator():
    folder = FROZEN / f"v{FORMAT_VERSION}"
    if not folder.exists():
        pytest.skip("this version has no snapshot yet")
    assert {path.stem for path in folder.iterdir()} == set(TO_FREEZE)


def test_no_two_classes_share_a_wire_name():
    names = [hints.wire_name(kind) for kind in saved_classes()]
    assert sorted(names) == sorted(set(names))


@pytest.mark.parametrize("path", sorted(SCHEMAS.iterdir()), ids=lambda path: path.stem)
def test_the_declared_changes_lead_from_each_snapshot_to_the_source(path):
    later = [change for v in STEPS if v > int(path.stem[1:]) for change in STEPS[v]]
    actual = current_schema(unknown={c.owner for c in later if isinstance(c, Added)})
    expected = json.loads(path.read_text())
    for change in (change for change in later if change.owner in expected):
        if isinstance(change, Gained | Widened):  # These may be of any type.
            expected[change.owner][change.field] = actual[change.owner].get(change.field)
        else:
            change.apply(expected[change.owner])
    undeclared = [
        f"{name}.{field}: {before.get(field, 'absent')} -> {fields.get(field, 'absent')}"
        for name, fields in actual.items()
        for before in [expected.get(name, {})]
        for field in sorted(fields.keys() | before.keys())
        if fields.get(field, "absent") != before.get(field, "absent")
    ]
    assert not undeclared, "\n".join(["Declare these in modelfile/versions.py:", *undeclared])


class Standardising(Record):
    """`Scaling`, as a later release might have it."""

    wire_name = "Scaling"

    middle: Floats
    factor: Floats
    limits: Limits | None

    n_features = property(lambda self: len(self.middle))
    center = property(lambda self: self.middle)
    scale = property(lambda self: 1 / self.factor)

    def __call__(self, X):
        return ((X if self.limits is None else self.limits(X)) - self.middle) * self.factor


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_a_record_can_gain_lose_and_rename_a_field_and_old_files_predict_the_same(monkeypatch):
    class_named, conforms = hints.class_named, hints._conforms
    evolved = lambda kind: Standardising if kind is Scaling else kind  # noqa: E731
    monkeypatch.setattr(hints, "class_named", lambda *args: evolved(class_named(*args)))
    monkeypatch.setattr(hints, "_conforms", lambda value, hint: conforms(value, evolved(hint)))
    with pytest.raises(InputError, match="Scaling lacks factor, middle"):
        fewrows.load(FROZEN / "v1" / "auto.fewrows")
    step = [
        Renamed("Scaling", "center", "middle"),
        Gained("Scaling", "factor", lambda values: 1 / values["scale"]),
        Lost("Scaling", "scale"),
    ]
    monkeypatch.setattr(archive, "STEPS", {**STEPS, FORMAT_VERSION + 1: step})
    for path in FROZEN_FILES:
        assert_gives_its_recorded_answers(fewrows.load(path), path)


EXAMPLE_STEPS = {
    2: [Renamed("A", "old", "kind"), Gained("A", "shift", np.zeros(2)), Added("B")],
    3: [Widened("A", "kind", lambda kind: kind == "new"), Lost("C", "gone")],
}


@pytest.mark.parametrize(
    ("kind", "shift", "others", "version"),
    [("", 0, "", 1), ("", 1, "", 2), ("", 0, "B", 2), ("new", 0, "", 3), ("", 0, "BC", 3)],
)
def test_a_model_goes_down_to_the_lowest_version_that_holds_it(kind, shift, others, version):
    values = {"kind": kind, "shift": np.full(2, float(shift))}
    parts = [Part("A", dict(values)), *(Part(name, {}) for name in others)]
    assert downgrade(parts, EXAMPLE_STEPS) == version
    assert set(parts[0].values) == ({"old"} if version == 1 else set(values))
    upgrade(parts, version, EXAMPLE_STEPS)
    np.testing.assert_equal(parts[0].values, values)


def test_save_keeps_version_1_for_a_model_that_needs_no_more(tmp_path):
    fewrows.save(fewrows.load(FROZEN / "v1" / "vmatrix.fewrows"), tmp_path / "again")
    written, frozen = map(read_container, (tmp_path / "again", FROZEN / "v1" / "vmatrix.fewrows"))
    assert written[0] | {"written_by": ""} == frozen[0] | {"written_by": ""}
    assert written[1] == frozen[1]


@pytest.mark.parametrize(("n_grades", "version"), [(2, 1), (3, 2)])
def test_a_ranker_of_several_grades_needs_version_2(n_grades, version, tmp_path):
    ranker = fewrows.DeepBoostRanker(n_bags=1, n_rounds=2).fit(np.eye(6), np.arange(6) % n_grades)
    fewrows.save(ranker, tmp_path / "ranker")
    assert read_container(tmp_path / "ranker")[0]["format"] == version

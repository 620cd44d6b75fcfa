import json

import numpy as np
import pandas as pd
import pytest

import fewrows
from fewrows.core.arrays import Floats
from fewrows.core.errors import InputError
from fewrows.core.records import Record
from fewrows.modelfile import archive, hints
from fewrows.modelfile.changes import Gained, Lost, Renamed, Widened
from fewrows.modelfile.container import read_container
from fewrows.modelfile.estimators import ESTIMATORS
from fewrows.modelfile.versions import FORMAT_VERSION, STEPS
from fewrows.numerics.limits import Limits
from fewrows.numerics.scaling import Scaling
from tests.modelfile.freeze import FROZEN, FROZEN_FILES, RELEASED, SCHEMAS, TO_FREEZE, digest
from tests.modelfile.schema import current_schema, saved_classes


def assert_gives_its_recorded_answers(model, path):
    expected = json.loads(path.with_suffix(".json").read_text("utf-8"))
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


def test_a_file_may_name_every_public_estimator():
    public = (getattr(fewrows, name) for name in fewrows.__all__)
    assert set(ESTIMATORS) == set(filter(hints.is_saveable, public))


def test_no_two_classes_share_a_wire_name():
    names = [hints.wire_name(kind) for kind in saved_classes()]
    assert sorted(names) == sorted(set(names))


@pytest.mark.parametrize("path", sorted(SCHEMAS.iterdir()), ids=lambda path: path.stem)
def test_the_declared_changes_lead_from_each_snapshot_to_the_source(path):
    version, expected = int(path.stem[1:]), json.loads(path.read_text("utf-8"))
    later = [change for v in STEPS if v > version for change in STEPS[v]]
    new_classes = current_schema().keys() - expected.keys() if version < FORMAT_VERSION else ()
    actual = current_schema(unknown=new_classes)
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


def test_a_model_is_saved_in_the_newest_version(tmp_path):
    fewrows.save(fewrows.load(FROZEN / "v1" / "vmatrix.fewrows"), tmp_path / "again")
    assert read_container(tmp_path / "again")[0]["format"] == FORMAT_VERSION


def test_a_fault_of_ours_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setattr(hints, "_conforms", lambda value, hint: False)
    with pytest.raises(InputError, match=r"is intact.*the fault is in fewrows") as raised:
        fewrows.load(FROZEN / "v1" / "vmatrix.fewrows")
    assert "damaged" not in str(raised.value).rpartition(".fewrows")[2]

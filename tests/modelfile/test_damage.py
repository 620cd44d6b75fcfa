import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewrows
from fewrows.core.errors import InputError
from fewrows.modelfile import container
from tests.estimators import answers, method_of
from tests.modelfile.freeze import FROZEN, FROZEN_NAMES, STUDIES, frozen_path

AUTO = frozen_path("auto")
CONTENT = AUTO.read_bytes()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damage") / "model.fewrows"


def rezip(path, change):
    with zipfile.ZipFile(AUTO) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy:
        members = {name: source.read(name) for name in source.namelist()}
        for name, content in (members | change(members)).items():
            copy.writestr(name, content)


def places(node):
    """Yield every (parent, key) of a JSON document, but the names that input must match."""
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list) and key not in ("feature_names_in_", "names", "tasks_"):
            yield from places(child)


def assert_refused_or_usable(path, name=None):
    """The checksum was made to match, so a harmless change may load. It must then work."""
    try:
        model = fewrows.load(path)
    except InputError:
        return
    if name in STUDIES:
        X = json.loads(frozen_path(name).with_suffix(".json").read_text("utf-8"))["X"]
        result = getattr(model, method_of(model))(pd.concat([pd.DataFrame(X)] * 2))
    else:
        result = np.asarray(answers(model))
    assert len(result) == 8
    assert np.isfinite(result).all()
    if method_of(model) == "predict_proba":
        assert result.shape[1] == len(model.classes_)
        np.testing.assert_allclose(result.sum(axis=1), 1)


@given(st.integers(0, len(CONTENT) - 1))
def test_a_truncated_file_is_refused(path, length):
    path.write_bytes(CONTENT[:length])
    with pytest.raises(InputError, match="damaged"):
        fewrows.load(path)


@settings(max_examples=100)
@given(st.integers(0, len(CONTENT) - 1), st.integers(1, 255))
def test_a_changed_byte_never_changes_the_answers(path, position, flip):
    changed = bytearray(CONTENT)
    changed[position] ^= flip
    path.write_bytes(changed)
    try:
        model = fewrows.load(path)
    except InputError:
        return
    # Some bytes of a zip, such as its dates, mean nothing to us.
    np.testing.assert_array_equal(answers(model), answers(fewrows.load(AUTO)))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FROZEN_NAMES)
@given(
    st.randoms(use_true_random=False), st.sampled_from([None, -1, 0, 7, 10**12, 0.5, "x", [], {}])
)
def test_a_changed_value_is_refused_or_harmless(path, name, random, value):
    document, blocks = container.read_container(frozen_path(name))
    parent, key = random.choice(list(places(document["model"]["fitted"])))
    parent[key] = value
    container.write_container(path, document, blocks)
    assert_refused_or_usable(path, name)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["auto", "deepboost", "deepboost_monomials", "mixture"])
@given(st.randoms(use_true_random=False), st.sampled_from([-(10**9), -2, 0, 1, 5, 10**9]))
def test_a_changed_index_is_refused_or_harmless(path, name, random, index):
    document, blocks = container.read_container(frozen_path(name))
    arrays = [parent for parent, key in places(document) if key == "dtype"]
    numbers = [array["array"] for array in arrays if array["dtype"] == "<i8"]
    block = random.choice([number for number in numbers if blocks[number]] or [0])
    values = np.frombuffer(blocks[block], "<i8").copy()
    values[random.randrange(len(values))] = index
    blocks[block] = values.tobytes()
    container.write_container(path, document, blocks)
    assert_refused_or_usable(path)


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [("n_bags", "x", "n_bags has the wrong type"), ("link", None, "link has the wrong type")],
)
def test_a_refusal_names_what_is_wrong_and_the_untouched_copy_loads(path, field, value, reason):
    document, blocks = container.read_container(FROZEN / "v1" / "deepboost.fewrows")
    container.write_container(path, document, blocks)
    assert len(answers(fewrows.load(path))) == 8
    document["model"]["fitted"]["model_"]["fields"][field] = value
    container.write_container(path, document, blocks)
    with pytest.raises(InputError, match=reason):
        fewrows.load(path)


def test_an_edited_file_fails_its_checksum(path):
    rezip(path, lambda members: {"model.json": members["model.json"].replace(b"low", b"top")})
    with pytest.raises(InputError, match="checksum"):
        fewrows.load(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    rezip(path, lambda _: {"model.json": json.dumps({"format": container.FORMAT_VERSION + 1})})
    with pytest.raises(InputError, match="Upgrade fewrows"):
        fewrows.load(path)


def test_a_file_that_unpacks_past_the_limit_is_refused(path, monkeypatch):
    monkeypatch.setattr(container, "MAX_UNPACKED_BYTES", 10**6)
    rezip(path, lambda _: {"arrays/0.bin": bytes(10**6)})
    with pytest.raises(InputError, match="limits"):
        fewrows.load(path)


@pytest.mark.parametrize(
    "model",
    [
        {"estimator": "save", "parameters": {"model": 1, "path": "x"}, "fitted": {}},
        {"record": "Popen", "fields": {"args": "true"}},
        {"array": 0, "dtype": "|O", "shape": [1]},
        {"tuple": []},
    ],
)
def test_a_file_can_name_nothing_but_estimators_and_their_records(path, model):
    document = {"format": 1, "written_by": "", "origin": None, "model": model}
    container.write_container(path, document, [bytes(8)])
    with pytest.raises(InputError, match="cannot rebuild the model"):
        fewrows.load(path)


def test_a_pickle_is_not_opened(path):
    path.write_bytes(pickle.dumps(fewrows.load(AUTO)))
    with pytest.raises(InputError, match="not a fewrows model file"):
        fewrows.load(path)

import json

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

import fewrows
from fewrows.core.errors import InputError
from fewrows.modelfile.codec import Decoder, Encoder

X, Y = np.arange(12.0).reshape(6, 2), np.array([0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize(
    "value",
    [None, 2**70, -np.inf, "µ\ud800", [1, (2.0, "a")], {1: "a", "tuple": ()}, (True, [None])],
    ids=ascii,
)
def test_plain_values_come_back_in_their_own_type(value):
    encoder = Encoder()
    text = json.dumps(encoder.encode(value), allow_nan=False)
    assert repr(Decoder(encoder.blocks).decode(json.loads(text))) == repr(value)


def test_a_function_parameter_is_refused_by_name_and_the_old_file_stays(tmp_path):
    path = tmp_path / "model.fewrows"
    path.write_text("earlier", "utf-8")
    model = fewrows.VMatrixClassifier(kernel=lambda A, B: A @ B.T).fit(X, Y)
    with pytest.raises(InputError, match="Cannot save kernel"):
        fewrows.save(model, path)
    assert [file.read_text("utf-8") for file in tmp_path.iterdir()] == ["earlier"]


def test_only_fitted_estimators_of_this_package_are_saved(tmp_path):
    with pytest.raises(NotFittedError):
        fewrows.save(fewrows.AutoClassifier(), tmp_path / "model")
    with pytest.raises(InputError, match="LogisticRegression"):
        fewrows.save(LogisticRegression().fit(X, Y), tmp_path / "model")


def test_a_missing_file_is_reported_as_missing(tmp_path):
    with pytest.raises(FileNotFoundError):
        fewrows.load(tmp_path / "absent.fewrows")

"""Saving and loading fitted estimators."""

import os
import zlib
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

import fewrows
from fewrows.core.errors import InputError
from fewrows.core.files import replacing
from fewrows.core.records import Record, require
from fewrows.equation.recalibration import Recalibrated
from fewrows.modelfile.assembly import assemble, take_apart
from fewrows.modelfile.changes import upgrade
from fewrows.modelfile.codec import Decoder, Encoder
from fewrows.modelfile.container import read_container, write_container
from fewrows.modelfile.probe import check_parts_agree
from fewrows.modelfile.versions import FORMAT_VERSION, STEPS

# What zipfile, json, NumPy and the records raise for content that makes no sense.
_BAD_CONTENT = (
    ArithmeticError,
    AttributeError,
    BadZipFile,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    zlib.error,
)


class Origin(Record):
    """What ``fewrows fit`` was told about the table, for the commands that read its model."""

    target: str
    id_column: str | None = None
    positive: str | None = None
    threshold: float | None = None
    event_column: str | None = None
    event_code: str | None = None
    horizon: float | None = None
    missing: tuple[str, ...] = ()
    equation: BaseEstimator | None = None
    """The equation that was fitted beside the model, so that a validation can score both."""

    def check(self) -> None:
        if self.equation is not None:
            check_parts_agree(self.equation)


class ModelFile(NamedTuple):
    model: Any
    origin: Origin | None
    format_version: int
    written_by: str


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted fewrows estimator to one file, which every later version can open.

    The file is a zip of JSON and arrays, with no code in it. It replaces ``path`` only once it is
    complete. A kernel model, and so the default `AutoClassifier`, holds its training rows:
    sharing the file shares that data.

    Parameters
    ----------
    model : estimator
        Any fitted estimator of this package whose parameters are plain values, not functions.
    path : str or path
        Where to write; the usual suffix is ``.fewrows``.
    """
    with replacing(path) as draft:
        write_model_file(model, draft)


def load(path: str | os.PathLike[str]) -> Any:
    """Return the estimator in a model file, without running any code from it.

    Parameters
    ----------
    path : str or path
        A file written by `save` or by ``fewrows fit``.

    Raises
    ------
    InputError
        If the file is truncated, altered, too large, or of a newer format.
    """
    return read_model_file(Path(path)).model


def write_model_file(model: Any, path: Path, origin: Origin | None = None) -> None:
    check_is_fitted(model)
    plain_origin, plain_model = take_apart([origin, model], "this model")
    encoder = Encoder()
    document = {
        "format": FORMAT_VERSION,
        "written_by": fewrows.__version__,
        "origin": encoder.encode(plain_origin),
        "model": encoder.encode(plain_model),
    }
    write_container(path, document, encoder.blocks)


def read_model_file(path: Path) -> ModelFile:
    try:
        document, blocks = read_container(path)
    except (InputError, FileNotFoundError, IsADirectoryError, PermissionError):
        raise
    except _BAD_CONTENT as error:
        raise InputError(
            f"{path} is not a fewrows model file, or is damaged ({error}). "
            "Copy it again from its source, or fit the model again."
        ) from error
    try:
        return _rebuild(document, blocks)
    except _BAD_CONTENT as error:
        # The checksum has passed, so the file is as its writer left it.
        raise InputError(
            f"{path} is intact, but fewrows {fewrows.__version__} cannot rebuild the model in it "
            f"({error}). Unless another program wrote the file, the fault is in fewrows: keep the "
            "file, upgrade fewrows, and report this message if it remains."
        ) from error


def _rebuild(document: dict[str, Any], blocks: list[bytes]) -> ModelFile:
    decoder = Decoder(blocks)
    origin, model = decoder.decode([document["origin"], document["model"]])
    upgrade(decoder.parts, document["format"], STEPS)
    origin, model = assemble(origin, Origin), assemble(model, Recalibrated)
    require(isinstance(origin, Origin | None), "origin has the wrong type")
    check_parts_agree(model)
    return ModelFile(model, origin, document["format"], str(document["written_by"]))

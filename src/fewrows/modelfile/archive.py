"""Saving and loading fitted estimators."""

import os
import zlib
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

from sklearn.utils.validation import check_is_fitted

from fewrows import __version__
from fewrows.core.errors import InputError
from fewrows.core.files import replacing
from fewrows.core.records import require
from fewrows.equation.recalibration import Recalibrated
from fewrows.modelfile.assembly import assemble, take_apart
from fewrows.modelfile.changes import upgrade
from fewrows.modelfile.codec import Decoder, Encoder
from fewrows.modelfile.container import read_container, write_container
from fewrows.modelfile.probe import check_parts_agree
from fewrows.modelfile.versions import FORMAT_VERSION, STEPS
from fewrows.table.origin import NO_ORIGIN, Origin, origin_of, set_origin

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


class ModelFile(NamedTuple):
    model: Any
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

    A study's model keeps its missing codes, threshold, positive class and horizon until it is
    fitted again, so it answers as ``fewrows predict`` does.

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


def write_model_file(model: Any, path: Path) -> None:
    check_is_fitted(model)
    origin = None if origin_of(model) is NO_ORIGIN else origin_of(model)
    plain_origin, plain_model = take_apart([origin, model], "this model")
    encoder = Encoder()
    document = {
        "format": FORMAT_VERSION,
        "written_by": __version__,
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
            f"{path} is intact, but fewrows {__version__} cannot rebuild the model in it "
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
    if origin is not None:
        if origin.equation is not None:
            check_parts_agree(origin.equation)
        set_origin(model, origin)
    return ModelFile(model, document["format"], str(document["written_by"]))

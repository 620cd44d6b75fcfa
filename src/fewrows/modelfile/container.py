"""The zip itself: a JSON document, numbered blocks of bytes, and a checksum over both."""

import hashlib
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fewrows.core.errors import InputError
from fewrows.core.records import require
from fewrows.modelfile.versions import FORMAT_VERSION

MAX_UNPACKED_BYTES = 2 * 1024**3
MAX_DOCUMENT_BYTES = 128 * 1024**2

_DOCUMENT = "model.json"
_CHECKSUM = "sha256.txt"
_FIRST_NAME_AT = 30  # A zip opens with a header of this many bytes, then its first member's name.


def write_container(path: Path, document: dict[str, Any], blocks: Sequence[bytes]) -> None:
    """Write the zip. The same content gives the same bytes."""
    text = json.dumps(document, allow_nan=False).encode()
    members = {_DOCUMENT: text} | {_block_name(i): block for i, block in enumerate(blocks)}
    members[_CHECKSUM] = _checksum([text, *blocks])
    _check_size(len(text), sum(map(len, members.values())))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read_container(path: Path) -> tuple[dict[str, Any], list[bytes]]:
    """Return the document and the blocks, once size, version and checksum have passed."""
    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
        _check_size(archive.getinfo(_DOCUMENT).file_size, sum(e.file_size for e in entries))
        text = _unpack(archive, _DOCUMENT)
        document = json.loads(text)
        _check_version(document["format"], path)
        n_blocks = sum(not entry.is_dir() for entry in entries) - 2
        blocks = [_unpack(archive, _block_name(i)) for i in range(n_blocks)]
        intact = _unpack(archive, _CHECKSUM) == _checksum([text, *blocks])
        require(intact, "its content does not match its checksum")
    return document, blocks


def is_model_file(path: Path) -> bool:
    """Tell a model file, even one cut short, from a table; workbooks are zips too."""
    if path.suffix == ".fewrows" or not path.is_file():
        return path.suffix == ".fewrows"
    with path.open("rb") as file:
        start = file.read(_FIRST_NAME_AT + len(_DOCUMENT))
    if start.startswith(b"PK") and start[_FIRST_NAME_AT:] == _DOCUMENT.encode():
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return _DOCUMENT in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError):
        return False


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    entry = archive.getinfo(name)
    # Only for these methods, and only given a length, does zipfile bound what it inflates.
    require(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "unknown packing")
    with archive.open(entry) as member:
        return member.read(entry.file_size + 1)


def _check_size(document_bytes: int, total_bytes: int) -> None:
    if document_bytes > MAX_DOCUMENT_BYTES or total_bytes > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The model takes {total_bytes:,} bytes unpacked, {document_bytes:,} of them JSON; a "
            f"model file's limits are {MAX_UNPACKED_BYTES:,} and {MAX_DOCUMENT_BYTES:,}."
        )


def _check_version(version: Any, path: Path) -> None:
    require(type(version) is int and version >= 1, "it has no format version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this fewrows reads versions up to "
            f"{FORMAT_VERSION}. Upgrade fewrows to open it."
        )


def _block_name(index: int) -> str:
    return f"arrays/{index}.bin"


def _checksum(contents: Sequence[bytes]) -> bytes:
    digests = b"".join(hashlib.sha256(content).digest() for content in contents)
    return hashlib.sha256(digests).hexdigest().encode()

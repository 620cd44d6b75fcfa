"""Writing files so that a failure leaves what was there before."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fewrows.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft path beside ``path``, which takes its place only if the block succeeds."""
    with replacing_all([Path(path)]) as (draft,):
        yield draft


@contextmanager
def replacing_all(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Yield a draft for each path. None is put in place until all are safely on disk."""
    drafts = [_draft_for(path) for path in paths]
    moves = {d: path.resolve() for d, path in zip(drafts, paths, strict=True) if d != path}
    try:
        yield drafts
        for draft, final in moves.items():
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if final.exists():
                shutil.copymode(final, draft)
        try:
            _move(moves)
        except KeyboardInterrupt:  # Stopping now would leave files of two runs side by side.
            _move(moves)
            raise
    finally:
        for draft in moves:
            draft.unlink(missing_ok=True)


def refuse_to_overwrite(inputs: Iterable[Path], outputs: Sequence[Path]) -> None:
    """Raise InputError if an output is one of the inputs, by any name or link."""
    for source in filter(Path.is_file, inputs):
        if any(output.exists() and output.samefile(source) for output in outputs):
            raise InputError(
                f"The output would overwrite the input {source}. Choose another --out."
            )


def _draft_for(path: Path) -> Path:
    if path.exists() and not path.is_file():
        return path  # A device or a pipe is written to, never replaced.
    folder = path.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {path.parent}")
    return folder / f".fewrows-{secrets.token_hex(6)}.part"


def _move(moves: dict[Path, Path]) -> None:
    for draft, final in moves.items():
        if draft.exists():
            draft.replace(final)

"""Writing files so that a failure leaves what was there before."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from fewrows.core.errors import InputError

NOTHING_CHANGED = "Nothing was changed."


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft path beside ``path``, which takes its place only if the block succeeds."""
    with replacing_all([Path(path)]) as (draft,):
        yield draft


@contextmanager
def replacing_all(
    paths: Sequence[Path], renaming: Mapping[Path, Path] | None = None
) -> Iterator[list[Path]]:
    """Yield a draft for each path. All are put in place and ``renaming`` is done, or none of it.

    An OSError names the user's file rather than its draft, and has a note of what was changed.
    """
    drafts = [_draft_for(path) for path in paths]
    finals = {d: path.resolve() for d, path in zip(drafts, paths, strict=True) if d != path}
    try:
        yield drafts
        for draft, final in finals.items():
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if final.exists():
                shutil.copymode(final, draft)
        _move_all({**(renaming or {}), **finals})
    except OSError as error:
        names = dict(zip(map(str, drafts), map(str, paths), strict=True))
        if str(error.filename) in names:
            error.filename, error.filename2 = names[str(error.filename)], None
        if len(finals) == len(paths) and not hasattr(error, "__notes__"):
            error.add_note(NOTHING_CHANGED)
        raise
    finally:
        _discard(finals)


def refuse_to_overwrite(inputs: Iterable[Path], outputs: Sequence[Path]) -> None:
    """Raise InputError if an output is one of the inputs, by any name or link."""
    for source in filter(Path.is_file, inputs):
        if any(output.exists() and output.samefile(source) for output in outputs):
            raise InputError(f"The output would overwrite the input {source}. Write it elsewhere.")


def _draft_for(path: Path) -> Path:
    if path.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():
        return path  # A device or a pipe is written to, never replaced.
    if not path.resolve().parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {path.parent}")
    return _spare_name(path.resolve())


def _spare_name(beside: Path) -> Path:
    return beside.with_name(f".fewrows-{secrets.token_hex(6)}.part")


def _move_all(moves: Mapping[Path, Path]) -> None:
    """Make every move or, if one fails, as it does on Windows for an open file, undo the rest."""
    # One move is atomic. Several need copies to go back to.
    backups = {end: _spare_name(end) for end in moves.values() if len(moves) > 1 and end.exists()}
    try:
        for final, backup in backups.items():
            shutil.copy2(final, backup)
        for source, final in moves.items():
            source.replace(final)
    except BaseException as error:
        for source, final in moves.items():
            if len(moves) > 1 and not source.exists():
                _undo(source, final, backups.pop(final, None), error)
        raise
    finally:
        _discard(backups.values())


def _undo(source: Path, final: Path, backup: Path | None, cause: BaseException) -> None:
    try:
        backup.replace(final) if backup else final.replace(source)
    except OSError:
        earlier = f"; the earlier one is {backup}" if backup else ""
        cause.add_note(f"{final} was already written{earlier}.")


def _discard(spares: Iterable[Path]) -> None:
    for spare in filter(Path.exists, spares):
        if os.name == "nt":  # Windows deletes no read-only file.
            spare.chmod(0o600)
        spare.unlink()

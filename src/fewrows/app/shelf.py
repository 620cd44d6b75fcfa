"""The folder of studies. Each is an ordinary run folder, with a copy of its table beside it."""

import hashlib
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple, Self

from fewrows.core.errors import InputError
from fewrows.core.files import replacing
from fewrows.study import folder as files
from fewrows.study.options import BasePlan

_RECORD, DATA = "app.json", "data"
MODEL_COPY = f"model/{files.MODEL}"
_LONGEST_NAME = 80
_RECORDS = RLock()
"""Pages and the runner change the same records, and Windows replaces no file that is being read."""


@dataclass(frozen=True)
class Record:
    """What the app knows of a study beyond its results. Another program's folder has none."""

    title: str
    created: str
    verb: str = "fit"
    table: str | None = None
    """The copy's path within the folder."""
    digest: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """The form as it was last sent."""
    attempt: int = 0
    """Which try on this table it is, once it has been started."""
    problem: str | None = None
    """Why the last run left no results."""
    notes: list[str] = field(default_factory=list)
    applies: str | None = None
    """Which model of which study it applies."""

    def __post_init__(self) -> None:
        values = (self.title, self.created, self.options, self.attempt, self.notes)
        if (
            list(map(type, values)) != [str, str, dict, int, list]
            or self.verb not in files.PLAN_TYPES
        ):
            raise TypeError("The record is damaged.")


@dataclass(frozen=True)
class Entry:
    folder: Path
    record: Record

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Where the record is missing or damaged, go by the results."""
        with _RECORDS, suppress(InputError, OSError, TypeError):
            saved = files.read_json(folder / _RECORD)
            known = {f.name: saved[f.name] for f in fields(Record) if f.name in saved}
            return cls(folder, Record(**known))
        if not _has_results(folder):
            raise FileNotFoundError(f"{folder} is no study's folder.")
        created = datetime.fromtimestamp(folder.stat().st_mtime).isoformat()
        return cls(folder, Record(folder.name, created, files.verb_of(folder)))

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def plan_type(self) -> type[BasePlan]:
        return files.PLAN_TYPES[self.record.verb]

    @property
    def is_finished(self) -> bool:
        return _has_results(self.folder)

    def has(self, name: str | None) -> bool:
        """Whether this names a file inside the folder, also once links are followed."""
        try:
            path = (self.folder / (name or "")).resolve()
            return path.is_file() and path.is_relative_to(self.folder.resolve())
        except (OSError, ValueError):  # No file can have such a name.
            return False

    def changed(self, **changes: Any) -> "Entry":
        """Save changes to the record as it is now, which another thread may have changed."""
        with _RECORDS, replacing(self.folder / _RECORD) as draft:
            now = Entry.read(self.folder).record if self.has(_RECORD) else self.record
            entry = Entry(self.folder, replace(now, **changes))
            files.write_json(asdict(entry.record), draft)
        return entry

    def add_file(self, name: str, write: Callable[[Path], object]) -> str:
        """Keep a file under a safe form of its name, and return its path within the folder."""
        safe = Path(re.sub(r"[^\w .()+-]", "_", name)[-_LONGEST_NAME:].strip(" .") or "table")
        (self.folder / DATA).mkdir(exist_ok=True)
        paths = (f"{DATA}/{stem}{safe.suffix}" for stem in _numbered(safe.stem))
        path = next(path for path in paths if not (self.folder / path).exists())
        write(self.folder / path)
        return path

    def delete(self) -> None:
        shutil.rmtree(self.folder)


class Model(NamedTuple):
    file: Path
    title: str


class Shelf:
    def __init__(self, root: Path) -> None:
        self.root = root

    def entries(self) -> list[Entry]:
        """Return the studies, the newest first."""
        found = filter(None, (self.find(path.name) for path in self.root.iterdir()))
        return sorted(found, key=lambda entry: entry.record.created, reverse=True)

    def find(self, name: str) -> Entry | None:
        """Return None unless the name is that of a study's folder, directly in the root."""
        with suppress(InputError, OSError, TypeError, ValueError):
            folder = self.root / name
            if folder.name == name and folder.resolve().parent == self.root.resolve():
                return Entry.read(folder)
        return None

    def add(
        self, name: str, write: Callable[[Path], object], verb: str, model: Model | None
    ) -> Entry:
        """Start a study of a table, perhaps one that applies another study's model."""
        applies = model.title if model else None
        entry = self._new(Record(Path(name).stem or name, "", verb, applies=applies))
        try:
            table = entry.add_file(name, write)
            if model is not None:
                (entry.folder / MODEL_COPY).parent.mkdir()
                shutil.copyfile(model.file, entry.folder / MODEL_COPY)
            with (entry.folder / table).open("rb") as copy:
                digest = hashlib.file_digest(copy, "sha256").hexdigest()
            return entry.changed(table=table, digest=digest)
        except BaseException:
            entry.delete()
            raise

    def copy(self, earlier: Entry) -> Entry:
        """Start another study with the same files and options."""
        entry = self._new(replace(earlier.record, attempt=0, problem=None, notes=[]))
        for part in (DATA, Path(MODEL_COPY).parent):
            if (earlier.folder / part).is_dir():
                shutil.copytree(earlier.folder / part, entry.folder / part, symlinks=True)
        return entry.changed()

    def tries(self, entry: Entry) -> int:
        """Return the number of the latest try on this table, though earlier ones were deleted."""
        kind = entry.record.verb, entry.record.digest
        return max(
            e.record.attempt for e in self.entries() if (e.record.verb, e.record.digest) == kind
        )

    def _new(self, record: Record) -> Entry:
        now = datetime.now()
        words = re.findall(
            r"\w+", f"{record.title[:40]} {'' if record.verb == 'fit' else record.verb}"
        )
        names = _numbered("-".join([now.date().isoformat(), *words]))
        while True:
            with suppress(FileExistsError):
                (folder := self.root / next(names)).mkdir()
                return Entry(folder, replace(record, created=now.isoformat()))


def _has_results(folder: Path) -> bool:
    """Every run writes several files. A lone report.html is the user's own, and no study."""
    return len(files.names_in(folder)) > 1


def _numbered(stem: str) -> Iterator[str]:
    return (stem if number == 1 else f"{stem}-{number}" for number in count(1))

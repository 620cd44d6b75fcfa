"""Matching each row of a table with its partner in a table of labels, by the sample's name."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from fewrows.core.errors import InputError
from fewrows.core.wording import counted, option, quoted, some
from fewrows.table.cells.distinct import MISSING_MARKERS
from fewrows.table.cells.levels import spelling_key
from fewrows.table.columns.inference import ID_NAME, SERIAL_NAME
from fewrows.table.files.block import Block
from fewrows.table.files.grid import Grid
from fewrows.table.names import locate, name_key


class Side(NamedTuple):
    """A table that has been read whole. Its grid's notes and declarations are complete."""

    grid: Grid
    names: list[str]
    block: Block
    present: list[int]
    """The positions of the columns that have a name or a value."""

    def keys(self, position: int) -> list[str]:
        texts = self.block.texts(position)
        return ["" if text in MISSING_MARKERS else spelling_key(text) for text in texts]


def joined(main: Side, labels: Side, id_column: str | None) -> Grid:
    """Return every row of ``main``, with empty cells where ``labels`` has no partner for it."""
    left, right = _key_columns(main, labels, id_column)
    keys, their_keys = main.keys(left), labels.keys(right)
    counts = Counter(filter(None, their_keys))
    if repeated := _spelled(labels, right, [counts[key] > 1 for key in their_keys]):
        raise InputError(
            f"In column {quoted(labels.names[right])} of {labels.grid.name}, {some(repeated)} "
            "is on more than one row, so it is unclear which to join. Keep one row a sample."
        )
    row_of = {key: row for row, key in enumerate(their_keys) if key}
    partners = np.array([row_of.get(key, -1) for key in keys])
    theirs = np.vstack([labels.block.written, [""] * len(labels.names)])[partners]
    added = [
        at for at in labels.present if at != right and not _is_copy(main, labels, at, partners)
    ]
    names = [main.names[at] for at in main.present] + [labels.names[at] for at in added]
    if id_column and locate([id_column], labels.names) == [right]:
        names[main.present.index(left)] = labels.names[right]
    cells = np.hstack([main.block.written[:, main.present], theirs[:, added]])
    rows = [(0, names), *zip(main.block.lines.tolist(), cells.tolist(), strict=True)]
    notes = [
        *main.grid.notes,
        *(f"In {labels.grid.name}: {note}" for note in labels.grid.notes),
        f"Joined {counted((partners >= 0).sum(), 'row')} to {labels.grid.name}, matching column "
        f"{quoted(main.names[left])} with its {quoted(labels.names[right])}. Row numbers are "
        f"those of {main.grid.name}.",
    ]
    unused = ~np.isin(np.arange(len(their_keys)), partners)
    for side, at, alone, other in (
        (main, left, partners < 0, labels),
        (labels, right, unused, main),
    ):
        if samples := _spelled(side, at, alone.tolist()):
            notes.append(f"No row of {other.grid.name} matches {some(samples, shown=20)}.")
    return replace(
        main.grid,
        description=f"{main.grid.description}, joined to {labels.grid.description}",
        rows=partial(iter, rows),
        notes=notes,
        separator=";" if labels.grid.separator == ";" else main.grid.separator,
        faults=(),
        holds_only_data=True,
        declared={**labels.grid.declared, **main.grid.declared},
        categories=main.grid.categories | labels.grid.categories,
        key=names[main.present.index(left)],
    )


def _key_columns(main: Side, labels: Side, id_column: str | None) -> tuple[int, int]:
    """Return the pair of columns that share the most names.

    Text goes before numbers, and like headings before unlike, since row numbers always match.
    """
    ours, theirs = (_candidates(side, id_column) for side in (main, labels))
    shared = {(i, j): len(ours[i] & theirs[j]) for i, j in product(ours, theirs)}
    most = max(shared.values(), default=0)

    def merit(pair: tuple[int, int]) -> tuple[bool, bool, int]:
        name = main.names[pair[0]]
        is_alike = name != "column 1" and name_key(name) == name_key(labels.names[pair[1]])
        return not main.block.is_plain[pair[0]], is_alike, shared[pair]

    if not most:
        is_sideways = any(names & set(map(spelling_key, main.names)) for names in theirs.values())
        raise InputError(
            f"{main.grid.name} and {labels.grid.name} have no names of samples in common. "
            + (
                f"Those of the first are in its header, so set {option('transpose')}."
                if is_sideways
                else "Give both a column that names each sample in the same way."
            )
        )
    return max((pair for pair, count in shared.items() if 2 * count > most), key=merit)


def _candidates(side: Side, id_column: str | None) -> dict[int, set[str]]:
    """Return the names in each column that may hold them. Measurements match only by chance."""
    given = [at for at in locate([id_column], side.names) if at is not None] if id_column else []
    likely = (
        at
        for at in side.present
        if at == side.present[0]
        or not side.block.is_plain[at]
        or ID_NAME.search(side.names[at])
        or SERIAL_NAME.fullmatch(side.names[at])
    )
    return {at: set(side.keys(at)) - {""} for at in given or list(likely)[:50]}


def _is_copy(main: Side, labels: Side, position: int, partners: np.ndarray) -> bool:
    """Whether ``main`` already has this column, with the same values."""
    name, matched = labels.names[position], partners >= 0
    if name not in main.names:
        return False
    ours = np.array(main.keys(main.names.index(name)))[matched]
    return bool((ours == np.array(labels.keys(position))[partners[matched]]).all())


def _spelled(side: Side, position: int, which: list[bool]) -> list[str]:
    texts = side.block.texts(position)
    return list(dict.fromkeys(quoted(text) for text, w in zip(texts, which, strict=True) if w))

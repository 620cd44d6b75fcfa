"""Matching each row of a table with its partner in a table of labels, by the sample's name."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Ints
from fewrows.core.errors import InputError
from fewrows.core.wording import counted, option, quoted, some
from fewrows.table.cells.distinct import MISSING_MARKERS
from fewrows.table.cells.levels import spelling_key
from fewrows.table.cells.notation import Notation
from fewrows.table.columns.inference import ID_NAME, SERIAL_NAME
from fewrows.table.files.block import Block
from fewrows.table.files.grid import Grid
from fewrows.table.names import locate, name_key, numbered

_ROW_NUMBER = re.compile(r"column 1|unnamed: 0|index|row|x|v1|n[or]?\.?|#")
_WHOLE_NUMBER, _LINK = re.compile(r"^0*(\d+)(?:\.0)?$"), re.compile(r"(?<=\w)[-.](?=\w)")


class Side(NamedTuple):
    """A table that has been read whole. Its grid's notes and declarations are complete."""

    grid: Grid
    names: list[str]
    block: Block
    present: list[int]
    """The positions of the columns that have a name or a value."""
    notation: Notation


class Key:
    """A column that may name the samples."""

    def __init__(self, side: Side, position: int) -> None:
        self.position, self.name = position, side.names[position]
        self.texts = side.block.texts(position)
        self.samples = list(map(_sample_key, self.texts))
        self.rows = {sample: row for row, sample in enumerate(self.samples) if sample}
        offsets = side.block.numbers[:, position] - np.arange(len(self.texts))
        self.counts_rows = bool((offsets == 0).all() or (offsets == 1).all())
        self.is_row_number = self.counts_rows and bool(_ROW_NUMBER.fullmatch(name_key(self.name)))

    def partners(self, other: "Key") -> Ints:
        """Return each row's partner among the other's rows, or -1."""
        return np.array([other.rows.get(sample, -1) for sample in self.samples])

    def cite(self, which: list[bool]) -> str:
        return some(list(dict.fromkeys(map(quoted, compress(self.texts, which)))), shown=20)


def joined(main: Side, labels: Side, id_column: str | None) -> Grid:
    """Return every row of ``main``, with empty cells where ``labels`` has no partner for it."""
    left, right = _keys(main, labels, id_column)
    counts = Counter(filter(None, right.samples))
    if repeated := right.cite([counts[sample] > 1 for sample in right.samples]):
        raise InputError(
            f"In column {quoted(right.name)} of {labels.grid.name}, {repeated} is on more than "
            "one row, so it is unclear which to join. Keep one row a sample."
        )
    partners = left.partners(right)
    theirs = np.vstack([labels.block.written, [""] * len(labels.names)])[partners]
    added = [
        at
        for at in labels.present
        if at != right.position
        and not (Key(labels, at).is_row_number or _is_copy(main, labels, at, partners))
    ]
    names = [main.names[at] for at in main.present] + [labels.names[at] for at in added]
    key = right.name if id_column and name_key(id_column) == name_key(right.name) else left.name
    names[main.present.index(left.position)] = key
    cells = np.hstack([main.block.written[:, main.present], theirs[:, added]])
    rows = [(0, names), *zip(main.block.lines.tolist(), cells.tolist(), strict=True)]
    notes = [
        *main.grid.notes,
        *(f"In {labels.grid.name}: {note}" for note in labels.grid.notes),
        f"Joined {counted((partners >= 0).sum(), 'row')} to {labels.grid.name}, matching column "
        f"{quoted(left.name)} with its {quoted(right.name)}. Row numbers are those of "
        f"{main.grid.name}.",
    ]
    for ours, other, side in ((left, right, labels), (right, left, main)):
        if alone := ours.cite([bool(s) and s not in other.rows for s in ours.samples]):
            notes.append(f"No row of {side.grid.name} matches {alone}.")
    notations = [main.notation] * len(main.present) + [labels.notation] * len(added)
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
        key=key,
        notations=dict(zip(numbered(names), notations, strict=True)),
    )


def _sample_key(text: str) -> str:
    """Return what S-1, s_1 and R's S.1 share, or 007 and 7. Samples 1.1 and 1.10 differ."""
    if text in MISSING_MARKERS:
        return ""
    return _LINK.sub(" ", name_key(_WHOLE_NUMBER.sub(r"\1", text)))


def _keys(main: Side, labels: Side, id_column: str | None) -> tuple[Key, Key]:
    """Return the pair of columns that name the same samples, or stop if pairs disagree."""
    ours, theirs = (_candidates(side, id_column) for side in (main, labels))
    is_given = bool(id_column) and len(ours) == len(theirs) == 1
    shared = {
        (a, b): len(a.rows.keys() & b.rows.keys())
        for a, b in product(ours, theirs)
        # Categories and row numbers match whatever the samples are.
        if is_given or not (4 * len(b.rows) <= len(b.samples) or a.is_row_number & b.is_row_number)
    }
    if not (most := max(shared.values(), default=0)):
        header = set(map(_sample_key, main.names))
        fix = f"Name each sample in the same way in both, and that column with {option('id')}."
        if any(header & key.rows.keys() for key in theirs if not key.is_row_number):
            fix = f"Those of the first are in its header, so set {option('transpose')}."
        where = f" under {quoted(id_column)}" if id_column else ""
        raise InputError(
            f"{main.grid.name} and {labels.grid.name} have no names of samples in common{where}. "
            + fix
        )
    pairs = [pair for pair, count in shared.items() if 4 * count > most]
    pairs = [(a, b) for a, b in pairs if not (a.is_row_number or b.is_row_number)] or pairs
    pairs = [(a, b) for a, b in pairs if len(b.rows) > 0.9 * sum(map(bool, b.samples))] or pairs
    alike = [(a, b) for a, b in pairs if name_key(a.name) == name_key(b.name)]
    if not all(a.counts_rows and b.counts_rows for a, b in alike):
        pairs = alike
    left, right = max(pairs, key=lambda pair: (shared[pair], not pair[0].counts_rows))
    partners = left.partners(right)
    for a, b in pairs:
        others = a.partners(b)
        if 2 * (others != partners)[(others >= 0) & (partners >= 0)].sum() > shared[a, b]:
            raise InputError(
                f"Matching {quoted(left.name)} with {quoted(right.name)} joins other rows than "
                f"matching {quoted(a.name)} with {quoted(b.name)}. Name the column of samples "
                f"with {option('id')}."
            )
    return left, right


def _candidates(side: Side, id_column: str | None) -> list[Key]:
    """Return the columns that may name samples. Measurements match only by chance."""
    given = [at for at in locate([id_column], side.names) if at is not None] if id_column else []
    steps = np.diff(np.sort(side.block.numbers, axis=0), axis=0)
    is_serial = ((steps > 0) & (steps == np.floor(steps))).all(axis=0)
    likely = (
        at
        for at in side.present
        if at == side.present[0]
        or not side.block.is_plain[at]
        or ID_NAME.search(side.names[at])
        or SERIAL_NAME.fullmatch(side.names[at])
        or is_serial[at]
    )
    return [Key(side, at) for at in given or list(likely)[:50]]


def _is_copy(main: Side, labels: Side, position: int, partners: Ints) -> bool:
    """Whether ``main`` already has this column, with the same values."""
    if (name := labels.names[position]) not in main.names:
        return False
    ours, theirs = (
        np.array(["" if t in MISSING_MARKERS else spelling_key(t) for t in side.block.texts(at)])
        for side, at in ((main, main.names.index(name)), (labels, position))
    )
    return bool((ours == theirs[partners])[partners >= 0].all())

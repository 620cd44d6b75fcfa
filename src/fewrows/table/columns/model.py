"""A fitted table encoder as plain data: what the columns are, and how they become numbers."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import compress
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.errors import InputError
from fewrows.core.records import Record, require
from fewrows.core.wording import warn
from fewrows.numerics.domain import fit_domain
from fewrows.numerics.fingerprints import Fingerprints, take_fingerprints
from fewrows.table.cells.distinct import Cells
from fewrows.table.cells.missing_codes import blank_codes
from fewrows.table.columns.doubts import Doubts
from fewrows.table.columns.encoding import AS_NUMBER, IS_MISSING, Encoding, fit_encoding
from fewrows.table.columns.inference import infer_schema, left_out_notes
from fewrows.table.columns.matching import match_columns
from fewrows.table.columns.parsing import ParsedRows, parse_rows
from fewrows.table.columns.schema import Schema
from fewrows.table.columns.summaries import Summaries, summarise
from fewrows.table.frames import as_table, column_labels, raw_table
from fewrows.table.names import numbered, require_columns


class TableModel(Record):
    schema: Schema
    encoding: Encoding
    summaries: Summaries | None
    """None in a file of format 1."""
    missing_codes: tuple[str, ...] = ()
    """Those that the model's study was given, which new rows may use too."""
    fingerprints: tuple[Fingerprints, ...] = ()
    """Of the rows of the fit, and of any recalibration. A model to be shared has none."""

    def check(self) -> None:
        source, shows = self.encoding.source, self.encoding.shows
        require((source < len(self.schema.names)).all(), "sources must be columns")
        n_levels = np.array([len(levels) for levels in self.schema.levels])[source]
        known = (shows == AS_NUMBER) | (shows == IS_MISSING) | ((shows >= 0) & (shows < n_levels))
        require(known.all(), "an output must show a number, a gap or a level")
        outputs = source * (n_levels.max() + 3) + shows
        require(len(np.unique(outputs)) == len(outputs), "outputs must differ")
        for prints in self.fingerprints:
            require((prints.columns < len(set(source))).all(), "fingerprints need columns")
        if self.summaries is not None:
            counted = list(map(len, self.summaries.level_counts))
            require(counted == list(map(len, self.schema.levels)), "each level needs its count")

    def narrowed(self, columns: Ints) -> "TableModel":
        """Return the model that needs only these columns, and keeps only the others' names."""
        schema, encoding = self.schema, self.encoding
        dropped = np.isin(np.arange(len(schema.names)), np.setdiff1d(schema.used, columns))
        if not dropped.any():
            return self
        narrow = replace(
            schema,
            kinds=tuple(
                "not chosen" if d else k for d, k in zip(dropped, schema.kinds, strict=True)
            ),
            levels=tuple(() if d else v for d, v in zip(dropped, schema.levels, strict=True)),
            low=np.where(dropped, 0.0, schema.low),
            high=np.where(dropped, 0.0, schema.high),
            codebook=schema.codebook.without(compress(schema.names, dropped)),
            domain=None,
        )
        kept = ~dropped[encoding.source]
        outputs = Encoding(encoding.source[kept], encoding.shows[kept], encoding.fill[kept])
        return replace(
            self,
            schema=narrow,
            encoding=outputs,
            summaries=self.summaries and self.summaries.without(dropped),
        )

    def with_domain(self, encoded: Floats, groups: Ints | None) -> "TableModel":
        """Return the model that can tell a row that is unlike these encoded ones."""
        numbers = self.encoding.shows == AS_NUMBER
        source, fill = self.encoding.source[numbers], self.encoding.fill[numbers]
        domain = fit_domain(encoded[:, numbers], source, fill, groups)
        return replace(self, schema=replace(self.schema, domain=domain))

    def with_fingerprints(self, encoded: Floats, groups: Ints | None) -> "TableModel":
        """Return the model that can tell these encoded rows again."""
        taken = take_fingerprints(self.by_column(encoded), groups)
        return replace(self, fingerprints=(*self.fingerprints, taken)) if self.schema.used else self

    def by_column(self, encoded: Floats) -> Floats:
        """Return one number for each column: its own, or its level's."""
        source, shows = self.encoding.source, self.encoding.shows
        weights = np.where(shows == AS_NUMBER, 1, np.maximum(shows + 1, 0))
        return np.add.reduceat(encoded * weights, np.unique(source, return_index=True)[1], axis=1)

    def parse(self, X: Any, owner: str = "TableEncoder") -> ParsedRows:
        """Read new rows: by name if both they and the training rows have names."""
        if isinstance(X, ParsedRows):
            return X if X.schema is self.schema else self.parse(X.frame(), owner)
        schema, table = self.schema, as_table(X)
        labels, positions = column_labels(table), schema.used
        names = [schema.names[column] for column in positions]
        if schema.named and labels is not None:
            present = tuple(map(str, labels))
            if present != schema.names:
                positions = match_columns(schema, present, partial(_cells, table))
        elif table.shape[1] != len(schema.names):
            raise InputError(
                f"X has {table.shape[1]} features, but {owner} is expecting "
                f"{len(schema.names)} features as input."
            )
        given = {"decimal": schema.decimal, "date_order": schema.date_order}
        raw = raw_table(table, positions, names, given)
        blank_codes(raw, self.missing_codes)
        return parse_rows(raw, schema)

    def read(self, X: Any, owner: str = "TableEncoder") -> ParsedRows:
        """Parse new rows, with a warning for cells that are unreadable or unlike training."""
        parsed = self.parse(X, owner)
        if not isinstance(X, ParsedRows):  # Whoever parsed them has the notes.
            warn(parsed.table.notes + parsed.unread_notes() + parsed.odd_row_notes())
        return parsed

    def transform(self, X: Any, owner: str = "TableEncoder") -> Floats:
        return self.encoding(self.read(X, owner).all_columns())


def fit_table(X: Any, categorical: Any = None) -> tuple[TableModel, Floats]:
    """Return the model of a raw table and its encoded rows, warning of what was not taken as is."""
    schema, values = read_training_cells(X, categorical)
    model = TableModel(schema, fit_encoding(schema, values), summarise(schema, values))
    return model, model.encoding(values) if schema.used else np.ones((len(values), 1))


class TypedTable(NamedTuple):
    """A table's cells as `Schema` describes them, with NaN in the columns that are left out."""

    schema: Schema
    values: Floats

    @property
    def categories(self) -> list[bool]:
        return [kind == "category" for kind in self.schema.kinds]

    @property
    def n_terms(self) -> int:
        """The coefficients that an equation in all the columns needs."""
        return sum(max(1, len(self.schema.levels[j]) - 1) for j in self.schema.used)


def read_training_cells(X: Any, categorical: Any = None) -> TypedTable:
    """Return a raw table's typed cells, warning of what was not taken as is or looks wrong."""
    table, notes = type_table(X, categorical)
    warn(notes + [caution.text for caution in Doubts(*table).about_cells()])
    return table


def type_table(X: Any, categorical: Any = None) -> tuple[TypedTable, list[str]]:
    """Return a raw table's typed cells, and notes on what was not taken as is."""
    table = as_table(X)
    labels = column_labels(table)
    positions = range(table.shape[1])
    names = numbered([f"x{i}" for i in positions] if labels is None else list(map(str, labels)))
    raw = raw_table(table, positions, names, {})
    schema, values = infer_schema(
        raw, pick_columns(categorical, labels, names, "categorical"), labels is not None
    )
    return TypedTable(schema, values), raw.notes + left_out_notes(schema, "identifier", "free text")


def pick_columns(
    given: Any, labels: list[Any] | None, names: tuple[str, ...], argument: str
) -> list[int]:
    """Return the columns that an argument picks by name, position or mask."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str)
    picks = list(given) if several else [given]
    if picks and all(isinstance(pick, bool | np.bool_) for pick in picks):
        if len(picks) != len(names):
            raise ValueError(f"{argument} has {len(picks)} flags for {len(names)} columns.")
        return np.flatnonzero(picks).tolist()
    positions, named = [], []
    for pick in picks:
        if not isinstance(pick, Integral) or pick in (labels or ()):
            named.append(str(pick))
        elif -len(names) <= int(pick) < len(names):
            positions.append(int(pick) % len(names))
        else:
            raise ValueError(f"{argument} holds {pick}, but X has {len(names)} columns.")
    return positions + require_columns(named, names, f"which {argument} names")


def _cells(table: Any, position: int) -> Cells:
    return raw_table(table, [position], [""], {}).column(0)

"""A fitted table encoder as plain data: what the columns are, and how they become numbers."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from fewrows.errors import InputError
from fewrows.numerics.arrays import Floats
from fewrows.numerics.records import Record, require
from fewrows.table.columns.encoding import AS_NUMBER, IS_MISSING, Encoding, fit_encoding
from fewrows.table.columns.inference import infer_schema, left_out_notes
from fewrows.table.columns.parsing import ParsedRows, parse_rows
from fewrows.table.columns.schema import Schema
from fewrows.table.frames import as_table, column_labels, raw_table
from fewrows.table.names import numbered, require_columns
from fewrows.table.wording import warn


class TableModel(Record):
    schema: Schema
    encoding: Encoding

    def check(self) -> None:
        source, shows = self.encoding.source, self.encoding.shows
        require((source < len(self.schema.names)).all(), "sources must be columns")
        n_levels = np.array([len(levels) for levels in self.schema.levels])[source]
        known = (shows == AS_NUMBER) | (shows == IS_MISSING) | ((shows >= 0) & (shows < n_levels))
        require(known.all(), "an output must show a number, a gap or a level")
        outputs = source * (n_levels.max() + 3) + shows
        require(len(np.unique(outputs)) == len(outputs), "outputs must differ")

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
                positions = require_columns(names, present, "which the model needs")
        elif table.shape[1] != len(schema.names):
            raise InputError(
                f"X has {table.shape[1]} features, but {owner} is expecting "
                f"{len(schema.names)} features as input."
            )
        given = {"decimal": schema.decimal, "date_order": schema.date_order}
        return parse_rows(raw_table(table, positions, names, given), schema)

    def transform(self, X: Any, owner: str = "TableEncoder") -> Floats:
        """Encode new rows, with a warning for cells that could not be read."""
        parsed = self.parse(X, owner)
        if not isinstance(X, ParsedRows):  # Whoever parsed them has the notes.
            warn(parsed.table.notes + parsed.unread_notes())
        return self.encoding(parsed.all_columns())


def fit_table(X: Any, categorical: Any = None) -> tuple[TableModel, Floats]:
    """Return the model of a raw table and its encoded rows, warning of what was not taken as is."""
    table = as_table(X)
    labels = column_labels(table)
    positions = range(table.shape[1])
    names = numbered([f"x{i}" for i in positions] if labels is None else list(map(str, labels)))
    raw = raw_table(table, positions, names, {})
    schema, values = infer_schema(raw, _positions(categorical, labels, names), labels is not None)
    warn(raw.notes + left_out_notes(schema, "identifier", "free text"))
    model = TableModel(schema, fit_encoding(schema, values))
    return model, model.encoding(values) if schema.used else np.ones((len(values), 1))


def _positions(categorical: Any, labels: list[Any] | None, names: tuple[str, ...]) -> list[int]:
    """Return the columns that ``categorical`` picks by name, position or mask."""
    if categorical is None:
        return []
    several = isinstance(categorical, Iterable) and not isinstance(categorical, str)
    picks = list(categorical) if several else [categorical]
    if picks and all(isinstance(pick, bool | np.bool_) for pick in picks):
        if len(picks) != len(names):
            raise ValueError(f"categorical has {len(picks)} flags for {len(names)} columns.")
        return np.flatnonzero(picks).tolist()
    positions, named = [], []
    for pick in picks:
        if not isinstance(pick, Integral) or pick in (labels or ()):
            named.append(str(pick))
        elif -len(names) <= int(pick) < len(names):
            positions.append(int(pick) % len(names))
        else:
            raise ValueError(f"categorical holds {pick}, but X has {len(names)} columns.")
    return positions + require_columns(named, names, "which categorical names")

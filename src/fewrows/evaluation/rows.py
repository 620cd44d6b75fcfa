"""The rows to be scored, checked once."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fewrows.core.arrays import Ints, Labels
from fewrows.core.errors import InputError, as_input_error
from fewrows.core.validation import as_array, encode_groups
from fewrows.evaluation.subgroups import Subgroups, read_subgroups
from fewrows.outcomes.protocol import Outcome, Targets
from fewrows.table.frames import Table, checked_table, take_rows


@dataclass(frozen=True, eq=False)
class Rows:
    X: Table
    outcome: Outcome
    y: Targets
    groups: Ints | None
    """What is kept whole, numbered from 0."""
    group_names: Labels | None
    """Each row's group as the user gave it."""
    subgroups: Subgroups

    @classmethod
    def read(cls, X: Any, outcome: Outcome, y: Any, groups: Any, by: Any) -> Self:
        table = checked_table(X)
        n_rows = table.shape[0]
        with as_input_error():
            targets, codes = outcome.encode(y), encode_groups(groups, n_rows)
        if len(targets) != n_rows:
            raise InputError(
                f"y has {len(targets)} values; expected one for each of {n_rows} rows."
            )
        names = None if groups is None else as_array(groups).copy()
        return cls(table, outcome, targets, codes, names, read_subgroups(by, table))

    def take(self, rows: Ints) -> Self:
        """Return some of the rows, whose positions rise."""
        names = None if self.group_names is None else self.group_names[rows]
        subgroups = {
            column: {level: np.flatnonzero(np.isin(rows, at)) for level, at in levels.items()}
            for column, levels in self.subgroups.items()
        }
        return replace(
            self,
            X=take_rows(self.X, rows),
            y=self.y[rows],
            groups=encode_groups(names, len(rows)),
            group_names=names,
            subgroups=subgroups,
        )

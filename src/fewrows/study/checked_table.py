"""A study's table, after the checks have grouped its rows and left out what leaks."""

from collections.abc import Sequence
from dataclasses import replace

from fewrows.evaluation.rows import Rows
from fewrows.outcomes.protocol import Outcome
from fewrows.study.cautions import Known, examine
from fewrows.table.cells.codebook import Codebook
from fewrows.table.columns.model import type_table
from fewrows.table.names import locate
from fewrows.table.training import TrainingTable


def check_table(
    table: TrainingTable, outcome: Outcome, categorical: Sequence[str]
) -> tuple[TrainingTable, Rows]:
    """Return the table to fit, and its rows to evaluate, in which copies share a group too."""
    by = table.by if len(table.by.columns) else None
    rows = Rows.read(table.features, outcome, table.y, table.groups, by)
    inputs = list(table.features)
    vouched = [inputs[at] for at in locate(categorical, inputs) if at is not None]
    vouched += table.keep + table.added
    known = Known(target=table.target, codes=table.codes, id=table.id_column, vouched=vouched)
    found = examine(rows, type_table(table.features)[0], known)
    left_out, rows = found.left_out, found.rows
    # A subject's value labels may be people's names, which must not reach the model file.
    codebook = Codebook.of(table.features).without(list(left_out))
    features = table.features.drop(columns=list(left_out))
    features.attrs = {}
    table = replace(
        table,
        features=codebook.attach(features),
        columns=[replace(c, left_out=left_out.get(c.name, c.left_out)) for c in table.columns],
        cautions=table.joined_cautions(found.cautions),
    )
    if found.has_new_groups and rows.groups is not None:
        table = replace(table, groups=rows.groups + 1, group_column=None)
    return table, replace(rows, X=table.features, group_names=table.groups)

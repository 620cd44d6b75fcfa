"""A study's table of associations, as its plan asks for it."""

from fewrows.core.errors import InputError
from fewrows.core.wording import quoted
from fewrows.equation.associations.record import Associations
from fewrows.equation.associations.table import find_associations
from fewrows.outcomes.protocol import Outcome
from fewrows.study.plan import Plan
from fewrows.table.names import require_columns
from fewrows.table.training import TrainingTable


def associations_of(plan: Plan, table: TrainingTable, outcome: Outcome) -> Associations | None:
    return find_associations(
        outcome,
        outcome.encode(table.y),
        table.features,
        table.groups,
        references=references_of(plan, table),
        keep=table.keep,
        chooses_columns=plan.max_columns is not None,
        added=table.added,
        by=dict(table.by.items()),
        seed=plan.seed,
    )


def references_of(plan: Plan, table: TrainingTable) -> dict[str, str]:
    """Read each COL=LEVEL. Either side may hold an equals sign too, as in "age=>=65"."""
    names, references = list(table.features), {}
    for given in plan.reference:
        if "=" not in given:
            raise InputError(
                f"--reference takes COL=LEVEL, as in arm=placebo, not {quoted(given)}."
            )
        name = next((n for n in names if given.startswith(f"{n}=")), given.partition("=")[0])
        (position,) = require_columns([name], names, "which --reference names")
        references[names[position]] = given[len(name) + 1 :]
    return references

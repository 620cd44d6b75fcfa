"""How often does each check act? On real tables every case is listed, to be judged by eye."""

import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import data_parser, print_table
from fewrows import InputError, TableWarning
from fewrows.blend.targets import possible_outcomes, winsorize_outliers
from fewrows.numerics.fingerprints import take_fingerprints
from fewrows.table.columns.model import fit_table, type_table
from fewrows.table.columns.sharing import shareable
from fewrows.table.training import TrainingTable
from tests import shapes
from tests.shapes import OUTCOMES, checked

FOLDERS = ("tables", "more", "regression", "spectra", "survival", "arena")
N_DRAWS = 10


def real_tables(data: Path) -> None:
    lines, counts, rng = [], Counter(), np.random.default_rng(0)
    for path in (path for folder in FOLDERS for path in sorted((data / folder).glob("*.csv"))):
        names = pd.read_csv(path, nrows=0).columns
        roles = {"target": "time", "event": "event"} if "event" in names else {"target": "target"}
        if roles["target"] not in names:
            continue
        table, _ = checked(path, **roles, ignore=[n for n in names if n.startswith("fold")])
        name = f"{path.parent.name}/{path.stem}"
        found = [(caution.kind, caution.text) for caution in table.cautions]
        found += [("note", note) for note in table.notes if "codes" in note or "identif" in note]
        found += other_checks(table)
        counts.update(["tables", f"{path.parent.name} read as {table.outcome}", *dict(found)])
        counts["every fifth row"] += len(table.y[::5])

        # Fingerprint half of the rows, and look for them among all.
        model, encoded = fit_table(table.features)
        encoded, is_old = model.by_column(encoded), rng.random(len(table.y)) < 0.5
        prints = take_fingerprints(encoded[is_old], None)
        counts["overlap found"] += bool(prints.matches(encoded)[is_old].all())
        if n_wrong := prints.matches(encoded[~is_old]).sum():
            old = set(map(bytes, encoded[is_old]))
            n_copies = sum(bytes(row) in old for row in encoded[~is_old])
            found.append(("other half", f"{n_wrong} match, and {n_copies} have a copy"))
        lines += [[kind, name, text[:150]] for kind, text in found]
        if table.event_column:
            counts["reversed flag stopped"] += is_refused(path)
    print_table(["check", "table", "text"], sorted(lines))
    print_table(["", "count"], sorted(counts.items()))


def other_checks(table: TrainingTable) -> list[tuple[str, str]]:
    """Return what the fits would say, and how many of every fifth row the others find unusual."""
    model, encoded = fit_table(table.features)
    typed, found = type_table(table.features)[0], []
    shared = shareable(typed).schema
    if (shared.kinds, shared.levels) != (typed.schema.kinds, typed.schema.levels):
        found.append(("sharing", f"{len(shared.columns_of('too rare'))} columns left out"))
    if table.outcome == "number":
        found += [("clipped", note) for note in winsorize_outliers(table.y, encoded)[1]]
        if np.isfinite(ceiling := possible_outcomes(table.y, table.features).high):
            found.append(("ceiling", f"{ceiling:g}"))
    is_new = np.arange(len(encoded)) % 5 == 0
    domain = model.with_domain(encoded[~is_new], None).schema.domain
    if domain and (n_far := (domain.distance(typed.values[is_new]) > domain.far).sum()):
        found.append(("unusual rows", f"{n_far} of {is_new.sum()}"))
    return found


def is_refused(path: Path) -> bool:
    """Turn the event flag round, under a name that says nothing."""
    frame = pd.read_csv(path)
    try:
        checked(frame.assign(flag=1 - frame.pop("event")), target="time", event="flag")
    except InputError:
        return True
    return False


def made_up_tables() -> None:
    rng, lines = np.random.default_rng(1), []
    draws = [kind for kind in OUTCOMES for _ in range(N_DRAWS)]
    for shape in shapes.REPEATED:
        n_whole = 0
        for kind in draws:
            frame, subjects = shapes.repeated(shape, kind, rng)
            groups = checked(frame, **OUTCOMES[kind])[1].groups
            n_whole += (
                groups is not None and pd.Series(groups).groupby(subjects).nunique().max() == 1
            )
        lines.append([shape, "every subject kept whole", n_whole])
    for shape in shapes.HONEST:
        tables = (checked(shapes.honest(shape, kind, rng), **OUTCOMES[kind])[0] for kind in draws)
        lines.append([shape, "no caution", sum(not table.cautions for table in tables)])
    for shape in shapes.HINDSIGHT + shapes.FORESIGHT:
        tables = [checked(shapes.followed(shape, rng), **OUTCOMES["time"])[0] for _ in draws]
        if shape in shapes.FORESIGHT:
            lines.append([shape, "no caution", sum(not table.cautions for table in tables)])
        else:
            n_right = sum(list(table.features) == ["x0", "x1", "x2", "entry"] for table in tables)
            lines.append([shape, "it alone left out", n_right])
    print_table(["shape", "right result", f"of {len(draws)}"], lines)


if __name__ == "__main__":
    warnings.simplefilter("ignore", TableWarning)
    real_tables(data_parser(__doc__).parse_args().data)
    made_up_tables()

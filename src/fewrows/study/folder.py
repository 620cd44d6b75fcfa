"""A study's folder: the names of its files, its saved plan, and writing it safely."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from fewrows import __version__
from fewrows.core.errors import InputError
from fewrows.core.files import refuse_to_overwrite, replacing_all
from fewrows.study.options import BasePlan, fields_of
from fewrows.study.plan import Plan, PredictionPlan, RiskPlan, ValidationPlan

MODEL, EQUATION, CALCULATOR = "model.fewrows", "equation.fewrows", "calculator.html"
REPORT, EVALUATION, PLAN = "report.html", "evaluation.json", "plan.json"
PREDICTIONS, WORKBOOK = "predictions.csv", "predictions.xlsx"
MANUSCRIPT, FIGURES = "manuscript.docx", "figures"
NAMES = (REPORT, PREDICTIONS, WORKBOOK, EVALUATION, MODEL, EQUATION, CALCULATOR, MANUSCRIPT, PLAN)
_FIGURE = re.compile(r"figure-\d+\.(?:svg|png)")

PLAN_FORMAT = 1
PLAN_TYPES = {
    plan_type.verb: plan_type for plan_type in (Plan, ValidationPlan, RiskPlan, PredictionPlan)
}

Files = dict[str, Callable[[Path], object]]
"""By name, what writes each file to a given path."""


def names_in(folder: Path) -> list[str]:
    """Return the names of a study's files that are there. The user's own are not among them."""
    figures = sorted(path.name for path in folder.glob(f"{FIGURES}/*"))
    names = [*NAMES, *(f"{FIGURES}/{name}" for name in figures if _FIGURE.fullmatch(name))]
    return [name for name in names if (folder / name).is_file()]


def write_text(content: str, path: Path) -> None:
    path.write_text(content, encoding="utf-8", errors="backslashreplace")


def write_json(data: Any, path: Path) -> None:
    write_text(json.dumps(data, indent=2, allow_nan=False) + "\n", path)


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not from fewrows ({error}).") from None


def write_plan(plan: BasePlan, table_name: str | None, path: Path) -> None:
    """Write every option that shapes the result, since a later release may change a default."""
    saved = [field for field in fields_of(type(plan)) if field.option.changes_result]
    options = {field.name: getattr(plan, field.name) for field in saved}
    document: dict[str, Any] = {"format": PLAN_FORMAT, "written_by": __version__}
    document |= {"command": plan.verb, "table": table_name, "options": options}
    if not isinstance(options.get("model", ""), str):
        document["estimator"] = repr(options.pop("model"))
    write_json(document, path)


def read_plan(folder: Path) -> BasePlan | None:
    """Return None for a folder from a release that saved no plan."""
    if not (folder / PLAN).exists():
        return None
    document = read_json(folder / PLAN)
    try:
        if document["format"] > PLAN_FORMAT:
            raise InputError(f"{folder} is from a newer fewrows. Upgrade fewrows to open it.")
        return PLAN_TYPES[document["command"]](**document["options"])
    except (KeyError, TypeError) as error:
        raise InputError(f"{folder / PLAN} is damaged, or is not from fewrows ({error}).") from None


def check_folder(folder: Path, verb: str, names: Sequence[str], inputs: Iterable[Path]) -> None:
    """Refuse a place that a run's files cannot or must not go to, before any work is done."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"The place to write to must be a folder, but {nearest} is a file.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"The folder {nearest} is not writable. Choose another.")
    outputs = [folder / name for name in names]
    refuse_to_overwrite(inputs, outputs)
    if any(map(Path.exists, outputs)) and (earlier := verb_of(folder)) != verb:
        raise InputError(
            f"{folder} holds the results of fewrows {earlier}, which this run would overwrite. "
            "Choose another folder."
        )


def check_file(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write one file over an input, or over one of a study's own."""
    refuse_to_overwrite(inputs, [path])
    folder, name = path.resolve().parent, path.resolve().name
    if (folder / EVALUATION).is_file() and name in names_in(folder):
        raise InputError(
            f"{path} is among the results of fewrows {verb_of(folder)}, which this run would "
            "overwrite. Choose another name."
        )


def write_folder(folder: Path, verb: str, files: Files, inputs: Sequence[Path]) -> list[str]:
    """Write every file or none. Return notes on an earlier run's files that were set aside."""
    check_folder(folder, verb, list(files), inputs)
    renaming = _set_aside(folder, files, inputs) if verb_of(folder) == verb else {}
    write_files(folder, files, renaming)
    notes = [
        f"Figures that are older than this model now have “earlier” in their names, in {FIGURES}."
        if old.parent != folder
        else f"{old.name} is older than this model, so it is now {new.name}."
        for old, new in renaming.items()
    ]
    return list(dict.fromkeys(notes))


def write_files(folder: Path, files: Files, renaming: Mapping[Path, Path] | None = None) -> None:
    """Write every file and make every renaming, or none, in a folder that has been checked."""
    paths = [folder / name for name in files]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    with replacing_all(paths, renaming) as drafts:
        for write, draft in zip(files.values(), drafts, strict=True):
            write(draft)


def verb_of(folder: Path) -> str:
    """Tell which command wrote a folder. One from before plans were saved says so in its scores."""
    if (plan := read_plan(folder)) is not None:
        return plan.verb
    scores = read_json(folder / EVALUATION) if (folder / EVALUATION).is_file() else {}
    return (ValidationPlan if scores.get("settings", {}).get("is_validation") else Plan).verb


def _set_aside(folder: Path, files: Files, inputs: Sequence[Path]) -> Mapping[Path, Path]:
    """Find new names for the files that would pass for this run's, or that no run like it wrote."""
    present = {name: folder / name for name in names_in(folder)}
    stale = [path for name, path in present.items() if name not in files]
    # Predictions with no evaluation beside them were written by `fewrows predict`.
    if EVALUATION in files and EVALUATION not in present:
        stale += [present[name] for name in (PREDICTIONS, WORKBOOK) if name in present]
    if MANUSCRIPT in files and MANUSCRIPT in present:  # Its authors may have edited it.
        stale.append(present[MANUSCRIPT])
    return {
        path: next(name for name in _earlier_names(path) if not name.exists())
        for path in stale
        if not any(source.is_file() and path.samefile(source) for source in inputs)
    }


def _earlier_names(path: Path) -> Iterable[Path]:
    return (path.with_stem(f"{path.stem}.earlier{n if n > 1 else ''}") for n in count(1))

"""Opening a study's folder, from this release or an earlier one."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from fewrows.core.errors import Caution, InputError
from fewrows.evaluation.result import SignificanceTest
from fewrows.modelfile.archive import load
from fewrows.report.page import render_saved_for_notebook
from fewrows.study import folder as names
from fewrows.study.study import NOT_EVALUATED, Study
from fewrows.table.writing import unguarded


@dataclass(frozen=True, eq=False)
class SavedRival:
    summary: pd.DataFrame
    difference: pd.DataFrame
    test: SignificanceTest | None


class SavedEvaluation:
    """The tables of an `Evaluation`, under the same names, as far as a folder's files hold them."""

    def __init__(self, data: dict[str, Any], folder: Path) -> None:
        self.summary = _summary(data["metrics"])
        self.calibration = _summary(data.get("calibration"))
        self.signal_test = _test(data.get("signal_test"))
        self.baselines, self.members = _rivals(data.get("baselines")), _rivals(data.get("members"))
        self.subgroups, self.cohorts = _lines(data.get("subgroups")), _lines(data.get("cohorts"))
        importance = _lines(data.get("importance"))
        self.importance = None if importance is None else importance.set_index("column")
        self.cautions = tuple(Caution(**caution) for caution in data.get("cautions", ()))
        self.notes = tuple(data.get("notes", ()))
        self.paragraphs = tuple(data.get("verdict_paragraphs") or [str(data["verdict"])])
        self.recommended = data.get("recommended")
        self.associations = _lines((data.get("associations") or {}).get("terms"))
        self._folder = folder

    @property
    def predictions(self) -> pd.DataFrame:
        """The lines of predictions.csv, where a row has its number in the table's file."""
        header = pd.read_csv(path := self._folder / names.PREDICTIONS, nrows=0).columns
        ids = header[: header.get_loc("row")]
        texts = [*ids, "group", *(["label", "prediction"] if "label" in header else [])]
        return pd.read_csv(path, converters=dict.fromkeys(texts, unguarded))

    def as_html(self) -> str:
        return render_saved_for_notebook(" ".join(self.paragraphs), self.summary)

    def __repr__(self) -> str:
        return str(self.summary.to_string(float_format="{:.3f}".format))


def read_evaluation(folder: Path) -> SavedEvaluation | None:
    """Return None if the folder has no scores."""
    if not (path := folder / names.EVALUATION).is_file():
        return None
    try:
        return SavedEvaluation(names.read_json(path), folder)
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error!r}).") from None


def open_study(folder: str | os.PathLike[str]) -> Study:
    """Return the study in a folder that ``fewrows fit``, `Study.write` or the app wrote.

    A validation's folder opens too, and so does one from an earlier release, as far as its
    files go.

    Parameters
    ----------
    folder : str or path

    Returns
    -------
    Study
    """
    folder = Path(folder)
    present = {name: folder / name for name in names.names_in(folder)}
    if not present.keys() & {names.MODEL, names.EQUATION, names.EVALUATION}:
        raise InputError(f"{folder} is no study's folder: it has no model file and no scores.")
    evaluation = read_evaluation(folder)
    return Study(
        model=load(present[names.MODEL]) if names.MODEL in present else None,
        equation=load(present[names.EQUATION]) if names.EQUATION in present else None,
        evaluation=evaluation,
        associations=evaluation.associations if evaluation else None,
        plan=names.read_plan(folder),
        paragraphs=evaluation.paragraphs if evaluation else (NOT_EVALUATED,),
        files={
            name: partial(Path.write_bytes, data=path.read_bytes())
            for name, path in present.items()
        },
        verb=names.verb_of(folder),
        as_html=evaluation.as_html if evaluation else None,
    )


def _summary(by_metric: dict[str, Any] | None) -> pd.DataFrame:
    columns = ["estimate", "low", "high"]
    return pd.DataFrame.from_dict(by_metric or {}, "index", columns=columns).astype(float)


def _rivals(by_name: dict[str, Any] | None) -> dict[str, SavedRival]:
    return {
        name: SavedRival(
            _summary(rival["metrics"]), _summary(rival["difference"]), _test(rival.get("test"))
        )
        for name, rival in (by_name or {}).items()
    }


def _test(test: dict[str, Any] | None) -> SignificanceTest | None:
    return None if test is None else SignificanceTest(test["name"], test["p_value"])


def _lines(lines: list[dict[str, Any]] | None) -> pd.DataFrame | None:
    return None if lines is None else pd.DataFrame(lines)

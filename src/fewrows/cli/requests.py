"""Each command's arguments and options. They import nothing slow, so that --help is instant."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from fewrows.cli.options import Question, Request, argument
from fewrows.core.errors import InputError

_outcome, _columns, _model = Question.OUTCOME.option, Question.COLUMNS.option, Question.MODEL.option
_study, _effort, _output = Question.STUDY.option, Question.EFFORT.option, Question.OUTPUT.option

Texts = list[str] | None

_Table = Annotated[
    str, argument("A CSV, Excel, ods, Stata, SPSS, SAS or Parquet file; - for stdin.", "TABLE")
]
_ModelFile = Annotated[Path, argument("A model file.", "MODEL")]
_Folder = Annotated[Path, _output("The folder to write to.", "DIR")]
_Workbook = Annotated[bool, Question.OUTPUT.flag("Also write predictions.xlsx.", "--xlsx")]
_Group = Annotated[str | None, _columns("The subject or centre that a row belongs to.", "COL")]
_By = Annotated[Texts, _study("Does it work in each of these subgroups? Repeatable.", "COL")]


class OutcomeName(StrEnum):
    CLASSES = "classes"
    ORDERED = "ordered"
    NUMBER = "number"


class ModelName(StrEnum):
    AUTO = "auto"
    EQUATION = "equation"
    DEEPBOOST = "deepboost"
    VMATRIX = "vmatrix"
    MIXTURE = "mixture"
    # The equation, by the names that it has for each outcome.
    LOGISTIC = "logistic"
    LINEAR = "linear"
    COX = "cox"


@dataclass(frozen=True, kw_only=True)
class FitRequest(Request):
    table: _Table
    target: Annotated[str, _outcome("The column to predict: a class, number or time.", "COL")]
    outcome: Annotated[
        OutcomeName | None,
        _outcome("classes, ordered or number, if misjudged.", "KIND", case_sensitive=False),
    ] = None
    order: Annotated[str | None, _outcome("The classes, from lowest to highest.", "A,B,C")] = None
    positive: Annotated[
        str | None, _outcome("The class of interest, or the code of an event.", "LABEL")
    ] = None
    event: Annotated[
        str | None, _outcome("Says whose event was seen; the target is then a time.", "COL")
    ] = None
    horizon: Annotated[float | None, _outcome("The time by which risk is judged.", "T")] = None

    id: Annotated[str | None, _columns("Names the rows in predictions.", "COL")] = None
    group: _Group = None
    ignore: Annotated[Texts, _columns("Leave it out. Repeatable.", "COL")] = None
    categorical: Annotated[Texts, _columns("Its numbers are codes. Repeatable.", "COL")] = None

    model: Annotated[
        ModelName,
        _model(
            "auto (the blend), equation (or logistic, linear, cox), deepboost, vmatrix or mixture.",
            "NAME",
            case_sensitive=False,
        ),
    ] = ModelName.AUTO
    max_columns: Annotated[
        int | None, _model("The equation uses at most this many columns.", "K", min=1)
    ] = None
    keep: Annotated[Texts, _model("The equation must use it. Repeatable.", "COL")] = None

    added: Annotated[Texts, _study("Does this marker add anything? Repeatable.", "COL")] = None
    versus: Annotated[str | None, _study("Does the model beat this score?", "COL")] = None
    by: _By = None
    threshold: Annotated[
        float | None, _study("What if we act from this risk? Saved for predict.", "P")
    ] = None

    repeats: Annotated[int, _effort("Of the cross-validation.", "N", min=1, max=100)] = 3
    evaluate: Annotated[bool, _effort("Estimate the error.")] = True
    thorough: Annotated[
        bool, Question.EFFORT.flag("Add a permutation test and a learning curve.", "--thorough")
    ] = False
    seed: Annotated[int, _effort("Seeds the folds and the fits.", "N", min=0, max=2**32 - 1)] = 0
    jobs: Annotated[int | None, _effort("Processes; -1 for one per core.", "N", min=-1)] = None
    scheduler: Annotated[str | None, _effort("Evaluate on this Dask cluster.", "ADDRESS")] = None

    out: _Folder = Path("fewrows-run")
    xlsx: _Workbook = False

    positional = ("table",)

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise InputError("--jobs must be 1 or more, or -1 for one process per core.")
        if self.horizon is not None and self.event is None:
            raise InputError("--horizon is for a time to an event, so give --event too.")
        if self.model == ModelName.MIXTURE and self.event is not None:
            raise InputError("--model mixture cannot predict a time. Use auto, or cox.")
        for name in ("thorough", "scheduler", "added", "versus", "by", "xlsx"):
            if getattr(self, name) and not self.evaluate:
                raise InputError(f"--{name} is for the evaluation, so leave out --no-evaluate.")


@dataclass(frozen=True, kw_only=True)
class ValidateRequest(Request):
    model: _ModelFile
    table: _Table
    target: Annotated[str | None, _outcome("The outcome, if not named as at fit.", "COL")] = None
    event: Annotated[str | None, _outcome("The event, if not named as at fit.", "COL")] = None
    positive: Annotated[
        str | None, _outcome("The class or event code, if not the one at fit.", "LABEL")
    ] = None
    horizon: Annotated[float | None, _outcome("The time, if not the one at fit.", "T")] = None
    group: _Group = None
    by: _By = None
    recalibrate: Annotated[
        bool, Question.OUTPUT.flag("Also write the model, tuned to this cohort.", "--recalibrate")
    ] = False
    out: _Folder = Path("fewrows-validation")
    xlsx: _Workbook = False

    positional = ("model", "table")


@dataclass(frozen=True, kw_only=True)
class PredictRequest(Request):
    model: _ModelFile
    table: _Table
    threshold: Annotated[
        float | None, _outcome("Of two classes, say the positive one from this probability.", "P")
    ] = None
    positive: Annotated[
        str | None, _outcome("The class of interest, if not the one at fit.", "LABEL")
    ] = None
    horizon: Annotated[
        list[float] | None, _outcome("Give the risk by this time. Repeatable.", "T")
    ] = None
    explain: Annotated[
        bool, Question.OUTPUT.flag("Split each prediction among the columns.", "--explain")
    ] = False
    id: Annotated[str | None, _output("The column to copy, if not the one at fit.", "COL")] = None
    out: Annotated[
        Path | None, _output("A .csv or .xlsx file, in place of standard output.", "FILE")
    ] = None


@dataclass(frozen=True, kw_only=True)
class InspectRequest(Request):
    file: Annotated[str, argument("A table or a model file.", "TABLE|MODEL")]


class DemoName(StrEnum):
    CLASSES = "classes"
    NUMBER = "number"
    SURVIVAL = "survival"


@dataclass(frozen=True, kw_only=True)
class DemoRequest:
    outcome: Annotated[DemoName, argument("The kind of outcome.", "[classes|number|survival]")] = (
        DemoName.CLASSES
    )
    out: _Folder = Path("fewrows-demo")

"""The plans: all that a user can ask of a study, a validation or a prediction."""

from dataclasses import dataclass
from math import inf
from typing import Annotated

from fewrows.core.errors import InputError
from fewrows.study.options import BasePlan, Option, Question, fields_of

OUTCOME, COLUMNS, MODEL, STUDY, EFFORT, OUTPUT, READING = Question

Text = str | None
Texts = tuple[str, ...]

EQUATION_NAMES = ("equation", "logistic", "linear", "cox")

_Group = Annotated[
    Text,
    Option(
        COLUMNS,
        "Person or centre",
        "The subject or centre that a row belongs to.",
        "COL",
        asks="Do several rows come from one person or centre?",
    ),
]
_By = Annotated[
    Texts,
    Option(
        STUDY, "Subgroups", "Does it work in each of these subgroups?", "COL", needs_evaluation=True
    ),
]
_Event = Annotated[
    Text,
    Option(
        OUTCOME,
        "Status",
        "Says who had the event. The outcome is then a time.",
        "COL",
        asks="Is this a time to an event? Then which column says whether it happened?",
        outcomes=("number", "time"),
    ),
]
_Censored = Annotated[
    Texts,
    Option(
        OUTCOME,
        "Censored",
        "A code for no event yet. The other codes compete with the event.",
        "CODE",
        asks="Which values mean that there has been no event yet?",
        outcomes=("time",),
    ),
]
_Unit = Annotated[
    Texts, Option(COLUMNS, "Units", "A column's unit on pages, as sbp=mmHg.", "COL=UNIT")
]
_Workbook = Annotated[
    bool,
    Option(
        OUTPUT,
        "Workbook",
        "Also write predictions.xlsx.",
        needs_evaluation=True,
        changes_result=False,
        is_download=True,
    ),
]
_Manuscript = Annotated[
    bool,
    Option(
        OUTPUT,
        "Manuscript",
        "Also write manuscript.docx and figures/.",
        changes_result=False,
        is_download=True,
    ),
]


@dataclass(frozen=True, kw_only=True)
class Reading(BasePlan):
    """How to read a file, wherever the file itself does not show it."""

    verb = "inspect"

    sheet: Annotated[
        Text, Option(READING, "Sheet", "A workbook's sheet, by name or number.", "SHEET")
    ] = None
    encoding: Annotated[
        Text, Option(READING, "Encoding", "The text encoding, such as cp1250.", "NAME")
    ] = None
    separator: Annotated[
        Text, Option(READING, "Separator", "The character between cells, or 'tab'.", "CHAR")
    ] = None
    header_row: Annotated[
        int | None, Option(READING, "Header row", "The row of column names; 0 for none.", "N")
    ] = None
    decimal: Annotated[
        Text,
        Option(
            READING, "Decimal mark", "The decimal mark: '.' or ','.", "MARK", choices=(".", ",")
        ),
    ] = None
    date_order: Annotated[
        Text,
        Option(
            READING,
            "Order of dates",
            "dmy, mdy or ymd, for 01/02/24.",
            "ORDER",
            choices=("dmy", "mdy", "ymd"),
        ),
    ] = None
    transpose: Annotated[
        bool, Option(READING, "Samples in columns", "Each column is a sample, not each row.")
    ] = False
    missing: Annotated[
        Texts,
        Option(READING, "Missing codes", "A value that means missing: 999, or age=99.", "CODE"),
    ] = ()
    join: Annotated[
        Text, Option(READING, "File of labels", "A second table, matched by sample.", "FILE")
    ] = None
    join_sheet: Annotated[
        Text,
        Option(READING, "Sheet of labels", "The sheet with the labels, in either file.", "SHEET"),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Plan(Reading):
    """A study of one table."""

    verb = "fit"

    target: Annotated[
        str,
        Option(
            OUTCOME,
            "Outcome",
            "The column to predict: a class, number or time.",
            "COL",
            asks="What is to be predicted?",
        ),
    ]
    outcome: Annotated[
        Text,
        Option(
            OUTCOME,
            "Kind of outcome",
            "classes, ordered or number, if misjudged.",
            "KIND",
            choices=("classes", "ordered", "number"),
            outcomes=("classes", "ordered", "number"),
        ),
    ] = None
    order: Annotated[
        Texts,
        Option(
            OUTCOME,
            "Order of the classes",
            "The classes, from lowest to highest.",
            "A,B,C",
            asks="In which order do the classes come?",
            is_listed=True,
            outcomes=("ordered",),
        ),
    ] = ()
    event: _Event = None
    positive: Annotated[
        Text,
        Option(
            OUTCOME,
            "Event",
            "The class of interest, or the code of an event.",
            "LABEL",
            asks="Which value is the event?",
            outcomes=("classes", "ordered", "time"),
        ),
    ] = None
    censored: _Censored = ()
    horizon: Annotated[
        float | None,
        Option(
            OUTCOME,
            "Horizon",
            "The time by which risk is judged, in the outcome's unit.",
            "T",
            asks="By what time should the risk be given?",
            outcomes=("time",),
        ),
    ] = None

    id: Annotated[Text, Option(COLUMNS, "ID", "Names the rows in predictions.", "COL")] = None
    group: _Group = None
    ignore: Annotated[
        Texts,
        Option(
            COLUMNS,
            "Left out",
            "The models do not see it.",
            "COL",
            asks="Which columns are known only afterwards, or should not be used?",
        ),
    ] = ()
    categorical: Annotated[
        Texts, Option(COLUMNS, "Categories", "A column whose numbers are only codes.", "COL")
    ] = ()
    unit: _Unit = ()
    model: Annotated[
        str,
        Option(
            MODEL,
            "Model",
            "auto (the blend), equation (or logistic, linear, cox), deepboost, vmatrix or mixture.",
            "NAME",
            choices=("auto", *EQUATION_NAMES, "deepboost", "vmatrix", "mixture"),
            takes_estimator=True,
            always_stated=True,
        ),
    ] = "auto"
    max_columns: Annotated[
        int | None,
        Option(
            MODEL,
            "Most columns",
            "The equation uses at most this many columns.",
            "K",
            bounds=(1, inf),
        ),
    ] = None
    curves: Annotated[
        bool, Option(MODEL, "Curves", "Let the equation bend where held-out rows favour it.")
    ] = True
    keep: Annotated[
        Texts, Option(MODEL, "Always kept", "The equation must use this column.", "COL")
    ] = ()

    added: Annotated[
        Texts,
        Option(
            STUDY, "New markers", "Does this marker add anything?", "COL", needs_evaluation=True
        ),
    ] = ()
    versus: Annotated[
        Text,
        Option(
            STUDY, "Existing score", "Does the model beat this score?", "COL", needs_evaluation=True
        ),
    ] = None
    by: _By = ()
    prevalence: Annotated[
        float | None,
        Option(
            STUDY,
            "Prevalence",
            "For a case-control sample, the true share of cases. Saved with the model.",
            "P",
            outcomes=("classes",),
        ),
    ] = None
    reference: Annotated[
        Texts,
        Option(STUDY, "Reference levels", "The level to compare with, as sex=f.", "COL=LEVEL"),
    ] = ()
    threshold: Annotated[
        float | None,
        Option(
            STUDY,
            "Threshold",
            "Act from this risk, such as 0.2. Saved with the model.",
            "P",
            bounds=(0, 1),
            outcomes=("classes",),
        ),
    ] = None

    repeats: Annotated[
        int,
        Option(
            EFFORT,
            "Repeats",
            "How often the cross-validation is repeated.",
            "N",
            bounds=(1, 100),
            always_stated=True,
        ),
    ] = 3
    evaluate: Annotated[bool, Option(EFFORT, "Evaluation", "Estimate the error.")] = True
    thorough: Annotated[
        bool,
        Option(
            EFFORT,
            "Thorough",
            "Add a permutation test and a learning curve.",
            needs_evaluation=True,
        ),
    ] = False
    seed: Annotated[
        int,
        Option(
            EFFORT,
            "Seed",
            "Seeds the folds and the fits.",
            "N",
            bounds=(0, 2**32 - 1),
            always_stated=True,
        ),
    ] = 0
    jobs: Annotated[
        int | None,
        Option(EFFORT, "Processes", "Processes; -1 for one per core.", "N", changes_result=False),
    ] = None
    scheduler: Annotated[
        Text,
        Option(
            EFFORT,
            "Dask cluster",
            "Evaluate on this Dask cluster.",
            "ADDRESS",
            needs_evaluation=True,
            changes_result=False,
        ),
    ] = None

    title: Annotated[
        Text, Option(OUTPUT, "Title", "The calculator's heading.", "TEXT", changes_result=False)
    ] = None
    xlsx: _Workbook = False
    docx: _Manuscript = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError("--jobs must be 1 or more, or -1 for one process per core.")
        if self.horizon is not None and self.event is None:
            raise InputError("--horizon is for a time to an event, so give --event too.")
        if self.model == "mixture" and self.event is not None:
            raise InputError("The mixture cannot predict a time. Set --model to auto or cox.")
        for field in fields_of(type(self)):
            if field.option.needs_evaluation and getattr(self, field.name) and not self.evaluate:
                raise InputError(f"{field.flag} is for the evaluation, which --no-evaluate skips.")


@dataclass(frozen=True, kw_only=True)
class ValidationPlan(Reading):
    """A fitted model, scored on a new cohort. What is not given is as in the model's own study."""

    verb = "validate"
    applies_model = True

    target: Annotated[
        Text, Option(OUTCOME, "Outcome", "The outcome, if not named as at fit.", "COL")
    ] = None
    event: Annotated[
        Text,
        Option(OUTCOME, "Status", "The event, if not named as at fit.", "COL", outcomes=("time",)),
    ] = None
    positive: Annotated[
        Text,
        Option(
            OUTCOME,
            "Event",
            "The class or event code, if not the one at fit.",
            "LABEL",
            outcomes=("classes", "ordered", "time"),
        ),
    ] = None
    censored: _Censored = ()
    horizon: Annotated[
        float | None,
        Option(OUTCOME, "Horizon", "The time, if not the one at fit.", "T", outcomes=("time",)),
    ] = None
    group: _Group = None
    by: _By = ()
    recalibrate: Annotated[
        bool,
        Option(
            OUTPUT,
            "Recalibrate",
            "Also write the model, tuned to this cohort.",
            asks="Should the model also be tuned to this cohort?",
        ),
    ] = False
    xlsx: _Workbook = False
    docx: _Manuscript = False


@dataclass(frozen=True, kw_only=True)
class RiskPlan(Reading):
    """Someone else's predicted risks, in a column, scored as they stand."""

    verb = "validate-risk"

    target: Annotated[
        str,
        Option(OUTCOME, "Outcome", "One of two classes, or a time.", "COL", asks="What happened?"),
    ]
    risk: Annotated[
        str,
        Option(
            OUTCOME,
            "Risk",
            "The predicted risks, from 0 to 1.",
            "COL",
            asks="Which column holds the published risk?",
        ),
    ]
    event: _Event = None
    positive: Annotated[
        Text,
        Option(
            OUTCOME,
            "Event",
            "The class or event code that the risks are of.",
            "LABEL",
            asks="Which value is the event?",
            outcomes=("classes", "time"),
        ),
    ] = None
    censored: _Censored = ()
    horizon: Annotated[
        float | None,
        Option(
            OUTCOME,
            "Horizon",
            "The time that the risks are for.",
            "T",
            asks="By what time is the risk?",
            outcomes=("time",),
        ),
    ] = None
    group: _Group = None
    unit: _Unit = ()
    by: _By = ()
    threshold: Annotated[
        float | None,
        Option(
            STUDY,
            "Threshold",
            "Act from this risk, such as 0.2.",
            "P",
            bounds=(0, 1),
            outcomes=("classes",),
        ),
    ] = None
    xlsx: _Workbook = False
    docx: _Manuscript = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.event is None) != (self.horizon is None):
            raise InputError("A risk of an event is by some time, so give --event with --horizon.")


@dataclass(frozen=True, kw_only=True)
class PredictionPlan(Reading):
    """A fitted model, applied to new rows. What is not given is as in the model's own study."""

    verb = "predict"
    applies_model = True

    threshold: Annotated[
        float | None,
        Option(
            OUTCOME,
            "Threshold",
            "Of two classes, say the positive one from this probability.",
            "P",
            bounds=(0, 1),
            outcomes=("classes",),
        ),
    ] = None
    positive: Annotated[
        Text,
        Option(
            OUTCOME,
            "Event",
            "The class of interest, if not the one at fit.",
            "LABEL",
            outcomes=("classes", "ordered"),
        ),
    ] = None
    horizon: Annotated[
        tuple[float, ...],
        Option(OUTCOME, "Horizons", "Give the risk by this time.", "T", outcomes=("time",)),
    ] = ()
    explain: Annotated[
        bool,
        Option(
            OUTPUT,
            "Explanations",
            "Split each prediction among the columns.",
            asks="Should each prediction be explained?",
        ),
    ] = False
    id: Annotated[
        Text, Option(OUTPUT, "ID", "The column to copy, if not the one at fit.", "COL")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.positive is not None and self.threshold is None and not self.explain:
            raise InputError("--positive changes nothing here without --threshold or --explain.")

"""The paragraph to paste into a paper."""

from typing import Any

from fewrows import __version__
from fewrows.evaluation.result import Result
from fewrows.numerics.description import describe_model
from fewrows.report.overview import Overview
from fewrows.report.verdict import evidence
from fewrows.report.wording import METRICS, listed, score
from fewrows.table.wording import counted


def methods_paragraph(
    data: Overview, estimator: Any, result: Result | None, group: str | None
) -> str:
    """Describe the rows, the model and the evaluation, in the past tense."""
    sizes = ", ".join(f"{size:,} “{label}”" for label, size in data.class_sizes.items())
    sentences = [
        f"The analysis used fewrows {__version__}.",
        f"The data were {counted(data.n_rows, 'row')} ({sizes}) and "
        f"{counted(len(data.columns), 'candidate predictor')}.",
        _model(estimator, data),
    ]
    if result is None:
        return " ".join([*sentences, "Its performance was not estimated."])
    return " ".join([*sentences, _design(result, group), _scores(result), *_extras(result)])


def _model(estimator: Any, data: Overview) -> str:
    about = describe_model(estimator)
    if not about.reads_tables:
        return f"The model was {' '.join(repr(estimator).split())}."
    parts = listed(part.summary for part in about.members or (about,))
    blend = f"{about.summary} of " if len(about.members) > 1 else ""
    text = " ".join([f"The model was {blend}{parts}.", *about.remarks])
    steps = []
    if any(column.kind == "category" for column in data.columns):
        steps.append("categories were one-hot encoded")
    if any(column.kind == "category" and any(column.missing) for column in data.columns):
        steps.append("a missing category was treated as a level")
    if any(column.kind in ("number", "date") and any(column.missing) for column in data.columns):
        steps.append(
            "missing numbers were replaced by the training median, with an indicator where they "
            "were common"
        )
    return f"{text} {listed(steps).capitalize()}." if steps else text


def _design(result: Result, group: str | None) -> str:
    repeats = f", repeated {result.n_repeats} times" if result.n_repeats > 1 else ""
    groups = ""
    if result.n_groups is not None:
        by = f" given by “{group}”" if group else ""
        groups = f", with each of the {result.n_groups:,} groups{by} kept within one fold"
    unscored = ""
    if left_out := int((~result.assessed).sum()):
        unscored = f" Classes too rare to assess ({counted(left_out, 'row')}) entered no score."
    return (
        f"Performance was estimated by stratified {result.n_splits}-fold cross-validation"
        f"{repeats} (seed {result.random_state}){groups}. Every step of the model's "
        "fit, including any encoding and tuning, was repeated within each training fold. Scores "
        "were computed in each fold and averaged; their 95% intervals allow for the sampling of "
        f"{'rows' if result.n_groups is None else 'groups'} and for the overlap between training "
        f"sets.{unscored}"
    )


def _scores(result: Result) -> str:
    def with_interval(metric: str) -> str:
        estimate, low, high = (score(value, metric) for value in result.summary.loc[metric])
        return f"{METRICS[metric].name} {estimate} ({low} to {high})"

    logistic = result.baselines["logistic"].summary.estimate
    theirs = (f"{METRICS[m].name} {score(logistic[m], m)}" for m in ("roc_auc", "log_loss"))
    averaged = "; the ROC AUC is the mean of each class against the rest"
    return (
        f"The model had {listed(map(with_interval, METRICS))}. The Brier score is summed over "
        f"classes{averaged if len(result.outcome.classes) > 2 else ''}. On the same folds, "
        f"ridge logistic regression with a cross-validated penalty had {listed(theirs)}."
    )


def _extras(result: Result) -> list[str]:
    sentences = []
    if evidence(result) != "clear":
        sentences.append("The model was not clearly better than predicting the class shares.")
    if (test := result.permutation_test) is not None:
        sentences.append(
            f"A permutation test of the whole procedure's ROC AUC, with "
            f"{counted(len(test.shuffled), 'shuffle')} of the labels, gave p = {test.p_value:.2g}."
        )
    if result.importance is not None:
        sentences.append(
            "A predictor's importance was the rise in the held-out Brier score on permuting it."
        )
    return [*sentences, "No external validation is part of this estimate."]

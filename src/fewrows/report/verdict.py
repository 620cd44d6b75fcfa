"""An evaluation in plain words. No claim is made that its paired interval does not support."""

from typing import Literal

import pandas as pd

from fewrows.evaluation.result import LearningCurve, Result
from fewrows.report.wording import LOSSES, METRICS, listed, percent, score

Standing = Literal["ahead", "behind", "level"]
Evidence = Literal["clear", "weak", "none"]


def standing(difference: pd.DataFrame, metric: str) -> Standing:
    """Say on which side of zero the whole interval of a paired difference lies, if on either."""
    low, high = difference.low[metric], difference.high[metric]
    if metric in LOSSES:
        low, high = -high, -low
    return "ahead" if low > 0 else "behind" if high < 0 else "level"


def evidence(result: Result) -> Evidence:
    """Grade the case that the model beats guessing.

    One interval alone misses chance on a few tables of noise in a hundred. So a clear case needs
    a better ranking, better answers or probabilities and, if it was run with enough shuffles to
    reach 5%, the permutation test's consent.
    """
    gain = result.baselines["class_shares"].difference
    signs = [
        standing(gain, "roc_auc") == "ahead" and result.summary.low["roc_auc"] > 0.5,
        any(standing(gain, metric) == "ahead" for metric in ("accuracy", *LOSSES)),
    ]
    if result.permutation_test is not None and len(result.permutation_test.shuffled) >= 19:
        signs.append(result.permutation_test.p_value <= 0.05)
    return "clear" if all(signs) else "weak" if any(signs) else "none"


def verdict(result: Result) -> str:
    """Say in one paragraph how good the model is, how sure that is, and what it beats."""
    return f"{headline(result)} {explanation(result)}"


def headline(result: Result) -> str:
    """Return the verdict's first sentence."""
    if (grade := evidence(result)) == "none":
        return "These rows give no evidence that the model beats guessing."
    if grade == "weak":
        return "The model does not clearly beat guessing: this result could be chance."
    return {
        "ahead": "The model beats both guessing and logistic regression.",
        "level": "The model beats guessing, but logistic regression is about as good.",
        "behind": "The model beats guessing, but logistic regression does better.",
    }[standing(result.baselines["logistic"].difference, "log_loss")]


def explanation(result: Result) -> str:
    """Return the rest of the verdict."""
    sentences = [_accuracy(result), _ranking(result), _logistic(result)]
    if result.permutation_test is not None:
        p_value = result.permutation_test.p_value
        sentences.append(f"A test against shuffled labels gives p = {p_value:.2g}.")
    if evidence(result) != "clear":
        sentences.append(
            "Do not rely on its predictions: the columns may say little about the class, or the "
            "rows may be too few to show it."
        )
    return " ".join(sentences)


def _accuracy(result: Result) -> str:
    estimate, low, high = map(percent, result.summary.loc["accuracy", ["estimate", "low", "high"]])
    guess = result.baselines["class_shares"]
    unclear = standing(guess.difference, "accuracy") == "level"
    return (
        f"It gave the right class to {estimate} of held-out rows; on new rows like these, expect "
        f"{low} to {high} (a 95% interval). Always answering with the commonest class gets "
        f"{percent(guess.summary.estimate['accuracy'])}"
        f"{', which is not clearly different' if unclear else ''}."
    )


def _ranking(result: Result) -> str:
    auc = result.summary.loc["roc_auc"]
    estimate, low, high = (score(auc[key], "roc_auc") for key in ("estimate", "low", "high"))
    return f"Its ROC AUC is {estimate} ({low} to {high}), where 0.5 is chance and 1 is perfect."


def _logistic(result: Result) -> str:
    """Judge by log-loss, since the best of five comparisons would flatter the model."""
    rival = result.baselines["logistic"]
    ours, theirs = (score(s.estimate["log_loss"], "") for s in (result.summary, rival.summary))
    main = standing(rival.difference, "log_loss")
    comparison = {
        "ahead": "clearly better than",
        "level": "not clearly different from",
        "behind": "clearly worse than",
    }[main]
    text = (
        f"Its probabilities are {comparison} those of tuned logistic regression "
        f"(log-loss {ours} against {theirs}; lower is better)"
    )
    if evidence(result) != "clear":  # A lead over a rival that ranks worse than chance is no merit.
        return f"{text}."
    exceptions = [
        f"{side} on {METRICS[metric].name}"
        for metric in ("accuracy", "roc_auc")
        if (side := standing(rival.difference, metric)) not in (main, "level")
    ]
    if exceptions:
        return f"{text}, though it is {listed(exceptions)}."
    if main != "ahead":
        return f"{text}, so that simpler model may serve you as well."
    return f"{text}."


def more_rows(curve: LearningCurve) -> str:
    """Answer "would more rows help?" from what the second half of the rows added."""
    if standing(curve.gain, "log_loss") == "ahead":
        return "Probably: the model did clearly better with all the training rows than with half."
    return (
        "These rows cannot show it: the model was not clearly better with all the training rows "
        "than with half."
    )

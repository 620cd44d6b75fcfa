"""A paper's results, as one paragraph for each of the report's main sections."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from fewrows.core.wording import counted
from fewrows.evaluation.result import Result
from fewrows.report import associations
from fewrows.report.curves import prevalence, questions
from fewrows.report.findings import Findings
from fewrows.report.judgement import Judged
from fewrows.report.rivals import added_value, rival_name
from fewrows.report.spectra import Spectrum
from fewrows.report.thresholds import chosen_threshold, threshold_table
from fewrows.report.views import (
    as_presented,
    metrics_of,
    model_name,
    null_model_of,
    own_rivals,
    published_equation,
)
from fewrows.report.wording import listed, named, p_value, percent, upper_first, with_interval

_MAX_NAMED = 8


class Part(NamedTuple):
    section: str
    """The template that holds its tables and figures."""
    heading: str
    text: str


def results(found: Findings, by_column: Result | None, spectra: list[Spectrum]) -> list[Part]:
    """``by_column`` has the importances, if they are to be reported."""
    parts: list[tuple[str, str, Iterable[str]]] = [("data", f"{found.noun.title()}s", _data(found))]
    if (result := found.shown) is not None:
        parts += [
            ("cohorts", "Comparison with the development cohort", _cohorts(found, result)),
            ("scores", "Performance", _scores(found, result)),
            ("calibration", "Calibration", _calibration(found, result)),
            ("thresholds", "Thresholds and net benefit", _thresholds(found)),
            ("alternatives", "Comparison with alternatives", _alternatives(result)),
            ("subgroups", "Subgroups", subgroups_in_words(result)),
            ("columns", "Importance of the predictors", _importance(found, by_column)),
        ]
    parts.append(("spectra", "Spectra", _spectra(found, spectra)))
    if found.associations is not None:
        parts.append(("associations", "Associations", associations.results(found.associations)))
    parts.append(("formula", "The equation", _equation(found)))
    written = [Part(section, heading, " ".join(text)) for section, heading, text in parts]
    return [part for part in written if part.text]


def _stated(result: Result, summary: pd.DataFrame, names: Iterable[str]) -> str:
    metrics = metrics_of(result)
    known = [name for name in dict.fromkeys(names) if name in summary.index]
    stated = [named(metrics[n], with_interval(summary.loc[n], metrics[n])) for n in known]
    return listed(stated or ["no score that could be estimated"])


def _data(found: Findings) -> Iterator[str]:
    data, sample = found.overview, found.text.sample().striptags()
    yield f"The analysis included {counted(data.n_rows, found.noun)}: {sample}."
    for reason, count in found.context.rows_left_out.items():
        yield f"It excluded {count:,} with {reason}."
    if lacking := [column for column in data.used if any(column.missing)]:
        worst = max(lacking, key=lambda column: sum(column.missing))
        several = f"{len(lacking):,} variables, most often for " if lacking[1:] else ""
        yield (
            f"Values were missing for {several}"
            f"{found.codebook.title(worst.name)} ({percent(sum(worst.missing) / data.n_rows)})."
        )
    size = found.evaluation and found.evaluation.sample_size
    if size and size.least_rows is not None:
        yield (
            "By criteria adapted from Riley and others (2019), an equation of "
            f"{counted(size.n_parameters, 'parameter')} with the cross-validated performance would "
            f"need {counted(size.least_rows, found.noun)}."
        )


def _cohorts(found: Findings, result: Judged) -> Iterator[str]:
    if (cohorts := result.cohorts) is None:
        return
    yield from development(found, found.noun)
    titles = cohorts.column.map(found.codebook.title)
    if moved := titles[cohorts.moved].tolist():
        yield f"The cohorts clearly differed in {listed(moved, _MAX_NAMED)}."
    else:
        yield "No predictor's values clearly differed between the cohorts."
    if lacking := titles[cohorts.mostly_missing].tolist():
        yield f"Values of {listed(lacking, _MAX_NAMED)} were mostly or wholly missing."


def development(found: Findings, noun: str) -> Iterator[str]:
    """Set the validation beside the study that made the model, if the model remembers that."""
    if (then := found.development) is None or (result := found.shown) is None:
        return
    sample = found.text_of(result, facts=json.loads(then.facts)).sample().striptags()
    yield f"The development cohort had {counted(then.n_rows, noun)}: {sample}."
    ranking = result.outcome.ranking
    for name, scored in found.models.items():
        if name in then.scores and ranking in scored.summary.index:
            metric = result.outcome.metrics[ranking]
            before = pd.Series(then.scores[name], scored.summary.columns)
            yield (
                f"{upper_first(name)} had a cross-validated {metric.name} of "
                f"{with_interval(before, metric)} there, against "
                f"{with_interval(scored.summary.loc[ranking], metric)} in the new cohort."
            )


def _scores(found: Findings, result: Judged) -> Iterator[str]:
    outcome, tiles = result.outcome, found.text.tiles
    names = [outcome.ranking, *tiles]
    where = "In the new cohort" if result.is_validation else "In cross-validation"
    for at, (name, scored) in enumerate(found.models.items()):
        subject = upper_first(name) if at else f"{where}, {name}"
        yield f"{subject} had {_stated(result, scored.summary, names)}."
    errors = [n for n in tiles if n in outcome.metrics and outcome.metrics[n].chance is None]
    yield f"The null model had {_stated(result, null_model_of(result).summary, errors)}."
    if (rival := published_equation(result)) and outcome.ranking in rival.difference.index:
        metric = outcome.metrics[outcome.ranking]
        gap = with_interval(rival.difference.loc[outcome.ranking], metric, is_difference=True)
        yield f"The difference in {metric.name}, the model's less the equation's, was {gap}."
        if result.judgement.choice and not result.is_validation:
            yield f"The {result.judgement.choice} was preferred."
    if found.evaluation and result.within_groups and outcome.ranking in result.summary.index:
        across = _stated(result, found.evaluation.summary, [outcome.ranking])
        yield f"Allowing for the sampling of groups, {found.model_name} had {across}."
    if (signal := result.signal_test) is not None:
        any_ = "evidence" if result.judgement.has_signal else "no evidence"
        yield f"There was {any_} of an association with the outcome ({p_value(signal.p_value)})."
    if (test := result.permutation_test) is not None:
        yield (
            f"A permutation test of the whole procedure, with "
            f"{counted(len(test.shuffled), 'shuffle')}, gave {p_value(test.p_value)}."
        )


def _calibration(found: Findings, result: Judged) -> Iterator[str]:
    for name, scored in found.models.items():
        if len(measures := scored.calibration.dropna()):
            yield f"{upper_first(name)} had {_stated(result, measures, measures.index)}."
    if result.judgement.needs_recalibrating:
        yield f"As it stood, {found.model_name} was clearly miscalibrated."
    if result.recalibrated is not None:
        loss = _stated(result, as_presented(result.recalibrated).summary, [result.outcome.loss])
        yield f"With its intercept and slope refitted, it had a cross-validated {loss}."


def _thresholds(found: Findings) -> Iterator[str]:
    """Quote the user's threshold or else, so that none is picked for its result, the prevalence."""
    name, result = next(iter(found.models.items()))
    if not (asked := questions(result)) or not len(table := threshold_table(result)):
        return
    chosen = chosen_threshold(result)
    row = table.iloc[abs(table.index - (chosen or prevalence(asked[0]))).argmin()]
    rates = [
        f"{key} {percent(rate.estimate)} ({percent(rate.low)} to {percent(rate.high)})"
        for key in ("sensitivity", "specificity")
        if (rate := row[key])
    ]
    which = "" if chosen else ", the tabulated one nearest the overall risk"
    threshold = f"{100 * row.name:g}% for “{asked[0].label}”"
    if rates:
        yield f"At a threshold of {threshold}{which}, {name} had {listed(rates)}."


def _alternatives(result: Judged) -> Iterator[str]:
    main = [result.outcome.ranking, result.outcome.loss]
    for name, rival in own_rivals(result).items():
        yield f"{upper_first(rival_name(result, name))} had {_stated(result, rival.summary, main)}."
        if name.startswith("without "):
            yield from added_value(result, name)


def subgroups_in_words(result: Judged) -> Iterator[str]:
    """Say first whether the model fails any subgroup, and then where it is shown to work."""
    names, standings = defaultdict(list), result.judgement.subgroups
    for (column, level), standing in standings.items():
        names[standing].append(f"{result.codebook.title(column)} “{level}”")
    where = {standing: listed(own, _MAX_NAMED) for standing, own in names.items()}
    ranking = result.outcome.metrics[result.outcome.ranking].name
    whose = f"{upper_first(model_name(result.estimator))}'s {ranking}"
    if "behind" in where:
        yield f"{whose} was clearly lower in {where['behind']} than overall."
    elif where.keys() - {None}:
        yield f"{whose} was not clearly lower in any subgroup than overall."
    if "ahead" in where:
        yield f"It was clearly above chance in {where['ahead'] if len(where) > 1 else 'each'}."
    if "unknown" in where:
        yield f"Its interval reached chance in {where['unknown'] if len(where) > 1 else 'each'}."
    if None in where:
        yield f"There were too few outcomes for a score in {where[None]}."


def _importance(found: Findings, result: Result | None) -> Iterator[str]:
    if result is None or result.importance is None:
        return
    clear = result.importance.index[result.importance.low > 0].map(found.codebook.title).tolist()
    error = f"{found.model_name}'s error"
    if clear:
        yield f"Permuting {listed(clear, _MAX_NAMED)} clearly raised {error}."
    else:
        yield f"No single predictor clearly raised {error} when permuted."


def _spectra(found: Findings, spectra: list[Spectrum]) -> Iterator[str]:
    is_useful = not found.evaluation or found.evaluation.judgement.is_useful
    for spectrum in spectra:
        where = f"In the spectrum from {spectrum.columns[0]} to {spectrum.columns[-1]}"
        regions = [
            f"{' to '.join(dict.fromkeys([first, last]))} (R² up to {percent(explained)})"
            for first, last, explained in spectrum.regions
        ]
        if regions and is_useful:
            yield f"{where}, the outcome was most strongly associated with {listed(regions)}."
        else:
            yield f"{where}, no region was clearly associated with the outcome by itself."


def _equation(found: Findings) -> Iterator[str]:
    if (equation := found.equation) is not None:
        titles = list(map(found.codebook.title, equation.columns))
        names = f": {listed(titles)}" if 0 < len(titles) <= 2 * _MAX_NAMED else ""
        yield f"The equation used {counted(len(titles), 'predictor')}{names}."
        if found.evaluation and not found.evaluation.judgement.has_signal:
            yield "With no evidence of an association, its coefficients may be due to chance."

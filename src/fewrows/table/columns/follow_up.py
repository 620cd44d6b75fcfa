"""Noticing follow-up data that is about to be treated as classes or as a plain number."""

import re

import numpy as np
import scipy

from fewrows.core.arrays import Bools, Floats
from fewrows.core.errors import Caution
from fewrows.core.wording import quoted
from fewrows.table.cells.units import TIME_UNIT
from fewrows.table.columns.schema import Schema

_LEAST_ROWS, _UNLIKELY = 10, 1e-3
_FOLLOW_UP = re.compile(
    rf"^(?:time|tte)(?: {TIME_UNIT})?$|follow|(?:\bfu|surv\w*) ?(?:time|{TIME_UNIT})"
    rf"|^survival$|\b(?:os|pfs|dfs|rfs|efs)\b|(?:time|{TIME_UNIT}) (?:to|until)\b|lenfol"
    r"|berlebenszeit|nachbeob|seguimiento|seguimento|supervivencia|sopravvivenza|suivi|survie"
    r"|наблюдения|выживаемост"
)
_ANY_TIME = re.compile(rf"time|duration|length|zeit|dauer|tiempo|время|срок|\b{TIME_UNIT}\b")
_AGE = re.compile(r"\b(?:age|âge|alter|edad|возраст)\b")
_EVENT = re.compile(
    r"event|^(?:f|fu|vital |os |pfs )?stat(?:us)?$|death|dead|died|deceased|alive|cens|relapse|"
    r"recur|progress|arrest|fail|ereignis|verstorben|\btod\b|muerte|morte|fallec|d[eé]c[eè]s|[oó]bito"
    r"|exitus|re[cz]idiv|умер|смерт|рецидив"
)


def follow_up_cautions(target: str, y: Floats, schema: Schema, values: Floats) -> list[Caution]:
    """Look for a time beside a target of a few values, or for an event flag beside a time.

    A time of follow-up has the shape of many a good marker. So its name must speak too, unless
    follow-up had a fixed end, which shows in the values.
    """
    is_target_a_flag = len(np.unique(y)) <= 3
    for j in schema.columns_of("number") if is_target_a_flag else schema.used:
        known = ~np.isnan(values[:, j])
        pair = (schema.names[j], values[known, j]), (target, y[known])
        (time, times), (event, flags) = pair if is_target_a_flag else pair[::-1]
        words, is_last = _words(time), times == times.max(initial=0)
        is_plain = _FOLLOW_UP.search(words)
        is_a_time = is_plain or (_ANY_TIME.search(words) and not _AGE.search(words))
        if not (is_a_time or is_last.sum() >= _LEAST_ROWS) or times.min(initial=0) < 0:
            continue
        if len(np.unique(times)) <= 5 or not 2 <= len(np.unique(flags)) <= 3:
            continue
        ended = _likely_events(times, flags)
        is_named = (is_plain and is_target_a_flag) or (is_a_time and _EVENT.search(_words(event)))
        if is_named or (ended.any() and (is_a_time or _has_a_fixed_end(times, ended))):
            text = (
                f"This looks like follow-up data, with a time in {quoted(time)} and an event in "
                f"{quoted(event)}. If so, these scores mean little: one gives the other away, and "
                f"censoring is ignored. Use --target {quoted(time)} --event {quoted(event)} "
                "(AutoSurvival in Python)."
            )
            return [Caution("follow_up", text, {"target": time, "event": event})]
    return []


def _likely_events(times: Floats, flags: Floats) -> Bools:
    """Mark the rows of a flag that come from the very start, and well before the others, if any."""
    ended = flags == min(np.unique(flags), key=lambda flag: np.median(times[flags == flag]))
    early, late = times[ended], times[~ended]
    # The study's end bounds the later times, so they have no long tail.
    is_sooner = np.median(late) > max(1.5 * np.median(early), times.max() / 3, 4 * early.min())
    return ended & is_sooner & (scipy.stats.mannwhitneyu(early, late).pvalue < _UNLIKELY)


def _has_a_fixed_end(times: Floats, ended: Bools) -> bool:
    """Most rows without the event share the last time. At 1 or 100 that is a scale's ceiling."""
    is_last = times == times.max()
    is_shared = is_last[~ended].mean() > 0.5 and is_last[ended].mean() < 0.1
    return bool(is_shared and times.max() not in (1, 100) and len(set(times[ended])) >= _LEAST_ROWS)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))

"""Noticing follow-up data that is about to be treated as classes or as a plain number."""

import re

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.errors import Caution
from fewrows.core.wording import quoted
from fewrows.table.columns.schema import Schema

_UNITS = r"(?:days?|weeks?|months?|years?|yrs?|hours?)"
_FOLLOW_UP = re.compile(
    rf"^(?:time|tte)(?: {_UNITS})?$|follow|\bfu ?(?:time|{_UNITS})|surv\w* ?(?:time|{_UNITS})"
    rf"|^survival$|\b(?:os|pfs|dfs|rfs|efs)\b|(?:time|{_UNITS}) (?:to|until)\b|lenfol"
    r"|berlebenszeit|nachbeob|seguimiento|seguimento|supervivencia|sopravvivenza|suivi|survie"
)
_ANY_TIME = re.compile(rf"time|duration|length|\b{_UNITS}\b")
_EVENT = re.compile(
    r"event|^(?:f|fu|vital |os |pfs )?stat(?:us)?$|death|dead|died|deceased|alive|cens|relapse|"
    r"recur|progress|arrest|fail|ereignis|verstorben|\btod\b|muerte|morte|fallec|d[eé]c[eè]s|[oó]bito"
)


def follow_up_cautions(target: str, n_values: int, schema: Schema, values: Floats) -> list[Caution]:
    """Look for a time beside a target of a few values, or for an event flag beside a time.

    Values cannot tell a time of follow-up from a good predictor, so this goes by names.
    A name that plainly means follow-up is enough. Another time needs an event's name beside it.
    """
    for j in schema.used:
        is_target_a_flag = n_values <= 3
        time, event = (schema.names[j], target) if is_target_a_flag else (target, schema.names[j])
        plainly, is_event = _FOLLOW_UP.search(_words(time)), _EVENT.search(_words(event))
        if not ((plainly and is_target_a_flag) or (is_event and (plainly or _is_a_time(time)))):
            continue
        count = len(np.unique(values[~np.isnan(values[:, j]), j]))
        is_time = schema.kinds[j] == "number" and schema.low[j] >= 0 and count > 5
        if is_time if is_target_a_flag else 2 <= count <= 3:
            text = (
                f"This looks like follow-up data, with a time in {quoted(time)} and an event in "
                f"{quoted(event)}. If so, these scores mean little: one gives the other away, and "
                f"censoring is ignored. Use --target {quoted(time)} --event {quoted(event)} "
                "(AutoSurvival in Python)."
            )
            return [Caution("follow_up", text, {"target": time, "event": event})]
    return []


def _is_a_time(name: str) -> bool:
    words = _words(name)
    return bool(_ANY_TIME.search(words)) and not re.search(r"\bage\b", words)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))

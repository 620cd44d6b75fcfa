"""Whose event was seen. Where a wrong guess would turn the result round, the user is asked."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewrows.core.arrays import Bools, Floats
from fewrows.core.errors import InputError
from fewrows.core.wording import counted, quoted, some
from fewrows.table.cells.levels import UNSEEN, find_levels, match_levels, spelling_key
from fewrows.table.cells.no_answer import means_no_answer
from fewrows.table.cells.raw import RawTable
from fewrows.table.labels import without_placeholders
from fewrows.table.limits import MAX_CLASSES
from fewrows.table.scales import look_like_amounts

BLANK = "blank"
"""What ``--censored`` calls an empty cell."""

_EVENT = 1
_YES, _NO = {"1", "true", "yes"}, {"0", "false", "no"}
_NAMES_SURVIVORS = re.compile(
    r"(?<![a-z])(?:[cz]en[sz]|cnsr|alive|living|surviv(?:ed|or|ant)|viv[oa]|(?:ü|ue)berlebt"
    r"|sobreviv|am[ _]leben|lebend|lebt|levend|free(?![ _-]?surv)|no[ _-]?event)|frei\b|цензур"
    r"|(?<![а-я])(?:вы)?жи[вл](?![ао][ет])|删失|存活|打ち切り"
)
_NAMES_EVENTS = re.compile(r"event|death|dead|died|deceased|relaps|recur|progress|fail")
_MEANS_CENSORED = re.compile(
    rf"{_NAMES_SURVIVORS.pattern}|(?<![a-z])(?:lost|ltfu|withdr|drop|ongoing|still|end[ _]of)"
)
_DENIES = re.compile(
    r"(?:\d+\W*)?(?:no|not|non|none|without|ohne|keine?|sin|sans|sem|senza|без|нет)(?![^\W\d_])"
)
_NAMES_DEATH = re.compile(r"(?<!no.)(?<!not.)(?<!or.)(?:death|dead|died|deceased)")
_LATER, _STANDARD_ERRORS, _LEAST_AT_THE_END = 0.65, 2.5, 5


class Events(NamedTuple):
    codes: Floats
    """By row: 0 if censored, 1 for the event, 2 for a competing event, or NaN."""
    event: str | None = None
    """The event's code, unless the column speaks for itself."""
    censored: tuple[str, ...] = ()
    """The codes of censoring, if any other competes."""


def read_events(
    table: RawTable, times: Floats, has_plus: Bools, positive: str | None, censored: Sequence[str]
) -> Events:
    """``censored`` names the codes of censoring. Any other that is not the event's competes."""
    title = f"The --event column {quoted(table.names[_EVENT])}"
    events, code, censoring = _coded_events(table, title, positive, censored)
    events[has_plus & np.isnan(events)] = 0  # A time typed 114.9+ is censored.
    if BLANK in map(spelling_key, censored):
        events[table.column(_EVENT).codes < 0] = 0
    _check_censored_rows_remain(title, times, events)
    if code is None and (doubt := _why_reversed(table.names[_EVENT], times, events)):
        if positive is None:
            raise InputError(
                f"{title} may mark the censored rows, and not the events: {doubt}. Say which "
                "code is the event, with --positive 0 or --positive 1."
            )
        code = positive  # Saved, so that a validation does not ask again.
    return Events(events, code, censoring)


def _coded_events(
    table: RawTable, title: str, positive: str | None, censored: Sequence[str]
) -> Events:
    cells = without_placeholders(table.column(_EVENT))
    if unknown := {text for text in cells.texts if means_no_answer(text)} - {positive, *censored}:
        table.notes.append(f"{title} has {some(sorted(map(quoted, unknown)))}, read as missing.")
        cells = cells.without(unknown)
    levels = find_levels(cells)
    codes = levels.names
    listed = _listed(codes)
    if not codes:
        raise InputError(f"{title} is empty. Put 1 where the event happened, and 0 elsewhere.")
    keys = [spelling_key(code) for code in codes]
    named = _named_codes(title, codes, censored)
    if positive is None and named and len(rest := [c for c in codes if c not in named]) == 1:
        positive = rest[0]
    if positive is not None and spelling_key(positive) in map(spelling_key, named):
        raise InputError(f"The code {quoted(positive)} cannot be both --positive and --censored.")
    if set(keys) <= _YES | _NO and (positive is None or spelling_key(positive) in _YES):
        return Events(cells.by_row(np.isin(keys, list(_YES))[levels.of_value]))
    if len(codes) > MAX_CLASSES or look_like_amounts(cells):
        raise InputError(
            f"{title} has {len(codes):,} different values, like times. Give the times as --target, "
            "and as --event the column that says whether the event happened."
        )
    if positive is None:
        raise InputError(
            f"{title} has the codes {listed}. Say which one is the event with --positive, or "
            "recode the column as 1 for an event and 0 for none."
        )
    if set(keys) <= _YES | _NO and spelling_key(positive) in _NO:
        return Events(cells.by_row(np.isin(keys, list(_NO))[levels.of_value]), positive)
    if (event := int(match_levels([positive.strip()], codes)[0])) == UNSEEN:
        raise InputError(
            f"{title} has the codes {listed}, so no row has the event {quoted(positive)}. Name "
            "this file's code for the event with --positive."
        )
    others = [code for code in codes if code != codes[event]]
    free = [code for code in others if code in named or _means_censored(code, bool(named))]
    if not free and not censored:
        # The other of two codes is censoring, unless it is a death and both are events.
        if len(codes) > 2 or (
            any(_NAMES_DEATH.search(spelling_key(code)) for code in others)
            and _NAMES_EVENTS.search(keys[event])
        ):
            raise InputError(
                f"{title} has the codes {listed}. Name each that means still free of any event "
                f"with --censored, or give --censored {BLANK} if none does. The others are then "
                f"events that rule out {quoted(codes[event])}."
            )
        free = others
    if competing := [code for code in others if code not in free]:
        table.notes.append(
            f"{title} has {quoted(codes[event])} as the event, {_listed(free) or 'no code'} as "
            f"censored, and {_listed(competing)} as competing with the event, so risks are "
            "cumulative incidences. If a competing code only ends the follow-up, name every code "
            "of censoring with --censored."
        )
    by_level = np.select([np.isin(codes, competing), np.isin(codes, free)], [2, 0], 1)
    saved = (tuple(free) or (BLANK,)) if competing else ()
    return Events(cells.by_row(by_level[levels.of_value]), codes[event], saved)


def _named_codes(title: str, codes: Sequence[str], censored: Sequence[str]) -> list[str]:
    """Some may be absent, as from a new cohort, but not all."""
    asked = [code.strip() for code in censored if spelling_key(code) != BLANK]
    found = [codes[at] for at in match_levels(asked, tuple(codes)) if at != UNSEEN]
    if asked and not found:
        raise InputError(
            f"{title} has the codes {_listed(codes)}, and not "
            f"{quoted(asked[0])}. Name this file's code for censoring with --censored."
        )
    return found


def _listed(codes: Sequence[str]) -> str:
    return some([quoted(code) for code in codes], shown=8)


def _means_censored(code: str, only_words: bool) -> bool:
    key = spelling_key(code)
    if key == "0":
        return not only_words
    is_free = _DENIES.match(key) or _MEANS_CENSORED.search(key)
    return bool(is_free and not _NAMES_DEATH.search(key))


def _check_censored_rows_remain(title: str, times: Floats, events: Floats) -> None:
    """Leaving out incomplete rows must not leave out the survivors, which inflates every risk."""
    has_time = np.isfinite(times)
    n_kept, n_untimed = np.sum(has_time & (events == 0)), np.sum(~has_time & (events == 0))
    if n_untimed > n_kept:
        raise InputError(
            f"{title} marks {counted(n_untimed, 'row')} with no time as censored, and without "
            "those the risks would be too high. Put the time of their last follow-up in the "
            "--target column."
        )
    if not n_kept and (n_blank := int(np.sum(has_time & np.isnan(events)))):
        raise InputError(
            f"{title} has only one code, and nothing in {counted(n_blank, 'row')}. If a blank "
            f"means that there was no event, add --censored {BLANK}. If it means that nobody "
            "knows, delete those rows."
        )


def _why_reversed(name: str, times: Floats, events: Floats) -> str | None:
    """An event cuts follow-up short, so the rows that are followed longest are mostly censored."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    known = np.isfinite(times + events)
    times, is_event = times[known], events[known] == 1
    if is_event.all() or not is_event.any():
        return None
    if _NAMES_SURVIVORS.search(name) or _DENIES.match(name):
        return "its name suggests so"
    last, usual_tie = is_event[times == times.max()], np.median(np.unique_counts(times).counts)
    if len(last) >= _LEAST_AT_THE_END * usual_tie and last.all():
        return f"it marks all {len(last):,} rows that share the longest time"
    # Mann and Whitney's chance that a marked row has the longer time of a pair.
    n_marked, n_others = is_event.sum(), (~is_event).sum()
    later = (pd.Series(times).rank()[is_event].mean() - (n_marked + 1) / 2) / n_others
    error = np.sqrt((len(times) + 1) / (12 * n_marked * n_others))
    if later > max(_LATER, 0.5 + _STANDARD_ERRORS * error) and not _NAMES_EVENTS.search(name):
        return "the rows that it marks have the longer times"
    return None

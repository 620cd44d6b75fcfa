"""Columns that know how long a row was followed, and so cannot have been known at its start.

An honest predictor foretells the event, but not when a censored row left. An entry date foretells
when a row left, but not the event. Only hindsight foretells both.
"""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fewrows.core.arrays import Bools, Floats
from fewrows.core.wording import quoted
from fewrows.numerics.ranks import correlations
from fewrows.numerics.replicates import standard_ranks
from fewrows.numerics.survival import FollowUp, concordance, log_rank_scores
from fewrows.table.columns.model import TypedTable

# Concordances. If frail patients also drop out early, an honest marker can pass the first.
_SUSPECT, _PLAIN, _ALL_BUT_PERFECT = 0.63, 0.8, 0.97
_UNLIKELY, _LEAST_ROWS, _LEAST_VALUES = 1e-3, 10, 5
_MOST_PAIRED, _MOST_TRIED, _MOST_LEVELS, _MOST_ROWS = 40, 50, 8, 3000


class Hindsight(NamedTuple):
    column: int
    sign: str
    """What was seen, to follow the column's name."""
    is_plain: bool = True


def find_late_entry(table: TypedTable, follow_up: FollowUp) -> Iterator[int]:
    """Yield the columns that hold the time at which a row came under observation."""
    time = follow_up.time
    for j in table.schema.columns_of("number"):
        start = table.values[:, j]
        if not ((start >= 0) & (start <= time)).all() or np.mean(start < time) < 0.95:
            continue
        later = np.flatnonzero(start > 0)
        resumes = (start[later] == time[later - 1]) & follow_up.censored[later - 1]
        # As with age at entry and at exit, a late start does not lengthen what follows.
        is_offset = correlations(start[:, None], time - start)[0] < 0.2
        if (resumes.sum() >= 3 and resumes.mean() > 0.8) or (
            is_offset and _foretold(start, follow_up, 1, only_rising=True) >= _SUSPECT
        ):
            yield j


def find_hindsight(table: TypedTable, follow_up: FollowUp) -> list[Hindsight]:
    """Judge each column, and then the spans between those that passed."""
    table = table._replace(values=table.values[:_MOST_ROWS].copy())
    (schema, values), follow_up = table, follow_up.take(slice(_MOST_ROWS))
    found: dict[int, Hindsight] = {}
    columns = np.array([j for j in schema.used if len(schema.levels[j]) <= _MOST_LEVELS], int)
    # A category may be bands of the time, so order its levels by their median time.
    for j in set(columns) & set(schema.columns_of("category")):
        values[:, j] = pd.Series(follow_up.time).groupby(values[:, j]).transform("median")
    relation = np.abs(correlations(standard_ranks(values[:, columns]), follow_up.time))
    singles = [(j, None) for j in columns[np.argsort(-relation)[:_MOST_TRIED]].tolist()]
    for j, start in [*singles, *_spans(table, follow_up.time)]:
        if any(k in found and found[k].is_plain for k in (j, start)):
            continue
        cells = values[:, j] if start is None else values[:, j] - values[:, start]
        span = "" if start is None else f"minus {quoted(schema.names[start])} "
        if not schema.levels[j] and (is_equal := _equals_the_time(cells, follow_up.time)).any():
            found[j] = Hindsight(j, f"{span}matches the time too often for chance")
            sign = f"says whether {quoted(schema.names[j])} ended first"
            found |= {flag: Hindsight(flag, sign) for flag in _flags(table, is_equal)}
        elif (known := _foretold(cells, follow_up, len(columns), start is not None)) >= _SUSPECT:
            sign = f"{span}foretells when rows were censored, as well as when they had the event"
            is_plain = known >= _PLAIN and len(np.unique(cells)) >= _LEAST_VALUES
            found[j] = Hindsight(j, sign, is_plain)
    return list(found.values())


def _foretold(cells: Floats, follow_up: FollowUp, n_tried: int, only_rising: bool = False) -> float:
    """Return the lesser concordance, with the events and with the censoring, or else 0.5.

    Under independent censoring the second is 0.5 for any predictor, however strong.
    """
    known = ~np.isnan(cells)
    if known.sum() < _LEAST_ROWS:
        return 0.5
    ranks, seen = standard_ranks(cells[known, None])[:, 0], follow_up.take(known)
    endings = [FollowUp.of(seen.time, ended) for ended in (~seen.censored, seen.censored)]
    scores = [log_rank_scores(ending) for ending in endings]
    z = np.array([ranks @ score / (np.linalg.norm(score) + 1e-12) for score in scores])
    direction = -1 if only_rising else np.sign(z[0])
    is_shown = direction * z > -ndtri(_UNLIKELY / n_tried)
    if not is_shown[0]:
        return 0.5
    of_events = concordance(endings[0], direction * ranks)
    if of_events >= _ALL_BUT_PERFECT:
        return of_events
    # Few columns pass the first test, so the second needs no Bonferroni correction.
    is_shown[1] |= direction * z[1] > -ndtri(_UNLIKELY)
    return min(of_events, concordance(endings[1], direction * ranks)) if is_shown[1] else 0.5


def _equals_the_time(cells: Floats, time: Floats) -> Bools:
    """Mark the rows in which a column is the time, in any unit, if chance cannot explain them.

    An earlier endpoint never exceeds the time, so its highest ratios to the time give the unit.
    """
    usable = (time > 0) & (cells > 0)
    unit = np.quantile(cells[usable] / time[usable], 0.9) if usable.any() else np.nan
    shifts = len(time) * np.arange(7) // 7
    is_equal = np.array([np.isclose(cells, unit * np.roll(time, s), 0.02, 0) for s in shifts])
    least = max(_LEAST_ROWS, 0.2 * len(time), 4 * is_equal[1:].sum(axis=1).mean())
    return is_equal[0] & (is_equal[0].sum() >= least)


def _flags(table: TypedTable, runs_on: Bools) -> Iterator[int]:
    """Yield an earlier endpoint's event columns: where one says no, the two times are equal."""
    for j in table.schema.used:
        cells = table.values[:, j]
        levels = np.unique(cells[~np.isnan(cells)])
        for says_no in (cells == level for level in levels if len(levels) == 2):
            is_unlikely = runs_on.mean() ** says_no.sum() < _UNLIKELY / 10
            if is_unlikely and runs_on[says_no].mean() > max(0.9, (3 + runs_on.mean()) / 4):
                yield j


def _spans(table: TypedTable, time: Floats) -> Iterator[tuple[int, int]]:
    """Yield the pairs of dates, and those of numbers that differ by about the time, later first."""
    schema, values = table
    yield from permutations(schema.columns_of("date")[:_MOST_PAIRED], 2)
    numbers = np.array(schema.columns_of("number")[:_MOST_PAIRED], dtype=int)
    for start in numbers.tolist():
        gaps = values[:, numbers] - values[:, [start]]
        yield from ((j, start) for j in numbers[correlations(gaps, time) > 0.95].tolist())

"""The development and the validation cohort, column by column."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats
from fewrows.core.errors import Caution
from fewrows.core.wording import quoted, some
from fewrows.linear.model import HazardLink
from fewrows.numerics.disclosure import MIN_ROWS, outer_range
from fewrows.numerics.survival import FollowUp, Steps, survival_curve
from fewrows.outcomes.censoring import follow_up_of
from fewrows.outcomes.protocol import Targets
from fewrows.outcomes.survival_models import baseline_of
from fewrows.table.cells.levels import POOLED, UNSEEN
from fewrows.table.columns.encoding import AS_NUMBER
from fewrows.table.columns.model import TableModel
from fewrows.table.columns.schema import Schema
from fewrows.table.columns.summaries import ROWS_FOR_QUARTILES, Summaries, summarise

_MOVED = 0.5  # A standardised difference that is plain to see.
_STANDARD_ERRORS = 3.0
_MOSTLY_MISSING, _RISE_IN_MISSING = 0.5, 0.3
_LEAST_CELLS = 10
_LEVELS_SHOWN = 4
_OTHER_UNIT = 3.0


def compare_cohorts(table: TableModel, values: Floats) -> pd.DataFrame:
    """Return a line for each column that the model uses, from the new rows' typed cells.

    ``development`` and ``validation`` are text. ``difference`` is the difference in means, or the
    largest in a level's share, over the pooled standard deviation. A model of format 1 saved only
    ranges and medians, so its difference is in medians, and its missing shares are unknown.
    """
    schema, then, now = table.schema, table.summaries, summarise(table.schema, values)
    n_known = (~np.isnan(values)).sum(axis=0)
    lines = []
    for j in schema.used:
        if then is None:
            before, difference = _by_range(table, now, values[:, j], j)
            was_missing = np.nan if schema.missing[j] else 0.0
        else:
            before = _in_words(schema, then, then.n_rows - schema.missing[j], j)
            difference = _standardised_difference(schema, then, now, n_known[j], j)
            was_missing = schema.missing[j] / then.n_rows
        is_missing = 1 - n_known[j] / len(values)
        lines.append(
            {
                "column": schema.names[j],
                "development": before,
                "validation": _in_words(schema, now, n_known[j], j),
                "missing_in_development": was_missing,
                "missing_in_validation": is_missing,
                "difference": difference if n_known[j] >= _LEAST_CELLS else np.nan,
                "mostly_missing": is_missing >= _MOSTLY_MISSING
                and not is_missing - was_missing < _RISE_IN_MISSING,
            }
        )
    cohorts, n_now = pd.DataFrame(lines), np.maximum(n_known[schema.used], 1)
    n_then = n_now / 2 if then is None else then.n_rows - schema.missing[schema.used]
    by_chance = _STANDARD_ERRORS * np.sqrt(1 / n_now + 1 / n_then)
    return cohorts.assign(moved=cohorts["difference"].abs() >= np.maximum(_MOVED, by_chance))


def cohort_cautions(table: TableModel, values: Floats, cohorts: pd.DataFrame) -> Iterator[Caution]:
    lacking = cohorts[cohorts["mostly_missing"]]
    gaps = [f"{quoted(c.column)} ({c.missing_in_validation:.0%})" for c in lacking.itertuples()]
    found = [f"{some(gaps)} {'is' if len(gaps) == 1 else 'are'} mostly missing"] if gaps else []
    if unseen := [*_with_new_levels(table, values)]:
        found.append(f"{some(unseen)} {'has' if len(unseen) == 1 else 'have'} new levels")
    if found:
        recode = " If the levels are only coded in another way, recode them." if unseen else ""
        yield Caution(
            "missing_columns",
            f"In these rows {', and '.join(found)}. The model had to do without those cells, and "
            f"may do better where it has them.{recode}",
        )


def unit_cautions(model: Any, y: Targets, predictions: Floats) -> Iterator[Caution]:
    """Notice an outcome that is off by a factor, as days are from months."""
    if (link := baseline_of(model)) is not None:
        ratios = _time_ratios(link, follow_up_of(y), predictions[:, -1])
    elif y.ndim == 1 and y.dtype.kind == "f" and min(y.min(), predictions[:, 0].min()) > 0:
        ratios = np.quantile(y, [0.25, 0.75]) / np.quantile(predictions[:, 0], [0.25, 0.75])
    else:
        return
    if ratios.min() > _OTHER_UNIT or ratios.max() < 1 / _OTHER_UNIT:
        yield Caution(
            "other_unit",
            f"The target's values are about {float(f'{ratios[-1]:.2g}'):g} times those that the "
            "model expects, so its unit may differ from that in training. If so, convert it, and "
            "do not recalibrate.",
        )


def _time_ratios(link: HazardLink, follow_up: FollowUp, scores: Floats) -> Floats:
    """Compare the times to one risk, and the ends of follow-up. A healthier cohort moves one."""
    expected = Steps(link.times, np.r_[1.0, link.survival(scores, link.times).mean(axis=0)])
    observed = survival_curve(follow_up)
    level = (1 + max(expected.values[-1], observed.values[-1])) / 2
    now, then = (curve.first_at_or_below(level) or np.nan for curve in (observed, expected))
    return np.array([now / then, follow_up.time.max() / link.times[-1]])


def _with_new_levels(table: TableModel, values: Floats) -> Iterator[str]:
    schema, then = table.schema, table.summaries
    for j in schema.columns_of("category"):
        own = [code for code, level in enumerate(schema.levels[j]) if level != POOLED]
        share = np.mean(~np.isin(values[:, j], own) & ~np.isnan(values[:, j]))
        n_known = 0 if then is None else then.n_rows - schema.missing[j]
        were_rare = (
            1 - np.take(then.level_counts[j], own).sum() / n_known if then and n_known else 0
        )
        if share - were_rare >= _RISE_IN_MISSING:
            yield f"{quoted(schema.names[j])} ({share:.0%})"


def _standardised_difference(
    schema: Schema, then: Summaries, now: Summaries, n_known: int, j: int
) -> float:
    if schema.kinds[j] != "category":
        gaps, variances = now.mean[[j]] - then.mean[[j]], now.sd[[j]] ** 2 + then.sd[[j]] ** 2
    else:
        old = np.array(then.level_counts[j]) / max(sum(then.level_counts[j]), 1)
        new = np.array(now.level_counts[j]) / max(n_known, 1)
        old, new = np.r_[old, 0.0], np.r_[new, max(1 - new.sum(), 0.0)]  # Levels that are new.
        gaps, variances = np.abs(new - old), old * (1 - old) + new * (1 - new)
    return float(np.max(gaps / np.sqrt(np.maximum(variances, 1e-12) / 2)))


def _by_range(table: TableModel, now: Summaries, cells: Floats, j: int) -> tuple[str, float]:
    schema, encoding = table.schema, table.encoding
    if schema.kinds[j] == "category":
        unseen = np.mean(cells == UNSEEN)
        return some(schema.levels[j], shown=_LEVELS_SHOWN), np.sqrt(2 * unseen / (1.01 - unseen))
    ends = outer_range(np.r_[schema.low[j], schema.high[j]])
    low, high = (_shown(schema, j, end) for end in ends)
    medians = encoding.fill[(encoding.source == j) & (encoding.shows == AS_NUMBER)]
    if not len(medians) or schema.high[j] - schema.low[j] == 1:  # A 0/1 median says too little.
        return f"range {low} to {high}", np.nan
    spread = now.sd[j] or schema.high[j] - schema.low[j]
    difference = (np.median(now.quantiles[:, j]) - medians[0]) / spread
    return f"median {_shown(schema, j, medians[0])}, range {low} to {high}", difference


def _in_words(schema: Schema, summaries: Summaries, n_known: int, j: int) -> str:
    if n_known < (MIN_ROWS if schema.levels[j] else ROWS_FOR_QUARTILES):
        return "too few to show" if n_known else "all missing"
    if schema.kinds[j] == "category":
        counts = dict(zip(schema.levels[j], summaries.level_counts[j], strict=True))
        counts["new levels"] = n_known - sum(counts.values())
        rare = [level for level in schema.levels[j] if counts[level] < MIN_ROWS or level == POOLED]
        counts[POOLED] = sum(map(counts.pop, rare))
        ranked = sorted(counts.items(), key=lambda item: -item[1])
        return some([f"{k} {n / n_known:.0%}" for k, n in ranked if n], shown=_LEVELS_SHOWN)
    if (schema.low[j], schema.high[j]) == (0, 1):
        return f"mean {summaries.mean[j]:.2g}"
    low, median, high = (_shown(schema, j, q) for q in summaries.quantile(np.arange(1, 4) / 4, j))
    return f"{median} ({low} to {high})"


def _shown(schema: Schema, j: int, value: Any) -> str:
    if schema.kinds[j] == "date":
        return str(np.datetime64(int(value), "D"))
    return np.format_float_positional(value, precision=4, fractional=False, trim="-")

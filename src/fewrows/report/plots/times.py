"""What only times have: the survival that was observed, by the risk that was predicted."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats
from fewrows.evaluation.result import Result
from fewrows.numerics.survival import FollowUp, survival_curve
from fewrows.outcomes.censoring import follow_up_of
from fewrows.outcomes.times import Times
from fewrows.report.charts.chart import Axis, Chart, percent_tick, plain_tick, round_values
from fewrows.report.charts.marks import BLUE, DASHES, GREY, INK, ORANGE, Line, Mark, Text, reference
from fewrows.report.judgement import with_unit

_GROUP_NAMES = {1: ("all",), 2: ("lower", "higher"), 3: ("low", "middle", "high")}
_COLOURS = {"middle": INK, "high": ORANGE, "higher": ORANGE}  # Green would read as safe.
_LINE = 0.085  # Of the table below the curves, as a share of their height.
_SHOWN_SHARE = 0.98  # The last few rows would stretch the axis and tell little.


def risk_groups(result: Result) -> pd.DataFrame:
    """Return each group's rows and events, its risk at the horizon, and its numbers at risk."""
    horizon, times, lines = _horizon(result), _ticks(result), []
    for name, follow_up, risks in _groups(result):
        time, survival = follow_up.time, float(survival_curve(follow_up)(horizon))
        is_known = time.max() >= horizon or not follow_up.censored[time == time.max()].any()
        lines.append(
            {
                "group": name,
                "n_rows": len(time),
                "n_events": int(follow_up.event.sum()),
                "predicted": risks.mean(),
                "observed": 1 - survival if is_known else np.nan,
                "at_risk": {f"{t:z.10g}": int((time >= t).sum()) for t in times},
            }
        )
    return pd.DataFrame(lines)


def kaplan_meier_curves(result: Result) -> Chart:
    """Draw each group's curve as far as it was followed, above the numbers at risk.

    With competing events the curves are of the cumulative incidence, and so rise.
    """
    horizon, ticks, end = _horizon(result), _ticks(result), _end(result)
    rises = follow_up_of(result.y).competing.any()
    marks: list[Mark] = [Line([0, 0, end], [1, 0, 0], colour=GREY, width=0.8)]
    heights = {share: percent_tick(share) for share in round_values(0.0, 1.0, most=6)}
    heights[-1.2 * _LINE] = "At risk"
    for k, (name, follow_up, _) in enumerate(_groups(result)):
        time = follow_up.time
        curve, last = survival_curve(follow_up), min(time.max(), end)
        times = np.r_[0.0, curve.times[curve.times <= last], last]
        shares = 1 - curve.values if rises else curve.values
        steps = np.repeat(times, 2)[1:-1], np.repeat(shares[: len(times) - 1], 2)
        colour, row = _COLOURS.get(name, BLUE), -(k + 2.2) * _LINE
        marks.append(Line(*steps, colour=colour, dashes=DASHES[k], width=1.5, label=name))
        marks += [
            Text(t, row, f"{(time >= t).sum()}", colour=colour, is_centred=True) for t in ticks
        ]
        heights[row] = name
    marks.append(reference([horizon] * 2, [0, 1], "horizon"))
    across = with_unit("Time", result)
    x = Axis(across, limits=(-0.05 * end, 1.04 * end), names={t: plain_tick(t) for t in ticks})
    title = "Cumulative incidence" if rises else "Free of the event"
    y = Axis(title, limits=(min(heights) - 0.7 * _LINE, 1.03), names=heights)
    return Chart(marks, x, y, height=230)


def _groups(result: Result) -> Iterator[tuple[str, FollowUp, Floats]]:
    """Cut the first repeat's risks into thirds, or into fewer groups where many are equal."""
    follow_up = follow_up_of(result.y[result.assessed])
    risks = result.held_out[0, result.assessed, 0]
    thirds = np.searchsorted(np.quantile(risks, [1 / 3, 2 / 3]), risks)
    for third, name in zip(np.unique(thirds), _GROUP_NAMES[len(set(thirds))], strict=True):
        yield name, follow_up.take(thirds == third), risks[thirds == third]


def _end(result: Result) -> float:
    return max(np.quantile(result.y[:, 0], _SHOWN_SHARE), _horizon(result)) or result.y[:, 0].max()


def _ticks(result: Result) -> list[float]:
    return round_values(0.0, _end(result) or 1.0, most=6)


def _horizon(result: Result) -> float:
    if not isinstance(result.outcome, Times):
        raise ValueError("This plot is of times to an event, and this evaluation has none.")
    return result.outcome.horizon

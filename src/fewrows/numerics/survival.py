"""Times to an event, some of them censored: reading them, and the estimates that need no model.

A row with a competing event can never have ours. As in Fine and Gray (1999) it stays at risk,
weighted by the chance G(t-) / G(T-) that it would still be uncensored at t, given its own time T.
Every hazard is then that of the cumulative incidence.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.errors import InputError
from fewrows.core.records import Record, require
from fewrows.numerics.disclosure import blur

_FORM = (
    "y must be a frame with the columns 'time' and 'event', or scikit-survival's array of events "
    "and times."
)
_ROUND = (1, 1.5, 2, 3, 4, 5, 6, 7, 8, 9)


class FollowUp(NamedTuple):
    """How long each row was followed, and whether that ended in the event or a competing one."""

    time: Floats
    event: Bools
    competing: Bools

    @classmethod
    def of(cls, time: Floats, codes: Any) -> "FollowUp":
        """Read 0 as censored, 1 as the event and 2 as a competing event."""
        return cls(time, codes == 1, codes == 2)

    @property
    def codes(self) -> Ints:
        return self.event + 2 * self.competing.astype(np.int64)

    @property
    def censored(self) -> Bools:
        return ~(self.event | self.competing)

    @property
    def places(self) -> Ints:
        """Each row's rank in having the event. A competing event outlasts every time."""
        time = np.where(self.competing, np.inf, self.time)
        return 2 * np.unique(time, return_inverse=True)[1] + ~self.event

    def take(self, rows: Any) -> "FollowUp":
        return FollowUp(self.time[rows], self.event[rows], self.competing[rows])


class Steps(Record):
    """A step function: ``values[0]`` at first, and ``values[j + 1]`` from ``times[j]``."""

    times: Annotated[Floats, "steps"]
    values: Annotated[Floats, "levels"]

    def check(self) -> None:
        require(len(self.values) == len(self.times) + 1, "steps need one more value than times")
        require((np.diff(self.times) > 0).all(), "times must rise")

    def __call__(self, times: ArrayLike) -> Floats:
        return self.values[np.searchsorted(self.times, np.asarray(times), side="right")]

    def just_before(self, times: ArrayLike) -> Floats:
        return self.values[np.searchsorted(self.times, np.asarray(times), side="left")]

    def first_at_or_below(self, level: float) -> float | None:
        reached = self.times[self.values[1:] <= level + 1e-12]
        return float(reached[0]) if len(reached) else None


def is_follow_up(y: Any) -> bool:
    """Whether y has the form that `check_follow_up` reads."""
    return _two_columns(y) is not None


def check_follow_up(y: Any) -> FollowUp:
    """Read a frame with ``time`` and ``event``, or scikit-survival's array."""
    if (columns := _two_columns(y)) is None:
        raise InputError(_FORM)
    times, flags = _as_numbers(columns[0], "time"), _as_numbers(columns[1], "event")
    _refuse(~np.isfinite(times), times, "time", "Leave out the rows that have no time.")
    _refuse(times < 0, times, "time", "Times count from the start of follow-up, so from 0 up.")
    coding = "It must be 1 (or True) for the event, 0 if censored, or 2 for a competing event."
    _refuse(~np.isin(flags, (0, 1, 2)), flags, "event", coding)
    if not (flags == 1).any():
        raise InputError("y holds no events: no row has the code 1, so there is nothing to learn.")
    return FollowUp.of(times, flags)


def coding_notes(follow_up: FollowUp) -> list[str]:
    if follow_up.censored.any() or not follow_up.competing.any():
        return []
    return [
        "In y, event is only 1 or 2, which are read as the event and a competing event. If they "
        "are R's codes for censored and dead, subtract 1."
    ]


def check_times(times: ArrayLike) -> Floats:
    """Return the times at which survival is asked for, one or several, as a flat array."""
    values = np.atleast_1d(_as_numbers(times, "times"))
    if values.ndim != 1 or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError("times must be a list of finite numbers, none of them negative.")
    return values


def survival_curve(follow_up: FollowUp, weights: Floats | None = None) -> Steps:
    """Return S(t), the product over event times up to t of 1 - events / at risk.

    That is Kaplan and Meier's estimate or, with competing events, one less Aalen and Johansen's
    cumulative incidence (Geskus, 2011).
    """
    times, events, at_risk = risk_table(follow_up, weights)
    return Steps(times, np.r_[1.0, np.cumprod(np.maximum(1 - events / at_risk, 0.0))])


def nelson_aalen(
    follow_up: FollowUp, weights: Floats | None = None, *, scores: Floats | None = None
) -> Steps:
    """Return H(t), the sum over event times up to t of events / at risk.

    With log hazard ratios as ``scores``, a row at risk counts exp(score) times, which gives
    Breslow's estimate for a row whose score is zero.
    """
    times, events, at_risk = risk_table(follow_up, weights, scores)
    return Steps(times, np.r_[0.0, np.cumsum(events / at_risk)])


def censoring_curve(follow_up: FollowUp, weights: Floats | None = None) -> Steps:
    """Return G(t), the chance of being uncensored after t. At a tie, events come first."""
    time = follow_up.time
    weights = np.ones(len(time)) if weights is None else weights
    times, censored, _ = risk_table(FollowUp.of(time, follow_up.censored), weights)
    at_risk = censored + _sum_from(np.nextafter(times, np.inf), time, weights)
    return Steps(times, np.r_[1.0, np.cumprod(1 - censored / at_risk)])


def censoring_weights(follow_up: FollowUp, horizon: float) -> Floats:
    """Return the weights by which rows whose state at the horizon is known stand in for all.

    They are zero for a row censored before the horizon, and otherwise 1 / G just before its time
    or the horizon, whichever comes first (Graf and others, 1999). A row censored at the horizon
    itself counts as free of the event, so the horizon may be the day on which a study closed.
    """
    chance = censoring_curve(follow_up).just_before(np.minimum(follow_up.time, horizon))
    return (~follow_up.censored | (follow_up.time >= horizon)) / chance


def staying_weights(follow_up: FollowUp, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Return G just before each row's time, and its inverse for a competing event or else 0."""
    chance = censoring_curve(follow_up, weights).just_before(follow_up.time)
    return chance, np.divide(follow_up.competing, chance, out=0 * chance, where=chance > 0)


def on_leaving(curve: Steps, follow_up: FollowUp, weights: Floats | None = None) -> Floats:
    """Return the curve's value when each row stops being at risk, as expected if that is unseen."""
    chance = censoring_curve(follow_up, weights).just_before(curve.times)
    later = _sum_from(
        np.nextafter(follow_up.time, np.inf), curve.times, chance * np.diff(curve.values)
    )
    return curve(follow_up.time) + staying_weights(follow_up, weights)[1] * later


def log_rank_scores(follow_up: FollowUp, weights: Floats | None = None) -> Floats:
    """Return event - H(time), for Nelson and Aalen's H: high for an early event."""
    return follow_up.event - on_leaving(nelson_aalen(follow_up, weights), follow_up, weights)


def round_horizon(follow_up: FollowUp) -> float:
    """Return the last round time with a quarter of the events, and a fifth of the rows, to come."""
    time, event, _ = follow_up
    first = time[event].min()
    limit = max(min(np.quantile(time[event], 0.75), np.quantile(time, 0.8)), first)
    power = int(np.log10(limit or 1) // 1)
    rounded = [float(f"{digits}e{power}") for digits in _ROUND]
    if within := [t for t in rounded if first <= t <= limit]:
        return max(within)
    blurred = float(blur(limit, time))  # The times lie too close together for a rounder one.
    return blurred if first <= blurred < time.max() else float(limit)


def concordance(follow_up: FollowUp, scores: Floats) -> float:
    """Return Harrell's C: how often a row's score exceeds that of a row known to outlast it."""
    agreeing, pairs, places = 0.0, 0, follow_up.places
    for row in np.flatnonzero(follow_up.event):
        others = scores[places > places[row]]
        agreeing += (np.sign(scores[row] - others) + 1).sum() / 2
        pairs += len(others)
    return float(agreeing / pairs) if pairs else 0.5


def risk_table(
    follow_up: FollowUp, weights: Floats | None = None, scores: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """Return the distinct event times, and the weight of events and of rows at risk at each."""
    time, event, competing = follow_up
    weights = np.ones(len(time)) if weights is None else weights
    seen = event & (weights > 0)
    times, first, which = np.unique(time[seen], return_index=True, return_inverse=True)
    events = np.bincount(which, weights[seen], len(times)).astype(np.float64)
    risks = weights if scores is None else weights * np.exp(scores)
    at_risk = _sum_from(times, time, risks)
    if competing.any():
        chance, inverse = staying_weights(follow_up, weights)
        earlier = _sum_from(np.nextafter(-times, np.inf), -time, risks * inverse)
        at_risk += chance[seen][first] * earlier
    return times, events, at_risk


def _sum_from(starts: Floats, time: Floats, values: Floats) -> Floats:
    """Return, for each start, the sum of the values of the rows whose time is that or later."""
    order = np.argsort(time, kind="stable")
    tails = np.r_[np.cumsum(values[order][::-1])[::-1], 0.0]
    return tails[np.searchsorted(time[order], starts)]


def _two_columns(y: Any) -> tuple[Any, Any] | None:
    if isinstance(y, FollowUp):
        return y.time, y.codes
    fields = list(getattr(getattr(y, "dtype", None), "names", None) or ())
    if {"time", "event"} <= set(fields or getattr(y, "columns", [])):
        return y["time"], y["event"]
    if len(fields) == 2 and y.dtype[0].kind == "b":
        return y[fields[1]], y[fields[0]]
    return None


def _as_numbers(values: Any, name: str) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind in "mM":
        raise InputError(f"{name} holds dates or durations. Give plain numbers, such as days.")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers, with none missing ({error}).") from error


def _refuse(wrong: Bools, values: Floats, name: str, advice: str) -> None:
    if wrong.any():
        first = int(wrong.argmax())
        found = "missing" if np.isnan(values[first]) else f"{values[first]:g}"
        raise InputError(f"In y, {name} is {found} at position {first}. {advice}")

"""A blend's spectra, drawn by outcome, and the regions that go with the outcome."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy  # scipy.ndimage loads on first use.

from fewrows.core.arrays import Bools, Floats
from fewrows.core.description import describe_model
from fewrows.evaluation.result import Result
from fewrows.numerics.ranks import rank_test
from fewrows.numerics.spectra import find_spectra
from fewrows.report.charts.chart import Axis, Chart, percent_tick
from fewrows.report.charts.marks import COLOURS, DASHES, PALE, Band, Boxes, Line, Mark
from fewrows.report.findings import Findings
from fewrows.report.learners import learner_input

_MAX_SPECTRA, _MAX_REGIONS = 3, 5
_LEVEL = 0.05  # For all of a spectrum's points together.
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


class Region(NamedTuple):
    first: str
    last: str
    explained: float
    """The largest share of a point's variance in ranks that the outcome accounts for."""


class Spectrum(NamedTuple):
    """What ``spectra.html`` shows of one run of columns."""

    columns: list[str]
    preprocessing: str | None
    measured: Chart
    differences: Chart
    association: Chart
    regions: list[Region]


def describe_spectra(found: Findings) -> list[Spectrum]:
    """Return the longest spectra, under the preprocessing that the blend trusted most, if any."""
    if found.model is None or not describe_model(found.model).members or found.is_validation:
        return []
    X = learner_input(found.model, found.X)
    names = found.model.encoder_.get_feature_names_out()
    member, sets = found.model.members_.get("spectra"), found.outcome.named_sets(found.targets)
    runs = {run[0]: (run, None) for run in find_spectra(X)}
    if member is not None:
        runs = {steps.columns[0]: (steps.columns, steps) for steps in member.preprocessing_}
    spectra = []
    for run, steps in sorted(runs.values(), key=lambda pair: -len(pair[0]))[:_MAX_SPECTRA]:
        positions, axis = _positions(names[run].tolist())
        points, values = (steps.middles, steps(X)) if steps else (run, X[:, run])
        at = positions[np.searchsorted(run, points)]
        explained, p_values = rank_test(values, found.outcome.rankable(found.targets))
        spans = _spans(explained, p_values)
        strength = Axis("Share of variance explained", limits=(0, 1), format=percent_tick)
        edges = np.r_[at[0], (at[:-1] + at[1:]) / 2, at[-1]]
        shaded = [Boxes(edges[s.start], 0, edges[s.stop], 1, colour=PALE) for s in spans]
        spectra.append(
            Spectrum(
                names[run].tolist(),
                steps and steps.name,
                _by_outcome(positions, X[:, run], sets, axis),
                _by_outcome(at, values - np.median(values, axis=0), sets, axis),
                Chart([*shaded, Line(at, explained)], axis, strength),
                [
                    Region(names[points[s][0]], names[points[s][-1]], max(explained[s]))
                    for s in spans
                ],
            )
        )
    return spectra


def beside_spectra(result: Result | None, spectra: list[Spectrum]) -> Result | None:
    """Return the result with the importance and effects of other columns only, if it has any."""
    if result is None or result.importance is None:
        return None
    points = {name for spectrum in spectra for name in spectrum.columns}
    importance = result.importance[~result.importance.index.map(str).isin(points)]
    effects = {name: effect for name, effect in result.effects.items() if str(name) not in points}
    return replace(result, importance=importance, effects=effects) if len(importance) else None


def _positions(names: list[str]) -> tuple[Floats, Axis]:
    """Read wavelengths from names such as ``nm900``, if they rise or fall throughout."""
    found = [_NUMBER.findall(name.replace(",", ".")) for name in names]
    numbers = np.array([float(digits[-1]) if digits else np.nan for digits in found])
    title = f"{names[0]} to {names[-1]}"
    if not ((np.diff(numbers) > 0).all() or (np.diff(numbers) < 0).all()):
        numbers, title = np.arange(1.0, len(names) + 1), f"Position, from {title}"
    return numbers, Axis(title, limits=(numbers[0], numbers[-1]))


def _by_outcome(at: Floats, values: Floats, sets: dict[str, Bools], axis: Axis) -> Chart:
    bands: list[Mark] = []
    medians: list[Mark] = []
    for (label, rows), colour, dashes in zip(sets.items(), COLOURS, DASHES, strict=False):
        low, median, high = np.quantile(values[rows], [0.25, 0.5, 0.75], axis=0)
        bands.append(Band(at, low, high, colour=colour))
        medians.append(Line(at, median, colour=colour, dashes=dashes, width=1.2, label=label))
    return Chart([*bands, *medians], axis)


def _spans(explained: Floats, p_values: Floats) -> list[slice]:
    """Return the strongest stretches of points that pass Bonferroni's test and half the peak."""
    strong = (p_values < _LEVEL / len(p_values)) & (explained >= explained.max() / 2)
    spans = [span for (span,) in scipy.ndimage.find_objects(scipy.ndimage.label(strong)[0])]
    return sorted(spans, key=lambda span: -explained[span].sum())[:_MAX_REGIONS]

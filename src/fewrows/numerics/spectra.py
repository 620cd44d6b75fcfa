"""Finding spectra and other curves among a table's columns, and their usual preprocessing."""

from math import factorial
from typing import Annotated, Literal, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.records import Record, require
from fewrows.numerics.limits import fit_limits
from fewrows.numerics.scaling import is_indicator

_MIN_COLUMNS = 16
_MIN_CORRELATION = 0.6
_LIKE_SPREAD, _PEAK_SPREAD = 2.0, 10.0  # Ratios of two neighbours' standard deviations.
_MAX_GAP = 2  # A run passes over this many odd columns, such as a detector's dead pixels.
_MAX_ROUGHNESS = 0.4
_MIN_WIDTH = 5
_ROUNDING = 1e-13

Snv = Literal["none", "before", "after"]
Array = TypeVar("Array", Ints, Floats)


class Preprocessing(Record):
    """A Savitzky-Golay filter along one spectrum, before or after the standard normal variate.

    The filter fits a parabola to each window of ``width`` columns and takes a derivative at its
    middle. Windows start a quarter of their width apart, since closer ones add nothing.
    """

    columns: Annotated[Ints, "points"]
    width: int
    derivative: int
    snv: Snv

    def check(self) -> None:
        require(self.width % 2 == 1, "a window must have a middle column")
        require(3 <= self.width <= len(self.columns), "a window must fit in the spectrum")
        require(0 <= self.derivative <= 2, "a parabola has two derivatives")
        require(self.columns.min() >= 0, "a spectrum must consist of columns")

    @property
    def name(self) -> str:
        kind = ("smoothing", "a first derivative", "a second derivative")[self.derivative]
        filtered = f"{kind} over {self.width} points"
        with_snv = {"before": f"SNV, then {filtered}", "after": f"{filtered}, then SNV"}
        return with_snv.get(self.snv, filtered)

    @property
    def middles(self) -> Ints:
        """The column at the middle of each window."""
        return self._windows(self.columns)[:, self.width // 2]

    def __call__(self, X: Floats) -> Floats:
        spectra = X.take(self.columns, axis=1)
        if self.snv == "before":
            spectra = _standard_normal_variate(spectra, spectra)
        offsets = np.arange(self.width) - self.width // 2
        to_parabola = np.linalg.pinv(np.vander(offsets, 3, increasing=True))
        taps = factorial(self.derivative) * to_parabola[self.derivative]
        filtered = np.einsum("ijk,k->ij", self._windows(spectra), taps)
        return _standard_normal_variate(filtered, spectra) if self.snv == "after" else filtered

    def _windows(self, values: Array) -> Array:
        return sliding_window_view(values, self.width, axis=-1)[..., :: max(1, self.width // 4), :]


def window_width(n_columns: int, share: float) -> int:
    """Return the odd number of columns that is about this share of a spectrum."""
    return max(_MIN_WIDTH, int(share * n_columns)) | 1


def find_spectra(X: Floats) -> list[Ints]:
    """Return the columns of each run that traces a smooth curve in a typical row.

    Neighbours belong to one run if they are correlated or, like the noise between two peaks, alike
    in mean and spread. A run starts and ends with neighbours that are correlated and alike in
    spread, which keeps out a column in other units. 0/1 columns are skipped.
    """
    numeric = np.flatnonzero(~is_indicator(X))
    if len(numeric) < _MIN_COLUMNS:
        return []
    values = X.take(numeric, axis=1)
    values = fit_limits(values, margin=0.0)(values)
    means, spreads = values.mean(axis=0), values.std(axis=0)
    values -= means
    joined, is_firm = _links(values, means, spreads, 1)
    for start in np.flatnonzero(_links(values, means, spreads, _MAX_GAP + 1)[0]):
        joined[start : start + _MAX_GAP + 1] = True
    firm = np.flatnonzero(is_firm)
    by_run = np.split(firm, 1 + np.flatnonzero(np.diff(np.cumsum(~joined)[firm])))
    runs = [slice(links[0], links[-1] + 2) for links in by_run if len(links)]
    return [numeric[run] for run in runs if _is_smooth(values[:, run])]


def _links(deviations: Floats, means: Floats, spreads: Floats, lag: int) -> tuple[Bools, Bools]:
    """Mark the columns that may share a run with the one ``lag`` further on, and that surely do."""
    low, high = np.sort([spreads[:-lag], spreads[lag:]], axis=0)
    covariances = np.einsum("ij,ij->j", deviations[:, :-lag], deviations[:, lag:]) / len(deviations)
    correlated = (covariances > _MIN_CORRELATION * low * high) & (high < _PEAK_SPREAD * low)
    alike = high < _LIKE_SPREAD * low
    return correlated | (alike & (abs(means[lag:] - means[:-lag]) < high)), correlated & alike


def _is_smooth(deviations: Floats) -> bool:
    """Apply von Neumann's ratio along each row, halved so that columns in no order give 1."""
    if deviations.shape[1] < _MIN_COLUMNS:
        return False
    roughness = np.mean(np.diff(deviations, axis=1) ** 2, axis=1) / 2
    return bool(np.mean(roughness < _MAX_ROUGHNESS * deviations.var(axis=1)) > 0.5)


def _standard_normal_variate(spectra: Floats, measured: Floats) -> Floats:
    """Centre and scale each row by its own mean and spread.

    A row becomes zeros if it is flat but for the rounding error of what was ``measured``.
    """
    centred = spectra - spectra.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.einsum("ij,ij->i", centred, centred) / centred.shape[1])
    rounding = _ROUNDING * np.abs(measured).max(axis=1)
    return centred / np.where(spreads > rounding, spreads, np.inf)[:, None]

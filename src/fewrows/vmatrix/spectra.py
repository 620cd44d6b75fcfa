"""The self-tuning machines for spectra and other curves, whose candidates are preprocessings."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any, cast, get_args

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.description import Description
from fewrows.core.errors import InputError
from fewrows.numerics.spectra import Preprocessing, Snv, find_spectra, window_width
from fewrows.vmatrix.candidates import KernelFamily
from fewrows.vmatrix.classifier_cv import VMatrixClassifierCV
from fewrows.vmatrix.held_out_loss import CautiousSquaredError
from fewrows.vmatrix.regressor_cv import VMatrixRegressorCV
from fewrows.vmatrix.self_tuning import SelfTuningMachine
from fewrows.vmatrix.solver import FEW_ROWS
from fewrows.vmatrix.views import SpectralView, fit_spectral_view

# Savitzky-Golay filters: the order of the derivative, and the window as a share of the spectrum.
_FILTERS = (0, 1 / 60), (1, 1 / 20), (2, 1 / 20), (2, 1 / 8)
_RBF_SCALE = 0.02  # So wide that the fit is nearly linear, and bends only at the least penalties.
_PENALTIES = np.logspace(-8, 1, 19)


class _SpectraMachine(SelfTuningMachine):
    """One wide RBF kernel on each preprocessing, with and without the table's other columns."""

    _max_rows_for_v = 0

    def __init__(self, *, random_state: Any = 0) -> None:
        super().__init__(max_exact_rows=FEW_ROWS, n_landmarks=FEW_ROWS, random_state=random_state)

    @property
    def preprocessing_(self) -> tuple[Preprocessing, ...]:
        """That of each spectrum, in the view with the most weight."""
        # Each kernel that has weight has one expansion, in the same order.
        weights = [weight for weight in self.model_.kernel_weights.values() if weight]
        return cast(SpectralView, self.model_.expansions[np.argmax(weights)].view).spectra

    def _clip_outliers(self, X: Floats) -> tuple[Floats, None]:
        """Leave that to the views."""
        return X, None

    def _families_for(self, X: Floats) -> Sequence[KernelFamily]:
        if not (runs := find_spectra(X)):
            raise InputError("No run of columns traces a smooth curve.")
        others = np.setdiff1d(np.arange(X.shape[1]), np.concatenate(runs))
        choices = [others[:0], others] if len(others) else [others]
        families = {}
        for snv, (derivative, share), autoscale, beside in product(
            get_args(Snv), _FILTERS, (False, True), choices
        ):
            spectra = tuple(
                Preprocessing(run, window_width(len(run), share), derivative, snv) for run in runs
            )
            name = max(spectra, key=lambda spectrum: spectrum.width).name
            name += ", autoscaled" if autoscale else ""
            name += ", with the other predictors" if len(beside) else ""
            view = partial(fit_spectral_view, spectra=spectra, others=beside, autoscale=autoscale)
            families[name] = KernelFamily(view, "rbf", {name: _RBF_SCALE}, _PENALTIES)
        return list(families.values())

    def _describe(self) -> Description:
        return Description(
            name="spectra",
            title="Preprocessed spectra",
            summary="an average of kernel ridge regressions on preprocessed spectra",
            explanation="Reads a run of columns as one curve. It tries the usual corrections for "
            "scatter and baseline, and trusts those that predict held-out rows best.",
            holds_rows=True,
            remarks=(self._methods(),) if hasattr(self, "model_") else (),
        )

    def _methods(self) -> str:
        weights, spectra = self.model_.kernel_weights, self.preprocessing_
        leader = max(weights, key=weights.__getitem__)
        n_columns = sum(len(spectrum.columns) for spectrum in spectra)
        return (
            f"A total of {n_columns:,} adjacent predictors were treated as spectra. The candidate "
            "preprocessings were Savitzky-Golay smoothing and first and second derivatives "
            "(Savitzky and Golay, 1964), each with and without the standard normal variate (SNV; "
            "Barnes and others, 1989) and autoscaling. They were weighted by their held-out loss; "
            f"in the final model the largest weight ({weights[leader]:.0%}) went to {leader}."
        )


class SpectraClassifier(_SpectraMachine, VMatrixClassifierCV):
    """The member of `AutoClassifier` for spectra."""


class SpectraRegressor(_SpectraMachine, VMatrixRegressorCV):
    """The member of `AutoRegressor` and `AutoSurvival` for spectra."""

    _criterion = CautiousSquaredError

"""From a small table to a finished study: an accurate model, and an honest error estimate.

The names in ``__all__`` are the public interface; every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewrows.blend.classifier import AutoClassifier as AutoClassifier
    from fewrows.blend.regressor import AutoRegressor as AutoRegressor
    from fewrows.blend.survival import AutoSurvival as AutoSurvival
    from fewrows.core.errors import InputError as InputError
    from fewrows.core.errors import TableWarning as TableWarning
    from fewrows.deepboost.classifier import DeepBoostClassifier as DeepBoostClassifier
    from fewrows.deepboost.ranker import DeepBoostRanker as DeepBoostRanker
    from fewrows.deepboost.regressor import DeepBoostRegressor as DeepBoostRegressor
    from fewrows.equation.estimators import EquationClassifier as EquationClassifier
    from fewrows.equation.estimators import EquationRegressor as EquationRegressor
    from fewrows.equation.estimators import EquationSurvival as EquationSurvival
    from fewrows.mixtures.classifier import MixtureOfExpertsClassifier as MixtureOfExpertsClassifier
    from fewrows.mixtures.classifier_cv import (
        MixtureOfExpertsClassifierCV as MixtureOfExpertsClassifierCV,
    )
    from fewrows.mixtures.multitask import MultiTaskClassifier as MultiTaskClassifier
    from fewrows.mixtures.multitask import MultiTaskRegressor as MultiTaskRegressor
    from fewrows.mixtures.regressor import MixtureOfExpertsRegressor as MixtureOfExpertsRegressor
    from fewrows.mixtures.regressor_cv import (
        MixtureOfExpertsRegressorCV as MixtureOfExpertsRegressorCV,
    )
    from fewrows.modelfile.archive import load as load
    from fewrows.modelfile.archive import save as save
    from fewrows.report.plots.learners import plot_complexity as plot_complexity
    from fewrows.report.plots.learners import plot_margins as plot_margins
    from fewrows.report.plots.learners import plot_shared_features as plot_shared_features
    from fewrows.study.cross_validation import evaluate as evaluate
    from fewrows.study.evaluation import Evaluation as Evaluation
    from fewrows.study.explanation import explain as explain
    from fewrows.study.opening import open_study as open_study
    from fewrows.study.run import run_study as run_study
    from fewrows.study.study import Study as Study
    from fewrows.study.validation import validate as validate
    from fewrows.table.encoder import TableEncoder as TableEncoder
    from fewrows.table.reading import read_table as read_table
    from fewrows.vmatrix.classifier import VMatrixClassifier as VMatrixClassifier
    from fewrows.vmatrix.classifier_cv import VMatrixClassifierCV as VMatrixClassifierCV
    from fewrows.vmatrix.epsilon_classifier import EpsilonVSVC as EpsilonVSVC
    from fewrows.vmatrix.matrices import v_matrix as v_matrix
    from fewrows.vmatrix.matrices import v_vector as v_vector
    from fewrows.vmatrix.regressor_cv import VMatrixRegressorCV as VMatrixRegressorCV
    from fewrows.vmatrix.scoring import v_accuracy_score as v_accuracy_score

__version__ = "0.2.0"

# Each name is imported on first use, so that `fewrows --help` loads no scientific library.
_MODULE_OF = {
    "AutoClassifier": "blend.classifier",
    "AutoRegressor": "blend.regressor",
    "AutoSurvival": "blend.survival",
    "DeepBoostClassifier": "deepboost.classifier",
    "DeepBoostRanker": "deepboost.ranker",
    "DeepBoostRegressor": "deepboost.regressor",
    "EpsilonVSVC": "vmatrix.epsilon_classifier",
    "EquationClassifier": "equation.estimators",
    "EquationRegressor": "equation.estimators",
    "EquationSurvival": "equation.estimators",
    "Evaluation": "study.evaluation",
    "InputError": "core.errors",
    "MixtureOfExpertsClassifier": "mixtures.classifier",
    "MixtureOfExpertsClassifierCV": "mixtures.classifier_cv",
    "MixtureOfExpertsRegressor": "mixtures.regressor",
    "MixtureOfExpertsRegressorCV": "mixtures.regressor_cv",
    "MultiTaskClassifier": "mixtures.multitask",
    "MultiTaskRegressor": "mixtures.multitask",
    "Study": "study.study",
    "TableEncoder": "table.encoder",
    "TableWarning": "core.errors",
    "VMatrixClassifier": "vmatrix.classifier",
    "VMatrixClassifierCV": "vmatrix.classifier_cv",
    "VMatrixRegressorCV": "vmatrix.regressor_cv",
    "evaluate": "study.cross_validation",
    "explain": "study.explanation",
    "load": "modelfile.archive",
    "open_study": "study.opening",
    "plot_complexity": "report.plots.learners",
    "plot_margins": "report.plots.learners",
    "plot_shared_features": "report.plots.learners",
    "read_table": "table.reading",
    "run_study": "study.run",
    "save": "modelfile.archive",
    "v_accuracy_score": "vmatrix.scoring",
    "v_matrix": "vmatrix.matrices",
    "v_vector": "vmatrix.matrices",
    "validate": "study.validation",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

"""The estimators that a model file may name. Importing them loads neither Numba nor Matplotlib."""

from fewrows.blend.classifier import AutoClassifier
from fewrows.blend.regressor import AutoRegressor
from fewrows.blend.survival import AutoSurvival
from fewrows.deepboost.classifier import DeepBoostClassifier
from fewrows.deepboost.ranker import DeepBoostRanker
from fewrows.deepboost.regressor import DeepBoostRegressor
from fewrows.equation.estimators import EquationClassifier, EquationRegressor, EquationSurvival
from fewrows.mixtures.classifier import MixtureOfExpertsClassifier
from fewrows.mixtures.classifier_cv import MixtureOfExpertsClassifierCV
from fewrows.mixtures.multitask import MultiTaskClassifier, MultiTaskRegressor
from fewrows.mixtures.regressor import MixtureOfExpertsRegressor
from fewrows.mixtures.regressor_cv import MixtureOfExpertsRegressorCV
from fewrows.table.encoder import TableEncoder
from fewrows.vmatrix.classifier import VMatrixClassifier
from fewrows.vmatrix.classifier_cv import VMatrixClassifierCV
from fewrows.vmatrix.epsilon_classifier import EpsilonVSVC
from fewrows.vmatrix.regressor_cv import VMatrixRegressorCV

ESTIMATORS: tuple[type, ...] = (
    AutoClassifier,
    AutoRegressor,
    AutoSurvival,
    DeepBoostClassifier,
    DeepBoostRanker,
    DeepBoostRegressor,
    EpsilonVSVC,
    EquationClassifier,
    EquationRegressor,
    EquationSurvival,
    MixtureOfExpertsClassifier,
    MixtureOfExpertsClassifierCV,
    MixtureOfExpertsRegressor,
    MixtureOfExpertsRegressorCV,
    MultiTaskClassifier,
    MultiTaskRegressor,
    TableEncoder,
    VMatrixClassifier,
    VMatrixClassifierCV,
    VMatrixRegressorCV,
)

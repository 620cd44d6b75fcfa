"""Nothing of a held-out row may reach a model that is scored on its fold."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.svm import SVC

from fewrows import evaluate
from tests.estimators import ESTIMATORS, is_survival, sample_for

# The last two learn their probabilities and intervals inside the evaluation.
MODELS = [
    *(ESTIMATORS[name] for name in ("auto", "auto_regressor", "auto_survival")),
    SVC(),
    Ridge(),
]
FIRST, SECOND = np.arange(40), np.arange(40, 80)


@pytest.mark.filterwarnings("ignore::fewrows.TableWarning")
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_rows_prediction_ignores_the_targets_and_the_other_rows_of_its_fold(model):
    X, y, _ = sample_for(model, n_rows=80)
    options = {"cv": [(FIRST, SECOND), (SECOND, FIRST)], "importance": False}
    options |= {"horizon": 5} if is_survival(model) else {}
    reversed_first = np.r_[FIRST[::-1], SECOND]
    other_X, other_y = X.copy(), y.take(reversed_first)
    other_X.loc[20:39, "dose"] = 10 + 3 * X.loc[20:39, "dose"]
    before, after = evaluate(model, X, y, **options), evaluate(model, other_X, other_y, **options)
    for ours, theirs in zip(_predictions(before), _predictions(after), strict=True):
        np.testing.assert_array_equal(ours[:20], theirs[:20])
    assert not np.allclose(before.held_out[0, SECOND], after.held_out[0, SECOND])


def _predictions(result):
    return [
        part.held_out[0] for part in (result, *result.baselines.values(), *result.members.values())
    ]

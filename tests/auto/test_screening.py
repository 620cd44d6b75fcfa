import numpy as np
import pytest
from sklearn.metrics import log_loss

from fewrows import AutoClassifier
from fewrows.auto.screening import noise_columns


def table(rng, shifts, n_rows=150):
    y = np.arange(n_rows) % 2
    return rng.normal(size=(n_rows, len(shifts))) + np.outer(y, shifts), y


@pytest.mark.parametrize(
    "shifts",
    [[0] * 100, [0.4] * 100, [2] + [0.25] * 100, [2] + [0] * 8],
    ids=["all noise", "all weak", "one strong and many weak", "few columns"],
)
def test_nothing_is_screened_out_without_clear_evidence(rng, shifts):
    assert not noise_columns(*table(rng, shifts)).size


def test_noise_is_hidden_from_two_members_and_the_blend_gains(rng):
    shifts = [1.5] * 3 + [0] * 200
    (X, y), (X_new, y_new) = table(rng, shifts), table(rng, shifts, 1000)
    model = AutoClassifier().fit(X, y)
    assert model.noise_columns_.min() >= 3
    assert len(model.noise_columns_) > 190

    altered = X_new.copy()
    altered[:, model.noise_columns_] += 5
    before, after = model.predict_member_proba(X_new), model.predict_member_proba(altered)
    unmoved = [name for name in before if np.allclose(before[name], after[name])]
    assert unmoved == ["vmatrix", "mixture"]

    unscreened = AutoClassifier().fit(X, y, groups=np.arange(len(y)))
    assert not unscreened.noise_columns_.size
    ours, theirs = (log_loss(y_new, m.predict_proba(X_new)) for m in (model, unscreened))
    assert ours < 0.9 * theirs

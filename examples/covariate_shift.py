"""Unlabelled rows tell a model that is too simple where it has to be right.

The risk of a disease is high at both ends of a marker's range. The labelled study covers the whole
range, but the clinic that will use the model sees high values only. No straight line fits
everywhere, and the clinic's unlabelled rows say which part to fit.
"""

import numpy as np
from scipy.special import expit

from fewrows import VMatrixClassifier, VMatrixClassifierCV


def true_risk(X):
    return expit(2 * X[:, 0] ** 2 - 2)


rng = np.random.default_rng(0)
study = rng.normal(0.0, 1.0, (200, 1))
ill = rng.random(len(study)) < true_risk(study)
clinic, future_patients = rng.normal(1.0, 0.4, (2, 500, 1))

least_squares = VMatrixClassifier("linear", v_shrinkage=1)
v_weighted = VMatrixClassifier("linear", v_shrinkage=0, v_kernel="gaussian")
models = {
    "line, V = I": least_squares.fit(study, ill),
    "line, V from the clinic's rows": v_weighted.fit(study, ill, X_unlabeled=clinic),
    "flexible model, no unlabelled rows": VMatrixClassifierCV().fit(study, ill),
}

print("Root mean squared error of the estimated risk, on the clinic's future patients")
for name, model in models.items():
    errors = model.predict_proba(future_patients)[:, 1] - true_risk(future_patients)
    print(f"  {name:<36}{np.sqrt(np.mean(errors**2)):.3f}")

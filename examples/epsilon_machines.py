"""The two ε-insensitive machines on 60 tumours, of which a tenth carry the wrong label.

The weighted risk counts a row's error by how many rows lie near it. The Fredholm risk first
averages neighbours' errors, so that opposite ones cancel. Both are scored on the other 509 tumours.
"""

import numpy as np
from scipy import stats
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fewrows import EpsilonVSVC

X, y = load_breast_cancer(return_X_y=True)
X_train, X_test, labels, truth = train_test_split(X, y, train_size=60, stratify=y, random_state=0)
labels[:6] = 1 - labels[:6]

models = {
    "ordinary SVM": make_pipeline(StandardScaler(), SVC()),
    "weighted risk": EpsilonVSVC("weighted"),
    "Fredholm risk": EpsilonVSVC("fredholm"),
    "weighted risk, own G and measure": EpsilonVSVC(
        v_kernel=lambda gaps: np.exp(-np.abs(gaps)), measure=stats.t(df=4), form="additive"
    ),
}

print("Accuracy on the other tumours. One draw cannot rank the methods.")
for name, model in models.items():
    print(f"  {name:<36}{model.fit(X_train, labels).score(X_test, truth):.3f}")

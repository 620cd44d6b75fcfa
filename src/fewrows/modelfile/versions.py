"""The history of the format: for each version, what has changed since the one before.

A field is a record's field, or an estimator's parameter or fitted attribute. Changes apply in
order, and a new class needs none. Add to the last step: the others are released.
"""

from fewrows.modelfile import changes as c
from fewrows.modelfile.codec import Part

STEPS: c.History = {
    2: [
        # The command line's origin
        c.Gained("Origin", "threshold", None),
        c.Gained("Origin", "event_column", None),
        c.Gained("Origin", "event_code", None),
        c.Gained("Origin", "horizon", None),
        c.Gained("Origin", "missing", ()),
        c.Gained("Origin", "equation", None),
        # Tables
        c.Gained("TableModel", "summaries", None),
        c.Widened("Schema", "kinds"),
        # Blends
        c.Gained("AutoClassifier", "order", None),
        c.Gained("AutoClassifier", "limits_", None),
        c.Gained("AutoClassifier", "repeats_", None),
        c.Gained("Blend", "class_shares", None),
        # DeepBoost
        c.Gained("DeepBoostClassifier", "random_splits", False),
        c.Gained("DeepBoostRanker", "random_splits", False),
        # V-matrix machines
        c.Gained("Scaling", "limits", None),
        c.Gained("KernelAverage", "limits", None),
        c.Widened("Expansion", "view"),
        c.Widened("Kernel", "name"),
        # Mixtures
        c.Widened("FeatureMap", "kernel"),
    ],
    3: [
        c.Gained("HazardLink", "has_competing", False),
        c.Gained("Origin", "censored_codes", ()),
        c.Gained("Origin", "prevalence", None),
        c.Gained("Origin", "development", None),
        c.Gained("LinearModel", "curves", None),
        c.Gained("EquationClassifier", "curves", False),
        c.Gained("EquationRegressor", "curves", False),
        c.Gained("EquationSurvival", "curves", False),
        c.Gained("EquationClassifier", "logged_", False),
        c.Gained("EquationRegressor", "logged_", False),
        c.Gained("EquationSurvival", "logged_", False),
        c.Gained("Schema", "codebook", lambda _: Part("Codebook", {"columns": {}})),
        c.Gained("TableModel", "missing_codes", ()),
        c.Gained("TableModel", "fingerprints", ()),
        c.Gained("Schema", "domain", None),
        c.Widened("Schema", "kinds"),
        c.Gained("RidgeClassifierMember", "logarithms", False),
        c.Gained("RidgeRegressorMember", "logarithms", False),
        c.Gained("RidgeSurvivalMember", "logarithms", False),
        c.Widened("AutoClassifier", "members_"),
    ],
}
FORMAT_VERSION = max(STEPS)

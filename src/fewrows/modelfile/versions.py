"""The history of the format: for each version, what has changed since the one before.

A field is a record's field, or an estimator's parameter or fitted attribute. Changes apply in
order. The step of a released version is never edited.
"""

from fewrows.modelfile import changes as c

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
        c.Added("Summaries"),
        c.Gained("TableModel", "summaries", None),
        # Blends
        c.Gained("AutoClassifier", "order", None),
        c.Gained("AutoClassifier", "limits_", None),
        c.Added("Repeats"),
        c.Gained("AutoClassifier", "repeats_", None),
        c.Gained("Blend", "class_shares", None),
        *map(c.Added, ["AutoRegressor", "NumberBlend", "TargetScale", "OrdinalMember"]),
        *map(c.Added, ["RidgeClassifierMember", "RidgeRegressorMember"]),
        *map(c.Added, ["ClassDensityClassifier", "DensityAverage", "ClassDensities"]),
        *map(c.Added, ["Covariances", "DensityFeatures"]),
        # Equations
        *map(c.Added, ["PredictionIntervals", "OutcomeRange", "NoiseScale"]),
        *map(c.Added, ["EquationClassifier", "EquationRegressor", "EquationSurvival", "Stage"]),
        *map(c.Added, ["LinearModel", "Limits", "Recalibrated", "Recalibration"]),
        *map(c.Added, ["CumulativeLink", "SoftmaxLink", "IdentityLink", "HazardLink"]),
        c.Widened("Schema", "kinds", lambda kinds: "not chosen" in kinds),
        # Survival
        *map(
            c.Added, ["AutoSurvival", "TimeBlend", "RidgeSurvivalMember", "SmoothKernelRegressor"]
        ),
        # DeepBoost
        c.Added("DeepBoostRegressor"),
        c.Added("ValuedEnsemble"),
        c.Gained("DeepBoostClassifier", "random_splits", False),
        c.Gained("DeepBoostRanker", "random_splits", False),
        c.Widened("DeepBoostRanker", "classes_", lambda grades: len(grades) > 2),
        # V-matrix machines
        c.Added("VMatrixRegressorCV"),
        c.Added("KernelRegression"),
        c.Gained("Scaling", "limits", None),
        c.Gained("KernelAverage", "limits", None),
        c.Widened("Expansion", "view", lambda view: view.name == "Scaling"),
        c.Widened("Kernel", "name", lambda name: name == "matern"),
        # Mixtures
        c.Added("MixtureOfExpertsRegressorCV"),
        c.Added("TunedGaussianMixtureAverage"),
        c.Added("PrecomputedKernel"),
        c.Added("CallableKernel"),  # It may be fitted, but is never saved.
    ],
}
FORMAT_VERSION = max(STEPS)

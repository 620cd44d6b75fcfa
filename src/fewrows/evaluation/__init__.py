"""Held-out predictions of any estimator, and their scores with intervals."""

"""The equation to publish: its estimators, its terms and its recalibration."""

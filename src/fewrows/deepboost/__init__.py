"""Boosting that charges each hypothesis for its complexity."""

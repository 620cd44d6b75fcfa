"""Kernel machines that estimate P(y|x) through distribution functions."""

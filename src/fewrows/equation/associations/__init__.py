"""Unshrunk odds ratios, hazard ratios and differences, with intervals and tests."""

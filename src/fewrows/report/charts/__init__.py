"""A plot as plain data, which becomes SVG for the page or is drawn on a user's Matplotlib axes.

The page does without Matplotlib, whose import and layout cost more than a small table's whole fit.
"""

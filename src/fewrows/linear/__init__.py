"""Ridge regression for classes, ordered classes, numbers and times.

A likelihood (``likelihoods``, ``cox``) is all that differs between them. ``solver`` minimises any
of them along a path of penalties, ``tuning`` chooses among those, and ``selection`` chooses
columns. What remains is a ``model.LinearModel``, whose link turns scores into predictions.
"""

"""Boosting that charges each hypothesis for its complexity.

A *hypothesis* is one tree or monomial. Its *edge* is the weight of the rows that it gets right less
that of the rows that it gets wrong. A *bag* is one boosting run, of the several that are averaged.
A *slot* is a hypothesis's index within its bag, and Z is the total weight of the rows.
"""

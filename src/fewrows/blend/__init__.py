"""The blend: encode a table, fit the three learners, combine them."""

"""Simulated follow-up, for the tests of times to an event."""

import numpy as np
import pandas as pd


def followed_up(n_rows=200, seed=0, censoring=1.0, is_tied=False):
    """Return a table whose column "a" doubles the hazard and more, and its times and events."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["a", "b", "c"])
    to_event = 10 * rng.exponential(size=n_rows) / np.exp(X["a"] - 0.5 * X["b"])
    to_loss = 20 * rng.exponential(size=n_rows) / censoring
    if is_tied:
        to_event, to_loss = np.floor(to_event), np.floor(to_loss)
    return X, pd.DataFrame({"time": np.minimum(to_event, to_loss), "event": to_event <= to_loss})
